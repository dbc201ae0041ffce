import type { RunContext } from "../../eval/context.ts";
import { writeJson } from "../../eval/json_write.ts";
import { ScriptMap } from "../../eval/map.ts";
import type { Task } from "../../eval/tasks/task.ts";
import type { Mocks } from "../handlers/mocks.ts";
import { envelope } from "./envelope.ts";
import type { ToolPermit, ToolResult } from "./permit.ts";

/** A text is what the tool writes, and is read as its manifest says. Any other value is the results themselves. */
export function* mockedResult(
  { tool, args, scanId }: ToolPermit,
  mocks: Mocks,
  cx: RunContext,
): Task<ToolResult> {
  const given = yield* mocks.answer(cx, tool.name, ScriptMap.from(args));
  const written = typeof given === "string"
    ? { output: given }
    : { output: writeJson(given, cx), format: "json" as const, ...tool.transport === "mcp" && { answer: null } };
  const fields = { exit_code: 0 };
  const inResults = tool.transport === "command" && typeof given === "string" ? fields : {};
  const metadata = { scan_id: scanId, duration_ms: 0, timestamp: new Date().toISOString() };
  return { failed: false, text: envelope(tool, { failed: false, fields, inResults, ...written }, metadata) };
}
