/** Equality, order and membership. */

import { Failure } from "../base/diagnostic.ts";
import { Quantity } from "../base/quantity.ts";
import { isNarrow } from "../base/source.ts";
import { ScriptMap } from "./map.ts";
import type { Meter } from "./meter.ts";
import { exact } from "./numbers.ts";
import { Callable, DateTime, describe, isNumeric, type Value, weight } from "./values.ts";

/** Structural. Values of different types are unequal, except that an integer equals the same number. */
export function equals(a: Value, b: Value, cx: Meter): boolean {
  if (typeof a === "string") {
    if (a.length > 64) cx.charge(weight(a));
    return a === b;
  }
  if (a === b) return true;
  if (isNumeric(a)) return isNumeric(b) && sign(exact(a), exact(b)) === 0;
  if (Array.isArray(a)) {
    if (!Array.isArray(b) || a.length !== b.length) return false;
    cx.charge(a.length);
    return a.every((item, i) => equals(item, b[i], cx));
  }
  if (a instanceof ScriptMap) {
    if (!(b instanceof ScriptMap) || a.size !== b.size) return false;
    cx.charge(a.size);
    for (const [key, value] of a) if (!b.has(key) || !equals(value, b.get(key)!, cx)) return false;
    return true;
  }
  if (a instanceof Quantity) return b instanceof Quantity && a.dimension === b.dimension && a.ticks === b.ticks;
  if (a instanceof DateTime) return b instanceof DateTime && a.epochMilliseconds === b.epochMilliseconds;
  return a instanceof Callable && b instanceof Callable && a.identity === b.identity;
}

/** Negative, zero or positive, as `a` comes before, with or after `b`. */
export function compare(a: Value, b: Value, cx: Meter): number {
  if (isNumeric(a) && isNumeric(b)) return sign(exact(a), exact(b));
  if (typeof a === "string" && typeof b === "string") {
    cx.charge(weight(a));
    return isNarrow(a) && isNarrow(b) ? sign(a, b) : compareCodePoints(a, b);
  }
  if (a instanceof Quantity && b instanceof Quantity && a.dimension === b.dimension) return sign(a.ticks, b.ticks);
  if (a instanceof DateTime && b instanceof DateTime) return a.epochMilliseconds - b.epochMilliseconds;
  if (Array.isArray(a) && Array.isArray(b)) {
    cx.charge(a.length);
    for (let i = 0; i < a.length && i < b.length; i++) {
      const order = compare(a[i], b[i], cx);
      if (order !== 0) return order;
    }
    return a.length - b.length;
  }
  const chained = typeof a === "boolean" && typeof b !== "boolean";
  const hint = chained ? "Comparisons do not chain: write a < b && b < c" : undefined;
  throw new Failure("type", `Cannot compare ${describe(a)} with ${describe(b)}`, hint);
}

function sign<T extends number | bigint | string>(a: T, b: T): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

/** JavaScript compares UTF-16 units, which puts emoji before the characters from U+E000 up. */
function compareCodePoints(a: string, b: string): number {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1);
}

export function isIn(value: Value, within: Value, cx: Meter): boolean {
  if (within instanceof ScriptMap) return typeof value === "string" && within.has(value);
  cx.charge(weight(within));
  if (Array.isArray(within)) return within.some((item) => equals(item, value, cx));
  if (typeof within === "string" && typeof value === "string") return within.includes(value);
  throw new Failure("type", `Cannot look for ${describe(value)} in ${describe(within)}`);
}
