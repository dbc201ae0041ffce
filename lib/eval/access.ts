/** Reading and writing fields, items and slices. */

import { Failure } from "../base/diagnostic.ts";
import { suggest } from "../base/suggest.ts";
import { cite, counted, listed } from "../base/text.ts";
import { BUILTINS } from "../catalog/catalog.ts";
import { ScriptMap, Shape } from "./map.ts";
import type { Meter } from "./meter.ts";
import { AgentHandle, describe, Float, type Integer, isInteger, type Value, weight } from "./values.ts";

const NO_SHAPE = Shape.of([]);

/** One `.field` in the code. It remembers where the field was in the last record, for compiled code to try first. */
export class FieldSite {
  shape = NO_SHAPE;
  slot = 0;

  /** `lenient` makes a missing field null, as beside `== null` and `??`. */
  constructor(readonly key: string, readonly lenient: boolean, readonly borrows = false) {}

  read(object: Value, cx: Meter): Value {
    const { key } = this;
    if (object instanceof ScriptMap) {
      const slot = this.#find(object);
      object.shape.growing?.get(key)?.read(cx.codePoints, this.borrows);
      if (slot !== undefined) return object.slots[slot];
      if (this.lenient) return null;
      if (key !== "length") throw missingKey("field", key, object);
    }
    if (key === "length" && hasLength(object)) return lengthOf(object, cx);
    if (object instanceof AgentHandle && (key === "id" || key === "name" || key === "state")) return object[key];
    const hint = object === null
      ? `If it may be null, write ?.${key}`
      : BUILTINS.has(key)
      ? `Did you mean .${key}()?`
      : suggest(key, ["length"]);
    throw new Failure("type", `Cannot read field ${cite(key)} of ${describe(object)}`, hint);
  }

  write(object: Value, value: Value): void {
    if (!(object instanceof ScriptMap)) {
      throw new Failure("type", `Cannot set field ${cite(this.key)} of ${describe(object)}`);
    }
    const slot = this.#find(object);
    if (slot === undefined || object.shape.growing) object.set(this.key, value);
    else object.slots[slot] = value;
  }

  #find({ shape }: ScriptMap): number | undefined {
    const slot = shape.slots.get(this.key);
    if (slot !== undefined && shape.shared) {
      this.shape = shape;
      this.slot = slot;
    }
    return slot;
  }
}

function hasLength(value: Value): value is string | Value[] | ScriptMap {
  return typeof value === "string" || Array.isArray(value) || value instanceof ScriptMap;
}

export function lengthOf(value: string | Value[] | ScriptMap, cx: Meter): number {
  if (typeof value === "string") return cx.codePoints.count(value);
  return Array.isArray(value) ? value.length : value.size;
}

/** The item at an index or key, if there is one. */
export function findItem(object: Value, index: Value, cx: Meter, borrows = false): Value | undefined {
  if (object instanceof ScriptMap) {
    const key = asKey(index);
    object.shape.growing?.get(key)?.read(cx.codePoints, borrows);
    return object.peek(key);
  }
  if (Array.isArray(object)) return object.at(Number(asIndex(index, object)));
  if (typeof object === "string") return cx.codePoints.at(object, Number(asIndex(index, object)));
  throw new Failure("type", `Cannot index ${describe(object)}`);
}

export function readItem(object: Value, index: Value, cx: Meter, borrows = false): Value {
  const item = findItem(object, index, cx, borrows);
  if (item !== undefined) return item;
  if (object instanceof ScriptMap) throw missingKey("key", asKey(index), object);
  throw outOfBounds(index as Integer, object as string | Value[], cx);
}

/** A negative bound counts from the end, and one past an end is that end. Null is no bound. */
export function readSlice(object: Value, from: Value, to: Value, cx: Meter): Value {
  if (typeof object !== "string" && !Array.isArray(object)) {
    throw new Failure("type", `Cannot slice ${describe(object)}`);
  }
  const bounds = [Number(asIndex(from ?? 0, object)), to === null ? Infinity : Number(asIndex(to, object))] as const;
  const part = typeof object === "string" ? cx.codePoints.slice(object, ...bounds) : object.slice(...bounds);
  cx.charge(weight(part));
  return part;
}

export function writeItem(object: Value, index: Value, value: Value, cx: Meter): void {
  if (object instanceof ScriptMap) return object.set(asKey(index), value);
  if (!Array.isArray(object)) throw new Failure("type", `Cannot set an item of ${describe(object)}`);
  object[existingIndex(object, index, cx)] = value;
}

/** An index that is in bounds, counted from the start. */
export function existingIndex(list: Value[], index: Value, cx: Meter): number {
  const given = asIndex(index, list);
  const at = given < 0 ? list.length + Number(given) : Number(given);
  if (at < 0 || at >= list.length) throw outOfBounds(given, list, cx);
  return at;
}

export function asKey(key: Value): string {
  if (typeof key === "string") return key;
  throw new Failure("type", `A map's key must be a string, not ${describe(key)}`, "Convert it with to_string()");
}

export const FRACTION_HINT = '"/" keeps the fraction: divide with div(a, b), or convert with floor() or round()';

function asIndex(index: Value, object: Value): Integer {
  if (isInteger(index)) return index;
  const hint = index instanceof Float ? FRACTION_HINT : undefined;
  throw new Failure("type", `Cannot index ${describe(object)} with ${describe(index)}`, hint);
}

function outOfBounds(index: Integer, object: string | Value[], cx: Meter): Failure {
  const size = counted(lengthOf(object, cx), Array.isArray(object) ? "item" : "character");
  return new Failure("missing", `Index ${index} is out of bounds for ${describe(object)} of ${size}`);
}

function missingKey(what: "field" | "key", key: string, map: ScriptMap): Failure {
  const keys = map.shape.slots.keys().take(1000).toArray();
  const present = keys.length > 0 && keys.length <= 8 ? `It has ${listed(keys.map(cite), "and")}. ` : "";
  const hint = suggest(key, keys) ?? `${present}Use ?. or ?? for a ${what} that may be missing`;
  return new Failure("missing", `The map has no ${what} ${cite(key)}`, hint);
}
