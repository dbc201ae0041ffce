/** JSON as providers send it and take it. No reply is trusted to have the shape that its wire promises. */

import { isObject, rawJson } from "../../base/plain_json.ts";

export type Fields = Readonly<Record<string, unknown>>;

export function fieldsOf(value: unknown): Fields {
  return isObject(value) ? value : {};
}

export function listOf(value: unknown): Fields[] {
  return Array.isArray(value) ? value.filter(isObject) : [];
}

export function textOf(value: unknown): string {
  if (typeof value !== "string" && value !== undefined && value !== null) throw new Error("The reply is malformed");
  return value ?? "";
}

export function without(fields: Fields, ...names: string[]): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([name]) => !names.includes(name)));
}

/** Undefined if it is no JSON. An integer that a double cannot hold is kept as its digits, to be written out again. */
export function parse(text: string): unknown {
  const exactly = (_key: string, value: unknown, { source = "" }: { source?: string } = {}) =>
    /^-?\d+$/.test(source) && !Number.isSafeInteger(value) ? rawJson(source) : value;
  try {
    return JSON.parse(text, /\d{16}/.test(text) ? exactly : undefined);
  } catch {
    return undefined;
  }
}

/** Half a surrogate pair, which gets a request refused, becomes U+FFFD. */
export function stringify(value: unknown): string {
  return JSON.stringify(value).replace(/\\(?:\\|ud[89a-f]..)/g, (escape) => escape === "\\\\" ? escape : "\uFFFD");
}
