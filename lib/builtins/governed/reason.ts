import type { Bridge } from "../../bridge/bridge.ts";
import { showReason } from "../../bridge/journal/events.ts";
import type { RunContext } from "../../eval/context.ts";
import { ScriptMap } from "../../eval/map.ts";
import type { Task } from "../../eval/tasks/task.ts";
import type { Value } from "../../eval/values.ts";
import { atLeast } from "../options.ts";
import { readFields } from "./fields.ts";
import { runLoop } from "./loop.ts";

export function* reason(bridge: Bridge, cx: RunContext, ...args: (Value | undefined)[]): Task {
  const { system, user, max_iterations, max_tokens } = readFields("reason", args, {
    system: ["string"],
    user: ["string"],
    max_iterations: ["integer"],
    max_tokens: ["integer"],
  }, ["system", "user"]);
  const { response, iterations, tokens, reason, audit } = yield* runLoop(bridge, cx, {
    purpose: { operation: "reason" },
    system,
    user,
    maxIterations: max_iterations === undefined ? undefined : atLeast(1, max_iterations, "max_iterations"),
    maxTokens: max_tokens === undefined ? undefined : atLeast(1, max_tokens, "max_tokens"),
  });
  return ScriptMap.of({
    response,
    iterations,
    total_tokens: tokens,
    termination_reason: showReason(reason),
    audit: ScriptMap.of({ ...audit }),
  });
}
