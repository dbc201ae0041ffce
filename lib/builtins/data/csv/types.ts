/** Cells to values. Each column is read alone first, and what it leaves open is then settled by the others. */

import type { RunContext } from "../../../eval/context.ts";
import type { Task } from "../../../eval/tasks/task.ts";
import type { Value } from "../../../eval/values.ts";
import { unguarded } from "../cells.ts";
import { type Column, survey } from "./column.ts";
import { type Dates, readDates, refuseDayCounts } from "./date_columns.ts";
import { type Numbers, readNumbers } from "./number_columns.ts";
import type { CsvOptions } from "./options.ts";

interface Reading {
  readonly numbers?: Numbers;
  readonly dates?: Dates;
  readonly booleans?: Value[];
}

const BOOLEANS: ReadonlyMap<string, boolean> = new Map([["true", true], ["false", false]]);

export function* typedValues(
  cx: RunContext,
  columns: readonly Column[],
  delimiter: string,
  options: CsvOptions,
): Task<Value[][]> {
  const readings: Reading[] = [];
  for (const column of columns) {
    yield* cx.checkpoint();
    readings.push(read(cx, column, options));
  }
  const marks = new Set(readings.flatMap(({ numbers }) => numbers?.mark ?? []));
  const orders = readings.flatMap(({ dates }) => dates?.orders ?? []);
  return readings.map(({ numbers, dates, booleans }, i) =>
    withoutGuards(numbers?.values(marks, delimiter) ?? dates?.values(orders) ?? booleans ?? columns[i].cells)
  );
}

function read(cx: RunContext, column: Column, options: CsvOptions): Reading {
  const { type } = column;
  if (!type) refuseDayCounts(column);
  const numbers = !type || type === "integer" || type === "number"
    ? readNumbers(cx, column, options.decimal)
    : undefined;
  if (numbers) return { numbers };
  const dates = !type || type === "date" ? readDates(cx, column, options) : undefined;
  if (dates) return { dates };
  if (type && type !== "boolean") return {};
  return { booleans: survey(cx, column, (cell) => BOOLEANS.get(cell.trim().toLowerCase()))?.values };
}

/** This comes last, so that `'-5` stays text. */
function withoutGuards(values: Value[]): Value[] {
  for (let row = 0; row < values.length; row++) {
    const value = values[row];
    if (typeof value === "string" && value[0] === "'") values[row] = unguarded(value);
  }
  return values;
}
