/** What a model is told of its tool calls. */

import { shorten } from "../../../base/text.ts";
import type { Settled } from "../../../bridge/tools/batch.ts";
import { jsonOrText } from "../../../eval/json_read.ts";
import { textOrJson } from "../../../eval/json_write.ts";
import { ScriptMap } from "../../../eval/map.ts";
import type { Meter } from "../../../eval/meter.ts";
import { mcpText } from "../mcp_results.ts";

const LONGEST_RESULT = 64 * 1024;

const LABELS: Readonly<Record<Settled["status"], string>> = {
  success: "",
  error: "[Error] ",
  denied: "[Policy denied] ",
  invalid: "[Schema validation failed] ",
  skipped: "[Not run] ",
};

/** The marks that models' chat templates put round a call. */
const CALL_MARKS =
  /<tool_call>|<function[= ]|<invoke name=|\[TOOL_CALLS\]|<\|(?:python_tag|tool_calls?_\w*begin)\|>|<｜tool▁call|```tool_code/;

export const CALL_IN_TEXT =
  "That tool call was in the text of your reply, so it was not run. Make it as a proper tool call, or give your answer.";

/** `hasEnvelope` says that the tool is a manifest's. `mask` must see the text before it is cut. */
export function resultFor(
  { status, text, isUnconfirmed }: Settled,
  hasEnvelope: boolean,
  mask: (text: string) => string,
  meter: Meter,
): string {
  const result = mask(hasEnvelope ? withoutEnvelope(text, status === "error", meter) : text) || "(No output)";
  const cut = result.length > LONGEST_RESULT ? `\n[Cut off: the result has ${result.length} characters]` : "";
  const doubt = isUnconfirmed ? "\n[It may have done part of its work]" : "";
  return LABELS[status] + shorten(result, LONGEST_RESULT) + cut + doubt;
}

/** A call that failed before it had a result has a message instead. */
function withoutEnvelope(text: string, failed: boolean, meter: Meter): string {
  const envelope = jsonOrText(text);
  if (!(envelope instanceof ScriptMap) || !envelope.has("results")) return text;
  if (envelope.has("mcp_tool")) return mcpText(envelope, meter);
  const results = envelope.get("results")!;
  const isText = results instanceof ScriptMap && results.has("raw_output");
  const output = isText ? results.get("raw_output")! : results;
  const facts = ["exit_code", "http_status", "stderr"].flatMap((key) => {
    const fact = envelope.get(key) ?? (isText ? results.get(key) : undefined);
    return fact && (failed || key === "stderr") ? `${key}: ${textOrJson(fact, meter)}` : [];
  });
  return [textOrJson(output ?? "", meter), ...facts].filter(Boolean).join("\n");
}

/** A server that does not know a model's template hands its call on as text. */
export function holdsCall(content: string, offered: readonly string[]): boolean {
  if (offered.length > 0 && content.trimStart().search(CALL_MARKS) === 0) return true;
  if (!offered.some((name) => content.includes(name))) return false;
  if (CALL_MARKS.test(content)) return true;
  const json = jsonOrText(content.trim().replace(/^```\w*|```$/g, ""));
  const [first] = Array.isArray(json) ? json : [json];
  const call = first instanceof ScriptMap && first.get("function") instanceof ScriptMap ? first.get("function") : first;
  return call instanceof ScriptMap && offered.includes(call.get("name") as string) &&
    (call.has("arguments") || call.has("parameters"));
}
