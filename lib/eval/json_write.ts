import { Failure } from "../base/diagnostic.ts";
import { MAX_NESTING } from "../base/limits.ts";
import { ScriptMap } from "./map.ts";
import type { Meter } from "./meter.ts";
import { formatDouble } from "./numbers.ts";
import { AgentHandle, Callable, describe, Float, type Value, weight } from "./values.ts";

/** Integers are written exactly, and a number keeps its point, so both read back as what they were. */
export function writeJson(root: Value, cx: Pick<Meter, "charge" | "reserve">, indent = 0): string {
  const colon = indent > 0 ? ": " : ":";

  function enclose([open, close]: string, parts: readonly string[], depth: number): string {
    cx.reserve(parts.reduce((length, part) => length + part.length + indent * depth, 0));
    if (indent === 0 || parts.length === 0) return `${open}${parts.join(",")}${close}`;
    const [outer, inner] = [depth, depth + 1].map((level) => `\n${" ".repeat(indent * level)}`);
    return `${open}${inner}${parts.join(`,${inner}`)}${outer}${close}`;
  }

  function write(value: Value, depth: number): string {
    cx.charge(1 + weight(value));
    if (typeof value === "string") return JSON.stringify(value);
    if (typeof value !== "object" || value === null) return String(value);
    if (value instanceof Float) return formatDouble(value.value);
    if (value instanceof Callable || value instanceof AgentHandle) {
      throw new Failure("type", `Cannot write ${describe(value)} as JSON`);
    }
    if (!Array.isArray(value) && !(value instanceof ScriptMap)) return `"${value}"`;
    if (depth === MAX_NESTING) {
      throw new Failure("limit", `Cannot write JSON that nests more than ${MAX_NESTING} deep, or contains itself`);
    }
    if (Array.isArray(value)) return enclose("[]", value.map((item) => write(item, depth + 1)), depth);
    const fields = Array.from(value, ([key, item]) => JSON.stringify(key) + colon + write(item, depth + 1));
    return enclose("{}", fields, depth);
  }

  return write(root, 0);
}

/** How a value goes where text is wanted: a string as it is, and anything else as JSON. */
export function textOrJson(value: Value, cx: Meter): string {
  return typeof value === "string" ? value : writeJson(value, cx);
}
