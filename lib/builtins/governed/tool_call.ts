import { Failure } from "../../base/diagnostic.ts";
import { shorten } from "../../base/text.ts";
import type { Bridge } from "../../bridge/bridge.ts";
import { duration } from "../../bridge/journal/events.ts";
import { journaled } from "../../bridge/journal/journaled.ts";
import { manifestGate, runBatch } from "../../bridge/tools/batch.ts";
import { brokenTool, readToolbox } from "../../bridge/tools/toolbox.ts";
import { bindArguments, toolSignature } from "../../catalog/signature.ts";
import type { ArgumentNames } from "../../eval/callables.ts";
import type { RunContext } from "../../eval/context.ts";
import { DetailedFailure } from "../../eval/failures.ts";
import { jsonOrText, readJson } from "../../eval/json_read.ts";
import { textOrJson } from "../../eval/json_write.ts";
import { ScriptMap } from "../../eval/map.ts";
import type { Task } from "../../eval/tasks/task.ts";
import type { Value } from "../../eval/values.ts";
import { mcpText } from "./mcp_results.ts";

export function toolCall(
  bridge: Bridge,
  cx: RunContext,
  name: string,
  args: ScriptMap | string = "{}",
): Task<ScriptMap> {
  const asked = { call_id: "dsl_tool_call", name, arguments: textOrJson(args, cx) };
  const toolbox = bridge.current(readToolbox);
  const settings = { tool_timeout: duration(1000 * (toolbox.tools.get(name)?.manifest.tool.timeout_seconds ?? 0)) };
  return journaled(bridge, cx, { operation: "tool_call", settings }, function* (journal) {
    const [{ call, status, text, details }] = yield* runBatch(
      bridge,
      cx,
      journal,
      manifestGate(bridge, cx, journal, toolbox),
      [
        asked,
      ],
    );
    journal.iterations = 1;
    if (status === "denied") journal.reason = { PolicyDenial: { reason: text } };
    else if (status !== "success") journal.reason = { Error: { message: shorten(text, 1000) } };
    return ScriptMap.of({
      tool: name,
      arguments: call.arguments,
      status: status === "invalid" ? "error" : status,
      [status === "denied" ? "reason" : "result"]: text,
      ...details && { details: ScriptMap.of({ ...details, headers: ScriptMap.of(details.headers) }) },
      audit: ScriptMap.of({ ...journal.reference }),
    });
  });
}

/** A tool by its own name. It gives the `results` of its envelope, and throws what `tool_call` would report. */
export function* callAsFunction(
  bridge: Bridge,
  cx: RunContext,
  name: string,
  args: Value[],
  names?: ArgumentNames,
): Task<Value | undefined> {
  const toolbox = bridge.current(readToolbox);
  const { tools } = toolbox;
  if (!tools.has(name) && !brokenTool(toolbox, name)) return undefined;
  const keys = Object.keys(tools.get(name)?.manifest.args ?? {});
  const [first] = args;
  const isMapForm = args.length === 1 && !names?.[0] && first instanceof ScriptMap &&
    first.keys().every((key) => keys.includes(key));
  const bound = isMapForm || !tools.has(name) ? [] : bindArguments(toolSignature(name, keys), args, names);
  const outcome = yield* toolCall(
    bridge,
    cx,
    name,
    isMapForm ? first : ScriptMap.from(bound.map((value, i) => [keys[i], value ?? null])),
  );
  const [status, text] = [outcome.get("status"), (outcome.get("result") ?? outcome.get("reason")) as string];
  if (status === "success") return (readJson(text) as ScriptMap).get("results");
  if (status === "denied") throw new Failure("policy", text);
  const envelope = jsonOrText(text);
  const cause = envelope instanceof ScriptMap && envelope.has("mcp_tool") ? mcpText(envelope, cx) : text;
  const failure = new DetailedFailure(
    "tool",
    `${name}() failed: ${shorten(cause, 2000)}`,
    outcome.get("details") ?? null,
  );
  if (envelope instanceof ScriptMap) failure.hint = envelope.get("hint") as string | undefined;
  throw failure;
}
