import { displayWidth, type Paint } from "../../../base/style.ts";
import type { Completions, Summary } from "../../../session/complete.ts";
import type { Mode } from "../mode.ts";
import type { Buffer } from "./buffer.ts";
import { fitted } from "./layout.ts";

const MOST_ROWS = 8;

/** The completions of the word at the cursor. The one that is chosen stands in the text. */
export class Menu {
  /** None, at first. */
  #chosen = -1;
  readonly #typed: string;

  private constructor(readonly mode: Mode, readonly buffer: Buffer, readonly completions: Completions) {
    this.#typed = buffer.before.slice(completions.start);
  }

  /** Types what all the candidates begin with. There is a menu only if that leaves a choice. */
  static complete(mode: Mode, buffer: Buffer): Menu | undefined {
    const completions = mode.complete?.(buffer.before);
    if (!completions?.candidates.length) return undefined;
    buffer.replace(completions.start, buffer.cursor, completions.candidates.reduce(sharedStart));
    return completions.candidates.length > 1 ? new Menu(mode, buffer, completions) : undefined;
  }

  /** For the word as it now is, unless that is over. */
  refreshed(): Menu | undefined {
    const completions = this.mode.complete!(this.buffer.before);
    const goesOn = completions.start === this.completions.start && completions.candidates.length > 0;
    return goesOn ? new Menu(this.mode, this.buffer, completions) : undefined;
  }

  get hasChoice(): boolean {
    return this.#chosen >= 0;
  }

  move(step: 1 | -1): void {
    const { candidates } = this.completions;
    this.#chosen = (Math.max(this.#chosen, step < 0 ? 0 : -1) + step + candidates.length) % candidates.length;
    this.#put(candidates[this.#chosen]);
  }

  cancel(): void {
    this.#put(this.#typed);
  }

  #put(word: string): void {
    this.buffer.replace(this.completions.start, this.buffer.cursor, word);
  }

  rows(width: number, height: number, paint: Paint): string[] {
    const { start, candidates } = this.completions;
    const count = Math.max(1, Math.min(MOST_ROWS, height - 1));
    const first = Math.max(0, this.#chosen - count + 1);
    const shown = candidates.slice(first, first + count).map((candidate) => ({
      name: fitted(candidate, width - 2),
      summary: this.mode.summarize?.(this.buffer.text.slice(0, start) + candidate),
    }));
    const nameWidth = Math.max(...shown.map(({ name }) => displayWidth(name)));
    const rows = shown.map(({ name, summary }, i) => {
      const isChosen = first + i === this.#chosen;
      const room = width - 2 - displayWidth(name);
      const rest = summary && room > 1 ? paint("dim", fitted(beside(name, summary, nameWidth), room)) : "";
      return (isChosen ? `> ${paint("inverse", name)}` : `  ${name}`) + rest;
    });
    const chosen = shown[this.#chosen - first]?.summary;
    const doc = chosen && isUsage(chosen.outline) ? chosen.outline : chosen?.doc;
    const more = candidates.length - first - shown.length;
    const note = [more > 0 && `(${more} more)`, doc].filter(Boolean).join(" ");
    return note ? [...rows, paint("dim", fitted(`  ${note}`, width))] : rows;
  }
}

/** What follows a name: the rest of its signature, or else a few words in a column. */
function beside(name: string, { outline, doc = "" }: Summary, nameWidth: number): string {
  const call = outline.match(new RegExp(`^(?:\\w+[. ])?${RegExp.escape(name)}(\\(.*)`, "s"));
  return call ? call[1] : " ".repeat(nameWidth - displayWidth(name) + 2) + (isUsage(outline) ? doc : outline);
}

/** A command's purpose says more in a list than its usage does. */
function isUsage(outline: string): boolean {
  return /^[:/]/.test(outline);
}

function sharedStart(a: string, b: string): string {
  let length = 0;
  for (const character of a) {
    if (!b.startsWith(character, length)) break;
    length += character.length;
  }
  return a.slice(0, length);
}
