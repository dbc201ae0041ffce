/** Cedar's answer to one question, in words. */

import { listed } from "../../base/text.ts";
import type { Ledger } from "../../eval/ledger.ts";
import { nameOf, type Rule } from "../../project/policy/rules.ts";
import type { Attributes, Decision, Question } from "./decision.ts";
import { type Evaluator, Refusal } from "./evaluator.ts";
import type { InForce } from "./in_force.ts";
import { narrowestPermit, nearMiss } from "./near_miss.ts";
import { talliesFor, toCedar } from "./values.ts";

export function decide(
  { evaluator, fault }: InForce,
  question: Question,
  ledger: Ledger,
  isApproved: boolean,
): Decision {
  const denied = { question, allowed: false, rules: [], isApproved };
  if (fault) return { ...denied, cause: `the policy cannot be used: ${fault}`, isFault: true };
  const unruled: Decision = question.free
    ? { ...denied, allowed: true, cause: "no rule forbids it" }
    : { ...denied, cause: "no rule permits it", remedy: narrowestPermit(question) };
  if (!evaluator || evaluator.rulesFor(question).rules.every((rules) => rules.length === 0)) return unruled;
  try {
    const context = contextOf(evaluator, question, ledger, isApproved);
    return { ...unruled, context, ...verdictOf(evaluator, question, context) };
  } catch (thrown) {
    if (thrown instanceof Refusal) return { ...denied, cause: thrown.message };
    throw thrown;
  }
}

function contextOf(evaluator: Evaluator, question: Question, ledger: Ledger, isApproved: boolean): Attributes {
  const { call, context } = question;
  const applicable = evaluator.rulesFor(question);
  return {
    ...context,
    // Arguments that Cedar cannot hold are no reason to deny, if no rule looks at them.
    ...call && applicable.mentions.has("args") && { args: toCedar(call.args, call.shape) },
    has_human_approval: isApproved,
    ...isApproved && call && { approved_fingerprint: call.fingerprint },
    caller: ledger.caller,
    seen: [...ledger.seen],
    ...(applicable.mentions.has("calls") || applicable.mentions.has("sums")) &&
      talliesFor(applicable, ledger, call, evaluator.vocabulary),
  };
}

/** What differs from the decision that no rule has a say in. */
function verdictOf(evaluator: Evaluator, question: Question, context: Attributes): Partial<Decision> {
  const { matched, failed } = evaluator.evaluate(question, context);
  const names = (rules: readonly Rule[]) => listed(rules.map(nameOf), "and");
  const deny = (cause: string, rules: readonly Rule[]) => ({ allowed: false, cause, rules, remedy: undefined });
  const unevaluated = ({ rule, error }: typeof failed[number]) =>
    `the ${rule.effect} ${rule.id === undefined ? "at " : ""}${nameOf(rule)} cannot be evaluated: ${error}`;

  const forbids = matched.filter(({ effect }) => effect === "forbid");
  if (forbids.length > 0) return deny(`it is forbidden by ${names(forbids)}`, forbids);
  // Cedar leaves out a rule that fails, which for a forbid would mean allowing.
  const brokenForbid = failed.find(({ rule }) => rule.effect === "forbid");
  if (brokenForbid) return deny(unevaluated(brokenForbid), [brokenForbid.rule]);
  if (matched.length > 0) {
    return { allowed: true, cause: `it is permitted by ${names(matched)}`, rules: matched, remedy: undefined };
  }
  if (question.free) return {};
  if (failed.length > 0) return deny(`no rule permits it (${unevaluated(failed[0])})`, []);
  const near = nearMiss(evaluator, question, context);
  if (!near) return {};
  const { rule, condition: { text, isUnless } } = near;
  const name = `${rule.id === undefined ? "at " : ""}${nameOf(rule)}`;
  return deny(`no rule permits it (the permit ${name} ${isUnless ? "excludes" : "needs"} { ${text} })`, [rule]);
}
