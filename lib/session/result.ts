import { printable } from "../base/text.ts";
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
}

export const NOTHING: Result = { kind: "nothing", value: null };

export function report(...lines: string[]): Result {
  return { kind: "report", value: printable(lines.join("\n")) };
}

/** As the prompt shows it. */
export function showResult({ kind, value }: Result, meter: Meter, options?: ShowOptions): string {
  return kind === "nothing" ? "" : kind === "report" ? value as string : show(value, meter, options);
}
