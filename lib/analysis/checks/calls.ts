/** What is called, and the number, names and types of its arguments. */

import { Failure } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import { parameterAt, type Signature } from "../../catalog/signature.ts";
import type * as tree from "../../syntax/tree.ts";
import { hasBody } from "../agents.ts";
import { type Procedure, signatureOf } from "../bindings.ts";
import { isVariable, type Meaning, type Site } from "../document.ts";
import { argumentsOf } from "../types/builtins.ts";
import type { Inference } from "../types/inference.ts";
import { isNoneOf, widened } from "../types/type.ts";
import type { Part, Unit } from "../unit.ts";
import { describe, mismatch, violations } from "./annotations.ts";
import type { Context } from "./context.ts";
import { type Finding, misfit } from "./finding.ts";
import { declaredHere } from "./related.ts";
import { wrongOptions } from "./options.ts";
import { wrongToolCall } from "./tools.ts";

const CHECKS = [wrongCall, uncallable, wrongOptions, wrongToolCall];

export function wrongCalls(inference: Inference, part: Part, context: Context): Finding[] {
  const findings: Finding[] = [];
  for (const procedure of part.unit.resolution.all) {
    const site = { part, procedure };
    for (const call of procedure.calls) {
      for (const find of CHECKS) findings.push(...find(call, inference, site, context));
    }
  }
  return findings;
}

export function signatureFor(meaning: Meaning | undefined): Signature | undefined {
  if (meaning?.kind === "builtin") return meaning.builtin.signature;
  return meaning?.procedure && meaning.part.unit.fact(signatures).get(meaning.procedure);
}

function signatures({ resolution }: Unit): Map<Procedure, Signature> {
  return new Map(resolution.all.map((procedure) => [procedure, signatureOf(procedure)]));
}

function wrongCall(call: tree.Call, inference: Inference, site: Site): Finding[] {
  const { document } = inference;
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
  if (isVariable(variable) && !variable.procedure) return [];
  if (receiver && !isNoneOf(inference.typeOf(receiver, site), ["map"])) return [];

  const args = argumentsOf(signature, call, receiver);
  const findings = args instanceof Failure ? [misfit(args, signature, call)] : args.flatMap((value, i) => {
    const parameter = parameterAt(signature, i);
    if (!value) return [];
    const subject = () => `Argument ${cite(parameter.name)} of ${signature.name}()`;
    if (meaning.kind !== "builtin") {
      return violations(subject, meaning.procedure!.parameters[i].type, value, inference, site);
    }
    // The file may have been written for a host that has a function of this name.
    return mismatch(subject, widened(parameter.types), value, inference, site)
      .map((finding) => ({ ...finding, hint: `It is the builtin ${signature.text}` }));
  });
  return meaning.kind === "builtin"
    ? findings
    : findings.map((finding) => ({ ...finding, related: declaredHere(meaning, document) }));
}

function uncallable({ callee }: tree.Call, inference: Inference, site: Site, { tools }: Context): Finding[] {
  // A field that holds no function leaves the call to the function of its name.
  const found = callee.kind === "member" ? undefined : inference.typeOf(callee, site);
  if (!isNoneOf(found, ["function", "agent"])) return [];
  if (callee.kind !== "name") {
    return [{ severity: "error", code: "type", message: `Cannot call ${describe(found)}`, span: callee }];
  }
  const { document } = inference;
  const { text } = callee;
  if (document.function(text, site) || document.globals.agents.has(text) || tools?.has(text)) return [];
  // The variable would not hide a host's function.
  const message = `Cannot call ${cite(text)}: it is ${describe(found)}`;
  return [{ severity: "warning", code: "type", message, span: callee }];
}
