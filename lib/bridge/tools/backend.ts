import type { Connections } from "../../eval/connections.ts";
import type { Value } from "../../eval/values.ts";
import type { Environment } from "../environment.ts";
import type { Pool } from "../network/pool.ts";
import type { HttpResponse } from "../network/request.ts";
import type { Attributes } from "../policy/decision.ts";
import type { Sandbox } from "./sandbox.ts";
import type { Parameter } from "./schema.ts";

/** Validated, and all as text, which for a structure is JSON. One that was not given and has no default is absent. */
export type Arguments = ReadonlyMap<string, string>;

interface CallContext {
  readonly environment: Environment;
  readonly scanId: string;
  readonly idempotencyKey: string;
  readonly sandbox: Sandbox;
  readonly connections: Connections;
  /** For a tool that only reads. */
  readonly pool?: Pool;
}

/** A call in which nothing is left to decide. What policy and a person are shown is what runs. */
export interface Plan {
  /** For `context.invocation.resolved`. It holds no secret. */
  readonly resolved: Attributes;
  /** For the person who approves it. */
  readonly summary: string;
  run(signal: AbortSignal): Promise<RawResult>;
}

export interface RawResult {
  readonly failed: boolean;
  readonly output: string;
  /** The back end's own part of the envelope. */
  readonly fields: Readonly<Record<string, Value>>;
  /** Those that Symbiont puts inside `results`. */
  readonly inResults?: Readonly<Record<string, Value>>;
  /** If the manifest has no say in it. */
  readonly format?: "json";
  /** What the manifest's schema describes, if that is not the output. Null if there is nothing for it to describe. */
  readonly answer?: Pick<RawResult, "output" | "format"> | null;
  readonly details?: HttpResponse;
}

export type Backend = (args: Arguments, circumstances: CallContext) => Plan;

export const PLACEHOLDER = /\{([\w:-]+)\}/g;

/** Types whose values the manifest's author has chosen, or that are only digits. */
export function isClosed(type: string): boolean {
  return type === "enum" || type === "boolean" || isNumeric(type);
}

export function isNumeric(type: string): boolean {
  return ["integer", "number", "port", "duration"].includes(type);
}

export function isStructure(type: string): boolean {
  return ["array", "object", "any"].includes(type);
}

/** Types whose checked text is JSON as it stands. */
export function isJson(type: string): boolean {
  return type === "boolean" || isNumeric(type) || isStructure(type);
}

/** An array of plain items fills a word of a command, or a field of a query, once for each. */
export function isList({ items }: Parameter): boolean {
  return items !== undefined && !isStructure(items.type);
}

/** The checked text of each item of such an array. */
export function itemsOf(json = "[]"): string[] {
  return JSON.parse(
    json,
    (_key, value, context?: { source?: string }) =>
      typeof value === "string" || Array.isArray(value) ? value : context!.source,
  );
}
