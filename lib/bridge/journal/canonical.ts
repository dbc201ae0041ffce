/** The one spelling of a JSON value that journals sign and hash. */

import { Buffer } from "node:buffer";
import { isNarrow } from "../../base/source.ts";

/** Compact, with keys in the order of their UTF-8 bytes. `rewrite` is given each string value, and its key. */
export function canonicalJson(
  value: unknown,
  rewrite: (text: string, key: string) => string = (text) => text,
  key = "",
): string {
  // A reader in another language could not hold half a surrogate pair.
  if (typeof value === "string") return JSON.stringify(rewrite(value, key).toWellFormed());
  if (typeof value !== "object" || value === null) return String(value);
  if (Array.isArray(value)) return `[${value.map((item) => canonicalJson(item, rewrite))}]`;
  const fields = value as Record<string, unknown>;
  let members = "";
  for (const key of inByteOrder(Object.keys(fields))) {
    if (fields[key] === undefined) continue;
    members += `${members && ","}${JSON.stringify(key.toWellFormed())}:${canonicalJson(fields[key], rewrite, key)}`;
  }
  return `{${members}}`;
}

/** JavaScript's own order differs from it only where there are surrogates. */
function inByteOrder(keys: string[]): string[] {
  return keys.every(isNarrow) ? keys.sort() : keys.sort((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
}

export function sha256(data: string | Uint8Array): string {
  // Loading it would slow the start of every script.
  return process.getBuiltinModule("node:crypto").hash("sha256", data);
}

export function contentHash(value: unknown): string {
  return measure(value).hash;
}

export function measure(value: unknown): { hash: string; bytes: number } {
  const text = canonicalJson(value);
  return { hash: `sha256:${sha256(text)}`, bytes: Buffer.byteLength(text) };
}

/** It looks like a random one, and is the same whenever the text is. */
export function uuidFrom(text: string): string {
  return sha256(text).replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-4$3-8$4-$5");
}
