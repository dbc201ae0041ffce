/** Asking Cedar, and then perhaps a person. */

import { listed } from "../../base/text.ts";
import type { RunContext } from "../../eval/context.ts";
import type { Task } from "../../eval/tasks/task.ts";
import { nameOf } from "../../project/policy/rules.ts";
import type { Bridge } from "../bridge.ts";
import { approval } from "./approval.ts";
import { decide } from "./decide.ts";
import type { Decision, Question } from "./decision.ts";
import { canEscalate, conclude } from "./denial.ts";
import { type InForce, policyInForce } from "./in_force.ts";
import { amountsOf } from "./values.ts";

const DECISION = { effect: "decision", unrecorded: true } as const;

/** Throws a denial. A call is counted as it is allowed, with no wait between, so calls side by side cannot overshoot. */
export function* enforce(bridge: Bridge, cx: RunContext, question: Question): Task<Decision> {
  const { ledger } = cx.run;
  let { decision, needsApproval } = yield* consult(bridge, cx, question);
  if (needsApproval) {
    const approved = yield* approval(bridge, cx, question);
    const asking = decision.rules;
    const lack = approved === null ? "there is no terminal to ask in" : "it was not given";
    if (!approved) conclude(bridge, { ...decision, allowed: false, cause: `${needsApproval}, and ${lack}` });
    // The policy may have changed while the person thought, and so may the run.
    const policy = yield* policyInForce(bridge, cx);
    decision = cx.step(DECISION, () => decide(policy, question, ledger, true));
    if (decision.allowed) {
      const rules = [...new Set([...decision.rules, ...asking])];
      decision = { ...decision, rules, cause: `${decision.cause}, with a person's approval` };
    }
  }
  conclude(bridge, decision);
  if (question.call) ledger.tallies.set(question.call.name, ledger.after(question.call.name, amountsOf(question.call)));
  return decision;
}

export interface Advice {
  /** As it would be with the approval, if that is needed. */
  readonly decision: Decision;
  /** Why. Nobody is asked to approve what is forbidden all the same. */
  readonly needsApproval?: string;
}

/** Asks nobody, and counts nothing. */
export function* consult(bridge: Bridge, cx: RunContext, question: Question): Task<Advice> {
  const policy = yield* policyInForce(bridge, cx);
  return cx.step(DECISION, (): Advice => {
    const alone = question.needsApproval ? undefined : decide(policy, question, cx.run.ledger, false);
    if (alone && (alone.allowed || !heedsApproval(policy, question) || !canEscalate(cx))) return { decision: alone };
    const decision = decide(policy, question, cx.run.ledger, true);
    if (!decision.allowed) return { decision };
    if (!alone) return { decision, needsApproval: question.needsApproval };
    const forbids = alone.rules.filter(({ effect }) => effect === "forbid");
    const rules = forbids.length > 0 ? forbids : decision.rules;
    const needsApproval = `it needs approval under ${listed(rules.map(nameOf), "and")}`;
    return { decision: { ...decision, rules }, needsApproval };
  });
}

function heedsApproval({ evaluator }: InForce, question: Question): boolean {
  const { mentions } = evaluator?.panelFor(question) ?? {};
  return mentions !== undefined && (mentions.has("has_human_approval") || mentions.has("approved_fingerprint"));
}
