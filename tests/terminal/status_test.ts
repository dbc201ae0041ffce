import assert from "node:assert/strict";
import { Output } from "../../lib/front/terminal/output.ts";
import { StatusLine } from "../../lib/front/terminal/status.ts";

function progressOn(isTerminal: boolean) {
  const written: string[] = [];
  const output = Object.create(Output.prototype, {
    stream: { value: { isTerminal: () => isTerminal } },
    width: { value: 20 },
    paint: { value: (_: string, text: string) => text },
    write: { value: (text: string) => written.push(text.replace("\r\x1b[K", "<erase>")) },
  });
  let now = 0;
  const line = new StatusLine(output, () => now);
  for (const [time, fraction] of [[0, 0.1], [100, 0.2], [300, 0.5], [310, 0.501], [400, 1], [500, 0.1], [510, 1]]) {
    now = time;
    line.progress("Reading a long name", fraction);
  }
  return written;
}

Deno.test("progress appears only for slow work on a terminal, and is erased", () => {
  assert.deepEqual(progressOn(true), ["<erase>Reading a lon… 50%", "<erase>"]);
  assert.deepEqual(progressOn(false), []);
});
