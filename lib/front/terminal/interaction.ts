import { wrapProse } from "../../base/prose.ts";
import type { Paint } from "../../base/style.ts";
import { printable } from "../../base/text.ts";
import type { UserInteraction } from "../../eval/context.ts";
import { LiveView } from "./live.ts";
import type { StatusLine } from "./status.ts";

/** Gives one line that is typed after it is called, or undefined if the signal fires first. */
export type ReadAnswer = (signal: AbortSignal) => Promise<string | undefined>;

export interface TerminalUser extends UserInteraction, Pick<LiveView, "conclude"> {}

/** Questions are put one at a time. Anything but yes is no. */
export function terminalUser(status: StatusLine, readAnswer?: ReadAnswer): TerminalUser {
  const live = new LiveView(status);
  let queue = Promise.resolve(false);

  async function confirm(question: string, signal: AbortSignal, choice = "Allow this call?"): Promise<boolean> {
    if (signal.aborted) return false;
    status.writeLine(withChangesPainted(printable(question), status.output.paint));
    status.output.write(status.output.paint("yellow", `${printable(choice)} [y/N] `));
    status.hidden = true;
    const answer = await readAnswer!(signal);
    status.hidden = false;
    return /^y(?:es)?$/i.test(answer?.trim() ?? "");
  }

  /** The lines of a difference stay exactly as they are. */
  const wrapLines = (text: string) =>
    printable(text).replace(/^[^-+\n].*/gm, (line) => wrapProse(line, status.output.width));

  return {
    review: readAnswer &&
      ((change, choice, signal) => queue = queue.then(() => confirm(wrapLines(change), signal, choice))),
    progress: status.progress,
    waiting: status.waiting,
    watch: status.output.isScreen ? live.watch : undefined,
    width: status.output.isScreen ? () => status.output.width - 1 : undefined,
    conclude: live.conclude,
    confirm: readAnswer && ((...asked) => queue = queue.then(() => confirm(...asked))),
  };
}

function withChangesPainted(text: string, paint: Paint): string {
  return text.replace(/^[+-](?: .*)?$/gm, (line) => paint(line[0] === "+" ? "green" : "red", line));
}

/** Collects an answer from a terminal in raw mode. It sees no key that was typed before the question. */
export class AnswerReader {
  #typed = "";
  #finish?: (answer?: string) => void;

  constructor(readonly echo: (text: string) => void) {}

  readonly read: ReadAnswer = (signal) =>
    new Promise((resolve) => {
      const giveUp = () => this.#finish?.();
      signal.addEventListener("abort", giveUp);
      this.#finish = (answer) => {
        signal.removeEventListener("abort", giveUp);
        [this.#typed, this.#finish] = ["", undefined];
        this.echo("\n");
        resolve(answer);
      };
    });

  /** Gives back the keys that are no part of an answer. */
  take(keys: string): string {
    let used = 0;
    for (; this.#finish && used < keys.length; used++) {
      const key = keys[used];
      if (key === "\n" || key === "\x04") this.#finish(key === "\n" ? this.#typed : undefined);
      else if (/[ -~]/.test(key)) {
        this.#typed += key;
        this.echo(key);
      } else if (/[\b\x7F]/.test(key) && this.#typed !== "") {
        this.#typed = this.#typed.slice(0, -1);
        this.echo("\b \b");
      }
    }
    return keys.slice(used);
  }
}
