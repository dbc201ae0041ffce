/** What a journal says of a decision. */

import type { RunContext } from "../../eval/context.ts";
import { settled, type Task } from "../../eval/tasks/task.ts";
import type { Bridge } from "../bridge.ts";
import type { Decision } from "../policy/decision.ts";
import { contentHash } from "./canonical.ts";
import type { Grounds } from "./events.ts";
import { journaled } from "./journaled.ts";

export function groundsOf(fingerprint: string, { rules, isApproved = false, approver }: Decision): Grounds {
  const grounds = { fingerprint, rules: rules.map(({ place }) => place), human_approval: isApproved };
  return approver === undefined ? grounds : { ...grounds, approved_by: approver };
}

/** Of a person's, on an effect that is no tool call. */
export function journalDecision(bridge: Bridge, cx: RunContext, decision: Decision): Task<void> {
  const { allowed, cause: reason, question: { description, context } } = decision;
  const action = { Respond: { content: description } };
  return journaled(bridge, cx, { operation: "approval" }, (journal) =>
    settled(
      journal.record({
        PolicyEvaluated: {
          iteration: 0,
          action_count: 1,
          denied_count: allowed ? 0 : 1,
          approved_calls: allowed ? [{ action, ...groundsOf(contentHash([description, context]), decision) }] : [],
          denied_calls: allowed ? [] : [{ action, reason }],
        },
      }),
    ));
}
