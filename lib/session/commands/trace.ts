import type { Span } from "../../runtime/trace/span.ts";
import { report, type Result } from "../result.ts";
import type { Call, Command } from "./command.ts";

export const TRACE_COMMAND: Command = {
  name: "trace",
  flag: "--full",
  summary: "Draw the last run as a tree. --full adds prompts, replies, results and rules",
  async run(call): Promise<Result> {
    const spans = await (await import("../stored/traces.ts")).traceOf(call.workspace.recent.latest);
    if (spans.length === 0) return report("No run has called an agent or had an effect yet");
    return { ...report(await drawn(call, spans)), form: "tree" };
  },
};

export async function drawn({ cx, flagged }: Call, spans: readonly Span[]): Promise<string> {
  return (await import("../../runtime/trace/tree.ts")).showTree(spans, {
    full: flagged,
    width: cx.run.user?.width?.(),
  });
}
