/** What is called, and the number, names and types of its arguments. */

import { Failure } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import { bindArguments, parameterAt, type Signature } from "../../catalog/signature.ts";
import * as tree from "../../syntax/tree.ts";
import { hasBody } from "../agents.ts";
import { type Procedure, signatureOf } from "../bindings.ts";
import { functionCalled } from "../callees.ts";
import type { Document, Meaning, Site } from "../document.ts";
import { typesOf, widened } from "../static_types.ts";
import type { Part, Unit } from "../unit.ts";
import { describe, mismatch, violations } from "./annotations.ts";
import type { Context } from "./context.ts";
import { type Finding, nearest } from "./finding.ts";

export function wrongCalls(document: Document, part: Part, context: Context): Finding[] {
  return part.unit.resolution.all.flatMap((procedure) =>
    procedure.calls.flatMap((call) =>
      [wrongCall, uncallable, unknownTool].flatMap((find) => find(call, document, { part, procedure }, context))
    )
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
    if (!argument) return [];
    const subject = () => `Argument ${cite(parameter.name)} of ${signature.name}()`;
    if (meaning.kind !== "builtin") {
      return violations(subject, meaning.procedure!.parameters[i].type, argument.value, document, site);
    }
    // The file may have been written for a host that has a function of this name.
    return mismatch(subject, widened(parameter.types), argument.value, document, site)
      .map((finding) => ({ ...finding, hint: `It is the builtin ${signature.text}` }));
  });
}

function uncallable({ callee }: tree.Call, document: Document, site: Site, { tools }: Context): Finding[] {
  const found = typesOf(callee, document, site);
  if (!found?.length || found.includes("function")) return [];
  if (callee.kind !== "name") {
    return [{ severity: "error", code: "type", message: `Cannot call ${describe(found)}`, span: callee }];
  }
  const { text } = callee;
  if (document.function(text, site) || document.globals.agents.has(text) || tools?.has(text)) return [];
  // The variable would not hide a host's function.
  const message = `Cannot call ${cite(text)}: it is ${describe(found)}`;
  return [{ severity: "warning", code: "type", message, span: callee }];
}

/** A project without tools may be checking a file that is meant for another. */
function unknownTool(call: tree.Call, document: Document, site: Site, { tools }: Context): Finding[] {
  if (!tools?.size || call.callee.kind !== "name" || !/^(?:tool_call|mock_tool)$/.test(call.callee.text)) return [];
  if (functionCalled(call, document, site)?.kind !== "builtin") return [];
  const value = (call.args.find(({ name }) => name?.text === "name") ?? call.args.find(({ name }) => !name))?.value;
  const text = value?.kind === "literal" ? tree.wordOf(value) : undefined;
  if (!value || text === undefined || tools.has(text) || text.startsWith("http.")) return [];
  const advice = nearest({ text, start: value.start + 1, end: value.end - 1 }, tools);
  return [{
    severity: "warning",
    code: "tool",
    message: `The project has no tool ${cite(text)}`,
    span: value,
    ...advice,
  }];
}
