import type { Bridge } from "../../bridge/bridge.ts";
import { duration } from "../../bridge/journal/events.ts";
import { journaled } from "../../bridge/journal/run.ts";
import { runBatch } from "../../bridge/tools/batch.ts";
import { readToolbox } from "../../bridge/tools/toolbox.ts";
import type { Invocation, Task } from "../../eval/invocation.ts";
import { writeJson } from "../../eval/json_write.ts";
import { ScriptMap } from "../../eval/map.ts";
import { shorten } from "../../syntax/text.ts";

export function toolCall(bridge: Bridge, cx: Invocation, name: string, args: ScriptMap | string = "{}"): Task {
  const asked = { call_id: "dsl_tool_call", name, arguments: typeof args === "string" ? args : writeJson(args, cx) };
  const toolbox = bridge.current(readToolbox);
  const settings = { tool_timeout: duration(1000 * (toolbox.tools.get(name)?.manifest.tool.timeout_seconds ?? 0)) };
  return journaled(bridge, cx, { operation: "tool_call", settings }, function* (journal) {
    const [{ call, status, text }] = yield* runBatch(bridge, cx, journal, toolbox, [asked]);
    journal.iterations = 1;
    if (status === "denied") journal.reason = { PolicyDenial: { reason: text } };
    else if (status !== "success") journal.reason = { Error: { message: shorten(text, 1000) } };
    return ScriptMap.of({
      tool: name,
      arguments: call.arguments,
      status: status === "invalid" ? "error" : status,
      [status === "denied" ? "reason" : "result"]: text,
      audit: ScriptMap.of({ ...journal.reference }),
    });
  });
}
