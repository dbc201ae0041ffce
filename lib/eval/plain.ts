/** Copies between script values and ordinary JavaScript data. What is shared or circular stays so. */

import { Failure } from "../base/diagnostic.ts";
import { Quantity } from "../base/quantity.ts";
import { UNITS } from "../base/units.ts";
import { dateTime } from "./arithmetic.ts";
import { ScriptMap } from "./map.ts";
import { float, integer } from "./numbers.ts";
import { showScalar } from "./show.ts";
import { DateTime, Float, type Value } from "./values.ts";

/** A value that JavaScript has no counterpart for, such as a duration or a function, becomes its text. */
export function toPlain(value: Value, copies: Map<object, unknown> = new Map()): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof Float) return value.value;
  if (value instanceof DateTime) return new Date(value.epochMilliseconds);
  if (copies.has(value)) return copies.get(value);
  if (Array.isArray(value)) {
    const list: unknown[] = [];
    copies.set(value, list);
    for (const item of value) list.push(toPlain(item, copies));
    return list;
  }
  if (!(value instanceof ScriptMap)) return showScalar(value);
  // Defining the keys first makes "__proto__" a field like any other.
  const object: Record<string, unknown> = Object.fromEntries(value);
  copies.set(value, object);
  for (const [key, item] of value) object[key] = toPlain(item, copies);
  return object;
}

export function fromPlain(data: unknown, copies: Map<object, Value> = new Map()): Value {
  if (data === undefined || data === null) return null;
  if (typeof data === "string" || typeof data === "boolean") return data;
  if (typeof data === "bigint") return integer(data);
  if (typeof data === "number" && Number.isFinite(data)) return Number.isSafeInteger(data) ? data + 0 : float(data);
  if (typeof data !== "object") throw noCounterpart(typeof data === "number" ? String(data) : `a ${typeof data}`);
  if (data instanceof Date) return dateTime(data.getTime());
  if (copies.has(data)) return copies.get(data)!;
  if (Array.isArray(data)) {
    const list: Value[] = [];
    copies.set(data, list);
    for (const item of data) list.push(fromPlain(item, copies));
    return list;
  }
  const isPlain = [Object.prototype, null].includes(Object.getPrototypeOf(data));
  if (!isPlain && !(data instanceof Map)) throw noCounterpart(`an instance of ${data.constructor.name}`);
  const map = ScriptMap.from();
  copies.set(data, map);
  for (const [key, item] of data instanceof Map ? data : Object.entries(data)) {
    if (typeof key !== "string") throw noCounterpart("a Map with a key that is not a string");
    map.set(key, fromPlain(item, copies));
  }
  return map;
}

function noCounterpart(what: string): Failure {
  return new Failure("type", `A script cannot hold ${what}`);
}

/** Data, as JSON that gives back just the same. A list or a map is tagged, so that a tag is never taken for data. */
export function toStored(value: Value): unknown {
  if (typeof value === "bigint") return ["integer", String(value)];
  if (value instanceof Float) return ["number", Object.is(value.value, -0) ? "-0" : value.value];
  if (value instanceof Quantity) return ["quantity", [String(value.ticks), value.unit.symbol]];
  if (value instanceof DateTime) return ["datetime", value.epochMilliseconds];
  if (Array.isArray(value)) return ["list", value.map(toStored)];
  return value instanceof ScriptMap ? ["map", Array.from(value, ([key, item]) => [key, toStored(item)])] : value;
}

/** Throws if it is not what `toStored` gives. */
export function fromStored(stored: unknown): Value {
  if (!Array.isArray(stored)) return fromPlain(stored);
  const [tag, content] = stored;
  switch (tag) {
    case "integer":
      return integer(BigInt(content));
    case "number":
      return float(Number(content));
    case "datetime":
      return dateTime(Number(content));
    case "quantity":
      return new Quantity(BigInt(content[0]), UNITS.get(content[1])!);
    case "list":
      return (content as unknown[]).map(fromStored);
    case "map":
      return ScriptMap.from((content as unknown[][]).map(([key, item]) => [String(key), fromStored(item)]));
    default:
      throw new Failure("value", "It is not a stored value");
  }
}
