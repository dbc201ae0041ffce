/** `+=` on a long list or text, at the cost of what is added. `Growth` tells how. */

import type * as tree from "../syntax/tree.ts";
import { writeItem } from "./access.ts";
import { checkType, mismatch } from "./annotations.ts";
import { add } from "./arithmetic.ts";
import type { RunContext } from "./context.ts";
import { Growth } from "./growth.ts";
import { ScriptMap } from "./map.ts";
import type { Meter } from "./meter.ts";
import { type Value, weight } from "./values.ts";

type Sequence = string | Value[];

/** Copying or scanning a shorter one costs less than keeping track of it. */
const LONG = 256;

export function isLongText(value: Value): boolean {
  return typeof value === "string" && value.length >= LONG;
}

export function isLongSequence(value: Value): boolean {
  return Array.isArray(value) ? value.length >= LONG : isLongText(value);
}

/** Adding to this gives what would be added to the sequence, and fails as that would. */
export function emptyLike(sequence: Sequence): Sequence {
  return typeof sequence === "string" ? "" : [];
}

/**
 * The growth whose value is `old + added`. `growth` is what the place has now, and `old` is what one counted read of it
 * gave. `isKept` says that the result is used as well as stored.
 */
export function append(growth: Growth | undefined, old: Sequence, added: Sequence, isKept: boolean, cx: Meter): Growth {
  if (growth?.value !== old || (Array.isArray(old) && growth.references !== 1)) {
    growth = new Growth(add(old, added, cx) as Sequence);
  } else if (Array.isArray(old)) {
    cx.reserveItems(added.length);
    for (const item of added) old.push(item);
  } else {
    if (growth.scan) cx.charge(weight(added));
    growth.value = old + added;
    if (!growth.scan?.extend(added as string)) growth.scan = undefined;
  }
  growth.references = Number(isKept);
  return growth;
}

/** As `append`, for a field or an item, which it writes. Any builtin can read a list's items, so they have no growth. */
export function appendAt(object: Value, key: Value, old: Sequence, added: Sequence, isKept: boolean, cx: Meter): Value {
  const growth = append(growthAt(object, key), old, added, isKept, cx);
  if (object instanceof ScriptMap) object.setGrowing(key as string, growth);
  else writeItem(object, key, growth.value as Sequence, cx);
  return growth.value as Sequence;
}

export function growthAt(object: Value, key: Value): Growth | undefined {
  return object instanceof ScriptMap ? object.shape.growing?.get(key as string) : undefined;
}

/** The old part was checked when it arrived. */
export function checkAdded(old: Sequence, added: Sequence, type: tree.Type, subject: string, cx: RunContext): void {
  if (mismatch(added, type, cx) !== undefined) checkType(add(old, added, cx), type, subject, cx);
}
