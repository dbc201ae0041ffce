import { countCodePoints, isNarrow } from "../base/source.ts";

/** Below this length, scanning a text again is cheaper than remembering it. */
const SHORT = 64;

export class LastScan {
  text = "";
  /** Absent if each takes one unit. */
  characters?: string[];
}

/**
 * Strings count code points, and JavaScript counts UTF-16 units. Finding out whether the two agree takes a scan, so the
 * answer for the last long text is kept: a loop over its indices stays linear.
 */
export class CodePoints {
  constructor(readonly last: LastScan, readonly onScan: (text: string) => void) {}

  count(text: string): number {
    return text.length < SHORT ? countCodePoints(text) : this.#indexable(text).length;
  }

  /** A negative index counts from the end. */
  at(text: string, index: number): string | undefined {
    return this.#indexable(text).at(index);
  }

  slice(text: string, start: number, end?: number): string {
    const part = this.#indexable(text).slice(start, end);
    return typeof part === "string" ? part : part.join("");
  }

  #indexable(text: string): string | string[] {
    if (text.length < SHORT) return isNarrow(text) ? text : [...text];
    if (text !== this.last.text) {
      this.onScan(text);
      this.last.characters = isNarrow(text) ? undefined : [...text];
    }
    // An equal text may be another string in memory, and only the same one compares at once.
    this.last.text = text;
    return this.last.characters ?? text;
  }
}
