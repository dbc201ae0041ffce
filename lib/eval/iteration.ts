/** What `for` loops over. */

import { Failure } from "../base/diagnostic.ts";
import { isNarrow } from "../base/source.ts";
import { ScriptMap } from "./map.ts";
import type { Meter } from "./meter.ts";
import { describe, type Integer, isInteger, type Value } from "./values.ts";

export interface Range {
  readonly start: number;
  readonly step: number;
  readonly count: number;
}

export function rangeOf(first: Integer, second?: Integer, step: Integer = 1): Range {
  const [start, end] = second === undefined ? [0, first] : [first, second];
  if (typeof start !== "number" || typeof end !== "number" || typeof step !== "number") {
    throw new Failure("value", `range() counts only as far as ${Number.MAX_SAFE_INTEGER}`);
  }
  if (step === 0) throw new Failure("value", "The step of range() cannot be 0");
  return { start, step, count: Math.max(0, Math.ceil((end - start) / step)) };
}

/** A list is looped over as it changes. A map gives the keys that it has now. */
export function itemsOf(value: Value, cx: Meter): ArrayLike<Value> {
  if (Array.isArray(value)) return value;
  if (value instanceof ScriptMap) {
    cx.reserveItems(value.size);
    return value.keys();
  }
  if (typeof value === "string") {
    cx.reserveItems(value.length);
    return isNarrow(value) ? value : [...value];
  }
  throw new Failure(
    "type",
    `Cannot loop over ${describe(value)}`,
    isInteger(value) ? "Use range() to count" : undefined,
  );
}

/** For a loop with two variables: a map's keys and values, or no keys (the index serves) and the items. */
export function pairsOf(value: Value, cx: Meter): { keys?: ArrayLike<Value>; items: ArrayLike<Value> } {
  const items = itemsOf(value, cx);
  return value instanceof ScriptMap ? { keys: items, items: value.values() } : { items };
}
