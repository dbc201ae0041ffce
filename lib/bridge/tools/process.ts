/** Running a tool's program: confined, with no shell, few variables, and nothing left running afterwards. */

import { Failure } from "../../base/diagnostic.ts";
import { cite, showMegabytes } from "../../base/text.ts";
import type { Project } from "../../project/project.ts";
import { systemReason } from "../../project/reading.ts";
import type { Environment } from "../environment.ts";
import { beforeDying, beforeExit } from "../signals.ts";
import { readAtMost } from "../streams.ts";
import type { Prepared, Program, Sandbox } from "./sandbox.ts";

const MAX_OUTPUT_BYTES = 2 ** 20;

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
  use: (child: Deno.ChildProcess, program: Prepared) => Promise<T>,
): Promise<T> {
  signal.throwIfAborted();
  using program = await launch.sandbox.prepare(programOf(launch));
  signal.throwIfAborted();
  const child = spawn(program, launch);
  using stack = new DisposableStack();
  stack.defer(() => signalGroup(child));
  // Bubblewrap ends with symbi by itself.
  await using watcher = !program.isConfined && mayRunAnything() ? new Watcher(child) : undefined;
  const stop = () => stack.dispose();
  signal.addEventListener("abort", stop);
  const isGuarded = program.isConfined || watcher !== undefined;
  const abandon = () => {
    stop();
    program[Symbol.dispose]();
  };
  const { foreground, serving } = launch.project.switches;
  using _onSignal = serving || (isGuarded && !foreground) ? undefined : beforeDying(abandon);
  using _onExit = beforeExit(abandon);
  try {
    // A process that has left the group may hold the pipes open for ever.
    const stopped = new Promise<never>((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
    return await Promise.race([use(child, program), stopped]).finally(stop);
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
 * pipe from symbi, which the system closes however symbi ends, even by SIGKILL. The group is an argument, since what is
 * written to a pipe can wait in another thread for a long time, and would be lost with symbi.
 */
class Watcher implements AsyncDisposable {
  readonly #shell: Deno.ChildProcess;

  constructor({ pid }: Deno.ChildProcess) {
    this.#shell = new Deno.Command("/bin/sh", {
      args: ["-c", 'read _; kill -s KILL -- "-$0"', String(pid)],
      clearEnv: true,
      detached: true,
      stdin: "piped",
      stdout: "null",
      stderr: "null",
    }).spawn();
  }

  /** It must go before its pipe does, since the group's id may soon be another's. */
  async [Symbol.asyncDispose](): Promise<void> {
    signalGroup(this.#shell);
    await this.#shell.status;
    await this.#shell.stdin.close();
  }
}

export function signalGroup(child: Deno.ChildProcess, signal: Deno.Signal = "SIGKILL"): void {
  try {
    if (mayRunAnything()) Deno.kill(-child.pid, signal);
    else child.kill(signal);
  } catch {
    // Nothing is left of it.
  }
}

export async function readCapped(stream: ReadableStream<Uint8Array>): Promise<Uint8Array> {
  const bytes = await readAtMost(stream, MAX_OUTPUT_BYTES);
  if (!bytes) throw tooMuchOutput();
  return bytes;
}

function tooMuchOutput(): Failure {
  return new Failure(
    "tool",
    `The tool wrote more than the limit of ${showMegabytes(MAX_OUTPUT_BYTES)}, and was stopped`,
  );
}
