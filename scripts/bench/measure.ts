/** What the benchmarks share. Every timing is of a fresh process, so it includes the compiler's warm-up. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { alignColumns } from "../../lib/base/style.ts";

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

/** Gives a new folder that has these files. */
export function writeFiles(scratch: string, files: Readonly<Record<string, string>>): string {
  const root = Deno.makeTempDirSync({ dir: scratch });
  for (const [path, text] of Object.entries(files)) {
    Deno.mkdirSync(dirname(join(root, path)), { recursive: true });
    Deno.writeTextFileSync(join(root, path), text);
  }
  return root;
}

/** Runs a program that prints its answer and then its own time. */
export async function timeProgram([program, ...args]: string[], cwd?: string): Promise<Timing> {
  const { success, stdout } = await new Deno.Command(program, { args, cwd, stderr: "inherit" }).output();
  if (!success) throw new Error(`${program} failed`);
  const [answer, milliseconds] = new TextDecoder().decode(stdout).trim().split(/\s+/);
  return { answer, milliseconds: Number(milliseconds) };
}

export const PERMISSIONS: readonly string[] = [
  "--allow-read=.",
  "--allow-write=.",
  "--allow-env",
  "--allow-net",
  "--allow-run",
];

export const SERVER: readonly string[] = [...PERMISSIONS, beside("../../cli.ts"), "repl", "--stdio"];

export interface Client extends AsyncDisposable {
  /** Sends a request for this input, and gives the line that comes back. */
  send(input: string): Promise<string>;
  evaluate(input: string): Promise<string>;
}

export function connect(args: readonly string[], cwd?: string, variables: Record<string, string> = {}): Client {
  return converseWith([Deno.execPath(), "run", "-q", ...args], cwd, variables);
}

/** Starts a program that answers each line with a line. */
export function converseWith([program, ...args]: string[], cwd?: string, variables = {}): Client {
  const env = { ...Deno.env.toObject(), ...variables };
  const server = spawn(program, args, { cwd, env, stdio: ["pipe", "pipe", "inherit"] });
  const closed = once(server, "close");
  const replies = createInterface(server.stdout)[Symbol.asyncIterator]();

  async function send(input: string): Promise<string> {
    server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "evaluate", params: { input } })}\n`);
    return (await replies.next()).value!;
  }

  return {
    send,
    async evaluate(input): Promise<string> {
      const { result, error } = JSON.parse(await send(input));
      if (error) throw new Error(error.data.rendered);
      return result.value;
    },
    async [Symbol.asyncDispose](): Promise<void> {
      server.stdin.end();
      await closed;
    },
  };
}

export async function timed(work: () => Promise<string>): Promise<Timing> {
  const started = performance.now();
  return { answer: await work(), milliseconds: performance.now() - started };
}

/** Times one input from outside, over JSON-RPC, with the default limits and with cancellation on. */
export async function timeSymbi(setUp: string, input: string, cwd?: string): Promise<Timing> {
  await using symbi = connect(SERVER, cwd);
  await symbi.evaluate(setUp);
  return await timed(() => symbi.evaluate(input));
}

/** The median time of each contender. They take turns, so that a busy moment hurts all alike, and must agree. */
export async function race(
  what: string,
  contenders: readonly (() => Promise<Timing>)[],
  rounds = ROUNDS,
): Promise<number[]> {
  const timings: Timing[][] = contenders.map(() => []);
  for (let round = 0; round < rounds; round++) {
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
