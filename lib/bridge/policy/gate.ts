/** Asking Cedar, and then perhaps a person. */

import { listed } from "../../base/text.ts";
import type { RunContext } from "../../eval/context.ts";
import type { Step } from "../../eval/handler.ts";
import type { Ledger } from "../../eval/ledger.ts";
import { type Task, wait } from "../../eval/tasks/task.ts";
import { nameOf } from "../../project/policy/rules.ts";
import type { Bridge } from "../bridge.ts";
import { type Answer, approval, digestOf, whyNotGiven } from "./approval.ts";
import { decide } from "./decide.ts";
import { type Decision, type Question, reportOn } from "./decision.ts";
import { canEscalate, conclude } from "./denial.ts";
import { type InForce, policyInForce } from "./in_force.ts";
import { keep } from "./kept.ts";
import { amountsOf } from "./values.ts";

export interface Advice {
  /** As it would be with the approval, if that is needed. */
  readonly decision: Decision;
  /** Why. Nobody is asked to approve what is forbidden all the same. */
  readonly needsApproval?: string;
}

/** Throws a denial. A call is counted as it is allowed, with no wait between, so calls side by side cannot overshoot. */
export function* enforce(bridge: Bridge, cx: RunContext, question: Question): Task<Decision> {
  const { ledger } = cx.run;
  const advice = yield* consult(bridge, cx, question);
  const made = advice.needsApproval ? yield* withApproval(bridge, cx, advice) : advice.decision;
  const decision = conclude(bridge, { ...made, seen: [...ledger.seen] });
  if (question.call) ledger.tallies.set(question.call.name, ledger.after(question.call.name, amountsOf(question.call)));
  return decision;
}

/** Asks nobody, and counts nothing. */
export function consult(bridge: Bridge, cx: RunContext, question: Question): Task<Advice> {
  return asStep(bridge, cx, question, (policy, ledger) => adviceOn(policy, question, ledger, () => canEscalate(cx)));
}

export function adviceOn(policy: InForce, question: Question, ledger: Ledger, mayAsk: () => boolean): Advice {
  const alone = question.needsApproval ? undefined : decide(policy, question, ledger, false);
  if (alone && (alone.allowed || !heedsApproval(policy, question) || !mayAsk())) return { decision: alone };
  const decision = decide(policy, question, ledger, true);
  if (!decision.allowed) return { decision };
  if (!alone) return { decision, needsApproval: question.needsApproval };
  const forbids = alone.rules.filter(({ effect }) => effect === "forbid");
  const rules = forbids.length > 0 ? forbids : decision.rules;
  const needsApproval = `it needs approval under ${listed(rules.map(nameOf), "and")}`;
  return { decision: { ...decision, rules }, needsApproval };
}

function* withApproval(bridge: Bridge, cx: RunContext, { decision: asked, needsApproval }: Advice): Task<Decision> {
  const { question } = asked;
  const { description: detail } = question;
  cx.emit({ type: "ApprovalAsked", detail, grounds: { cause: needsApproval!, rules: asked.rules } });
  const answer = yield* approval(bridge, cx, question);
  const decision = answer?.approved
    ? yield* asApproved(bridge, cx, asked, answer)
    : { ...asked, allowed: false, cause: `${needsApproval}, and ${whyNotGiven(bridge, answer)}` };
  cx.emit({ type: "ApprovalAnswered", detail, ...reportOn(decision) });
  // A call's own journal has the decision on it.
  if (answer && !question.call) {
    yield* (yield* wait(import("../journal/decided.ts"))).journalDecision(bridge, cx, decision);
  }
  return decision;
}

/** The policy may have changed while the person thought, and so may the run. */
function* asApproved(bridge: Bridge, cx: RunContext, asked: Decision, { by, digest }: Answer): Task<Decision> {
  const { question } = asked;
  const { decision } = yield* asStep(bridge, cx, question, (policy, ledger) => ({
    decision: digest === undefined || digest === digestOf(bridge, question)
      ? decide(policy, question, ledger, true)
      : { question, allowed: false, rules: [], cause: "its manifest has changed since it was approved" },
  }), true);
  if (!decision.allowed) return decision;
  const rules = new Map([...decision.rules, ...asked.rules].map((rule) => [`${rule.place} ${rule.text}`, rule]));
  return {
    ...decision,
    rules: [...rules.values()],
    cause: `${decision.cause}, with a person's approval`,
    approver: by,
  };
}

/** A replay asks again. In a resumed run the past stands, and what it allowed and is yet to be done is asked again. */
function* asStep(
  bridge: Bridge,
  cx: RunContext,
  question: Question,
  advise: (policy: InForce, ledger: Ledger) => Advice,
  isApproved?: true,
): Task<Advice> {
  const policy = yield* policyInForce(bridge, cx);
  const { handler, ledger } = cx.run;
  const then = handler.isReplaying ? ledger.copy() : undefined;
  const request = () => keep(question, ledger, isApproved);
  const advice = cx.step({ ...stepFor(question), request }, () => advise(policy, ledger));
  if (!then) return advice;
  function confirm(): void {
    const { decision, needsApproval } = advise(policy, then!);
    conclude(
      bridge,
      needsApproval ? { ...decision, allowed: false, cause: `${needsApproval}, as it did not before` } : decision,
    );
  }
  return { ...advice, decision: { ...advice.decision, confirm } };
}

function stepFor(question: Question): Step<Advice> {
  const setback = ({ decision }: Advice) => decision.allowed ? undefined : "failure" as const;
  return { effect: "decision", unrecorded: true, codec: codecFor(question), setback };
}

/** Null is stored where there was no policy to ask. */
function codecFor(question: Question): Step<Advice>["codec"] {
  return {
    encode: ({ needsApproval, decision: { allowed, cause, remedy, isApproved, rules } }) => ({
      needsApproval,
      decision: {
        allowed,
        cause,
        remedy,
        isApproved,
        rules: rules.map(({ place, effect, text, id }) => ({ place, effect, text, id })),
      },
    }),
    decode(stored): Advice {
      const { decision, needsApproval } = stored as Advice ??
        { decision: { allowed: true, cause: "no rule forbids it", rules: [] } };
      return { decision: { ...decision, question }, needsApproval };
    },
  };
}

function heedsApproval({ evaluator }: InForce, question: Question): boolean {
  const { mentions } = evaluator?.rulesFor(question) ?? {};
  return mentions !== undefined && (mentions.has("has_human_approval") || mentions.has("approved_fingerprint"));
}
