/** What type each column has. It is that of all its filled cells, or else text. */

import type { Invocation, Task } from "../../../eval/invocation.ts";
import { toDouble } from "../../../eval/numbers.ts";
import { Float, isInteger, type Value, withArticle } from "../../../eval/values.ts";
import { cite } from "../../../syntax/text.ts";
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

export function* typedValues(cx: Invocation, columns: readonly Column[], conventions: Conventions): Task<Value[][]> {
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

function read(cx: Invocation, { name, cells, type }: Column, { decimal, lines }: Conventions): Reading {
  function refuse(at: number, cause: string, remedy: string): never {
    throw new Problem(lines[at], `has ${cite(cells[at]!)} in column ${cite(name)}, ${cause}`, remedy);
  }

  /** The values, or the index of the first cell that has none. */
  function convert(valueOf: (cell: string) => Value | undefined): Value[] | number {
    const values: Value[] = [];
    for (const cell of cells) {
      cx.charge(1);
      const value = cell === null ? null : valueOf(cell);
      if (value === undefined) return values.length;
      values.push(value);
    }
    return values;
  }

  function numbers(mark: DecimalMark): Value[] | number {
    if (type === "integer") return convert((cell) => wholeNumber(cell, mark));
    const values = convert((cell) => readNumeral(cell, mark, type === "number"));
    if (typeof values === "number" || (!type && !values.some((value) => value instanceof Float))) return values;
    return values.map((value) => isInteger(value) ? new Float(toDouble(value)) : value);
  }

  function textUnlessDemanded(at: number): Reading {
    if (type) refuse(at, `which is not ${withArticle(type)}`, "Correct the cell, or change the types option");
    return { values: cells };
  }

  if (type === "string") return { values: cells };
  if (!type || type === "boolean") {
    const booleans = convert((cell) => BOOLEANS.get(cell.trim().toLowerCase()));
    if (typeof booleans !== "number") return { values: booleans };
    if (type) return textUnlessDemanded(booleans);
  }

  const first = numbers(decimal ?? ".");
  if (typeof first !== "number" && (decimal || !cells.some(hasMark))) return { values: first };
  const second = decimal ? first : numbers(",");
  if (typeof first !== "number") {
    return typeof second === "number" ? { values: first, mark: "." } : { values: first, withComma: second };
  }
  if (typeof second !== "number") return { values: second, mark: "," };
  const last = Math.max(first, second);
  if (decimal || type === "integer" || !cells.every((cell) => cell === null || isNumeral(cell))) {
    return textUnlessDemanded(last);
  }
  return refuse(last, `but line ${lines[Math.min(first, second)]} has the other decimal mark`, DECIMAL_REMEDY);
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
