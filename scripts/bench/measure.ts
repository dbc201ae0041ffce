/** What the benchmarks share. Every timing is of a fresh process, so it includes the compiler's warm-up. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { alignColumns } from "../../lib/syntax/style.ts";

const ROUNDS = 5;

export interface Timing {
  readonly answer: string;
  readonly milliseconds: number;
}

export interface Target {
  readonly what: string;
  readonly measured: number;
  readonly atLeast?: number;
  readonly atMost?: number;
}

export function beside(name: string): string {
  return fileURLToPath(new URL(name, import.meta.url));
}

/** Runs a program that prints its answer and then its own time. */
export async function timeProgram(program: string, ...args: string[]): Promise<Timing> {
  const { success, stdout } = await new Deno.Command(program, { args, stderr: "inherit" }).output();
  if (!success) throw new Error(`${program} failed`);
  const [answer, milliseconds] = new TextDecoder().decode(stdout).trim().split(/\s+/);
  return { answer, milliseconds: Number(milliseconds) };
}

/** Times one input from outside, over JSON-RPC, with the default limits and with cancellation on. */
export async function timeSymbi(setUp: string, input: string, cwd?: string): Promise<Timing> {
  const args = ["run", "-q", "--allow-read=.", "--allow-write=.", "--allow-env", "--allow-net", beside("../../cli.ts")];
  const server = spawn(Deno.execPath(), [...args, "repl", "--stdio"], { cwd, stdio: ["pipe", "pipe", "inherit"] });
  const replies = createInterface(server.stdout)[Symbol.asyncIterator]();

  async function evaluate(input: string): Promise<string> {
    server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "evaluate", params: { input } })}\n`);
    const { result, error } = JSON.parse((await replies.next()).value!);
    if (error) throw new Error(error.data.rendered);
    return result.value;
  }

  try {
    await evaluate(setUp);
    const started = performance.now();
    return { answer: await evaluate(input), milliseconds: performance.now() - started };
  } finally {
    server.stdin.end();
    await once(server, "close");
  }
}

/** The median time of each contender. They take turns, so that a busy moment hurts all alike, and must agree. */
export async function race(what: string, contenders: readonly (() => Promise<Timing>)[]): Promise<number[]> {
  const timings: Timing[][] = contenders.map(() => []);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [i, contender] of contenders.entries()) timings[i].push(await contender());
  }
  const answers = new Set(timings.flat().map(({ answer }) => answer));
  if (answers.size > 1) throw new Error(`The answers to ${what} differ: ${[...answers].join(", ")}`);
  return timings.map((each) => median(each.map(({ milliseconds }) => milliseconds)));
}

export function median(numbers: readonly number[]): number {
  return numbers.toSorted((a, b) => a - b)[numbers.length >> 1];
}

export function printTable(heading: readonly string[], rows: ReadonlyMap<string, readonly number[]>): void {
  const cells = [...rows].map(([name, times]) => [name, ...times.map((time) => `${time.toFixed(0)} ms`)]);
  console.log(`${alignColumns([heading, ...cells]).join("\n")}\n`);
}
