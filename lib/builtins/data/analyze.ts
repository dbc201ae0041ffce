import { ScriptMap } from "../../eval/map.ts";
import type { Meter } from "../../eval/meter.ts";
import { float, toDouble } from "../../eval/numbers.ts";
import { ValueIndex } from "../../eval/value_index.ts";
import { type Float, isNumeric, type Numeric, typeName, type Value } from "../../eval/values.ts";
import { extreme, mean, median } from "../maths.ts";
import { atLeast, readOptions } from "../options.ts";
import { asRecords, columnNames, namesIn, requireColumn } from "./columns.ts";

const COMMONEST_VALUES = 5;

export function analyze(cx: Meter, given: Value[], options?: ScriptMap): ScriptMap {
  const { columns, top = COMMONEST_VALUES } = readOptions("analyze", options);
  const rows = asRecords("analyze", given);
  const filled = filledCells(cx, rows, columns === undefined ? undefined : namesIn(columns, "columns"));
  const profiles = Array.from(
    filled,
    ([name, values]) => [name, profile(cx, values, rows.length, atLeast(0, top, "top"))] as const,
  );
  return ScriptMap.of({ rows: rows.length, columns: ScriptMap.from(profiles) });
}

/** By column, in one pass over the rows: a pass for each column is quadratic if every row has keys of its own. */
function filledCells(cx: Meter, rows: readonly ScriptMap[], wanted?: readonly string[]): Map<string, Value[]> {
  const all = new Set(columnNames(rows));
  for (const name of wanted ?? []) if (!all.has(name)) requireColumn(rows, name);
  const columns = new Map(Array.from(wanted ?? all, (name): [string, Value[]] => [name, []]));
  for (const row of rows) {
    cx.charge(row.size);
    row.shape.slots.forEach((slot, name) => {
      if (row.slots[slot] !== null) columns.get(name)?.push(row.slots[slot]);
    });
  }
  return columns;
}

function profile(cx: Meter, values: Value[], rows: number, top: number): ScriptMap {
  const index = new ValueIndex(cx);
  const tally: { value: Value; count: number }[] = [];
  for (const value of values) {
    cx.charge(2);
    (tally[index.indexOf(value)] ??= { value, count: 0 }).count++;
  }
  const numeric = values.length > 0 && values.every(isNumeric);
  const [type = "null", other] = new Set(values.map(typeName));
  return ScriptMap.of({
    type: other === undefined ? type : numeric ? "number" : "mixed",
    count: values.length,
    missing: rows - values.length,
    distinct: tally.length,
    ...numeric
      ? statistics(cx, values)
      : { top: tally.sort((a, b) => b.count - a.count).slice(0, top).map((entry) => ScriptMap.of(entry)) },
  });
}

function statistics(cx: Meter, values: Numeric[]): Record<string, Value> {
  const average = mean(cx, values) as Float;
  const squares = values.reduce<number>((total, value) => total + (toDouble(value) - average.value) ** 2, 0);
  return {
    min: extreme(cx, "min", values),
    max: extreme(cx, "max", values),
    mean: average,
    median: median(cx, values),
    // Of a sample, as spreadsheets and data frames give it. One value has none.
    stddev: values.length > 1 ? float(Math.sqrt(squares / (values.length - 1))) : null,
  };
}
