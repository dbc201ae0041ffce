import { Failure } from "../../../base/diagnostic.ts";
import type { Bridge } from "../../../bridge/bridge.ts";
import { contentHash } from "../../../bridge/journal/canonical.ts";
import type { Action } from "../../../bridge/journal/events.ts";
import type { Journal } from "../../../bridge/journal/journal.ts";
import { isDenial } from "../../../bridge/policy/decision.ts";
import { DEFAULT_RESOURCE, enforce } from "../../../bridge/policy/gate.ts";
import { callerOf } from "../../../bridge/principal.ts";
import type { RunContext } from "../../../eval/context.ts";
import type { Task } from "../../../eval/tasks/task.ts";

/** An answer also ends the loop, so a forbid on either action stops it. */
export function* gateAnswer(bridge: Bridge, cx: RunContext, journal: Journal, action: Action): Task<void> {
  const encodings = ["respond", "terminate"].map((id) => ({
    action: { type: "Action", id },
    resource: DEFAULT_RESOURCE,
    attributes: {},
  }));
  const verdict = {
    iteration: journal.iteration,
    action_count: 1,
    denied_count: 0,
    approved_calls: [],
    denied_calls: [],
  };
  try {
    const { rules } = yield* enforce(bridge, cx, {
      principal: callerOf(cx),
      description: "respond",
      encodings,
      context: {},
      free: true,
    });
    const approval = {
      action,
      fingerprint: contentHash(action),
      rules: rules.map(({ place }) => place),
      human_approval: false,
    };
    journal.record({ PolicyEvaluated: { ...verdict, approved_calls: [approval] } });
  } catch (thrown) {
    if (thrown instanceof Failure && isDenial(thrown)) {
      journal.record({
        PolicyEvaluated: { ...verdict, denied_count: 1, denied_calls: [{ action, reason: thrown.message }] },
      });
    }
    throw thrown;
  }
}
