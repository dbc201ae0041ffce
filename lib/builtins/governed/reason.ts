import { Failure } from "../../base/diagnostic.ts";
import type { Bridge } from "../../bridge/bridge.ts";
import { showReason } from "../../bridge/journal/events.ts";
import type { RunContext } from "../../eval/context.ts";
import { ScriptMap } from "../../eval/map.ts";
import { toDouble } from "../../eval/numbers.ts";
import type { Task } from "../../eval/tasks/task.ts";
import type { Value } from "../../eval/values.ts";
import { atLeast } from "../options.ts";
import { ExpectedAnswer } from "./answers.ts";
import { readFields } from "./fields.ts";
import { runLoop } from "./loop/loop.ts";
import { spendingFields } from "./spending.ts";

export function* reason(bridge: Bridge, cx: RunContext, ...args: (Value | undefined)[]): Task {
  const { user, prompt, max_iterations, max_tokens, temperature, returns, ...others } = readFields("reason", args);
  if ((user === undefined) === (prompt === undefined)) {
    throw new Failure(
      "argument",
      'reason() takes its task as "user" or as "prompt", and as only one',
      "See :help reason",
    );
  }
  const { response, value, partial, denials, iterations, tokens, cost, reason, audit } = yield* runLoop(bridge, cx, {
    ...others,
    purpose: { operation: "reason" },
    user: user ?? prompt!,
    expected: returns === undefined ? undefined : new ExpectedAnswer(returns, cx),
    temperature: temperature === undefined ? undefined : toDouble(temperature),
    maxIterations: max_iterations === undefined ? undefined : atLeast(1, max_iterations, "max_iterations"),
    maxTokens: max_tokens === undefined ? undefined : atLeast(1, max_tokens, "max_tokens"),
  });
  return ScriptMap.of({
    response,
    ...returns !== undefined && { value },
    ...partial && { partial },
    iterations,
    total_tokens: tokens,
    ...spendingFields(cx, [{ tokens, cost }]),
    termination_reason: showReason(reason),
    // A recording from before it existed replays without it.
    ...cx.run.handler.standing({ effect: "denials", unrecorded: true }, () => ({
      denials: denials.map(({ call, text }) =>
        ScriptMap.of({ tool: call.name, arguments: call.arguments, reason: text })
      ),
    })),
    audit: ScriptMap.of({ ...audit }),
  });
}
