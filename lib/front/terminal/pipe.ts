/** The REPL on piped input: no prompts, results on stdout, errors on stderr. */

import type { Failure } from "../../base/diagnostic.ts";
import { MAX_SOURCE_BYTES } from "../../base/limits.ts";
import { renderFailure } from "../../base/render.ts";
import { showOutput } from "../../session/result.ts";
import type { Evaluator } from "../../session/session.ts";
import { gather, type Lines } from "./gather.ts";
import { Inbox } from "./inbox.ts";
import type { Outputs } from "./output.ts";

/** Gives whether every input succeeded. */
export async function runPipe(
  session: Evaluator,
  text: ReadableStream<string>,
  outputs: Outputs,
  adapt = (lines: Lines): Lines => lines,
): Promise<boolean> {
  const { stdout, stderr } = outputs;
  let succeeded = true;
  for await (const input of gather(adapt(linesOf(text)))) {
    const shown = await session.evaluate(input, (result, cx) => showOutput(result, cx, { paint: stdout.paint }))
      .catch((failure: Failure) => {
        stderr.writeLine(renderFailure(failure, stderr.paint));
        succeeded = false;
      });
    if (shown) stdout.writeLine(shown);
    if (session.ended) break;
  }
  return succeeded;
}

export function linesOf(text: ReadableStream<string>): Lines {
  const reader = text.getReader();
  let reading: Promise<void> | undefined;
  const inbox: Inbox = new Inbox(() =>
    reading ??= reader.read().then(({ value }) => value, () => undefined).then((value) => {
      reading = undefined;
      inbox.add(value ?? null);
    })
  );
  return {
    peek: () => inbox.peek(),
    async next(): Promise<string | undefined> {
      let line: string | undefined;
      for (let piece; (piece = await inbox.take()) !== undefined;) {
        if (line === undefined || line.length <= MAX_SOURCE_BYTES) line = (line ?? "") + piece;
        if (piece.endsWith("\n")) break;
      }
      return line?.replace(/\r?\n$/, "");
    },
  };
}
