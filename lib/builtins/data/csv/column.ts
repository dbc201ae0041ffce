/** A column of cells, and the rule that gives it a type: that of most of its cells. */

import { cite, withArticle } from "../../../base/text.ts";
import type { Meter } from "../../../eval/meter.ts";
import type { Value } from "../../../eval/values.ts";
import { Problem } from "./problem.ts";

export const COLUMN_TYPES = ["string", "integer", "number", "boolean", "date"] as const;

export type ColumnType = typeof COLUMN_TYPES[number];

/** Null where it is empty. */
export type Cell = string | null;

export interface Column {
  readonly name: string;
  readonly cells: Cell[];
  /** The line of each cell. */
  readonly lines: readonly number[];
  /** What the user has asked for. */
  readonly type?: ColumnType;
}

export interface Survey {
  /** A stray keeps its text. */
  readonly values: Value[];
  /** The rows of the cells that are neither of the type nor missing. */
  readonly strays: readonly number[];
}

const MISSING =
  /^(?:#?n\/?a|n\.[ad]\.?|k\.a\.|#nv|<na>|na[nt]|null|\(null\)|none|nil|\\n|[-–—−－ー]{1,3}|\.{1,3}|…|\?)$/i;

/** Whether a cell stands for no value, if it is among numbers, dates or booleans. */
export function isMissing(cell: string): boolean {
  return MISSING.test(cell.trim());
}

/** Once various strays are this far ahead, the rest of the column is not looked at. */
const DECISIVE_LEAD = 1000;

/**
 * Reads each cell that `valueOf` can read. Undefined if the column is not of that type: the strays must be fewer than
 * the values, or all one word. If the user has asked for the type, a stray is a `Problem`.
 */
export function survey(cx: Meter, column: Column, valueOf: (cell: string) => Value | undefined): Survey | undefined {
  const { cells, type } = column;
  const values: Value[] = cells.slice();
  let [read, isVarious] = [0, false];
  let word: string | undefined;
  const strays: number[] = [];
  for (let row = 0; row < cells.length; row++) {
    const cell = cells[row];
    if (cell === null) continue;
    cx.charge(1);
    const value = cell === word ? undefined : valueOf(cell) ?? (isMissing(cell) ? null : undefined);
    if (value !== undefined) {
      values[row] = value;
      if (value !== null) read++;
      continue;
    }
    if (type) throw notOfType(column, row);
    isVarious ||= word !== undefined && cell !== word;
    word = cell;
    strays.push(row);
    if (strays.length > read + DECISIVE_LEAD && isVarious) return undefined;
  }
  const isOneWord = read > 0 && !isVarious && (read === strays.length || !/\d/.test(word ?? ""));
  return type || read > strays.length || isOneWord ? { values, strays } : undefined;
}

export function cellProblem({ name, cells, lines }: Column, row: number, cause: string, remedy: string): Problem {
  return new Problem(lines[row], `has ${cite(cells[row]!)} in column ${cite(name)}, ${cause}`, remedy);
}

/** The option as the user would write it. */
export function typeOption({ name }: Column, type: ColumnType): string {
  return `{types: {${cite(name)}: "${type}"}}`;
}

/** A name's words in lower case, whether it is written `Due date`, `due_date` or `dueDate`. */
export function wordsOf({ name }: Column): string {
  return name.replace(/(?<=\p{Ll})(?=\p{Lu})|_/gu, " ").toLowerCase();
}

export function notOfType(column: Column, row: number): Problem {
  const cause = `which is not ${withArticle(column.type!)}`;
  return cellProblem(column, row, cause, "Correct the cell, or change the types option");
}
