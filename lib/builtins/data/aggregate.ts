/** The `group_by` and `aggregate` steps of `transform_data`. */

import { Failure } from "../../base/diagnostic.ts";
import { Quantity } from "../../base/quantity.ts";
import { cite } from "../../base/text.ts";
import type { Callback } from "../../eval/calls.ts";
import type { RunContext } from "../../eval/context.ts";
import { ScriptMap, Shape } from "../../eval/map.ts";
import type { Task } from "../../eval/tasks/task.ts";
import { ValueIndex } from "../../eval/value_index.ts";
import { Callable, describe, isNumeric, type Value } from "../../eval/values.ts";
import { mapped } from "../higher_order.ts";
import { type Amount, describeStray, extreme, mean, median, sum } from "../maths.ts";
import { oneOf } from "../options.ts";
import { cellReader, requireColumn } from "./columns.ts";

/** Makes a script's function ready to be called for each row. */
export type Callbacks = (callee: Callable) => Callback;

type Summary = (cx: RunContext, values: Value[], column: string) => Value;

const orNull = (summary: Summary): Summary => (cx, values, column) =>
  values.length === 0 ? null : summary(cx, values, column);

/** Each gets a column's values without the nulls. */
const SUMMARIES: Readonly<Record<string, Summary>> = {
  count: (_cx, values) => values.length,
  distinct: (cx, values) => new Set(values.map(indexer(cx))).size,
  sum: (cx, values, column) => sum(cx, numbers("sum", values, column)),
  mean: orNull((cx, values, column) => mean(cx, numbers("mean", values, column))),
  median: orNull((cx, values, column) => median(cx, numbers("median", values, column))),
  min: orNull((cx, values) => extreme(cx, "min", values)),
  max: orNull((cx, values) => extreme(cx, "max", values)),
  first: (_cx, values) => values[0] ?? null,
  last: (_cx, values) => values.at(-1) ?? null,
};

/** One row for each group, in the order first seen. Without keys, all rows are one group. */
export function* summarise(
  cx: RunContext,
  rows: ScriptMap[],
  keys: readonly string[],
  aggregates: ScriptMap,
  callbacks: Callbacks,
): Task<ScriptMap[]> {
  const clash = keys.find((key) => aggregates.has(key));
  if (clash !== undefined) throw new Failure("value", `The aggregate ${cite(clash)} has the name of a group_by column`);
  const readers = keys.map((key) => cellReader(requireColumn(rows, key)));
  const groups = readers.length === 0 ? [rows] : groupsOf(cx, rows, readers);
  const columns = readers.map((read) => groups.map(([first]) => read(first)));
  for (const [name, aggregate] of aggregates) {
    if (aggregate instanceof Callable) columns.push(yield* mapped(groups, callbacks(aggregate)));
    else columns.push(groups.map(summariser(cx, rows, name, aggregate)));
  }
  const shape = Shape.of([...keys, ...aggregates.keys()]);
  return groups.map((_, i) => new ScriptMap(shape, columns.map((column) => column[i])));
}

function groupsOf(cx: RunContext, rows: ScriptMap[], readers: readonly ((row: ScriptMap) => Value)[]): ScriptMap[][] {
  // Each further key splits the groups so far, which a pair of numbers tells apart faster than a list of values.
  let numbers: number[] = [];
  for (const read of readers) {
    const ofValue = indexer(cx);
    const values = rows.map((row) => ofValue(read(row)));
    const ofPair = indexer(cx);
    numbers = read === readers[0] ? values : values.map((value, i) => ofPair(numbers[i] * rows.length + value));
  }
  const groups: ScriptMap[][] = [];
  rows.forEach((row, i) => (groups[numbers[i]] ??= []).push(row));
  return groups;
}

function indexer(cx: RunContext): (value: Value) => number {
  const index = new ValueIndex(cx);
  return (value) => {
    cx.charge(1);
    return index.indexOf(value);
  };
}

/** `"sum(qty)"`; or `"sum"`, of the column that the aggregate is named after; or `"count"`, of the rows. */
function summariser(cx: RunContext, rows: ScriptMap[], name: string, aggregate: Value): (group: ScriptMap[]) => Value {
  if (typeof aggregate !== "string") {
    const hint = 'Give a text such as "sum(qty)", or a function of the group\'s rows';
    throw new Failure("type", `The aggregate ${cite(name)} cannot be ${describe(aggregate)}`, hint);
  }
  if (/^count(?:\(\*?\))?$/.test(aggregate)) return (group) => group.length;
  const [, word = aggregate, column = name] = /^(\w+)\((.+)\)$/s.exec(aggregate) ?? [];
  const summary = SUMMARIES[oneOf(word, Object.keys(SUMMARIES), "Unknown aggregate")];
  const read = cellReader(requireColumn(rows, column));
  return (group) => {
    cx.charge(group.length);
    // A group's rows lie far apart. In a loop this tight, the processor fetches many of them at once.
    const values: Value[] = [];
    for (let i = 0; i < group.length; i++) {
      const value = read(group[i]);
      if (value !== null) values.push(value);
    }
    return summary(cx, values, column);
  };
}

function numbers(summary: string, values: Value[], column: string): Amount[] {
  const stray = values.find((value) => !isNumeric(value) && !(value instanceof Quantity));
  if (stray === undefined) return values as Amount[];
  const hint = `To find its line, read the file with {types: {${cite(column)}: "number"}}`;
  throw new Failure(
    "type",
    `Cannot take the ${summary} of column ${cite(column)}: it holds ${describeStray(stray)}`,
    hint,
  );
}
