import { Failure } from "../base/diagnostic.ts";
import type { Implementations } from "../eval/callables.ts";
import type { Meter } from "../eval/meter.ts";
import { showScalar, toText } from "../eval/show.ts";
import type { Integer, Numeric, Value } from "../eval/values.ts";

/** What a short string and its place in a list take. */
const BYTES_PER_PIECE = 32;

/** Below this length, no way of cutting a text up makes enough pieces to matter. */
const LONG_TEXT = 100_000;

/** So few are joined sooner one by one than by the engine's own join. */
const FEW_PARTS = 8;

export const TEXT: Implementations = {
  upper: (_cx, text: string) => text.toUpperCase(),
  lower: (_cx, text: string) => text.toLowerCase(),
  trim: (_cx, text: string) => text.trim(),
  trim_start: (_cx, text: string) => text.trimStart(),
  trim_end: (_cx, text: string) => text.trimEnd(),
  starts_with: (cx, text: string, prefix: string) => cx.codePoints.startsWith(text, prefix),
  ends_with: (cx, text: string, suffix: string) => cx.codePoints.endsWith(text, suffix),
  chars: (cx, text: string) => split(cx, text, ""),
  is_valid_email: (_cx, text: string) => text.length <= 254 && isEmail(text),
  is_valid_url: (_cx, text: string) => !/\s/.test(text) && text.includes("://") && Boolean(URL.parse(text)?.host),

  split(cx, text: string, separator?: string): string[] {
    if (separator !== undefined) return split(cx, text, separator);
    cx.reserveItems(text.length);
    return text.match(/\S+/g)?.slice() ?? [];
  },

  lines(cx, text: string): string[] {
    const lines = split(cx, text.replace(/\r\n?/g, "\n"), "\n");
    if (lines.at(-1) === "") lines.pop();
    return lines;
  },

  join: (cx, items: Value[], separator: string = "") => join(cx, items.map((item) => toText(item, cx)), separator),

  replace(cx, text: string, old: string, replacement: string): string {
    if (old === "") throw new Failure("value", "The text to replace cannot be empty");
    return join(cx, split(cx, text, old), replacement);
  },

  repeat(cx, text: string, times: Integer): string {
    if (times < 0) throw new Failure("value", `Cannot repeat a text ${times} times`);
    cx.reserve(text.length * Number(times));
    return text.repeat(Number(times));
  },

  pad_start: (cx, value: string | Numeric, width: Integer, fill: string = " ") =>
    padding(cx, showScalar(value), width, fill) + showScalar(value),
  pad_end: (cx, value: string | Numeric, width: Integer, fill: string = " ") =>
    showScalar(value) + padding(cx, showScalar(value), width, fill),
};

function split(cx: Meter, text: string, separator: string): string[] {
  if (text.length >= LONG_TEXT) cx.reserve(BYTES_PER_PIECE * (separator ? occurrences(text, separator) : text.length));
  if (separator === "") return [...text];
  // The engine's own split leaves compiled code for each call, which takes twice as long on a line of text.
  const parts: string[] = [];
  let from = 0;
  for (let at; (at = text.indexOf(separator, from)) >= 0; from = at + separator.length) {
    parts.push(text.slice(from, at));
  }
  parts.push(text.slice(from));
  return parts;
}

function occurrences(text: string, part: string): number {
  let count = 0;
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + part.length)) count++;
  return count;
}

export function join(cx: Meter, parts: readonly string[], separator: string): string {
  let length = 0;
  for (const part of parts) length += part.length + separator.length;
  cx.reserve(length);
  if (parts.length > FEW_PARTS) return parts.join(separator);
  let joined = parts[0] ?? "";
  for (let i = 1; i < parts.length; i++) joined += separator + parts[i];
  return joined;
}

export function padding(cx: Meter, text: string, width: Integer, fill: string): string {
  if (fill === "") throw new Failure("value", "The fill cannot be empty");
  const missing = Math.max(0, Number(width) - cx.codePoints.count(text));
  const size = cx.codePoints.count(fill);
  cx.reserve(2 * missing);
  return fill.repeat(Math.floor(missing / size)) + cx.codePoints.slice(fill, 0, missing % size);
}

function isEmail(text: string): boolean {
  return /^[^\s@]{1,64}@(?:[\p{L}\p{N}](?:[\p{L}\p{N}-]{0,61}[\p{L}\p{N}])?\.)+[\p{L}][\p{L}\p{N}-]{1,62}$/u.test(text);
}
