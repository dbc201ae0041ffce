/** Tests that cannot all hold of one value, as when `&&` stands where `||` was meant. */

import { toolEncodings } from "./actions.ts";
import type { Rule } from "./rules.ts";
import { isAgentId, pathOf, showEntity, showTerm, type Term } from "./terms.ts";

/** That a term is true, or that it is false. */
export type Claim = readonly [term: Term, holds: boolean];

type Relation = "==" | "!=" | "<" | "<=" | ">" | ">=";

/** A part of the request, compared with a literal. A decimal is in ten-thousandths, so that numbers are whole. */
interface Test {
  readonly subject: Term;
  readonly relation: Relation;
  readonly value: string | number;
}

const RELATIONS: Readonly<Record<Relation, { opposite: Relation; mirrored: Relation; ofDecimals?: string }>> = {
  "==": { opposite: "!=", mirrored: "==" },
  "!=": { opposite: "==", mirrored: "!=" },
  "<": { opposite: ">=", mirrored: ">", ofDecimals: "lessThan" },
  "<=": { opposite: ">", mirrored: ">=", ofDecimals: "lessThanOrEqual" },
  ">": { opposite: "<=", mirrored: "<", ofDecimals: "greaterThan" },
  ">=": { opposite: "<", mirrored: "<=", ofDecimals: "greaterThanOrEqual" },
};

interface Contradiction {
  /** As it is written. */
  readonly subject: string;
  readonly hint: string;
  /** The tests would agree, if a count or a sum could be any number. */
  readonly isOfTally?: true;
}

export function contradictionIn(claims: readonly Claim[], rule: Rule): Contradiction | undefined {
  for (const [subject, tests] of Map.groupBy(claims.flatMap(testsOf), ({ subject }) => showTerm(subject))) {
    if (!canAllHold(tests, -Infinity)) return { subject, hint: "See whether && and || have changed places" };
    const least = leastOf(tests[0].subject, rule);
    const hint = least > 0 ? "A count includes the call that is being asked about" : "It is never negative";
    if (!canAllHold(tests, least)) return { subject, hint, isOfTally: true };
  }
  return undefined;
}

function canAllHold(tests: readonly Test[], least: number): boolean {
  const valuesOf = (wanted: Relation) => new Set(tests.filter((each) => each.relation === wanted).map((t) => t.value));
  const equal = valuesOf("==");
  if (equal.size > 1 || !equal.isDisjointFrom(valuesOf("!="))) return false;
  let most = Infinity;
  for (const { relation, value } of tests) {
    if (typeof value !== "number" || relation === "!=") continue;
    if (!relation.startsWith("<")) least = Math.max(least, relation === ">" ? value + 1 : value);
    if (!relation.startsWith(">")) most = Math.min(most, relation === "<" ? value - 1 : value);
  }
  return least <= most;
}

function leastOf(subject: Term, { actions }: Rule): number {
  const [root, key, tool = ""] = pathOf(subject)!;
  if (root !== "context" || (key !== "calls" && key !== "sums")) return -Infinity;
  return key === "calls" && actions?.size === 1 && actions.has(toolEncodings(tool)[0].action) ? 1 : 0;
}

/** Those that must all hold if the claim does. */
function testsOf([term, holds]: Claim): Test[] {
  if (term.kind !== "apply") return [];
  const { operator, operands } = term;
  if (operator === "!") return testsOf([operands[0], !holds]);
  if (operator === (holds ? "&&" : "||")) return operands.flatMap((operand) => testsOf([operand, holds]));
  const written = (Object.keys(RELATIONS) as Relation[])
    .find((relation) => relation === operator || RELATIONS[relation].ofDecimals === operator);
  if (!written) return [];
  const relation = holds ? written : RELATIONS[written].opposite;
  const [left, right] = operands;
  return [...testOf(left, relation, right), ...testOf(right, RELATIONS[relation].mirrored, left)];
}

function testOf(subject: Term, relation: Relation, literal: Term): Test[] {
  const value = valueOf(literal);
  // A Long that large has lost its last digits on the way here.
  const isExact = typeof value === "string" || Number.isSafeInteger(value);
  return subject.kind !== "has" && pathOf(subject) && isExact ? [{ subject, relation, value: value! }] : [];
}

function valueOf(term: Term): Test["value"] | undefined {
  if (term.kind === "value") return typeof term.value === "number" ? term.value : showTerm(term);
  if (term.kind === "entity") return isAgentId(term.id) ? undefined : showEntity(term);
  const [text] = term.kind === "apply" && term.operator === "decimal" ? term.operands : [];
  return text?.kind === "value" ? Math.round(Number(text.value) * 10_000) : undefined;
}
