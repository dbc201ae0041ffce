import { Failure } from "../base/diagnostic.ts";
import { countCodePoints } from "../base/source.ts";
import { existingIndex, readSlice } from "../eval/access.ts";
import type { Implementations } from "../eval/callables.ts";
import { compare, equals } from "../eval/compare.ts";
import { insertAt } from "../eval/deque.ts";
import { rangeOf } from "../eval/iteration.ts";
import type { Meter } from "../eval/meter.ts";
import { ValueIndex } from "../eval/value_index.ts";
import { describe, type Integer, type Value } from "../eval/values.ts";

/** What a list of two and its place in another take. */
const BYTES_PER_PAIR = 72;

export const LISTS: Implementations = {
  first: (_cx, items: Value[]) => items[0] ?? null,
  last: (_cx, items: Value[]) => items.at(-1) ?? null,
  flatten: (cx, items: Value[]) => flatten(cx, items),
  sort: (cx, items: Value[], descending: boolean = false) => items.toSorted(sortOrder(cx, descending)),

  range(cx, first: Integer, second?: Integer, stride?: Integer): Value[] {
    const { start, step, count } = rangeOf(first, second, stride);
    cx.reserveItems(count);
    const items: number[] = [];
    for (let i = 0; i < count; i++) items.push(start + i * step);
    return items;
  },

  push(_cx, items: Value[], value: Value): Value[] {
    items.push(value);
    return items;
  },

  pop(_cx, items: Value[]): Value {
    if (items.length === 0) throw new Failure("missing", "Cannot pop from an empty list");
    return items.pop()!;
  },

  insert(cx, items: Value[], index: Integer, value: Value): Value[] {
    insertAt(items, index === items.length ? index : existingIndex(items, index, cx), value, cx);
    return items;
  },

  slice: (cx, from: string | Value[], start: Integer, end?: Integer) => readSlice(from, start, end ?? null, cx),

  index_of(cx, within: string | Value[], value: Value): number {
    if (Array.isArray(within)) return within.findIndex((item) => equals(item, value, cx));
    if (typeof value !== "string") throw new Failure("type", `Cannot look for ${describe(value)} in a string`);
    const at = within.indexOf(value);
    return at < 0 ? at : countCodePoints(within.slice(0, at));
  },

  reverse(cx, value: string | Value[]): Value {
    cx.reserveItems(value.length);
    return typeof value === "string" ? [...value].reverse().join("") : value.toReversed();
  },

  unique(cx, items: Value[]): Value[] {
    const seen = new ValueIndex(cx);
    return items.filter((item) => seen.size === seen.indexOf(item));
  },

  chunks(cx, items: Value[], given: Integer): Value[] {
    if (given < 1) throw new Failure("value", `The size of a chunk must be at least 1, not ${given}`);
    const size = Number(given);
    const length = Math.ceil(items.length / size);
    cx.reserve(length * BYTES_PER_PAIR);
    return Array.from({ length }, (_, i) => items.slice(i * size, (i + 1) * size));
  },

  zip(cx, left: Value[], right: Value[]): Value[] {
    const length = Math.min(left.length, right.length);
    cx.reserve(length * BYTES_PER_PAIR);
    return Array.from({ length }, (_, i) => [left[i], right[i]]);
  },

  enumerate(cx, items: Value[]): Value[] {
    cx.reserve(items.length * BYTES_PER_PAIR);
    return items.map((item, i) => [i, item]);
  },
};

export function flatten(cx: Meter, items: Value[]): Value[] {
  cx.reserveItems(items.reduce<number>((count, item) => count + (Array.isArray(item) ? item.length : 1), 0));
  return items.flat();
}

/** The order of `<`, extended so that real data sorts: false comes before true, and null last in either direction. */
export function sortOrder(cx: Meter, descending: boolean): (a: Value, b: Value) => number {
  const direction = descending ? -1 : 1;
  return (a, b) => {
    cx.charge(1);
    if (typeof a === "number" && typeof b === "number") return direction * (a - b);
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    return direction * (typeof a === "boolean" && typeof b === "boolean" ? Number(a) - Number(b) : compare(a, b, cx));
  };
}
