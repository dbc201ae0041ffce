/** What a call of a builtin gives, from the result type in its entry. */

import { Failure } from "../../base/diagnostic.ts";
import type { Builtin } from "../../catalog/catalog.ts";
import type { ResultType } from "../../catalog/entry.ts";
import { bindArguments, type Signature } from "../../catalog/signature.ts";
import type * as tree from "../../syntax/tree.ts";
import { across, type Field, listOf, plain, type Type, union, widened } from "./type.ts";

/** What the words of a result type mean in one call. */
type CallFacts = Readonly<Record<"first" | "item" | "result" | "reply", () => Type>>;

export function givenBy({ entry, signature }: Builtin, facts: CallFacts): Type {
  return (entry.gives && madeOf(entry.gives, facts)) ?? widened(signature.returns);
}

function madeOf(result: ResultType, facts: CallFacts): Type {
  if (Array.isArray(result)) return listOf(madeOf(result[0], facts));
  if (typeof result === "object") {
    const fields = new Map<string, Field>(
      Object.entries(result).map(([name, part]) => [name, { type: () => madeOf(part, facts) }]),
    );
    return [{ basic: "map", fields, extent: "exact" }];
  }
  switch (result) {
    case "any":
      return undefined;
    case "same":
      // A part of a string is no longer that text, or a value of its enum.
      return across(facts.first(), (variant) => variant.basic === "string" ? plain("string") : [variant]);
    case "item?":
      return union([facts.item(), plain("null")]);
    case "item":
    case "result":
    case "reply":
      return facts[result]();
    default:
      return widened([result]);
  }
}

/** A call's arguments in the order of the parameters, or why they do not fit. */
export function argumentsOf(
  signature: Signature,
  call: tree.Call,
  receiver?: tree.Expression,
): (tree.Expression | undefined)[] | Failure {
  const args: readonly tree.Argument[] = receiver ? [{ value: receiver }, ...call.args] : call.args;
  try {
    return bindArguments(signature, args.map(({ value }) => value), args.map(({ name }) => name?.text));
  } catch (thrown) {
    if (thrown instanceof Failure) return thrown;
    throw thrown;
  }
}
