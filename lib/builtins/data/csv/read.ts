/** A CSV file as people save it, to a list of records. Whatever would take a guess is a `Problem` instead. */

import { Failure } from "../../../base/diagnostic.ts";
import { cite, counted, distinctNames } from "../../../base/text.ts";
import type { RunContext } from "../../../eval/context.ts";
import { ScriptMap, Shape } from "../../../eval/map.ts";
import { toText } from "../../../eval/show.ts";
import type { Task } from "../../../eval/tasks/task.ts";
import type { Value } from "../../../eval/values.ts";
import { oneOf } from "../../options.ts";
import { tidied, unguarded } from "../cells.ts";
import type { Cell, Column } from "./column.ts";
import { findEnd } from "./ending.ts";
import { findLayout, type Layout } from "./layout.ts";
import { columnType, type CsvOptions } from "./options.ts";
import { Problem } from "./problem.ts";
import { readTable, type Table } from "./table.ts";
import { findTotals } from "./totals.ts";
import { typedValues } from "./types.ts";

export { readCsvOptions } from "./options.ts";

export interface CsvFile {
  readonly path: string;
  readonly text: string;
  readonly warn: (warning: string) => void;
}

/** The rows that are data. */
interface Body {
  /** By column. */
  readonly cells: readonly Cell[][];
  readonly lines: readonly number[];
  /** The lines of ragged rows. */
  readonly skipped: readonly number[];
}

/** The share of the time that splitting takes, for the progress display. */
const SPLITTING = 0.7;

export function* readCsv(cx: RunContext, { path, text, warn }: CsvFile, options: CsvOptions): Task<Value[]> {
  const progress = (fraction: number) => cx.run.user?.progress(`Reading ${cite(path)}`, fraction);
  try {
    const layout = findLayout(text, options);
    const table = yield* readTable(cx, layout, (fraction) => progress(fraction * SPLITTING));
    const body = dataOf(cx, table, layout, options);
    const { lines, skipped } = body;
    if (skipped.length > 0) {
      warn(`Skipped ${counted(skipped.length, "ragged row")} of ${cite(path)}, from line ${skipped[0]}`);
    }
    const columns = nameColumns(cx, layout, body, options);
    const values = yield* typedValues(cx, columns, layout.delimiter, options);
    progress(0.9);
    return records(cx, Shape.of(columns.map(({ name }) => name)), values, lines.length);
  } catch (thrown) {
    if (!(thrown instanceof Problem)) throw thrown;
    throw new Failure("value", `Cannot read ${cite(path)}: line ${thrown.line} ${thrown.message}. ${thrown.remedy}`);
  } finally {
    progress(1);
  }
}

function records(cx: RunContext, shape: Shape, columns: readonly Value[][], count: number): Value[] {
  const rows = new Array<Value>(count);
  for (let row = 0; row < count; row++) {
    cx.charge(columns.length);
    const slots = new Array<Value>(columns.length);
    for (let at = 0; at < columns.length; at++) slots[at] = columns[at][row];
    rows[row] = new ScriptMap(shape, slots);
  }
  return rows;
}

function dataOf(cx: RunContext, table: Table, layout: Layout, options: CsvOptions): Body {
  const { cells, lines, afterGap, typed } = table;
  // Files that were joined repeat their header. Among nothing but text, such a row is as good as any other.
  const repeats = new Set(table.likeHeader.filter((row) => typed.includes(true) || afterGap.has(row)));
  const end = options.lastRow === undefined ? findEnd(cx, table, layout.names, repeats) : lines.length;
  const totals = options.totals === "keep" ? [] : findTotals(cx, table, end, repeats, options.totals === "drop");
  const leftOut = new Set([...repeats, ...totals]);
  const skipped: number[] = [];
  for (const [row, found] of table.ragged) {
    if (row >= end || leftOut.has(row) || (options.ragged === "fill" && found < layout.width)) continue;
    if (options.ragged !== "skip") throw raggedRow(lines[row], found, layout);
    leftOut.add(row);
    skipped.push(lines[row]);
  }
  if (end === lines.length && leftOut.size === 0) return { cells, lines, skipped };
  const isData = (_: unknown, row: number) => row < end && !leftOut.has(row);
  return { cells: cells.map((column) => column.filter(isData)), lines: lines.filter(isData), skipped };
}

function raggedRow(line: number, found: number, { width, headerLine }: Layout): Problem {
  const model = headerLine > 0 ? `the header on line ${headerLine}` : "the first row";
  const remedy = found < width ? '{ragged: "fill"} pads' : '{ragged: "skip"} drops';
  return new Problem(
    line,
    `has ${counted(found, "cell")}, but ${model} has ${width}`,
    `Check the delimiter, header_row and last_row options; ${remedy} such rows`,
  );
}

/** A column with neither a name nor a value is dropped. */
function nameColumns(cx: RunContext, { names, headerLine }: Layout, body: Body, options: CsvOptions): Column[] {
  const { types, headerRow } = options;
  const kept = names.flatMap((name, i) => name !== "" || body.cells[i].some((cell) => cell !== null) ? [i] : []);
  // Data frames leave the first column, their index, unnamed. Any other gap casts doubt on the header.
  const unnamed = kept.find((i) => i > 0 && names[i] === "");
  if (unnamed !== undefined && headerRow === undefined) {
    const remedy = `If this is the header, confirm it with {header_row: ${headerLine}}`;
    throw new Problem(headerLine, `has no name for column ${unnamed + 1}, which holds values`, remedy);
  }
  const distinct = distinctNames(kept.map((i) => unguarded(tidied(names[i])) || `column_${i + 1}`));
  if (types instanceof ScriptMap && distinct.length > 0) {
    for (const name of types.keys()) oneOf(name, distinct, 'Option "types" names the unknown column');
  }
  return distinct.map((name, i) => {
    const given = types instanceof ScriptMap ? types.get(name) : types;
    const type = given === undefined ? undefined : columnType(toText(given, cx));
    return { name, cells: body.cells[kept[i]], lines: body.lines, type };
  });
}
