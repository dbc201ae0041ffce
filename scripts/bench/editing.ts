/** Typing into a file of 10,000 lines, timed at the client, beside a full parse and check in a warm process. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createMessageConnection, StreamMessageReader, StreamMessageWriter } from "vscode-languageserver-protocol/node";
import { check } from "../../lib/analysis/check.ts";
import { Document } from "../../lib/analysis/document.ts";
import { Source } from "../../lib/base/source.ts";
import { processMachine } from "../../lib/bridge/machine.ts";
import { File } from "../../lib/front/lsp/file.ts";
import { beside, median, printTable, type Target } from "./measure.ts";
import { FUNCTIONS, inSymbiont } from "./parser.ts";

const TEXT = Array.from({ length: FUNCTIONS }, (_, n) => inSymbiont(n)).join("");
const TYPED = "; total += max(limit, 2)";

/** The nth keystroke. It types a statement into one function after another, so most leave a syntax error. */
function keystroke(n: number): { range: { start: Position; end: Position }; text: string } {
  const [statement, column] = [Math.floor(n / TYPED.length), n % TYPED.length];
  const at = { line: statement * 7 % FUNCTIONS * 10 + 2, character: "  let total = 0".length + column };
  return { range: { start: at, end: at }, text: TYPED[column] };
}

type Position = { line: number; character: number };

async function timeKeystrokes(count: number): Promise<number> {
  const server = spawn(Deno.execPath(), ["run", "-q", "--allow-env", beside("../../lsp.ts")], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  const client = createMessageConnection(new StreamMessageReader(server.stdout), new StreamMessageWriter(server.stdin));
  client.listen();
  const untilDiagnosed = (method: string, params: object) =>
    new Promise((resolve) => {
      client.onNotification("textDocument/publishDiagnostics", resolve);
      client.sendNotification(method, params);
    });
  await client.sendRequest("initialize", { capabilities: {} });
  await untilDiagnosed("textDocument/didOpen", { textDocument: { uri: "untitled:a", version: 0, text: TEXT } });
  const times: number[] = [];
  for (let n = 0; n < count; n++) {
    const started = performance.now();
    await untilDiagnosed("textDocument/didChange", {
      textDocument: { uri: "untitled:a", version: n + 1 },
      contentChanges: [keystroke(n)],
    });
    times.push(performance.now() - started);
  }
  client.dispose();
  server.stdin.end();
  await once(server, "close");
  return median(times);
}

function timeFullCheck(): number {
  const started = performance.now();
  check(new Document(new Source("a", TEXT)));
  return performance.now() - started;
}

/** The live heap after 5,000 edits, over that after the first 500. */
function growthOfMemory(): number {
  const machine = processMachine();
  const file = new File("untitled:a", TEXT);
  const live: number[] = [];
  for (let n = 0; n < 5000; n++) {
    file.change([keystroke(n)], n + 1);
    check(file.document);
    if (n !== 499 && n !== 4999) continue;
    machine.collectGarbage();
    live.push(machine.heapUsed());
  }
  return live[1] / live[0];
}

export async function editing(): Promise<Target[]> {
  const times = [await timeKeystrokes(300), median(Array.from({ length: 15 }, timeFullCheck))];
  printTable(["Editing", "Keystroke to diagnostics", "Full parse and check"], new Map([["10,000 lines", times]]));
  return [
    { what: "A keystroke, time over a full check's", measured: times[0] / times[1], atMost: 0.33 },
    { what: "Heap after 5,000 edits, over after 500", measured: growthOfMemory(), atMost: 1.1 },
  ];
}
