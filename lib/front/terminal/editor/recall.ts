/** Two ways back through the history. Its entries are newest first. */

import type { Buffer } from "./buffer.ts";

/** Up and Down go through the entries that begin with what had been typed. */
export class Walk {
  readonly #steps: readonly string[];
  #at = 0;

  constructor(readonly buffer: Buffer, entries: readonly string[]) {
    const { text } = buffer;
    this.#steps = [...new Set([text, ...entries.filter((entry) => entry.startsWith(text))])];
  }

  /** Whether the text is still as the walk left it. */
  get isCurrent(): boolean {
    return this.buffer.text === this.#steps[this.#at];
  }

  move(step: 1 | -1): void {
    if (this.#steps[this.#at - step] !== undefined) this.buffer.set(this.#steps[this.#at -= step]);
  }
}

/** Ctrl-R. The entry that is found stands in the text. */
export class Search {
  query = "";
  readonly #original: string;
  #matches: readonly string[] = [];
  #at = 0;

  constructor(readonly buffer: Buffer, readonly entries: readonly string[]) {
    this.#original = buffer.text;
  }

  get isFailing(): boolean {
    return this.query !== "" && this.#matches.length === 0;
  }

  /** Of the query in the text. */
  get span(): { start: number; end: number } | undefined {
    const match = this.query ? this.#pattern.exec(this.buffer.text) : null;
    return match ? { start: match.index, end: match.index + match[0].length } : undefined;
  }

  /** Case counts only if the query has a capital. */
  get #pattern(): RegExp {
    return new RegExp(RegExp.escape(this.query), this.query === this.query.toLowerCase() ? "i" : "");
  }

  find(query: string): void {
    this.query = query;
    const pattern = this.#pattern;
    [this.#matches, this.#at] = [query ? [...new Set(this.entries.filter((entry) => pattern.test(entry)))] : [], 0];
    if (query === "") this.cancel();
    else this.move(0);
  }

  /** -1 is older. */
  move(step: number): void {
    if (this.#matches[this.#at - step] === undefined) return;
    this.buffer.set(this.#matches[this.#at -= step]);
    this.buffer.cursor = this.span!.start;
  }

  cancel(): void {
    this.buffer.set(this.#original);
  }
}
