/**
 * What a call reaches. At run time it tries the receiver's field, then a variable that holds a function, and then the
 * function of that name. Here each step is settled from the text where it can be, and is left ambiguous where it cannot.
 */

import * as tree from "../syntax/tree.ts";
import type { Procedure } from "./bindings.ts";
import { type Definition, type Document, isVariable, type Meaning, type Site } from "./document.ts";
import { fieldNames, mayHoldFunction } from "./fields.ts";
import { inferenceOf } from "./types/inference.ts";
import { isNoneOf } from "./types/type.ts";
import type { Part } from "./unit.ts";
import { readWhileUnset, soleWrite } from "./writes.ts";

/** A chain of aliases is followed no further. */
const MOST_STEPS = 16;

interface Callee {
  /** What the name most likely means. Absent for a field, and for what the file does not define. */
  readonly meaning?: Meaning;
  /** What the call may reach instead: a field of the receiver, or the function that a variable holds. */
  readonly alternative?: "field" | Definition;
}

/** A function as a value. It need not have a name. */
export type Held = Extract<Meaning, { kind: "builtin" }> | {
  readonly kind?: Definition["kind"];
  readonly part: Part;
  readonly procedure: Procedure;
};

/** An implicit local that may be read while it is unset shares its name with what it then stands for. */
export function widest(meaning: Meaning | undefined, document: Document): Meaning | undefined {
  if (!isVariable(meaning) || meaning.binding?.origin !== "implicit") return meaning;
  const { name, part, binding } = meaning;
  const outer = document.free(name.text, { part, procedure: binding.owner });
  return outer && outer.kind !== "builtin" && part.unit.fact(readWhileUnset).has(binding) ? outer : meaning;
}

export function calleeOf(call: tree.Call, document: Document, site: Site): Callee {
  const { callee } = call;
  const { meaning: target, receiver } = document.target(call, site);
  if (callee.kind !== "name" && !(callee.kind === "member" && receiver)) return { meaning: target };
  const name = callee.kind === "name" ? callee : callee.field;
  const isField = callee.kind === "member" && callsField(callee, document, site);
  if (isField) return {};
  const alternative = isField === undefined ? "field" : undefined;

  const variable = document.value(name, site);
  if (!isVariable(variable) || variable.procedure) return { meaning: target, alternative };
  const named = document.function(name.text, site) ?? document.globals.agents.get(name.text);
  const holds = !precedes(call, site, variable, document) && holdsFunction(variable, document);
  if (holds === false) return { meaning: named, alternative };
  return holds || !named
    ? { meaning: widest(variable, document), alternative }
    : { meaning: named, alternative: variable };
}

/** As in `let max = max(scores)`, where the variable has no value yet. */
function precedes(call: tree.Call, { part, procedure }: Site, variable: Definition, document: Document): boolean {
  const write = !variable.binding && procedure?.kind === "script" && soleWrite(variable, document);
  if (!write || write.node.kind !== "let" || write.part.file !== part.file) return false;
  return part.start + call.end <= write.part.start + write.node.end;
}

/** Undefined if it cannot be told. */
function holdsFunction(variable: Definition, document: Document): boolean | undefined {
  if (functionIn(variable, document)) return true;
  const held = inferenceOf(document).heldBy(variable);
  return isNoneOf(held, ["function"]) ? false : held?.every(({ basic }) => basic === "function") || undefined;
}

/** Undefined if it cannot be told. No data holds a function, so only a field that the file gives can be one. */
function callsField(callee: tree.Member, document: Document, site: Site): boolean | undefined {
  const { object, field } = callee;
  if (isNoneOf(inferenceOf(document).typeOf(object, site), ["map"])) return false;
  if (functionOf(callee, document, site)) return true;
  // A host may supply a function under a dotted name.
  if (object.kind === "name" && !document.value(object, site)) return undefined;
  return mayHoldFunction(document.fact(fieldNames), field.text) ? undefined : false;
}

/** The function that a call certainly runs, through any aliases. */
export function functionCalled(call: tree.Call, document: Document, site: Site): Held | undefined {
  const { meaning, alternative } = calleeOf(call, document, site);
  return alternative ? undefined : meaning ? functionIn(meaning, document) : functionOf(call.callee, document, site);
}

/** The function that a name is, or that a variable always holds. */
export function functionIn(meaning: Meaning | undefined, document: Document): Held | undefined {
  if (!meaning || meaning.kind === "builtin") return meaning;
  if (meaning.procedure) return { ...meaning, procedure: meaning.procedure };
  const write = soleWrite(meaning, document);
  return write && functionOf(write.node.value, document, write);
}

function functionOf(value: tree.Expression, document: Document, from: Site): Held | undefined {
  const { node, site } = originOf(value, document, from, MOST_STEPS);
  const procedure = node.kind === "lambda" && site.procedure?.children.get(node);
  if (procedure) return { part: site.part, procedure };
  const meaning = node.kind === "name" ? document.value(node, site) : undefined;
  return meaning?.kind === "builtin" || meaning?.procedure ? functionIn(meaning, document) : undefined;
}

/** Follows variables and fields that never change back to the expression that gave their value. */
function originOf(
  value: tree.Expression,
  document: Document,
  site: Site,
  steps: number,
): { node: tree.Expression; site: Site } {
  const node = tree.ungrouped(value);
  if (steps > 0 && node.kind === "name") {
    const meaning = document.value(node, site);
    const write = isVariable(meaning) && soleWrite(meaning, document);
    if (write) return originOf(write.node.value, document, write, steps - 1);
  } else if (steps > 0 && node.kind === "member" && !document.fact(fieldNames).changed.has(node.field.text)) {
    const object = originOf(node.object, document, site, steps >> 1);
    const entries = object.node.kind === "record" ? object.node.entries : [];
    const entry = entries.findLast(({ key }) => !key || tree.wordOf(key) === node.field.text);
    if (entry?.key) return originOf(entry.value, document, object.site, steps >> 1);
  }
  return { node, site };
}
