import { ScriptMap } from "../../eval/map.ts";
import type { Meter } from "../../eval/meter.ts";
import { float, toDouble } from "../../eval/numbers.ts";
import { ValueIndex } from "../../eval/value_index.ts";
import { type Float, isNumeric, type Numeric, typeName, type Value } from "../../eval/values.ts";
import { extreme, mean, median } from "../maths.ts";
import { atLeast, readOptions } from "../options.ts";
import { asRecords, column, columnNames, namesIn } from "./columns.ts";

const COMMONEST_VALUES = 5;

export function analyze(cx: Meter, given: Value[], options?: ScriptMap): ScriptMap {
  const { columns, top = COMMONEST_VALUES } = readOptions("analyze", options, {
    columns: ["list", "string"],
    top: ["integer"],
  });
  const rows = asRecords("analyze", given);
  const names = columns === undefined ? columnNames(rows) : namesIn(columns, "columns");
  const profiles = names.map((name) => [name, profile(cx, column(cx, rows, name), atLeast(0, top, "top"))] as const);
  return ScriptMap.of({ rows: rows.length, columns: ScriptMap.from(profiles) });
}

function profile(cx: Meter, cells: Value[], top: number): ScriptMap {
  const values = cells.filter((cell) => cell !== null);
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
    missing: cells.length - values.length,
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
