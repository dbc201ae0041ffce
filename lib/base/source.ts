/** A range of a source's text, in UTF-16 offsets. Lines and columns appear only when rendering. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

/** A place as people count it: from 1, with columns in code points. */
interface Position {
  readonly line: number;
  readonly column: number;
}

/** Program text, with the name that messages call it by. */
export class Source {
  #lineStarts?: number[];

  /** `firstLine` is for a text that is a piece of a longer one. */
  constructor(readonly name: string, readonly text: string, readonly firstLine: number = 1) {}

  slice({ start, end }: Span): string {
    return this.text.slice(start, end);
  }

  position(offset: number): Position {
    const line = this.#lineIndex(offset);
    return { line: line + this.firstLine, column: countCodePoints(this.text.slice(this.#starts[line], offset)) + 1 };
  }

  /** The line that holds an offset, without its line break. */
  lineAround(offset: number): Span {
    const line = this.#lineIndex(offset);
    const next = this.#starts[line + 1];
    const start = this.#starts[line];
    if (next === undefined) return { start, end: this.text.length };
    return { start, end: next - (this.text.startsWith("\r\n", next - 2) ? 2 : 1) };
  }

  get #starts(): number[] {
    return this.#lineStarts ??= [
      this.text.startsWith("\uFEFF") ? 1 : 0,
      ...this.text.matchAll(/\r\n?|\n/g).map((match) => match.index + match[0].length),
    ];
  }

  #lineIndex(offset: number): number {
    const starts = this.#starts;
    let [low, high] = [0, starts.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (starts[middle] <= offset) low = middle;
      else high = middle - 1;
    }
    return low;
  }
}

const SURROGATE = /[\uD800-\uDFFF]/;

/** Whether every code point of a text is one UTF-16 unit. V8 answers at once for Latin-1 text. */
export function isNarrow(text: string): boolean {
  return !SURROGATE.test(text);
}

export function countCodePoints(text: string): number {
  if (isNarrow(text)) return text.length;
  let count = 0;
  for (let at = 0; at < text.length; at += text.codePointAt(at)! > 0xFFFF ? 2 : 1) count++;
  return count;
}

export function encloses(outer: Span, inner: Span): boolean {
  return outer.start <= inner.start && inner.end <= outer.end;
}
