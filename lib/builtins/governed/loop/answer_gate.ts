import { Failure } from "../../../base/diagnostic.ts";
import { quote } from "../../../base/text.ts";
import type { Bridge } from "../../../bridge/bridge.ts";
import { contentHash } from "../../../bridge/journal/canonical.ts";
import { groundsOf } from "../../../bridge/journal/decided.ts";
import type { Action } from "../../../bridge/journal/events.ts";
import type { Journal } from "../../../bridge/journal/journal.ts";
import { Denial, isDenial } from "../../../bridge/policy/decision.ts";
import { enforce } from "../../../bridge/policy/gate.ts";
import { callerOf } from "../../../bridge/principal.ts";
import type { RunContext } from "../../../eval/context.ts";
import type { Task } from "../../../eval/tasks/task.ts";
import { ANSWER_ENCODINGS } from "../../../project/policy/actions.ts";

export function* gateAnswer(bridge: Bridge, cx: RunContext, journal: Journal, action: Action): Task<void> {
  const verdict = {
    iteration: journal.iteration,
    action_count: 1,
    denied_count: 0,
    approved_calls: [],
    denied_calls: [],
  };
  try {
    const decision = yield* enforce(bridge, cx, {
      principal: callerOf(cx),
      description: "respond",
      encodings: ANSWER_ENCODINGS,
      context: {},
      free: true,
      particulars: () => "Respond" in action ? [`  answer: ${quote(action.Respond.content)}`] : [],
    });
    const approval = { action, ...groundsOf(contentHash(action), decision) };
    journal.record({ PolicyEvaluated: { ...verdict, approved_calls: [approval] } });
  } catch (thrown) {
    if (thrown instanceof Failure && isDenial(thrown)) {
      cx.emit({ type: "EffectDenied", detail: "respond", error: thrown.message, ...Denial.reportOn(thrown) });
      journal.record({
        PolicyEvaluated: { ...verdict, denied_count: 1, denied_calls: [{ action, reason: thrown.message }] },
      });
    }
    throw thrown;
  }
}
