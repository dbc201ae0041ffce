import { printable, showMilliseconds } from "../base/text.ts";
import type { Meter } from "../eval/meter.ts";
import { show, type ShowOptions } from "../eval/show.ts";
import type { Value } from "../eval/values.ts";

/** What an input comes to. */
export interface Result {
  /**
   * - `value` is that of an expression.
   * - `declared` is what a `let` or a declaration made.
   * - `report` is a command's text, meant for people.
   * - `nothing` is the null of an input without code.
   */
  readonly kind: "value" | "declared" | "report" | "nothing";
  readonly value: Value;
  /** The `3` of `_3`, if the value is kept. */
  readonly number?: number;
  /** Of a report that a terminal may colour, or wrap. */
  readonly form?: "code" | "prose" | "tree";
  /** How long it took, if that was asked. No recording keeps it. */
  readonly milliseconds?: number;
}

export const NOTHING: Result = { kind: "nothing", value: null };

export function report(...lines: string[]): Result {
  return { kind: "report", value: printable(lines.join("\n")) };
}

export function prose(...lines: string[]): Result {
  return { ...report(...lines), form: "prose" };
}

/** As the prompt shows it. */
export function showResult({ kind, value }: Result, meter: Meter, options?: ShowOptions): string {
  return kind === "nothing" ? "" : kind === "report" ? value as string : show(value, meter, options);
}

/** With the time, for whoever has only text to give. */
export function showOutput(result: Result, meter: Meter, options?: ShowOptions): string {
  const [shown, { milliseconds }] = [showResult(result, meter, options), result];
  return milliseconds === undefined ? shown : `${shown && `${shown}\n`}Time: ${showMilliseconds(milliseconds)}`;
}
