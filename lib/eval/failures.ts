/** How failures leave script code, and what `throw` and `catch` make of them. */

import type { Procedure } from "../analysis/bindings.ts";
import { type Code, Failure } from "../base/diagnostic.ts";
import type { Span } from "../base/source.ts";
import { ScriptMap, Shape } from "./map.ts";
import type { Meter } from "./meter.ts";
import { toText } from "./show.ts";
import { isCutOff } from "./tasks/cancellation.ts";
import { asFailure, isUncatchable } from "./tasks/faults.ts";
import { truthy, type Value } from "./values.ts";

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

/** Where nobody is left to look at a result, an error value is a failure. */
export function throwIfErrorValue(value: Value, cx: Meter): void {
  if (!isErrorValue(value)) return;
  const { message, error } = Object.fromEntries(value);
  throw new Thrown(toText(message ?? (error === true ? value : error), cx), value);
}

export class Thrown extends Failure {
  /** `value` is what `catch` binds, and `original` the map that was thrown, if it was one. */
  constructor(message: string, readonly value: ScriptMap, readonly original?: ScriptMap) {
    super("thrown", message);
  }
}

/** A failure with data for the script that catches it. */
export class DetailedFailure extends Failure {
  constructor(code: Code, message: string, readonly details: Value) {
    super(code, message);
  }
}

/** A thrown map keeps its fields, and gains the ones that every caught error has. `type` is that of `throw T { }`. */
export function thrownFailure(value: Value, type: string | undefined, cx: Meter): Failure {
  const fields = value instanceof ScriptMap ? value : undefined;
  const message = toText(fields?.get("message") ?? value, cx);
  const error = errorValue("thrown", message, typeof value === "string" || fields ? null : value);
  if (type !== undefined) error.set("type", type);
  for (const [key, field] of fields ?? []) error.set(key, field);
  return Object.assign(new Thrown(message, error, fields), { leavesWorkHalfDone: fields instanceof HalfDone });
}

interface Caller {
  readonly agent?: object;
}

/** Whether none of the script's code may run on its way out: no `catch`, and no `finally`. */
export function endsScript(thrown: unknown, { agent }: Caller): boolean {
  const failure = asFailure(thrown);
  // An agent that went on past a name that does not exist would report work that was never done.
  return isUncatchable(failure) || (agent !== undefined && failure.code === "undefined");
}

/** The value that `catch` binds. What a script may not catch is thrown on. */
export function caughtValue(thrown: unknown, caller: Caller = {}): ScriptMap {
  const failure = asFailure(thrown);
  if (endsScript(failure, caller)) throw failure;
  if (failure instanceof Thrown) return failure.leavesWorkHalfDone ? HalfDone.like(failure.value) : failure.value;
  const details = failure instanceof DetailedFailure ? failure.details : failure.hint;
  const error = errorValue(failure.code, failure.message, details ?? null);
  for (const [name, field] of Object.entries(failure.fields ?? {})) error.set(name, field);
  return failure.leavesWorkHalfDone || isCutOff(failure) ? HalfDone.like(error) : error;
}

/** The error of work that was cut off. Thrown again, it still tells of that. */
class HalfDone extends ScriptMap {
  static like(error: ScriptMap): HalfDone {
    return new HalfDone(Shape.of(error.keys(), false), error.values());
  }
}
