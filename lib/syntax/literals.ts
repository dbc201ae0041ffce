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

const ESCAPES: Readonly<Record<string, string>> = { n: "\n", t: "\t", r: "\r", "\\": "\\", '"': '"', "'": "'" };

const ESCAPE = /\\(?:([ntr\\"'])|(u\{[\da-fA-F]{1,6}\}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|x[\da-fA-F]{2}))|\r\n/g;

/** An unknown escape stays as written, which suits patterns such as `"\d+"`. A file's CRLF reads as a line feed. */
export function readString(body: string): string {
  return body.replace(ESCAPE, (whole, letter?: string, numbered?: string) => {
    if (letter) return ESCAPES[letter];
    if (!numbered) return "\n";
    const code = parseInt(numbered.replace(/^.\{?/, ""), 16);
    return code <= 0x10FFFF ? String.fromCodePoint(code) : whole;
  });
}
