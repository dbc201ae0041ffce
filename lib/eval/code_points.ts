/**
 * Strings count code points, and JavaScript counts UTF-16 units. Finding out where the two differ takes a scan, so the
 * scans of long texts are kept: a loop over their indices stays linear.
 */

import { countCodePoints, isNarrow } from "../base/source.ts";

/** Below this length, scanning a text again is cheaper than remembering it. */
const SHORT = 64;

/** A scan keeps its text alive, so beyond the latest two there is a bound on their lengths too. */
const MOST_SCANS = 16;
const MOST_UNITS = 16 * 2 ** 20;

const USES_BEFORE_INTERNING = 256;

/** A scan is made afresh once the text has grown by this share. */
const MOST_ADDED = 1 / 8;

/** A text by code points, followed by what has been added to it since. */
export class Scan {
  uses = 0;
  readonly #wide: readonly number[];
  readonly #added: string[] = [];
  readonly #scanned: number;

  /** `wide` has the indices of the code points that take two units. */
  constructor(public text: string, wide: readonly number[] = wideIn(text)) {
    this.#wide = wide;
    this.#scanned = text.length - wide.length;
  }

  get length(): number {
    return this.#scanned + this.#added.length;
  }

  at(index: number): string | undefined {
    const at = index < 0 ? index + this.length : index;
    if (at >= this.#scanned) return this.#added[at - this.#scanned];
    return at < 0 ? undefined : String.fromCodePoint(this.text.codePointAt(this.#offset(at))!);
  }

  slice(start: number, end = Infinity): string {
    const [from, to] = [this.#fromStart(start), this.#fromStart(end)];
    const scanned = this.#scanned;
    return this.text.slice(this.#offset(from), this.#offset(to)) +
      this.#added.slice(Math.max(0, from - scanned), Math.max(0, to - scanned)).join("");
  }

  /** The scan of one of its slices, which needs no look at the text. */
  scanOf(slice: string, start: number, end = Infinity): Scan | undefined {
    if (this.#added.length > 0) return undefined;
    const [from, to] = [this.#fromStart(start), this.#fromStart(end)];
    return new Scan(slice, this.#wide.slice(this.#wideBefore(from), this.#wideBefore(to)).map((at) => at - from));
  }

  /** Gives whether it could. The second half of a surrogate pair would change the code point before it. */
  extend(piece: string): boolean {
    if (this.#added.length + piece.length > MOST_ADDED * this.text.length || /^[\uDC00-\uDFFF]/.test(piece)) {
      return false;
    }
    for (const character of piece) this.#added.push(character);
    return true;
  }

  #fromStart(index: number): number {
    return index < 0 ? Math.max(0, index + this.length) : index;
  }

  #offset(index: number): number {
    return index + this.#wideBefore(index);
  }

  #wideBefore(index: number): number {
    let [low, high] = [0, this.#wide.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.#wide[middle] < index) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

function wideIn(text: string): number[] {
  const wide: number[] = [];
  for (let at = isNarrow(text) ? text.length : 0; at < text.length; at++) {
    if (text.codePointAt(at)! > 0xFFFF) wide.push(at++ - wide.length);
  }
  return wide;
}

/** A value that `+=` is building up. Looking into such a text would make V8 copy all its pieces into one, each time. */
interface Growing {
  readonly value: unknown;
  scan: Scan | undefined;
}

export class CodePoints {
  /** The one that was read last, and so the one that a builtin is most likely to be asked about. */
  growing: Growing | undefined = undefined;

  /** `recent` has the latest first. */
  constructor(readonly recent: Scan[], readonly onScan: (text: string) => void) {}

  count(text: string): number {
    return text.length < SHORT ? countCodePoints(text) : this.#scanOf(text).length;
  }

  /** A negative index counts from the end. */
  at(text: string, index: number): string | undefined {
    return this.#indexable(text).at(index);
  }

  slice(text: string, start: number, end?: number): string {
    const whole = this.#indexable(text);
    const part = whole.slice(start, end);
    // A loop that cuts a little off a text looks at the rest next.
    const scan = whole instanceof Scan && part.length >= Math.max(SHORT, text.length / 2) &&
      whole.scanOf(part, start, end);
    if (scan) this.#remember(scan);
    return part;
  }

  startsWith(text: string, prefix: string): boolean {
    this.onScan(prefix);
    return (this.#isGrowing(text) ? this.slice(text, 0, prefix.length) : text).startsWith(prefix);
  }

  endsWith(text: string, suffix: string): boolean {
    this.onScan(suffix);
    return suffix === "" || (this.#isGrowing(text) ? this.slice(text, -suffix.length) : text).endsWith(suffix);
  }

  #isGrowing(text: string): boolean {
    return this.growing !== undefined && this.growing.value === text;
  }

  #indexable(text: string): string | Scan {
    return text.length >= SHORT ? this.#scanOf(text) : isNarrow(text) ? text : new Scan(text);
  }

  #scanOf(text: string): Scan {
    if (this.#isGrowing(text)) return this.growing!.scan ??= this.#scan(text);
    const { recent } = this;
    const at = recent.findIndex((scan) => scan.text === text);
    if (at < 0) return this.#remember(this.#scan(text));
    const scan = recent[at];
    for (let i = at; i > 0; i--) recent[i] = recent[i - 1];
    // An equal text may be another string in memory, and only the same one compares at once.
    scan.text = ++scan.uses > USES_BEFORE_INTERNING ? interned(text) : text;
    return recent[0] = scan;
  }

  #scan(text: string): Scan {
    this.onScan(text);
    return new Scan(text);
  }

  #remember(scan: Scan): Scan {
    let units = 0;
    this.recent.unshift(scan);
    const excess = this.recent.findIndex(({ text }, i) =>
      i === MOST_SCANS || ((units += text.length) > MOST_UNITS && i >= 2)
    );
    if (excess >= 0) this.recent.length = excess;
    return scan;
  }
}

/** Two texts of one length compare unit by unit, unless V8 has interned both. It does that to a property's name. */
function interned(text: string): string {
  void (text in Object.prototype);
  return text;
}
