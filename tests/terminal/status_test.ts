import assert from "node:assert/strict";
import xterm from "@xterm/headless";
import { plain } from "../../lib/base/style.ts";
import type { RunEvent } from "../../lib/eval/events.ts";
import { LiveView } from "../../lib/front/terminal/live.ts";
import type { Output } from "../../lib/front/terminal/output.ts";
import { StatusLine } from "../../lib/front/terminal/status.ts";
import { until } from "../support/process.ts";

function stage(width: number, isTerminal = true) {
  const display = new xterm.Terminal({ cols: width, rows: 8, convertEol: true, allowProposedApi: true });
  const output = {
    stream: { isTerminal: () => isTerminal },
    width,
    height: 8,
    paint: plain,
    write: (text: string) => display.write(text),
    writeLine: (text: string) => display.write(`${text}\n`),
  };
  const clock = { now: 0 };
  const status = new StatusLine(output as Output, () => clock.now);
  const live = new LiveView(status);
  const read = () => {
    const { active } = display.buffer;
    return Array.from({ length: active.length }, (_, row) => active.getLine(row)!.translateToString(true)).join("\n")
      .replace(/[⠀-⣿]/, "*").trimEnd();
  };
  return {
    clock,
    status,
    live,
    tell: (event: Partial<RunEvent>) => live.watch({ task: "1", detail: "", ...event } as RunEvent),
    shows: (expected: string) => until(() => read() === expected, () => `${expected}\nin place of\n${read()}`),
    screen: () => new Promise<string>((resolve) => display.write("", () => resolve(read()))),
    [Symbol.dispose]: () => display.dispose(),
  };
}

Deno.test("progress appears only for slow work on a terminal, and is erased", async () => {
  for (const isTerminal of [true, false]) {
    using view = stage(20, isTerminal);
    const screens: string[] = [];
    for (const [time, fraction] of [[0, 0.1], [100, 0.2], [300, 0.5], [400, 1], [500, 0.1]]) {
      view.clock.now = time;
      view.status.progress("Reading a long name", fraction);
      screens.push(await view.screen());
    }
    assert.deepEqual(screens, ["", "", isTerminal ? "Reading a lo… 50%" : "", "", ""]);
  }
});

Deno.test("a reply streams within the screen, several get a row each, and none stays", async () => {
  using view = stage(24);
  {
    using _ = view.status.waiting("m");
    for (const detail of ["The capital of Nor", "way is\x1b[2J\n", "Oslo"]) view.tell({ type: "TextStreamed", detail });
    await view.shows("The capital of Norway\nis\\u{1b}[2J\nOslo\n* Waiting for m 0s");
    view.tell({ type: "TextStreamed", detail: "\n1\n2\n3\n4\n5\n6\n7\n8\n9" });
    await view.shows("5\n6\n7\n8\n9\n* Waiting for m 0s");
    view.tell({ type: "TextStreamed", task: "2", detail: "あいうえおかきくけこさしすせそ" });
    await view.shows(" Oslo 1 2 3 4 5 6 7 8 9\nおかきくけこさしすせそ\n* Waiting for m 0s");
  }
  await view.shows("");
});

Deno.test("a tool call stays as one line, and the cost is added up", async () => {
  using view = stage(60);
  const call = { type: "ToolSettled", detail: "pay", decision: "approved", milliseconds: 1500 } as const;
  view.tell({ ...call, arguments: '{"to":"a,\\"b\\":","n":[1,12345678901234567890]}', error: "no" });
  view.tell({ ...call, arguments: '{"to":"a,\\"b\\":","n":[1,2]}', agent: { id: "", name: "A" } });
  view.tell({ type: "TokensUsed", tokens: 1000, cost: 0.25 });
  view.tell({ type: "TokensUsed", tokens: 5 });
  view.tell({ type: "RunEnded", milliseconds: 20 });
  view.live.conclude();
  view.live.conclude();
  assert.deepEqual((await view.screen()).split("\n"), [
    '✗ pay(to: "a,\\"b\\":", n: [1,…  approved, failed after 1.50s',
    '✓ A: pay(to: "a,\\"b\\":", n: [1, 2])  approved, 1.50s',
    "2 model calls, 1,005 tokens, at least $0.25, 20ms",
  ]);
});
