/** How failures leave script code, and what `throw` and `catch` make of them. */

import type { Procedure } from "../analysis/bindings.ts";
import { type Code, Failure, messageOf } from "../base/diagnostic.ts";
import type { Span } from "../base/source.ts";
import type { RunContext } from "./context.ts";
import { ScriptMap } from "./map.ts";
import { toText } from "./show.ts";
import { truthy, type Value } from "./values.ts";

const UNCATCHABLE: ReadonlySet<Code> = new Set(["cancelled", "timeout", "memory", "offline", "internal"]);

export function isUncatchable({ code }: Failure): boolean {
  return UNCATCHABLE.has(code);
}

export function depthExceeded(hint: string): Failure {
  return new Failure("depth", "Maximum execution depth exceeded", hint);
}

export function asFailure(thrown: unknown): Failure {
  if (thrown instanceof Failure) return thrown;
  if (thrown instanceof RangeError && thrown.message.includes("call stack")) {
    return depthExceeded("The stack is full. Look for endless recursion, or for a value that contains itself");
  }
  if (thrown instanceof RangeError && /Invalid (?:string|array) length|maximum size exceeded/.test(thrown.message)) {
    return new Failure("memory", "Memory limit exceeded: the value is too large");
  }
  return new Failure("internal", `Internal error: ${messageOf(thrown)}`, "This is a fault in symbi, not in your code");
}

/** Every compiled function passes what it catches through here, which is how a failure learns where it happened. */
export function unwind(thrown: unknown, { name, source }: Procedure, span: Span): Failure {
  const failure = asFailure(thrown);
  failure.location ??= { source, span };
  failure.frames.push({ name, source, span });
  return failure;
}

export function errorValue(code: string, message: string, details: Value): ScriptMap {
  return ScriptMap.of({ error: true, code, message, details });
}

export function isErrorValue(value: Value): value is ScriptMap {
  return value instanceof ScriptMap && truthy(value.get("error") ?? null);
}

export class Thrown extends Failure {
  constructor(message: string, readonly value: ScriptMap) {
    super("thrown", message);
  }
}

/** A thrown map keeps its fields, and gains the ones that every caught error has. `type` is that of `throw T { }`. */
export function thrownFailure(value: Value, type: string | undefined, cx: RunContext): Failure {
  const fields = value instanceof ScriptMap ? value : undefined;
  const message = toText(fields?.get("message") ?? value, cx);
  const error = errorValue("thrown", message, typeof value === "string" || fields ? null : value);
  if (type !== undefined) error.set("type", type);
  for (const [key, field] of fields ?? []) error.set(key, field);
  return new Thrown(message, error);
}

/** The value that `catch` binds. What a script may not catch is thrown on. */
export function caughtValue(thrown: unknown): ScriptMap {
  const failure = asFailure(thrown);
  if (isUncatchable(failure)) throw failure;
  return failure instanceof Thrown ? failure.value : errorValue(failure.code, failure.message, failure.hint ?? null);
}

/**
 * Which `catch` clause takes an error, or -1. Real files name types that nothing declares (`catch (APIError e)`) and
 * expect to catch failed calls, so an error without a type goes to the first clause if no clause is general.
 */
export function pickHandler(error: ScriptMap, clauses: readonly (string | undefined)[]): number {
  const type = error.get("type");
  const match = clauses.findIndex((clause) => clause === undefined || clause === "Error" || clause === type);
  return match < 0 && type === undefined ? 0 : match;
}
