/** Typing into a file of 10,000 lines, and into a project of 200 files, timed at the client. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { pathToFileURL } from "node:url";
import { createMessageConnection, StreamMessageReader, StreamMessageWriter } from "vscode-languageserver-protocol/node";
import { check } from "../../lib/analysis/check.ts";
import { Document } from "../../lib/analysis/document.ts";
import { Source } from "../../lib/base/source.ts";
import { processMachine } from "../../lib/bridge/machine.ts";
import { File } from "../../lib/front/lsp/file.ts";
import { beside, median, printTable, type Target } from "./measure.ts";
import { FUNCTIONS, inSymbiont } from "./parser.ts";

const textOf = (functions: number) => Array.from({ length: functions }, (_, n) => inSymbiont(n)).join("");

const TEXT = textOf(FUNCTIONS);
const TYPED = "; total += max(limit, 2)";

/** The nth keystroke. It types a statement into one function after another, so most leave a syntax error. */
function keystroke(n: number, functions = FUNCTIONS): { range: { start: Position; end: Position }; text: string } {
  const [statement, column] = [Math.floor(n / TYPED.length), n % TYPED.length];
  const at = { line: statement * 7 % functions * 10 + 2, character: "  let total = 0".length + column };
  return { range: { start: at, end: at }, text: TYPED[column] };
}

type Position = { line: number; character: number };

const FILES = 200;
const FUNCTIONS_IN_FILE = 10;

/** Each file imports two more and uses their results, so the first reaches all the others. */
function projectFile(n: number): string {
  const own = Array.from({ length: FUNCTIONS_IN_FILE }, (_, i) => inSymbiont(n * FUNCTIONS_IN_FILE + i));
  const uses = [2 * n + 1, 2 * n + 2].filter((other) => other < FILES).map((other) =>
    `import "m${other}.symbi"\nlet total_${other} = score_${other * FUNCTIONS_IN_FILE}([]).total\n`
  );
  return [...own, ...uses].join("");
}

interface Scene {
  readonly rootUri?: string;
  /** By URI. The last is typed into. */
  readonly open: readonly (readonly [uri: string, text: string])[];
  readonly functions: number;
}

export const ONE_FILE: Scene = { open: [["untitled:a", TEXT]], functions: FUNCTIONS };

function project(folder: string, ...opened: number[]): Scene {
  Deno.mkdirSync(folder, { recursive: true });
  for (let n = 0; n < FILES; n++) Deno.writeTextFileSync(`${folder}/m${n}.symbi`, projectFile(n));
  const rootUri = pathToFileURL(folder).href;
  return { rootUri, open: opened.map((n) => [`${rootUri}/m${n}.symbi`, projectFile(n)]), functions: FUNCTIONS_IN_FILE };
}

export async function timeKeystrokes(
  { rootUri, open, functions }: Scene,
  entry = beside("../../lsp.ts"),
): Promise<number> {
  const server = spawn(Deno.execPath(), ["run", "-q", "--allow-env", "--allow-read", entry], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  const client = createMessageConnection(new StreamMessageReader(server.stdout), new StreamMessageWriter(server.stdin));
  client.listen();
  const untilDiagnosed = (method: string, textDocument: { uri: string; version: number }, more = {}) =>
    new Promise<void>((resolve) => {
      client.onNotification("textDocument/publishDiagnostics", ({ uri, version }: typeof textDocument) => {
        if (uri === textDocument.uri && version === textDocument.version) resolve();
      });
      client.sendNotification(method, { textDocument, ...more });
    });
  await client.sendRequest("initialize", { rootUri, capabilities: {} });
  for (const file of open.map(([uri, text]) => ({ uri, text, version: 0 }))) {
    await untilDiagnosed("textDocument/didOpen", file);
  }
  const times: number[] = [];
  for (let n = 0; n < 300; n++) {
    const started = performance.now();
    await untilDiagnosed("textDocument/didChange", { uri: open.at(-1)![0], version: n + 1 }, {
      contentChanges: [keystroke(n, functions)],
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

/** The live heap after 5,000 edits of a file of 1,000 lines, over that after the first 500. */
function growthOfMemory(): number {
  const machine = processMachine();
  const file = new File("untitled:a", textOf(FUNCTIONS / 10));
  const live: number[] = [];
  for (let n = 0; n < 5000; n++) {
    file.change([keystroke(n, FUNCTIONS / 10)], n + 1);
    check(file.document);
    if (n !== 499 && n !== 4999) continue;
    machine.collectGarbage();
    live.push(machine.heapUsed());
  }
  return live[1] / live[0];
}

export async function editing(scratch: string): Promise<Target[]> {
  const times = [await timeKeystrokes(ONE_FILE), median(Array.from({ length: 15 }, timeFullCheck))];
  printTable(["Editing", "Keystroke to diagnostics", "Full parse and check"], new Map([["10,000 lines", times]]));
  const inProject = new Map<string, number[]>();
  for (
    const [title, opened] of [["The file that imports all", [0]], ["A module, with that file open", [0, 150]]] as const
  ) {
    inProject.set(title, [await timeKeystrokes(project(`${scratch}/editing`, ...opened))]);
  }
  printTable(["200 files, 20,000 lines", "Keystroke to diagnostics"], inProject);
  const slowest = Math.max(...inProject.values().flatMap((row) => row));
  return [
    { what: "A keystroke in a project, time over one in a file", measured: slowest / times[0], atMost: 1.5 },
    { what: "A keystroke, time over a full check's", measured: times[0] / times[1], atMost: 0.33 },
    { what: "Heap after 5,000 edits, over after 500", measured: growthOfMemory(), atMost: 1.1 },
  ];
}
