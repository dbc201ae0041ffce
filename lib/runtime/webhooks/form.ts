/** Reading a URL-encoded form. `URLSearchParams` knows only UTF-8, and makes U+FFFD of anything else. */

import { Buffer } from "node:buffer";
import { Failure } from "../../base/diagnostic.ts";
import { ScriptMap } from "../../eval/map.ts";

const MOST_FIELDS = 100_000;

const [PERCENT, PLUS, SPACE] = Buffer.from("%+ ");

/** By byte. Any other is NaN. */
const HEX_DIGITS = Array.from({ length: 256 }, (_, byte) => parseInt(String.fromCharCode(byte), 16));

/** The functions here take a body as Latin-1, which has one character for each byte. */
export function isForm(raw: string): boolean {
  return /^[\w.%+*~[\]-]+=[^ \t\r\n]*\r?\n?$/.test(raw);
}

/** GitHub's forms have millions of escapes, too many for a call of a function for each. */
export function unescaped(raw: string): Uint8Array {
  const bytes = Buffer.from(raw, "latin1");
  let length = 0;
  for (let at = 0; at < bytes.length; at++) {
    const escape = bytes[at] === PERCENT ? 16 * HEX_DIGITS[bytes[at + 1]] + HEX_DIGITS[bytes[at + 2]] : NaN;
    if (Number.isNaN(escape)) bytes[length++] = bytes[at] === PLUS ? SPACE : bytes[at];
    else {
      bytes[length++] = escape;
      at += 2;
    }
  }
  return bytes.subarray(0, length);
}

/** A field that is repeated gives a list. */
export function readForm(raw: string, textOf: (bytes: Uint8Array) => string): ScriptMap {
  const written = raw.replace(/\r?\n?$/, "").split("&", MOST_FIELDS + 1);
  if (written.length > MOST_FIELDS) throw new Failure("limit", "A form may have at most 100,000 fields");
  const fields = written.filter(Boolean)
    .map((field) => field.split(/=(.*)/, 2).map((part) => textOf(unescaped(part))));
  return ScriptMap.from(Array.from(Map.groupBy(fields, ([name]) => name), ([name, namesakes]) => {
    const texts = namesakes.map(([, text = ""]) => text);
    return [name, texts.length > 1 ? texts : texts[0]];
  }));
}
