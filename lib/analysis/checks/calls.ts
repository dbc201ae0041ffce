/** The number, names and types of arguments. */

import { bindArguments, parameterAt, type Signature } from "../../catalog/signature.ts";
import { Failure } from "../../syntax/diagnostic.ts";
import { cite } from "../../syntax/text.ts";
import type * as tree from "../../syntax/tree.ts";
import { hasBody } from "../agents.ts";
import { type Procedure, signatureOf } from "../bindings.ts";
import type { Document, Meaning, Site } from "../document.ts";
import { annotated, typesOf, widened } from "../static_types.ts";
import type { Part, Unit } from "../unit.ts";
import { type Finding, nearest } from "./finding.ts";
import { mismatch } from "./types.ts";

export function wrongCalls(document: Document, part: Part): Finding[] {
  return part.unit.resolution.all.flatMap((procedure) =>
    procedure.calls.flatMap((call) => wrongCall(call, document, { part, procedure }))
  );
}

export function signatureFor(meaning: Meaning | undefined): Signature | undefined {
  if (meaning?.kind === "builtin") return meaning.builtin.signature;
  return meaning?.procedure && meaning.part.unit.fact(signatures).get(meaning.procedure);
}

function signatures({ resolution }: Unit): Map<Procedure, Signature> {
  return new Map(resolution.all.map((procedure) => [procedure, signatureOf(procedure)]));
}

function wrongCall(call: tree.Call, document: Document, site: Site): Finding[] {
  const { meaning, receiver } = document.target(call, site);
  const signature = signatureFor(meaning);
  if (!meaning || !signature) return [];
  // One without a body or parameters takes whatever it is to work on.
  if (meaning.kind === "agent" && meaning.procedure!.parameters.length === 0 && !hasBody(meaning.node as tree.Agent)) {
    return [];
  }
  // A variable of the same name may hold a function, and a map may have one in a field.
  const name = call.callee.kind === "member" ? call.callee.field : call.callee as tree.Name;
  const variable = document.value(name, site);
  if (variable && (variable.kind === "variable" || variable.kind === "parameter") && !variable.procedure) return [];
  if (receiver && typesOf(receiver, document, site)?.includes("map") !== false) return [];

  const args: readonly tree.Argument[] = receiver ? [{ value: receiver }, ...call.args] : call.args;
  let bound: (tree.Argument | undefined)[];
  try {
    bound = bindArguments(signature, args, args.map(({ name }) => name?.text));
  } catch (thrown) {
    if (!(thrown instanceof Failure)) throw thrown;
    const names = signature.parameters.map(({ name }) => name);
    const stray = args.find(({ name }) => name && !names.includes(name.text))?.name;
    const { message, hint } = thrown;
    return [{
      severity: "error",
      code: "argument",
      message,
      hint,
      span: stray ?? call,
      ...stray && nearest(stray, names),
    }];
  }
  return bound.flatMap((argument, i) => {
    const parameter = parameterAt(signature, i);
    const wanted = meaning.kind === "builtin"
      ? widened(parameter.types)
      : annotated(meaning.procedure!.parameters[i].type, document);
    if (!argument || !wanted) return [];
    return mismatch(
      () => `Argument ${cite(parameter.name)} of ${signature.name}()`,
      wanted,
      argument.value,
      document,
      site,
    );
  });
}
