import { displayWidth, graphemes } from "../../base/style.ts";
import { fitted, shownAs, wrap } from "./editor/layout.ts";
import type { Output } from "./output.ts";
import { wrapProse } from "../../base/prose.ts";
import { Region } from "./region.ts";

/** Work that ends sooner shows nothing. */
const PATIENCE_MS = 250;

const FRAME_MS = 60;
const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";

/** Of replies that are streaming at once. Each then gets one row. */
const MOST_REPLIES = 5;

/** In characters: more than a screen holds. */
const LONGEST_TAIL = 30_000;

/** The foot of the screen, which says what is taking long, and is gone afterwards. */
export class StatusLine {
  /** While a question is on the screen. */
  hidden = false;
  /** What there is so far of each task's reply. */
  readonly replies: Map<string, string> = new Map();
  /** The tool calls that are under way. */
  readonly calls: Map<string, string> = new Map();
  readonly #region: Region;
  readonly #waits = new Set<{ forWhat: string; since: number }>();
  #timer?: ReturnType<typeof setInterval>;
  #workingSince?: number;
  #isShown = false;

  constructor(readonly output: Output, readonly clock: () => number = () => performance.now()) {
    this.#region = new Region(output);
  }

  readonly progress = (activity: string, fraction: number): void => {
    const elapsed = this.clock() - (this.#workingSince ??= this.clock());
    if (fraction >= 1) this.#workingSince = undefined;
    this.#show(fraction < 1 && elapsed >= PATIENCE_MS ? [this.#line(activity, `${Math.floor(fraction * 100)}%`)] : []);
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
        this.#show([]);
      },
    };
  };

  /** Writes in its place. */
  readonly writeLine = (line: string): void => {
    this.#region.clear();
    this.output.writeLine(line);
  };

  #showWaits(): void {
    const [{ forWhat, since }, ...others] = this.#waits;
    const elapsed = this.clock() - since;
    if (elapsed < PATIENCE_MS && !this.#isShown && this.replies.size === 0) return;
    const frame = SPINNER[Math.floor(this.clock() / FRAME_MS) % SPINNER.length];
    const more = others.length > 0 ? ` and ${others.length} more` : "";
    const { width, height, paint } = this.output;
    const rows = [
      ...this.#replyRows(width - 1, height),
      ...this.calls.values().take(MOST_REPLIES).map((call) => paint("dim", fitted(`… ${call}`, width - 1))),
      this.#line(`${frame} Waiting for ${forWhat}${more}`, `${Math.floor(elapsed / 1000)}s`),
    ];
    this.#show(rows.slice(-Math.max(1, height - 2)));
  }

  #replyRows(width: number, height: number): string[] {
    const replies = [...this.replies.values().take(MOST_REPLIES)].map((text) => text.slice(-LONGEST_TAIL).trim());
    if (replies.length > 1) return replies.map((text) => lastWords(text, width));
    return replies.flatMap((text) => wrapProse(shownAs(text), width).split("\n").slice(-height))
      .flatMap((line) => Array.from(wrap(line, 0, width, width), ({ start, end }) => line.slice(start, end)));
  }

  #line(label: string, figure: string): string {
    return this.output.paint("dim", `${fitted(label, this.output.width - 7)} ${figure}`);
  }

  #show(rows: readonly string[]): void {
    this.#isShown = rows.length > 0;
    if (this.output.stream.isTerminal()) this.#region.draw(this.hidden ? [] : rows);
  }
}

function lastWords(text: string, width: number): string {
  const tail = [...graphemes(shownAs(text.slice(-2 * width).toWellFormed().replace(/\s+/g, " ")))];
  let left = width;
  return tail.slice(tail.findLastIndex((character) => (left -= displayWidth(character)) < 0) + 1).join("");
}
