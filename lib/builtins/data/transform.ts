/** `transform_data`. Every step works on the tidied copies, so the rows that were given never change. */

import { type Callback, callback } from "../../eval/calls.ts";
import { equals } from "../../eval/compare.ts";
import type { Invocation, Task } from "../../eval/invocation.ts";
import { RecordMaker, ScriptMap, Shape } from "../../eval/map.ts";
import { Callable, describe, type Value } from "../../eval/values.ts";
import { Failure } from "../../syntax/diagnostic.ts";
import { cite } from "../../syntax/text.ts";
import { filtered, mapped } from "../higher_order.ts";
import { sortOrder } from "../lists.ts";
import { atLeast, readOptions } from "../options.ts";
import { summarise } from "./aggregate.ts";
import { asRecords, cellReader, column, columnNames, namesIn, requireColumn } from "./records.ts";

/** Makes a script's function ready to be called for each row. */
export type Callbacks = (callee: Callable) => Callback;

const STEPS = {
  where: ["function", "map"],
  derive: ["map"],
  select: ["list", "string"],
  rename: ["map"],
  group_by: ["string", "list"],
  aggregate: ["map"],
  sort_by: ["string", "list", "function"],
  limit: ["integer"],
} as const;

export function* transform(cx: Invocation, given: Value[], how?: ScriptMap | Callable): Task<Value[]> {
  const { depth } = cx;
  const callbacks: Callbacks = (callee) => {
    cx.depth = depth;
    return callback(cx, callee);
  };
  const tidied = tidy(cx, given);
  if (how === undefined) return tidied;
  if (how instanceof Callable) return yield* mapped(tidied, callbacks(how));

  const steps = readOptions("transform_data", how, STEPS);
  let rows = asRecords("transform_data", tidied);
  for (const step of Object.keys(steps)) {
    if (step === "where") rows = yield* where(cx, rows, steps.where!, callbacks);
    else if (step === "derive") yield* derive(cx, rows, steps.derive!, callbacks);
    else if (step === "select") rows = select(cx, rows, namesIn(steps.select!, step));
    else if (step === "rename") rows = rename(cx, rows, steps.rename!);
    else if (step === "sort_by") rows = yield* sorted(cx, rows, steps.sort_by!, callbacks);
    else if (step === (steps.group_by === undefined ? "aggregate" : "group_by")) {
      const aggregates = steps.aggregate ?? ScriptMap.of({ count: "count" });
      rows = yield* summarise(cx, rows, namesIn(steps.group_by ?? [], step), aggregates, callbacks);
    }
  }
  return steps.limit === undefined ? rows : rows.slice(0, atLeast(0, steps.limit, "limit"));
}

function tidy(cx: Invocation, rows: readonly Value[]): Value[] {
  const kept: Value[] = [];
  for (const row of rows) {
    const cells = row instanceof ScriptMap ? row.values() : Array.isArray(row) ? row.slice() : [row];
    cx.charge(1 + cells.length);
    let empty = true;
    for (let i = 0; i < cells.length; i++) {
      const cell = cells[i];
      if (typeof cell === "string") cells[i] = cell.trim();
      empty &&= cells[i] === null || cells[i] === "";
    }
    if (!empty) kept.push(row instanceof ScriptMap ? row.withValues(cells) : Array.isArray(row) ? cells : cells[0]);
  }
  return kept;
}

function where(cx: Invocation, rows: ScriptMap[], test: Callable | ScriptMap, callbacks: Callbacks): Task<ScriptMap[]> {
  if (test instanceof Callable) return filtered(rows, callbacks(test));
  const wanted = Array.from(test, ([name, value]) => ({ read: cellReader(requireColumn(rows, name)), value }));
  cx.charge(rows.length);
  return filtered(rows, (row) => wanted.every(({ read, value }) => equals(read(row as ScriptMap), value, cx)));
}

/** Each new column can use those before it. A value that is no function fills its column. */
function* derive(cx: Invocation, rows: ScriptMap[], columns: ScriptMap, callbacks: Callbacks): Task<void> {
  for (const [name, formula] of [...columns]) {
    const values = yield* mapped(rows, formula instanceof Callable ? callbacks(formula) : () => formula);
    const grown = new Map<Shape, Shape>();
    rows.forEach((row, i) => {
      cx.charge(row.size);
      if (row.has(name) || !row.shape.shared) return row.set(name, values[i]);
      if (!grown.has(row.shape)) grown.set(row.shape, Shape.of([...row.keys(), name]));
      // Pushing would leave spare room in every row.
      rows[i] = new ScriptMap(grown.get(row.shape)!, row.slots.toSpliced(row.size, 0, values[i]));
    });
  }
}

function select(cx: Invocation, rows: ScriptMap[], names: string[]): ScriptMap[] {
  const shape = Shape.of(names);
  const readers = names.map((name) => cellReader(requireColumn(rows, name)));
  return rows.map((row) => {
    cx.charge(names.length);
    return new ScriptMap(shape, readers.map((read) => read(row)));
  });
}

function rename(cx: Invocation, rows: ScriptMap[], changes: ScriptMap): ScriptMap[] {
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
function* sorted(cx: Invocation, rows: ScriptMap[], by: Value, callbacks: Callbacks): Task<ScriptMap[]> {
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
