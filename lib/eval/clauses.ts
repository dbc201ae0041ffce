/** Which `catch` clause takes an error. */

import type { Procedure } from "../analysis/bindings.ts";
import type * as tree from "../syntax/tree.ts";
import { isInstance } from "./annotations.ts";
import type { RunContext } from "./context.ts";
import type { Definitions } from "./definitions.ts";
import { Thrown } from "./failures.ts";

export interface Clause {
  /** Absent if it takes every error. */
  readonly type?: string;
  /** The program declares the type, or throws it. */
  readonly isKnown?: boolean;
  readonly struct?: tree.Struct;
}

export function clauseFor(type: string | undefined, { thrownTypes }: Procedure, { types }: Definitions): Clause {
  const declared = type === undefined ? undefined : types.get(type)?.node;
  if (type === undefined || (type === "Error" && !declared)) return {};
  const struct = declared?.kind === "struct" ? declared : undefined;
  return { type: declared?.name.text ?? type, isKnown: declared !== undefined || thrownTypes.has(type), struct };
}

/**
 * Gives its index, or -1. Real files name types that nothing declares (`catch (APIError e)`) and expect to catch failed
 * calls, so such a clause takes an error without a type, if no other does.
 */
export function pickClause(thrown: unknown, clauses: readonly Clause[], cx: RunContext): number {
  const { value, original } = thrown instanceof Thrown ? thrown : {};
  const type = value?.get("type");
  // A struct that was made elsewhere and thrown from a variable is a map like any other.
  const fits = ({ struct }: Clause) => struct && original && isInstance(original, struct, cx);
  const isNamed = type !== undefined && !original?.has("type");
  const at = clauses.findIndex((clause) =>
    clause.type === undefined || clause.type === type || (!isNamed && fits(clause))
  );
  if (at >= 0 && type === undefined && clauses[at].struct) value!.set("type", clauses[at].type!);
  return at < 0 && type === undefined ? clauses.findIndex(({ isKnown }) => !isKnown) : at;
}
