/** The names that an annotation may use without a declaration. */

import { cite, listed } from "../base/text.ts";
import { BASIC_TYPES, type BasicType } from "../catalog/signature.ts";

const SPELLINGS: ReadonlyMap<string, BasicType> = new Map<string, BasicType>([
  ...BASIC_TYPES.map((type) => [type, type] as const),
  ...(["int", "i64"] as const).map((name) => [name, "integer"] as const),
  ...(["float", "f64"] as const).map((name) => [name, "number"] as const),
  ...(["array", "vec"] as const).map((name) => [name, "list"] as const),
  ["str", "string"],
  ["bool", "boolean"],
]);

/** `Option<T>` is `T?`. */
export const OPTIONS: readonly string[] = ["Option", "Maybe"];

/** In either dialect's spelling. */
export function basicTypeNamed(name: string): BasicType | undefined {
  // Real files use `Agent`, `Size` and `Function` for records of their own.
  return /^(?:Agent|Size|Function)$/.test(name) ? undefined : SPELLINGS.get(name.toLowerCase());
}

/** Whether an annotation gives the name a meaning that no file has declared. */
export function isBuiltInType(name: string): boolean {
  return basicTypeNamed(name) !== undefined || OPTIONS.includes(name) || /^any$/i.test(name);
}

/** What a text is that an enum does not have. It completes "… but is". */
export function notOneOf(text: string, cases: readonly string[]): string {
  const shown = cases.length > 20 ? [...cases.slice(0, 20).map(cite), `${cases.length - 20} more`] : cases.map(cite);
  return `${cite(text)} (not ${listed(shown, "or")})`;
}
