/** A running program, to be written to and waited for. */

import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import process from "node:process";
import { stripVTControlCharacters } from "node:util";

export interface Launch {
  /** The program and its first arguments. */
  readonly command: readonly string[];
  /** Added to this process's environment. */
  readonly env?: Record<string, string>;
}

/** It only keeps a failure from hanging. A first start may have packages to download. */
const PATIENCE_MS = 120_000;

type Stream = "stdout" | "stderr";

export class Program implements AsyncDisposable {
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #unread = { stdout: "", stderr: "" };
  readonly #news = new EventEmitter();
  #status?: number | string;

  constructor({ command: [program, ...args], env }: Launch, cwd: string) {
    // In a process group of its own, so that all it started can be ended with it.
    this.#child = spawn(program, args, { cwd, env: { ...process.env, NO_COLOR: "1", ...env }, detached: true });
    for (const stream of ["stdout", "stderr"] as const) {
      this.#child[stream].setEncoding("utf8").on("data", (text: string) => {
        this.#unread[stream] += text;
        this.#news.emit("change");
      });
    }
    const end = (status: number | string): void => {
      this.#status ??= status;
      this.#news.emit("change");
    };
    this.#child.on("error", ({ message }) => end(message)).on("close", (code, signal) => end(code ?? signal!));
    // A program that has stopped reading is reported by the next wait.
    this.#child.stdin?.on("error", () => {});
  }

  write(text: string): void {
    this.#child.stdin.write(text);
  }

  /** Waits for a match in what has not been read, less its escape sequences. All of that then counts as read. */
  async read(pattern: RegExp, stream: Stream = "stdout"): Promise<RegExpExecArray> {
    const match = await this.#until(pattern, () => pattern.exec(stripVTControlCharacters(this.#unread[stream])));
    this.#unread[stream] = "";
    return match;
  }

  /** Ends the input, and gives the exit status or the name of the signal. */
  finish(): Promise<number | string> {
    this.#child.stdin.end();
    return this.#until("its end", () => this.#status);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    if (this.#status !== undefined || this.#child.pid === undefined) return;
    try {
      Deno.kill(-this.#child.pid, "SIGKILL");
    } catch {
      // It has just ended by itself.
    }
    await this.finish();
  }

  async #until<T>(awaited: RegExp | string, look: () => T | null | undefined): Promise<T> {
    const signal = AbortSignal.timeout(PATIENCE_MS);
    for (;;) {
      const found = look();
      if (found !== null && found !== undefined) return found;
      if (this.#status !== undefined || signal.aborted) {
        const what = signal.aborted ? "kept running" : `ended with "${this.#status}"`;
        throw new Error(`The program ${what} without ${awaited}. It wrote ${JSON.stringify(this.#unread)}`);
      }
      await once(this.#news, "change", { signal }).catch(() => {});
    }
  }
}
