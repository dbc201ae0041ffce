/** A Cedar expression, in a form that is easier to take apart than Cedar's own JSON. */

import type { ActionConstraint, EntityUidJson, Expr, PrincipalConstraint, TypeAndId } from "@cedar-policy/cedar-wasm";
import { quote } from "../../base/text.ts";

type Variable = "principal" | "action" | "resource" | "context";

export type Term =
  | { readonly kind: "value"; readonly value: boolean | number | string }
  | { readonly kind: "entity"; readonly type: string; readonly id: string }
  | { readonly kind: "variable"; readonly name: Variable }
  | { readonly kind: "." | "has"; readonly of: Term; readonly attribute: string }
  | { readonly kind: "is"; readonly of: Term; readonly type: string }
  /** The pattern is the texts between its wildcards. */
  | { readonly kind: "like"; readonly of: Term; readonly pattern: readonly string[] }
  | { readonly kind: "record"; readonly fields: ReadonlyMap<string, Term> }
  /** Any other operator, a function, a method, `Set` or `if-then-else`. */
  | { readonly kind: "apply"; readonly operator: string; readonly operands: readonly Term[] };

interface Parts {
  readonly left: Expr;
  readonly attr: string | string[];
  readonly entity_type: string;
  readonly in?: Expr;
  readonly pattern: ("Wildcard" | { Literal: string })[];
}

function apply(operator: string, ...operands: Term[]): Term {
  return { kind: "apply", operator, operands };
}

export function termOf(expression: Expr): Term {
  const [[operator, body]] = Object.entries(expression) as [string, unknown][];
  const parts = body as Parts;
  switch (operator) {
    case "Value":
      return typeof body === "object" ? entityTerm(body as EntityUidJson) : { kind: "value", value: body as string };
    case "Var":
      return { kind: "variable", name: body as Variable };
    case ".":
      return { kind: ".", of: termOf(parts.left), attribute: parts.attr as string };
    case "has":
      return hasPath(termOf(parts.left), [parts.attr].flat());
    case "is":
      return isIn(termOf(parts.left), parts.entity_type, parts.in && termOf(parts.in));
    case "like": {
      const pattern = [""];
      for (const part of parts.pattern) pattern.push(part === "Wildcard" ? "" : pattern.pop() + part.Literal);
      return { kind: "like", of: termOf(parts.left), pattern };
    }
    case "Record":
      return {
        kind: "record",
        fields: new Map(Object.entries(body as object).map(([key, each]) => [key, termOf(each)])),
      };
    default:
      return { kind: "apply", operator, operands: Object.values(body as object).map(termOf) };
  }
}

/** What a part of a rule's scope says, as a condition would say it. Undefined if it says nothing. */
export function scopeTerm(name: Variable, constraint: PrincipalConstraint | ActionConstraint): Term | undefined {
  const variable: Term = { kind: "variable", name };
  const operand = (given: object): Term =>
    "entities" in given
      ? { kind: "apply", operator: "Set", operands: (given.entities as EntityUidJson[]).map(entityTerm) }
      : entityTerm((given as { entity: EntityUidJson }).entity);
  if (constraint.op === "All") return undefined;
  if (constraint.op === "is") return isIn(variable, constraint.entity_type, constraint.in && operand(constraint.in));
  return apply(constraint.op, variable, operand(constraint));
}

function entityTerm(uid: EntityUidJson): Term {
  return { kind: "entity", ..."__entity" in uid ? uid.__entity : uid };
}

function hasPath(of: Term, [attribute, ...rest]: string[]): Term {
  const has: Term = { kind: "has", of, attribute };
  return rest.length === 0 ? has : apply("&&", has, hasPath({ kind: ".", of, attribute }, rest));
}

function isIn(of: Term, type: string, within: Term | undefined): Term {
  return within ? apply("&&", { kind: "is", of, type }, apply("in", of, within)) : { kind: "is", of, type };
}

/** The term itself, and all that are inside it. */
export function termsIn(root: Term): Term[] {
  const terms = [root];
  for (const term of terms) {
    const inside = "of" in term
      ? [term.of]
      : "operands" in term
      ? term.operands
      : "fields" in term
      ? term.fields.values()
      : [];
    for (const each of inside) terms.push(each);
  }
  return terms;
}

/** `["context", "args", "amount"]`, for a term that reads that or tests for it. */
export function pathOf(term: Term): string[] | undefined {
  if (term.kind === "variable") return [term.name];
  const start = term.kind === "." || term.kind === "has" ? pathOf(term.of) : undefined;
  return start && [...start, (term as { attribute: string }).attribute];
}

/** Cedar's strings have the same escapes as the language's. */
export function showEntity({ type, id }: TypeAndId): string {
  return `${type}::${quote(id)}`;
}

/** What a message calls a term. */
export function showTerm(term: Term): string {
  if (term.kind === "value") return typeof term.value === "string" ? quote(term.value) : String(term.value);
  if (term.kind === "entity") return showEntity(term);
  if (term.kind === "variable") return term.name;
  if (term.kind !== ".") return "the value";
  return showTerm(term.of) +
    (/^[A-Za-z_]\w*$/.test(term.attribute) ? `.${term.attribute}` : `[${quote(term.attribute)}]`);
}

/** An id is another name for its agent, and which that is only a session knows. */
export function isAgentId(text = ""): boolean {
  return /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/.test(text);
}
