/** The rules of one Cedar text, each with its place and its conditions. */

import type { DetailedError, PolicyJson } from "@cedar-policy/cedar-wasm";
import { Buffer } from "node:buffer";
import { Failure } from "../../base/diagnostic.ts";
import type { Source, Span } from "../../base/source.ts";
import { cite } from "../../base/text.ts";
import type { Surface } from "./files.ts";
import { pathOf, scopeTerm, showEntity, type Term, termOf, termsIn } from "./terms.ts";
import {
  codeOf,
  isTooDeep,
  MAX_NESTING,
  operandsOf,
  regrouped,
  spanOf,
  split,
  type Token,
  tokensOf,
} from "./tokens.ts";

export type Cedar = typeof import("./cedar.ts");

/** A rule of Cedar's or of an agent's own, as a decision tells of it. */
export interface WrittenRule {
  /** `file:line`. */
  readonly place: string;
  readonly effect: "permit" | "forbid";
  readonly text: string;
  /** Its `@id`. */
  readonly id?: string;
}

export interface Rule extends WrittenRule {
  readonly source: Source;
  readonly span: Span;
  /** Without one, it applies everywhere. */
  readonly surface?: Surface;
  /** What Cedar is given. */
  readonly code: string;
  /** It matches if they all hold. */
  readonly conditions: readonly Condition[];
  /** The only actions that its scope admits, if it says. */
  readonly actions?: ReadonlySet<string>;
  /** Each entity in it, as it is shown, each type and each attribute. */
  readonly mentions: ReadonlySet<string>;
  /** What it reads of the request, or tests for. */
  readonly paths: readonly (readonly string[])[];
}

/** A part of the scope, an operand of `&&` in a `when`, or one of `||` in an `unless`. */
export interface Condition {
  readonly term: Term;
  /** It holds if the term is false. */
  readonly isUnless: boolean;
  readonly span: Span;
  /** On one line. */
  readonly text: string;
  readonly code: string;
}

/** `"small-payments" at policies/pay.cedar:2`, or only the place. */
export function nameOf({ id, place }: WrittenRule): string {
  return id === undefined ? place : `${cite(id)} at ${place}`;
}

/** Throws at the first that cannot be used. */
export function rulesIn(source: Source, cedar: Cedar, surface?: Surface): Rule[] {
  const tokens = tokensOf(source.text);
  if (!tokens) throw new Failure("policy", `${source.name} nests brackets more than ${MAX_NESTING} deep`);
  const ends = tokens.filter(({ text }) => text === ";");
  return split(tokens, (text) => text === ";").map((rule, i) => ends[i] ? [...rule, ends[i]] : rule)
    .filter((rule) => rule.length > 0).map((rule) => ({ ...readRule(source, rule, cedar), surface }));
}

function readRule(source: Source, tokens: readonly Token[], cedar: Cedar): Rule {
  const span = spanOf(tokens);
  const [text, grouped] = [source.slice(span), regrouped(tokens)];
  const placeOf = (offset: number) => `${source.name}:${source.position(offset).line}`;
  const refusal = (start: number, fault: string, hint?: string) =>
    new Failure("policy", `${placeOf(start)} ${fault}`, hint, { source, span: { start, end: start } });
  if (isTooDeep(grouped)) throw refusal(span.start, "is nested too deep for Cedar", "Split it into several rules");

  const code = grouped === tokens ? text : codeOf(grouped);
  const answer = cedar.policyToJson(code);
  if (answer.type === "failure") {
    const { offset, fault, hint } = described(answer.errors[0], code);
    throw refusal(span.start + (code === text ? offset : 0), fault, hint);
  }
  const { effect, annotations, action } = answer.json;
  const conditions = conditionsOf(source, tokens, answer.json);
  const terms = conditions.flatMap(({ term }) => termsIn(term));
  const scope = scopeTerm("action", action);
  return {
    place: placeOf(span.start),
    effect,
    text,
    id: annotations?.id ?? undefined,
    source,
    span,
    code,
    conditions,
    actions: scope && new Set(termsIn(scope).filter((term) => term.kind === "entity").map(showEntity)),
    mentions: new Set(terms.flatMap(mentionsOf)),
    paths: terms.map(pathOf).filter((path) => path !== undefined),
  };
}

function mentionsOf(term: Term): string[] {
  if (term.kind === "entity") return [showEntity(term), term.type];
  return term.kind === "is" ? [term.type] : "attribute" in term ? [term.attribute] : [];
}

function described(error: DetailedError, code: string): { offset: number; fault: string; hint?: string } {
  const { message, help, sourceLocations: [location] = [] } = error;
  // Cedar counts bytes.
  const offset = Buffer.from(code).subarray(0, location?.start ?? 0).toString().length;
  if (message.includes("got a template")) return { offset, fault: "has a template, and nothing here links one" };
  const reason = [message.replace(/^failed to parse policy from string: /, ""), location?.label].filter(Boolean);
  return { offset, fault: `does not parse: ${reason.join(", ")}`, hint: help ?? undefined };
}

/** Of a rule that parses, whose tokens therefore line up with its JSON. */
function conditionsOf(source: Source, tokens: readonly Token[], json: PolicyJson): Condition[] {
  const condition = (tokens: readonly Token[], term: Term, isUnless = false): Condition => ({
    term,
    isUnless,
    span: spanOf(tokens),
    text: oneLine(source.slice(spanOf(tokens))),
    code: codeOf(regrouped(tokens)),
  });
  const parts = split(tokens.findLast(({ text }) => text === "(")!.inner!, (text) => text === ",");
  const scope = (["principal", "action", "resource"] as const).flatMap((name, i) => {
    const term = scopeTerm(name, json[name]);
    return term ? condition(parts[i], term) : [];
  });
  const clauses = tokens.filter(({ text }) => text === "{").flatMap(({ inner }, i) => {
    const { kind, body } = json.conditions[i];
    const operands = operandsOf(inner!, kind === "when" ? "&&" : "||");
    const terms = [termOf(body)];
    // Both operators group to the left.
    while (terms.length < operands.length) {
      terms.unshift(...(terms.shift() as Extract<Term, { kind: "apply" }>).operands);
    }
    return operands.map((tokens, i) => condition(tokens, terms[i], kind === "unless"));
  });
  return [...scope, ...clauses];
}

function oneLine(text: string): string {
  return text.replace(/("(?:[^"\\]|\\.)*")|(?:\s|\/\/[^\r\n]*)+/gs, (_, string) => string ?? " ");
}

/** One way to put a request to Cedar, as far as it bears on which rules are asked. */
export interface Form {
  /** As it is shown. */
  readonly action: string;
  /** The type of its resource, if no other form has that. */
  readonly ownType?: string;
  /** Only a rule that names it is asked in this form. */
  readonly onlyIfNamed?: boolean;
  /** Chooses between two forms with the same action. */
  readonly suits?: (mentions: ReadonlySet<string>) => boolean;
}

/**
 * A rule that names some forms of a request is asked in just those. Otherwise `unless { action == A }` would make its
 * exception in one form, and take it back in the other.
 */
export function formsAsked<T extends Form>({ mentions, actions }: Rule, forms: readonly T[]): T[] {
  const named = forms.filter(({ action, ownType }) => mentions.has(action) || (ownType && mentions.has(ownType)));
  const asked = named.length > 0 ? named : forms.filter(({ onlyIfNamed }) => !onlyIfNamed);
  return asked.filter(({ action, suits }) => (actions?.has(action) ?? true) && (suits?.(mentions) ?? true));
}
