/** Sessions written as the terminal shows them. Ids, times and durations are masked before comparing. */

import { renderFailure } from "../../lib/base/render.ts";
import { type Files, scratchSession } from "./project.ts";

export function masked(text: string) {
  return text
    .replace(/[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/g, "<id>")
    .replace(/(?:\d{4}-\d\d-\d\d )?\d\d:\d\d:\d\d(?:\.\d{3} | UTC)/g, "<time> ")
    .replace(/(?<=[✓✗] .*?) {2,}[\d.]+m?s$/gm, "  0ms")
    .replace(/(?<=Duration: |\(| {2})[\d.]+ms(?:\b| +)/g, "<n>ms")
    .replace(/ +$/gm, "");
}

/** Plays the inputs of a transcript, and gives the transcript that results. */
export async function replay(transcript: string, files?: Files) {
  await using repl = await scratchSession(files);
  return await replayIn(repl, transcript);
}

export async function replayIn(repl: Awaited<ReturnType<typeof scratchSession>>, transcript: string) {
  const lines: string[] = [];
  for (const [typed] of transcript.matchAll(/^symbi> .*(?:\n {3}\.\.\..*)*/gm)) {
    const shown = await repl.run(typed.replace(/^.{6} ?/gm, "")).catch(renderFailure);
    lines.push(typed, ...repl.stderr.splice(0), ...shown ? [shown] : []);
  }
  return `${lines.join("\n")}\n`;
}
