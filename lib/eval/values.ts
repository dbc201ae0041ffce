/**
 * Run-time values. The commonest are JavaScript's own, so that compiled code handles them without a call.
 *
 * An integer is a JS number while it is safe and a BigInt beyond that, never both. A JS number is therefore always an
 * integer, and what the language calls a number is a boxed `Float`. No value is `undefined`, which marks absence.
 */

import { Quantity } from "../base/quantity.ts";
import { withArticle } from "../base/text.ts";
import type { BasicType, Signature } from "../catalog/signature.ts";
import { ScriptMap } from "./map.ts";

/** Always finite: an operation that would give infinity or NaN fails instead. */
export class Float {
  // Declared, not defined: a field that starts out undefined could not be stored as a double.
  declare readonly value: number;

  constructor(value: number) {
    this.value = value;
  }
}

export class DateTime {
  constructor(readonly epochMilliseconds: number) {}

  /** For a file's name: `20300506-090000`, in UTC. */
  get stamp(): string {
    return String(this).slice(0, 19).replace(/[-:]/g, "").replace("T", "-");
  }

  toString(): string {
    return new Date(this.epochMilliseconds).toISOString().replace(".000Z", "Z");
  }
}

export type AgentState = "Created" | "Running" | "Paused" | "Stopped" | "Destroyed";

/** An agent's identity. It outlives any one declaration of the agent. */
export class AgentHandle {
  constructor(readonly id: string, readonly name: string, readonly created: DateTime, public state: AgentState) {}
}

export abstract class Callable {
  abstract readonly signature: Signature;
  abstract readonly anonymous: boolean;
  /** Two callables are equal when this is the same. */
  abstract readonly identity: object;
}

export type Integer = number | bigint;
export type Numeric = Integer | Float;

export type Value =
  | null
  | boolean
  | string
  | Numeric
  | Quantity
  | DateTime
  | Value[]
  | ScriptMap
  | Callable
  | AgentHandle;

export type TypeName = BasicType | "lambda";

export function isInteger(value: Value): value is Integer {
  return typeof value === "number" || typeof value === "bigint";
}

export function isNumeric(value: Value): value is Numeric {
  return typeof value === "number" || value instanceof Float || typeof value === "bigint";
}

export const IS_OF_TYPE: Readonly<Record<BasicType, (value: Value) => boolean>> = {
  string: (value) => typeof value === "string",
  integer: isInteger,
  number: isNumeric,
  boolean: (value) => typeof value === "boolean",
  null: (value) => value === null,
  list: (value) => Array.isArray(value),
  map: (value) => value instanceof ScriptMap,
  duration: (value) => value instanceof Quantity && value.dimension === "duration",
  size: (value) => value instanceof Quantity && value.dimension === "size",
  datetime: (value) => value instanceof DateTime,
  function: (value) => value instanceof Callable,
  agent: (value) => value instanceof AgentHandle,
};

export function typeName(value: Value): TypeName {
  if (typeof value === "string") return "string";
  if (typeof value === "boolean") return "boolean";
  if (isInteger(value)) return "integer";
  if (value === null) return "null";
  if (value instanceof Float) return "number";
  if (Array.isArray(value)) return "list";
  if (value instanceof ScriptMap) return "map";
  if (value instanceof Quantity) return value.dimension;
  if (value instanceof DateTime) return "datetime";
  if (value instanceof AgentHandle) return "agent";
  return value.anonymous ? "lambda" : "function";
}

export function describe(value: Value): string {
  return withArticle(typeName(value));
}

export function truthy(value: Value): boolean {
  if (typeof value !== "object") return Boolean(value);
  if (value instanceof Float) return value.value !== 0;
  if (Array.isArray(value)) return value.length > 0;
  return value instanceof ScriptMap ? value.size > 0 : value !== null;
}

/** Roughly how many steps it takes to pass over a value once, not counting what it contains. */
export function weight(value: Value | undefined): number {
  if (typeof value === "string") return value.length >>> 3;
  if (Array.isArray(value)) return value.length;
  return value instanceof ScriptMap ? value.size : 0;
}
