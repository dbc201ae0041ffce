/**
 * Cases in CSV. The header is found by its names, and the parameters give the columns their types. Unlike `read_csv`,
 * this takes no row for a total or a footer: a case that was left out would change the score unseen.
 */

import { Failure } from "../../base/diagnostic.ts";
import { cite, counted } from "../../base/text.ts";
import { tidied, unguarded } from "../../builtins/data/cells.ts";
import { cellProblem, type Column } from "../../builtins/data/csv/column.ts";
import { readDates } from "../../builtins/data/csv/date_columns.ts";
import { CANDIDATES } from "../../builtins/data/csv/delimiter.ts";
import { findLayout, type Layout } from "../../builtins/data/csv/layout.ts";
import { readNumbers } from "../../builtins/data/csv/number_columns.ts";
import { Problem } from "../../builtins/data/csv/problem.ts";
import { withLineFeeds } from "../../builtins/data/csv/rows.ts";
import { sampleRows } from "../../builtins/data/csv/sample.ts";
import { readTable } from "../../builtins/data/csv/table.ts";
import { readFigure } from "../../builtins/figures.ts";
import { isOption } from "../../eval/annotations.ts";
import type { RunContext } from "../../eval/context.ts";
import { jsonOrText } from "../../eval/json_read.ts";
import type { Task } from "../../eval/tasks/task.ts";
import type { Value } from "../../eval/values.ts";
import { typeOf } from "../../runtime/input.ts";
import { readLiteral } from "../../runtime/literals.ts";
import { EXPECTED, type Field, type Fields, type Row } from "./fields.ts";

const BOOLEANS: ReadonlyMap<string, boolean> = new Map([["true", true], ["false", false]]);
const ANSWERS: ReadonlyMap<string, boolean> = new Map([...BOOLEANS, ["yes", true], ["no", false], ["1", true], [
  "0",
  false,
]]);

/** The remedy of any other problem is an option of `read_csv`. */
class Misfit extends Problem {}

const USUAL_REMEDY =
  'Write a number as 1234.5, a date as 2030-01-31, a list as JSON, and a quote in a quoted cell as ""';

export function* csvRows(cx: RunContext, path: string, text: string, fields: Fields): Task<Row[]> {
  try {
    const layout = layoutOf(withLineFeeds(text), fields);
    const { headerLine, delimiter, width } = layout;
    const names = namesIn(layout, fields);
    const { cells, lines: allLines, ragged, likeHeader } = yield* readTable(cx, layout, () => {});
    for (const [row, found] of ragged) {
      const cause = `has ${counted(found, "cell")}, but the header on line ${headerLine} has ${width}`;
      throw new Misfit(
        allLines[row],
        cause,
        "Each row below the header is a case. Put a cell that has a delimiter in quotes",
      );
    }
    const repeats = new Set(width > 1 ? likeHeader : []);
    const isCase = (_: unknown, row: number) => !repeats.has(row);
    const lines = allLines.filter(isCase);
    const columns = names.map((name, i) => ({ name, cells: cells[i].filter(isCase), lines })).filter(({ name }) =>
      name
    );
    const values = columns.map((column) => valuesOf(cx, column, fields.of(column.name), delimiter));
    const untyped = columns.find(({ name }) => name === EXPECTED && !kindOf(cx, fields.of(name)));
    return lines.map((line, row) => ({
      place: `line ${line}`,
      values: new Map(columns.flatMap(({ name }, i) => values[i][row] === undefined ? [] : [[name, values[i][row]]])),
      expectedText: untyped?.cells[row] ? unguarded(untyped.cells[row]) : undefined,
    }));
  } catch (thrown) {
    if (!(thrown instanceof Problem)) throw thrown;
    const hint = thrown instanceof Misfit ? thrown.remedy : USUAL_REMEDY;
    throw new Failure("value", `Cannot read ${cite(path)}: line ${thrown.line} ${thrown.message}`, hint);
  }
}

/** The header is the first of the rows that name the most fields. */
function layoutOf(text: string, fields: Fields): Layout {
  const rows = CANDIDATES.flatMap((delimiter) =>
    sampleRows(text, delimiter, 1).map(({ line, cells }) => (
      { line, delimiter, named: new Set(cells.flatMap((cell) => fields.of(cell) ?? [])).size }
    ))
  );
  const [best] = rows.sort((a, b) => b.named - a.named || a.line - b.line);
  return findLayout(
    text,
    best?.named ? { delimiter: best.delimiter, headerRow: best.line } : { headerRow: best?.line },
  );
}

function namesIn({ names: columns, headerLine }: Layout, fields: Fields): string[] {
  const remedy = `The columns of a case are ${fields}`;
  let names: string[];
  try {
    names = fields.namesFor(columns.map(tidied));
  } catch (thrown) {
    throw new Misfit(headerLine, (thrown as Failure).message.replace("It ", ""), remedy);
  }
  const absent = fields.all.find(({ name, type, mayBeLeftOut }) =>
    !names.includes(name) && !mayBeLeftOut && (name === EXPECTED || !(type && isOption(type)))
  );
  if (absent) throw new Misfit(headerLine || 1, `has no column ${cite(absent.name)}`, remedy);
  return names;
}

function kindOf({ definitions }: RunContext, field: Field | undefined): string | undefined {
  const { type } = field ?? {};
  const inner = type && isOption(type) && !type.optional ? type.args[0] : type;
  const kind = typeOf({ type: inner }, definitions);
  return kind ?? (inner && definitions.types.get(inner.name.text) ? "map" : undefined);
}

/** Undefined for an empty cell, unless that can only mean the empty text. */
function valuesOf(cx: RunContext, column: Column, field: Field | undefined, delimiter: string): (Value | undefined)[] {
  const kind = kindOf(cx, field);
  const values = kind ? declared(cx, column, kind, delimiter) : undeclared(cx, column, delimiter);
  const needsText = kind === "string" && column.name !== EXPECTED && !field!.mayBeLeftOut && !isOption(field!.type!);
  return values.map((value, row) => {
    if (column.cells[row] === null) return needsText ? "" : undefined;
    return typeof value === "string" ? unguarded(value) : value;
  });
}

function declared(cx: RunContext, column: Column, kind: string, delimiter: string): Value[] {
  if (kind === "string" || kind === "duration" || kind === "size") return column.cells;
  if (kind === "integer" || kind === "number") return numbersIn(cx, { ...column, type: kind }, delimiter)!;
  if (kind === "datetime") return readDates(cx, { ...column, type: "date" }, {})?.values([]) ?? column.cells;
  return column.cells.map((cell, row) => {
    const value = cell === null ? null : kind === "boolean" ? ANSWERS.get(cell.toLowerCase()) : dataIn(cell);
    if (value !== undefined) return value;
    throw cellProblem(column, row, kind === "boolean" ? "which is neither true nor false" : "which is not JSON", "");
  });
}

/** A parameter's column is text unless all of it is something else. What is expected may differ from case to case. */
function undeclared(cx: RunContext, column: Column, delimiter: string): Value[] {
  const { name, cells } = column;
  const isNumeric = cells.every((cell) => cell === null || /^[-+]?\d[\d.,]*$/.test(cell));
  const numbers = isNumeric ? numbersIn(cx, column, delimiter) : undefined;
  if (numbers?.every((value) => typeof value !== "string")) return numbers;
  const values = cells.map((cell) => cell === null ? null : BOOLEANS.get(cell.toLowerCase()) ?? dataIn(cell));
  if (name !== EXPECTED) return isNumeric || values.includes(undefined) ? cells : values as Value[];
  const figures = figuresAmong(cx, column, delimiter);
  return values.map((value, row) => value === undefined ? figures?.[row] ?? cells[row] : value);
}

/** Such as `14 280` or `$5`, which `read_csv` reads as numbers, whatever the column's other cells are. */
function figuresAmong(cx: RunContext, column: Column, delimiter: string): Value[] | undefined {
  const cells = column.cells.map((cell) =>
    cell !== null && dataIn(cell) === undefined && readFigure(cell) ? cell : null
  );
  return numbersIn(cx, { ...column, cells }, delimiter);
}

function numbersIn(cx: RunContext, column: Column, delimiter: string): Value[] | undefined {
  return readNumbers(cx, column)?.values(new Set(), delimiter);
}

/** JSON, or else a list or a map as the language writes it. Undefined for text. */
function dataIn(cell: string): Value | undefined {
  const value = jsonOrText(cell);
  if (typeof value !== "string") return value;
  return /^[[{]/.test(cell) ? readLiteral(cell) : undefined;
}
