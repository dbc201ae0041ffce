/** The values of numerals and strings. */

import { suggest } from "../base/suggest.ts";
import { cite } from "../base/text.ts";
import { ticksInRange, type Unit, UNIT_WORDS, UNITS } from "../base/units.ts";
import type { Scalar } from "./tree.ts";

export interface Malformed {
  readonly message: string;
  readonly hint?: string;
}

const DIGITS = String.raw`\d+(?:_\d+)*`;

/** Takes every letter that touches the digits, so that an unknown unit is an error and not a second token. */
export const NUMERAL = new RegExp(
  String.raw`(?:(0[xX][\da-fA-F]+(?:_[\da-fA-F]+)*)|(${DIGITS})(?:\.(${DIGITS}))?(?:[eE]([+-]?\d+))?)` +
    String.raw`(?:\.(${Object.keys(UNIT_WORDS).join("|")})\b|([\p{L}\p{N}_]*))`,
  "uy",
);

const LONGEST_NUMERAL = 1000;

/** `negated` admits the one integer that fits 64 bits only behind a minus sign. */
export function readNumeral(match: RegExpExecArray, negated: boolean): Scalar | Malformed {
  const [text] = match;
  if (text.length > LONGEST_NUMERAL) return outOfRange(text);
  const [, hexadecimal, whole, fraction, exponent] = match.map((part) => part?.replaceAll("_", ""));
  const symbol = match[5] === undefined ? match[6] : UNIT_WORDS[match[5]];
  if (symbol !== "") {
    const unit = UNITS.get(symbol);
    if (unit && whole) {
      return readQuantity(text, whole + (fraction ?? ""), +(exponent ?? 0) - (fraction?.length ?? 0), unit);
    }
    const hint = suggest(symbol, UNITS.keys()) ?? `The units are ${[...UNITS.keys()].join(" ")}`;
    return { message: `Unknown unit ${cite(symbol)} in ${cite(text)}`, hint };
  }
  if (fraction !== undefined || exponent !== undefined) {
    const value = Number(text.replaceAll("_", ""));
    return Number.isFinite(value) ? { type: "number", value } : outOfRange(text);
  }
  const value = BigInt(hexadecimal ?? whole);
  if (value > 2n ** 63n - (negated ? 0n : 1n)) {
    return { message: `Integer overflow: ${cite(text)} does not fit in 64 bits`, hint: 'Add ".0" to make it a number' };
  }
  return { type: "integer", value: value <= Number.MAX_SAFE_INTEGER ? Number(value) : value };
}

function readQuantity(text: string, digits: string, exponent: number, unit: Unit): Scalar | Malformed {
  if (Math.abs(exponent) > LONGEST_NUMERAL) return outOfRange(text);
  const power = 10n ** BigInt(Math.abs(exponent));
  const ticks = exponent < 0 ? BigInt(digits) * unit.ticks / power : BigInt(digits) * unit.ticks * power;
  return ticksInRange(ticks) ? { type: "quantity", ticks, unit } : outOfRange(text);
}

function outOfRange(text: string): Malformed {
  return { message: `The numeral ${cite(text)} is out of range` };
}

const ESCAPES: Readonly<Record<string, string>> = { n: "\n", t: "\t", r: "\r" };

const ESCAPE = /\\(?:([ntr\\"'])|(u\{[\da-fA-F]{1,6}\}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|x[\da-fA-F]{2}))|\r\n/g;
const TEMPLATE_ESCAPE = new RegExp(ESCAPE.source.replace("[ntr", "[`$$ntr"), "g");

/** An unknown escape stays as written, which suits patterns such as `"\d+"`. A file's CRLF reads as a line feed. */
export function readString(body: string): string {
  return unescaped(body, ESCAPE);
}

export function readRawString(body: string): string {
  return withoutMargin([body])[0];
}

/** `pieces` are what is written around a template's values. An escape is never taken for indentation. */
export function readTemplate(pieces: readonly string[]): string[] {
  return withoutMargin(pieces).map((piece) => unescaped(piece, TEMPLATE_ESCAPE));
}

const OPENING_BREAK = /^[ \t]*(?=\n)/;
const INDENTATION = /\n([ \t]*)(?![ \t])/g;

/** A text that begins with a line break loses that, the indentation that its lines share, and a last blank line. */
function withoutMargin(written: readonly string[]): string[] {
  const pieces = written.map((piece) => piece.replaceAll("\r\n", "\n"));
  if (!OPENING_BREAK.test(pieces[0])) return pieces;
  pieces[0] = pieces[0].replace(OPENING_BREAK, "");
  pieces.push(pieces.pop()!.replace(/\n[ \t]*$/, ""));
  let margin: string | undefined;
  for (const [i, piece] of pieces.entries()) {
    for (const { 0: { length }, 1: indent, index } of piece.matchAll(INDENTATION)) {
      const isBlank = index + length < piece.length ? piece[index + length] === "\n" : i === pieces.length - 1;
      if (!isBlank) margin = sharedStart(margin ?? indent, indent);
    }
  }
  const [first, ...others] = pieces.map((piece) =>
    piece.replace(INDENTATION, (_, indent: string) => `\n${indent.slice(margin?.length ?? indent.length)}`)
  );
  return [first.slice(1), ...others];
}

function sharedStart(a: string, b: string): string {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return a.slice(0, length);
}

function unescaped(body: string, escape: RegExp): string {
  return body.replace(escape, (whole, letter?: string, numbered?: string) => {
    if (letter) return ESCAPES[letter] ?? letter;
    if (!numbered) return "\n";
    const code = parseInt(numbered.replace(/^.\{?/, ""), 16);
    return code <= 0x10FFFF ? String.fromCodePoint(code) : whole;
  });
}

/** For Python's `f"..."` and `r"..."`. */
export function prefixHint(letter: string): string {
  return letter === "r" ? 'For raw text, write """a\\b"""' : "To put values in, write `Hello, ${name}`";
}
