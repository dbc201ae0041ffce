/**
 * The line editor. It is given one line of the inbox at a time, so that a paste, or what was typed during a long run,
 * appears prompt by prompt with each result in its place.
 */

import process from "node:process";
import { clearScreenDown, createInterface, cursorTo, type Interface, moveCursor } from "node:readline";
import { Readable } from "node:stream";
import type { Paint } from "../../base/style.ts";
import type { Completions } from "../../session/complete.ts";
import { ABANDONED, type Lines } from "./gather.ts";
import { type History, HISTORY_SIZE } from "./history.ts";
import type { Inbox } from "./inbox.ts";

const PROMPT = "symbi> ";
const CONTINUATION_PROMPT = "   ... ";

export interface EditorOptions {
  readonly inbox: Inbox;
  readonly history: History;
  readonly paint: Paint;
  readonly complete: (text: string) => Completions;
  readonly prompt?: () => string | undefined;
}

export class Editor implements Lines {
  readonly #options: EditorOptions;
  readonly #keys = new Readable({ read() {} });
  readonly #readline: Interface;
  #prompting = false;
  #outcome?: { readonly line: string | typeof ABANDONED | undefined };
  /** The earlier lines of the input that is being typed. */
  #earlier = "";

  constructor(options: EditorOptions) {
    this.#options = options;
    // A terminal that has been closed also ends the input, and the session is then to close in good order.
    process.stdout.on("error", () => {});
    this.#readline = createInterface({
      input: this.#keys,
      output: process.stdout,
      terminal: true,
      history: options.history.load(),
      historySize: HISTORY_SIZE,
      completer: (line: string) => this.#complete(line),
    })
      .on("line", (line) => this.#outcome = { line })
      .on("close", () => this.#outcome = { line: undefined })
      .on("SIGINT", () => this.#abandon())
      .on("SIGTSTP", () => this.#suspend());
  }

  peek(): Promise<string | undefined> {
    return this.#options.inbox.peek();
  }

  async next(continuing: boolean): Promise<string | typeof ABANDONED | undefined> {
    const { inbox, history, paint } = this.#options;
    if (!continuing) this.#earlier = "";
    this.#readline.setPrompt(
      continuing ? paint("dim", CONTINUATION_PROMPT) : paint("cyan", this.#options.prompt?.() ?? PROMPT),
    );
    this.#readline.prompt();
    const line = await this.#edit(inbox);
    if (line === undefined) process.stdout.write("\n");
    else if (line !== ABANDONED) {
      history.add(line);
      this.#earlier += `${line}\n`;
    }
    return line;
  }

  async #edit(inbox: Inbox): Promise<string | typeof ABANDONED | undefined> {
    this.#prompting = true;
    while (!this.#outcome) {
      const keys = await inbox.take();
      if (keys === undefined) this.#readline.close();
      // Readline takes a Tab for pasted text unless it ends its piece, which two quick presses would not.
      else for (const piece of keys.split(/(?<=\S\t)(?=\t$)/)) this.#keys.emit("data", piece);
    }
    const { line } = this.#outcome;
    [this.#outcome, this.#prompting] = [undefined, false];
    return line;
  }

  /** Writes above the line that is being typed. */
  interject(write: () => void): void {
    if (!this.#prompting) return write();
    const { rows } = this.#readline.getCursorPos();
    moveCursor(process.stdout, 0, -rows);
    cursorTo(process.stdout, 0);
    clearScreenDown(process.stdout);
    write();
    // Redrawing begins by moving up as many rows as the cursor was below the prompt.
    process.stdout.write("\n".repeat(rows));
    this.#readline.prompt(true);
  }

  #complete(line: string): [readonly string[], string] {
    // At the start of a line, Tab indents.
    if (line.trim() === "") return [["  "], ""];
    const text = this.#earlier + line;
    const { start, candidates } = this.#options.complete(text);
    return [candidates, text.slice(start)];
  }

  #abandon(): void {
    const readline = this.#readline;
    const wasEmpty = readline.line === "" && this.#earlier === "";
    readline.write(null, { ctrl: true, name: "e" });
    const { rows } = readline.getCursorPos();
    process.stdout.write(`^C\n${wasEmpty ? "Press Ctrl-D or type :quit to leave\n" : ""}${"\n".repeat(rows)}`);
    readline.write(null, { ctrl: true, name: "u" });
    this.#outcome = { line: ABANDONED };
  }

  /** In raw mode the terminal does not stop the job on Ctrl-Z, and doing it ourselves takes permission to run. */
  #suspend(): void {
    if (Deno.permissions.querySync({ name: "run" }).state !== "granted") return;
    Deno.stdin.setRaw(false);
    Deno.kill(0, "SIGTSTP");
    Deno.stdin.setRaw(true);
    this.#readline.prompt(true);
  }
}
