/** What type each column has. It is that of all its filled cells, or else text. */

import { cite, withArticle } from "../../../base/text.ts";
import type { RunContext } from "../../../eval/context.ts";
import { toDouble } from "../../../eval/numbers.ts";
import type { Task } from "../../../eval/tasks/task.ts";
import { Float, isInteger, type Value } from "../../../eval/values.ts";
import { type DecimalMark, isNumeral, readNumeral } from "./numerals.ts";
import { Problem } from "./problem.ts";

export const COLUMN_TYPES = ["string", "integer", "number", "boolean"] as const;

export type ColumnType = typeof COLUMN_TYPES[number];

export interface Column {
  readonly name: string;
  /** Null where a cell is empty. */
  readonly cells: (string | null)[];
  /** What the user has asked for. */
  readonly type?: ColumnType;
}

export interface Conventions {
  readonly delimiter: string;
  readonly decimal?: DecimalMark;
  /** The line of each row. */
  readonly lines: readonly number[];
}

interface Reading {
  readonly values: Value[];
  /** The decimal mark, if only one can read the column. */
  readonly mark?: DecimalMark;
  /** The values if the mark is a comma, when both marks can read the column. */
  readonly withComma?: Value[];
}

const DECIMAL_REMEDY = 'Set {decimal: "."} or {decimal: ","}, or keep the column as text with the types option';

export function* typedValues(cx: RunContext, columns: readonly Column[], conventions: Conventions): Task<Value[][]> {
  const readings: Reading[] = [];
  for (const column of columns) {
    yield* cx.checkpoint();
    readings.push(read(cx, column, conventions));
  }
  // `1.234` alone is ambiguous, but a `2.5` in another column settles it.
  const marks = new Set(readings.flatMap(({ mark }) => mark ?? []));
  return readings.map(({ values, withComma }, i) => {
    if (!withComma) return values;
    const { name, cells } = columns[i];
    const at = cells.findIndex(hasMark);
    if (marks.size === 1) return marks.has(",") ? withComma : values;
    if (conventions.delimiter === "," && !cells.some((cell) => cell?.includes(","))) return values;
    const cause = `has ${cite(cells[at]!)} in column ${cite(name)}, where the mark could be decimal or for thousands`;
    throw new Problem(conventions.lines[at], cause, DECIMAL_REMEDY);
  });
}

function read(cx: RunContext, { name, cells, type }: Column, { decimal, lines }: Conventions): Reading {
  const isWhole = (values: readonly Value[]) => values.length === cells.length;

  function refuse(at: number, cause: string, remedy: string): never {
    throw new Problem(lines[at], `has ${cite(cells[at]!)} in column ${cite(name)}, ${cause}`, remedy);
  }

  function textUnlessDemanded(at: number): Reading {
    if (type) refuse(at, `which is not ${withArticle(type)}`, "Correct the cell, or change the types option");
    return { values: cells };
  }

  if (type === "string") return { values: cells };
  if (!type || type === "boolean") {
    const booleans = converted(cx, cells, (cell) => BOOLEANS.get(cell.trim().toLowerCase()));
    if (isWhole(booleans)) return { values: booleans };
    if (type) return textUnlessDemanded(booleans.length);
  }
  if (decimal) {
    const values = numbers(cx, cells, decimal, type);
    return isWhole(values) ? { values } : textUnlessDemanded(values.length);
  }

  const withPoint = numbers(cx, cells, ".", type);
  if (isWhole(withPoint) && !cells.some(hasMark)) return { values: withPoint };
  const withComma = numbers(cx, cells, ",", type);
  if (isWhole(withPoint)) {
    return isWhole(withComma) ? { values: withPoint, withComma } : { values: withPoint, mark: "." };
  }
  if (isWhole(withComma)) return { values: withComma, mark: "," };
  const [earlier, later] = [withPoint.length, withComma.length].sort((a, b) => a - b);
  const isMixed = type !== "integer" && hasMark(cells[later]) && hasMark(cells[earlier]) &&
    cells.every((cell) => cell === null || isNumeral(cell));
  if (isMixed) refuse(later, `but line ${lines[earlier]} has the other decimal mark`, DECIMAL_REMEDY);
  return textUnlessDemanded(later);
}

/** The values of the cells, up to the first that has none. */
function converted<T>(cx: RunContext, cells: readonly (T | null)[], valueOf: (cell: T) => Value | undefined): Value[] {
  const values: Value[] = [];
  for (const cell of cells) {
    cx.charge(1);
    const value = cell === null ? null : valueOf(cell);
    if (value === undefined) break;
    values.push(value);
  }
  return values;
}

/** Integers among numbers become numbers, unless that would round one. */
function numbers(cx: RunContext, cells: Column["cells"], mark: DecimalMark, type?: ColumnType): Value[] {
  if (type === "integer") return converted(cx, cells, (cell) => wholeNumber(cell, mark));
  const values = converted(cx, cells, (cell) => readNumeral(cell, mark, type === "number"));
  if (!type && !values.some((value) => value instanceof Float)) return values;
  return converted(cx, values, (value) => {
    if (typeof value === "bigint" && !type) return undefined;
    return isInteger(value) ? new Float(toDouble(value)) : value;
  });
}

const BOOLEANS: ReadonlyMap<string, boolean> = new Map([["true", true], ["false", false]]);

function hasMark(cell: string | null): boolean {
  return cell !== null && /[.,．，]/.test(cell);
}

/** `3.0` counts, as spreadsheets and data frames write integers so. */
function wholeNumber(cell: string, mark: DecimalMark): Value | undefined {
  const value = readNumeral(cell, mark, true);
  if (!(value instanceof Float)) return value;
  return Number.isSafeInteger(value.value) ? value.value + 0 : undefined;
}
