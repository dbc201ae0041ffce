/** Running a tool's program: confined, with no shell, few variables, and nothing left running afterwards. */

import { Failure } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import type { Project } from "../../project/project.ts";
import { systemReason } from "../../project/reading.ts";
import type { Environment } from "../environment.ts";
import { beforeDying } from "../signals.ts";
import { readAtMost } from "../streams.ts";
import type { Prepared, Program, Sandbox } from "./sandbox.ts";

export const MAX_OUTPUT_BYTES = 2 ** 20;

const INHERITED = ["PATH", "HOME", "LANG", "TZ", "TMPDIR"];

export interface Launch {
  readonly argv: readonly string[];
  readonly project: Project;
  readonly sandbox: Sandbox;
  readonly environment: Environment;
  readonly variables?: Readonly<Record<string, string>>;
  readonly stdin: "piped" | "null";
}

/**
 * The one way in which a tool's program is started. It gets a process group of its own, which is killed when `use` ends
 * or the signal fires.
 */
export async function withProcess<T>(
  launch: Launch,
  signal: AbortSignal,
  use: (child: Deno.ChildProcess) => Promise<T>,
): Promise<T> {
  signal.throwIfAborted();
  using program = await launch.sandbox.prepare(programOf(launch));
  signal.throwIfAborted();
  // Bubblewrap ends with symbi by itself.
  await using watcher = !program.isConfined && mayRunAnything() ? new Watcher() : undefined;
  const child = spawn(program, launch);
  using stack = new DisposableStack();
  stack.defer(() => killGroup(child));
  const stop = () => stack.dispose();
  signal.addEventListener("abort", stop);
  const isGuarded = program.isConfined || watcher !== undefined;
  const { foreground, serving } = launch.project.switches;
  using _lastResort = serving || (isGuarded && !foreground) ? undefined : beforeDying(() => {
    stop();
    program[Symbol.dispose]();
  });
  try {
    await watcher?.watch(child);
    signal.throwIfAborted();
    // A process that has left the group may hold the pipes open for ever.
    const stopped = new Promise<never>((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
    return await Promise.race([use(child), stopped]).finally(stop);
  } finally {
    stop();
    await child.status;
  }
}

function programOf({ argv, environment, variables }: Launch): Program {
  const inherited = INHERITED.flatMap((name) => environment.get(name) ? [[name, environment.get(name)]] : []);
  return { argv, env: { ...Object.fromEntries(inherited), ...variables } };
}

function spawn(
  { argv: [program, ...args], env }: Prepared,
  { project: { root: cwd }, stdin }: Launch,
): Deno.ChildProcess {
  try {
    return new Deno.Command(program, {
      args,
      cwd,
      env,
      clearEnv: true,
      detached: true,
      stdin,
      stdout: "piped",
      stderr: "piped",
    }).spawn();
  } catch (thrown) {
    const reason = thrown instanceof Deno.errors.NotCapable
      ? "symbi was started without --allow-run"
      : thrown instanceof Deno.errors.NotFound
      ? "there is no such program"
      : systemReason(thrown);
    throw new Failure("tool", `Cannot run ${cite(program)}: ${reason}`);
  }
}

/** Deno signals a group, too, only with permission to run any program. */
function mayRunAnything(): boolean {
  return Deno.permissions.querySync({ name: "run" }).state === "granted";
}

/**
 * Ends a program's group when symbi ends. Being in a group of its own, it would not hear of that. The watcher reads a
 * pipe from symbi, which the system closes however symbi ends, even by SIGKILL. It starts before the program does.
 */
class Watcher implements AsyncDisposable {
  readonly #shell = new Deno.Command("/bin/sh", {
    args: ["-c", 'read group || exit; read _; kill -s KILL -- "-$group"'],
    clearEnv: true,
    detached: true,
    stdin: "piped",
    stdout: "null",
    stderr: "null",
  }).spawn();
  readonly #pipe = this.#shell.stdin.getWriter();

  watch({ pid }: Deno.ChildProcess): Promise<void> {
    return this.#pipe.write(new TextEncoder().encode(`${pid}\n`));
  }

  /** It must go before its pipe does, since the group's id may soon be another's. */
  async [Symbol.asyncDispose](): Promise<void> {
    killGroup(this.#shell);
    await this.#shell.status;
    await this.#pipe.close();
  }
}

export function killGroup(child: Deno.ChildProcess): void {
  try {
    if (mayRunAnything()) Deno.kill(-child.pid, "SIGKILL");
    else child.kill("SIGKILL");
  } catch {
    // Nothing is left of it.
  }
}

export async function readCapped(stream: ReadableStream<Uint8Array>): Promise<Uint8Array> {
  const bytes = await readAtMost(stream, MAX_OUTPUT_BYTES);
  if (!bytes) throw tooMuchOutput();
  return bytes;
}

export function tooMuchOutput(): Failure {
  return new Failure("tool", `The tool wrote more than the limit of ${MAX_OUTPUT_BYTES / 2 ** 20}MB, and was stopped`);
}
