import type { RunContext, Task } from "../../eval/context.ts";
import { writeJson } from "../../eval/json_write.ts";
import { ScriptMap } from "../../eval/map.ts";
import type { MockHandler } from "../handlers/mock.ts";
import type { ToolPermit, ToolResult } from "./call.ts";
import { envelope } from "./envelope.ts";

/** A text is what the tool writes, and is read as its manifest says. Any other value is the results themselves. */
export function* mockedResult(
  { tool, args, scanId }: ToolPermit,
  rehearsal: MockHandler,
  cx: RunContext,
): Task<ToolResult> {
  const given = yield* rehearsal.answer(tool.name, ScriptMap.from(args));
  const written = typeof given === "string"
    ? { output: given }
    : { output: writeJson(given, cx), format: "json" as const };
  const fields = { exit_code: 0 };
  const inResults = tool.transport === "command" && typeof given === "string" ? fields : {};
  const occasion = { scan_id: scanId, duration_ms: 0, timestamp: new Date().toISOString() };
  return { failed: false, text: envelope(cx, tool, { failed: false, fields, inResults, ...written }, occasion) };
}
