import { displayWidth, truncate } from "../../base/style.ts";
import { printable } from "../../base/text.ts";
import type { RunEvent } from "../../eval/events.ts";
import type { Output } from "./output.ts";

/** Work that ends sooner shows nothing. */
const PATIENCE_MS = 250;

const FRAME_MS = 100;
const LONGEST_TAIL = 60;
const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const ERASE_LINE = "\r\x1b[K";

/** One line on a terminal that says what is taking long, and is gone afterwards. */
export class StatusLine {
  /** While a question is on the screen. */
  hidden = false;
  readonly #waits = new Set<{ forWhat: string; since: number }>();
  /** The latest words of each task's reply. The first is shown. */
  readonly #replies = new Map<string, string>();
  #timer?: ReturnType<typeof setInterval>;
  #workingSince?: number;
  #shown = "";

  constructor(readonly output: Output, readonly clock: () => number = () => performance.now()) {}

  readonly progress = (activity: string, fraction: number): void => {
    const elapsed = this.clock() - (this.#workingSince ??= this.clock());
    if (fraction >= 1) this.#workingSince = undefined;
    this.#show(fraction < 1 && elapsed >= PATIENCE_MS ? activity : "", `${Math.floor(fraction * 100)}%`);
  };

  readonly waiting = (forWhat: string): Disposable => {
    const wait = { forWhat, since: this.clock() };
    this.#waits.add(wait);
    this.#timer ??= setInterval(() => this.#showWaits(), FRAME_MS);
    return {
      [Symbol.dispose]: () => {
        this.#waits.delete(wait);
        if (this.#waits.size > 0) return;
        this.#timer = void clearInterval(this.#timer);
        this.#show("");
      },
    };
  };

  /** Any other event of a task means that its reply is over. */
  readonly watch = ({ type, task, detail }: RunEvent): void => {
    if (type !== "TextStreamed") return void this.#replies.delete(task);
    const words = ((this.#replies.get(task) ?? "") + detail).replace(/\s+/g, " ");
    this.#replies.set(task, [...words.slice(-2 * LONGEST_TAIL)].slice(-LONGEST_TAIL).join(""));
  };

  /** Writes in the line's place. */
  readonly writeLine = (line: string): void => {
    this.#show("");
    this.output.writeLine(line);
  };

  #showWaits(): void {
    const [{ forWhat, since }, ...others] = this.#waits;
    const elapsed = this.clock() - since;
    if (elapsed < PATIENCE_MS && !this.#shown) return;
    const frame = SPINNER[Math.floor(this.clock() / FRAME_MS) % SPINNER.length];
    const more = others.length > 0 ? ` and ${others.length} more` : "";
    const label = `${frame} Waiting for ${forWhat}${more}`;
    const [reply = ""] = this.#replies.values();
    const tail = [...printable(reply)];
    while (tail.length > 0 && displayWidth(`${label}: ${tail.join("")}`) > this.output.width - 6) tail.shift();
    this.#show(tail.length > 0 ? `${label}: ${tail.join("")}` : label, `${Math.floor(elapsed / 1000)}s`);
  }

  #show(label: string, figure = ""): void {
    if (!this.output.stream.isTerminal()) return;
    const fitted = truncate(printable(label).replace(/\s/g, " "), this.output.width - 6);
    const text = label && !this.hidden ? `${fitted} ${figure}` : "";
    if (text !== this.#shown) this.output.write(ERASE_LINE + (text && this.output.paint("dim", text)));
    this.#shown = text;
  }
}
