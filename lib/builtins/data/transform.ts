/** `transform_data`. The rows that it is given never change, and it returns none of them. */

import { Failure } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import { callback } from "../../eval/calls.ts";
import { equals } from "../../eval/compare.ts";
import type { RunContext } from "../../eval/context.ts";
import { RecordMaker, ScriptMap, Shape } from "../../eval/map.ts";
import type { Task } from "../../eval/tasks/task.ts";
import { Callable, describe, type Value, weight } from "../../eval/values.ts";
import { filtered, mapped } from "../higher_order.ts";
import { sortOrder } from "../lists.ts";
import { atLeast, readOptions } from "../options.ts";
import { type Callbacks, summarise } from "./aggregate.ts";
import { asRecords, cellReader, column, columnNames, namesIn, requireColumn } from "./columns.ts";

export function* transform(cx: RunContext, given: Value[], how?: ScriptMap | Callable): Task<Value[]> {
  const { depth } = cx;
  const callbacks: Callbacks = (callee) => {
    cx.depth = depth;
    return callback(cx, callee);
  };
  const tidied = tidy(cx, given);
  if (how === undefined) return copies(cx, tidied);
  if (how instanceof Callable) return yield* mapped(copies(cx, tidied), callbacks(how));

  const steps = readOptions("transform_data", how);
  // Only a function of the script's could change a row, and a million copies are worth avoiding.
  const callsBack = how.values().flatMap((step) => step instanceof ScriptMap ? step.values() : step).some((part) =>
    part instanceof Callable
  );
  let rows = asRecords("transform_data", callsBack ? copies(cx, tidied) : tidied);
  for (const step of Object.keys(steps)) {
    if (step === "where") rows = yield* where(cx, rows, steps.where!, callbacks);
    else if (step === "derive") rows = yield* derive(cx, rows, steps.derive!, callbacks);
    else if (step === "select") rows = select(cx, rows, namesIn(steps.select!, step));
    else if (step === "rename") rows = rename(cx, rows, steps.rename!);
    else if (step === "sort_by") rows = yield* sorted(cx, rows, steps.sort_by!, callbacks);
    else if (step === (steps.group_by === undefined ? "aggregate" : "group_by")) {
      const aggregates = steps.aggregate ?? ScriptMap.of({ count: "count" });
      rows = yield* summarise(cx, rows, namesIn(steps.group_by ?? [], step), aggregates, callbacks);
    }
  }
  return copies(cx, rows.slice(0, atLeast(0, steps.limit ?? rows.length, "limit")));
}

/** Rows that need no trimming are not copied. */
function tidy(cx: RunContext, rows: readonly Value[]): Value[] {
  const trimmed = (cell: Value) => typeof cell === "string" ? cell.trim() : cell;
  const isTidy = (cell: Value) => typeof cell !== "string" || cell.trim().length === cell.length;
  const isEmpty = (cell: Value) => cell === null || cell === "";
  const cellsOf = (row: Value) => row instanceof ScriptMap ? row.slots : Array.isArray(row) ? row : [row];
  const kept: Value[] = [];
  for (const given of rows) {
    cx.charge(1 + weight(given));
    const row = cellsOf(given).every(isTidy) ? given : rebuilt(given, trimmed);
    if (!cellsOf(row).every(isEmpty)) kept.push(row);
  }
  return kept;
}

function rebuilt(row: Value, change: (cell: Value) => Value): Value {
  if (row instanceof ScriptMap) return row.withValues(row.values().map(change));
  return Array.isArray(row) ? row.map(change) : change(row);
}

function copies(cx: RunContext, rows: readonly Value[]): Value[] {
  return rows.map((row) => {
    cx.charge(1 + weight(row));
    return rebuilt(row, (cell) => cell);
  });
}

function where(cx: RunContext, rows: ScriptMap[], test: Callable | ScriptMap, callbacks: Callbacks): Task<ScriptMap[]> {
  if (test instanceof Callable) return filtered(rows, callbacks(test));
  const wanted = Array.from(test, ([name, value]) => ({ read: cellReader(requireColumn(rows, name)), value }));
  cx.charge(rows.length);
  return filtered(rows, (row) => wanted.every(({ read, value }) => equals(read(row as ScriptMap), value, cx)));
}

/** Each new column can use those before it. A value that is no function fills its column. */
function* derive(cx: RunContext, rows: ScriptMap[], columns: ScriptMap, callbacks: Callbacks): Task<ScriptMap[]> {
  for (const [name, formula] of [...columns]) {
    const values = yield* mapped(rows, formula instanceof Callable ? callbacks(formula) : () => formula);
    const grown = new Map<Shape, Shape>();
    rows = rows.map((row, i) => {
      cx.charge(row.size);
      if (!grown.has(row.shape)) grown.set(row.shape, Shape.of(new Set(row.keys()).add(name)));
      const shape = grown.get(row.shape)!;
      // Pushing would leave spare room in every row.
      return new ScriptMap(shape, row.values().toSpliced(shape.slots.get(name)!, 1, values[i]));
    });
  }
  return rows;
}

function select(cx: RunContext, rows: ScriptMap[], names: string[]): ScriptMap[] {
  const shape = Shape.of(names);
  const readers = names.map((name) => cellReader(requireColumn(rows, name)));
  return rows.map((row) => {
    cx.charge(names.length);
    return new ScriptMap(shape, readers.map((read) => read(row)));
  });
}

function rename(cx: RunContext, rows: ScriptMap[], changes: ScriptMap): ScriptMap[] {
  for (const [old, name] of changes) {
    if (typeof name !== "string") throw new Failure("type", `Cannot rename column ${cite(old)} to ${describe(name)}`);
    requireColumn(rows, old);
  }
  const renamed = (name: string) => changes.get(name) as string | undefined ?? name;
  const taken = new Set<string>();
  for (const name of columnNames(rows).map(renamed)) {
    if (taken.has(name)) throw new Failure("value", `Renaming would leave two columns named ${cite(name)}`);
    taken.add(name);
  }
  const records = new RecordMaker();
  return rows.map((row) => {
    cx.charge(row.size);
    return records.make(row.keys().map(renamed), row.values());
  });
}

/** A name with `-` before it sorts from the largest down. */
function* sorted(cx: RunContext, rows: ScriptMap[], by: Value, callbacks: Callbacks): Task<ScriptMap[]> {
  const keys = by instanceof Callable
    ? [{ values: yield* mapped(rows, callbacks(by)), order: sortOrder(cx, false) }]
    : namesIn(by, "sort_by").map((name) => {
      const descending = name.startsWith("-") && !rows[0]?.has(name);
      return { values: column(cx, rows, descending ? name.slice(1) : name), order: sortOrder(cx, descending) };
    });
  return rows.map((_, i) => i).sort((a, b) => {
    for (const { values, order } of keys) {
      const sign = order(values[a], values[b]);
      if (sign !== 0) return sign;
    }
    return 0;
  }).map((i) => rows[i]);
}
