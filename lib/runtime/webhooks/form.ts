/** Reading a URL-encoded form. `URLSearchParams` knows only UTF-8, and makes U+FFFD of anything else. */

import { Buffer } from "node:buffer";
import { ScriptMap } from "../../eval/map.ts";

/** The functions here take a body as Latin-1, which has one character for each byte. */
export function isForm(raw: string): boolean {
  return /^[\w.%+*~[\]-]+=[^ \t\r\n]*\r?\n?$/.test(raw);
}

export function unescaped(raw: string): Uint8Array {
  const byteOf = (_: string, hex?: string) => hex ? String.fromCharCode(parseInt(hex, 16)) : " ";
  return Buffer.from(raw.replace(/\+|%([\da-f]{2})/gi, byteOf), "latin1");
}

/** A field that is repeated gives a list. */
export function readForm(raw: string, textOf: (bytes: Uint8Array) => string): ScriptMap {
  const fields = raw.replace(/\r?\n?$/, "").split("&").filter(Boolean)
    .map((field) => field.split(/=(.*)/, 2).map((part) => textOf(unescaped(part))));
  return ScriptMap.from(Array.from(Map.groupBy(fields, ([name]) => name), ([name, namesakes]) => {
    const texts = namesakes.map(([, text = ""]) => text);
    return [name, texts.length > 1 ? texts : texts[0]];
  }));
}
