/** Symbiont's two ways to call: by position, or with one map. */

import { Failure } from "../../base/diagnostic.ts";
import { Quantity } from "../../base/quantity.ts";
import { cite } from "../../base/text.ts";
import { ScriptMap } from "../../eval/map.ts";
import { toDouble } from "../../eval/numbers.ts";
import type { Numeric, Value } from "../../eval/values.ts";
import { type Options, type OptionTypes, readOptions } from "../options.ts";

/** Of `llm_call` and `reason`. */
export const SHARED_FIELDS = {
  model: ["string"],
  temperature: ["number"],
  returns: ["string", "list"],
  thread: ["string"],
  attach: ["list", "string"],
} as const;

/** Arguments by position fill the fields in order, and a map among them gives fields by name. */
export function readFields<const T extends OptionTypes, Needed extends keyof T & string = never>(
  callee: string,
  args: readonly (Value | undefined)[],
  known: T,
  needed: readonly Needed[] = [],
): Options<T> & Required<Pick<Options<T>, Needed>> {
  const names = Object.keys(known);
  const given = args.flatMap((value, i): [string, Value][] =>
    value instanceof ScriptMap ? [...value] : value === undefined ? [] : [[names[i], value]]
  );
  const fields = readOptions(callee, ScriptMap.from(given), known);
  const missing = needed.find((name) => fields[name] === undefined);
  if (missing) throw new Failure("argument", `Missing ${cite(missing)} for ${callee}()`, `See :help ${callee}`);
  return fields as Options<T> & Required<Pick<Options<T>, Needed>>;
}

/** A bare number counts in `unit` milliseconds. */
export function timeoutOf(given: Quantity | Numeric, unit: number): Quantity {
  const milliseconds = Math.ceil(given instanceof Quantity ? given.amount : toDouble(given) * unit);
  if (milliseconds <= 0) throw new Failure("value", "A timeout must be above zero");
  return Quantity.ofMilliseconds(milliseconds);
}
