/** Putting lists and maps together with `...`, and taking them apart. */

import { Failure } from "../base/diagnostic.ts";
import { counted } from "../base/text.ts";
import { ScriptMap } from "./map.ts";
import type { Meter } from "./meter.ts";
import { AgentHandle, describe, type Value } from "./values.ts";

export function spreadItems(list: Value[], items: Value, cx: Meter): void {
  if (!Array.isArray(items)) throw cannotSpread(items, "list");
  cx.reserveItems(items.length);
  for (const item of items) list.push(item);
}

export function spreadEntries(map: ScriptMap, entries: Value, cx: Meter): void {
  if (!(entries instanceof ScriptMap)) throw cannotSpread(entries, "map");
  cx.reserveItems(entries.size);
  for (const [key, value] of entries) map.set(key, value);
}

function cannotSpread(value: Value, into: "list" | "map"): Failure {
  const hint = value === null
    ? `If it may be null, write ...(x ?? ${into === "list" ? "[]" : "{}"})`
    : value instanceof ScriptMap
    ? "Spread its keys(), values() or entries()"
    : undefined;
  return new Failure("type", `Cannot spread ${describe(value)} into a ${into}`, hint);
}

/** Nothing is dropped in silence: without a rest, there must be a name for each item. */
export function requireItems(value: Value, count: number, hasRest: boolean): void {
  if (!Array.isArray(value)) throw new Failure("type", `Cannot take ${describe(value)} apart as a list`);
  if (hasRest ? value.length >= count : value.length === count) return;
  const message = `Cannot take a list of ${counted(value.length, "item")} apart into ${
    hasRest ? "at least " : ""
  }${count}`;
  throw new Failure(
    "value",
    message,
    value.length > count ? "End with ...rest to take the others, or ..._ to drop them" : undefined,
  );
}

/** An agent has a few fields, but no others. */
export function requireFields(value: Value, hasRest: boolean): void {
  if (value instanceof ScriptMap || (value instanceof AgentHandle && !hasRest)) return;
  throw new Failure("type", `Cannot take ${describe(value)} apart as a map`);
}

export function otherEntries(map: ScriptMap, taken: ReadonlySet<string>, cx: Meter): ScriptMap {
  cx.reserveItems(map.size);
  return ScriptMap.from(map[Symbol.iterator]().filter(([key]) => !taken.has(key)));
}
