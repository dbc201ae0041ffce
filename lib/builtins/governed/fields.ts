/** Symbiont's two ways to call: by position, or with one map. */

import { Failure } from "../../base/diagnostic.ts";
import { Quantity } from "../../base/quantity.ts";
import { suggest } from "../../base/suggest.ts";
import { cite } from "../../base/text.ts";
import type { RunContext } from "../../eval/context.ts";
import { ScriptMap } from "../../eval/map.ts";
import { toDouble } from "../../eval/numbers.ts";
import type { Numeric, Value } from "../../eval/values.ts";
import { type Options, type OptionTypes, readOptions } from "../options.ts";

/**
 * Arguments by position fill the fields in order, and a map among them gives fields by name. Programs written for
 * Symbiont may have keys that it ignores, so an unknown one is only warned of.
 */
export function readFields<const T extends OptionTypes, Needed extends keyof T & string = never>(
  cx: RunContext,
  callee: string,
  args: readonly (Value | undefined)[],
  known: T,
  needed: readonly Needed[] = [],
): Options<T> & Required<Pick<Options<T>, Needed>> {
  const names = Object.keys(known);
  const given = args.flatMap((value, i): [string, Value][] =>
    value instanceof ScriptMap ? [...value] : value === undefined ? [] : [[names[i], value]]
  );
  for (const [name] of given.filter(([name]) => !names.includes(name))) {
    cx.warn(`${callee}() ignores ${cite(name)}. ${suggest(name, names) ?? `It takes ${names.join(", ")}`}`);
  }
  const fields = readOptions(callee, ScriptMap.from(given.filter(([name]) => names.includes(name))), known);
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
