/** Lists of maps, seen as tables. Rows need not have the same keys: a cell that a row lacks is null. */

import { Failure } from "../../base/diagnostic.ts";
import { ScriptMap, type Shape } from "../../eval/map.ts";
import type { Meter } from "../../eval/meter.ts";
import { describe, type Value } from "../../eval/values.ts";
import { oneOf } from "../options.ts";

export function asRecords(callee: string, rows: readonly Value[]): ScriptMap[] {
  const stray = rows.findIndex((row) => !(row instanceof ScriptMap));
  if (stray < 0) return rows as ScriptMap[];
  throw new Failure("type", `${callee}() needs a list of maps, but item ${stray} is ${describe(rows[stray])}`);
}

/** In the order in which they first appear. */
export function columnNames(rows: readonly ScriptMap[]): string[] {
  const names = new Set<string>();
  let last: Shape | undefined;
  for (const { shape } of rows) {
    if (shape !== last) { for (const name of shape.slots.keys()) names.add(name); }
    last = shape;
  }
  return [...names];
}

/** Reads one column. It remembers the slot, as rows of one table share their shape. */
export function cellReader(name: string): (row: ScriptMap) => Value {
  let shape: Shape | undefined;
  let slot: number | undefined;
  return (row) => {
    if (!row.shape.shared) return row.get(name) ?? null;
    if (row.shape !== shape) slot = (shape = row.shape).slots.get(name);
    return slot === undefined ? null : row.slots[slot];
  };
}

/** A column that no row has is most likely misspelt. */
export function requireColumn(rows: readonly ScriptMap[], name: string): string {
  if (rows.length === 0 || rows.some((row) => row.has(name))) return name;
  return oneOf(name, columnNames(rows), "The rows have no column");
}

export function column(cx: Meter, rows: readonly ScriptMap[], name: string): Value[] {
  cx.reserveItems(rows.length);
  return rows.map(cellReader(requireColumn(rows, name)));
}

/** One name, or a list of them. */
export function namesIn(given: Value, option: string): string[] {
  const names = Array.isArray(given) ? given : [given];
  const stray = names.find((name) => typeof name !== "string");
  if (stray === undefined) return [...new Set(names as string[])];
  throw new Failure("type", `Option "${option}" takes the names of columns, not ${describe(stray)}`);
}
