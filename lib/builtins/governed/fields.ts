/** Symbiont's two ways to call: by position, or with one map. */

import { Failure } from "../../base/diagnostic.ts";
import { Quantity } from "../../base/quantity.ts";
import { cite } from "../../base/text.ts";
import { BUILTINS, type OptionTables } from "../../catalog/catalog.ts";
import type { OptionTypes } from "../../catalog/entry.ts";
import { ScriptMap } from "../../eval/map.ts";
import { toDouble } from "../../eval/numbers.ts";
import type { Numeric, Value } from "../../eval/values.ts";
import { checkedOptions, type Options } from "../options.ts";

type Arguments = readonly (Value | undefined)[];
type Fields<T, Needed extends keyof T> = Options<T> & Required<Pick<Options<T>, Needed>>;
type Tables = OptionTables<"options">;
type ItemTables = OptionTables<"itemOptions">;

/** Arguments by position fill the fields in order, and a map among them gives fields by name. */
export function readFields<Callee extends keyof Tables, Needed extends keyof Tables[Callee] & string = never>(
  callee: Callee,
  args: Arguments,
  needed: readonly Needed[] = [],
): Fields<Tables[Callee], Needed> {
  return fieldsOf(callee, args, BUILTINS.get(callee)!.entry.options!, needed);
}

/** One item of the list that a builtin takes. */
export function readItem<Callee extends keyof ItemTables, Needed extends keyof ItemTables[Callee] & string = never>(
  callee: Callee,
  item: Value,
  needed: readonly Needed[] = [],
): Fields<ItemTables[Callee], Needed> {
  return fieldsOf(callee, [item], BUILTINS.get(callee)!.entry.itemOptions!, needed);
}

function fieldsOf<T, Needed extends keyof T & string>(
  callee: string,
  args: Arguments,
  known: OptionTypes,
  needed: readonly Needed[],
): Fields<T, Needed> {
  const names = Object.keys(known);
  const given = args.flatMap((value, i): [string, Value][] =>
    value instanceof ScriptMap ? [...value] : value === undefined ? [] : [[names[i], value]]
  );
  const fields = checkedOptions<T>(callee, ScriptMap.from(given), known);
  const missing = needed.find((name) => fields[name] === undefined);
  if (missing) throw new Failure("argument", `Missing ${cite(missing)} for ${callee}()`, `See :help ${callee}`);
  return fields as Fields<T, Needed>;
}

/** A bare number counts in `unit` milliseconds. */
export function timeoutOf(given: Quantity | Numeric, unit: number): Quantity {
  const milliseconds = Math.ceil(given instanceof Quantity ? given.amount : toDouble(given) * unit);
  if (milliseconds <= 0) throw new Failure("value", "A timeout must be above zero");
  return Quantity.ofMilliseconds(milliseconds);
}
