/** What the kinds of the cells say of a row: a word on top of a column of numbers or dates marks a header. */

import { readFigure } from "../../figures.ts";
import { type Cell, isMissing } from "./column.ts";
import { ISO_DATE, writtenDate } from "./dates.ts";
import { labelIn } from "./labels.ts";
import type { Row } from "./sample.ts";

export interface Evidence {
  /** How many columns below the row hold one kind of value, other than text. */
  readonly typed: number;
  /** How many of those the row tops with another kind. */
  readonly named: number;
}

export function evidence(rows: readonly Row[], at: number): Evidence {
  const below = rows.slice(at + 1).filter(({ cells }) => !cells.some(labelIn) && !isRemark(cells));
  const typedColumns = rows[at].cells.flatMap((top, column) => {
    const kinds = new Set(below.map(({ cells }) => cells[column]).filter((cell) => !saysNothing(cell)).map(kindOf));
    if (kinds.has("number")) kinds.delete("year");
    const [kind] = kinds;
    return saysNothing(top) || kinds.size !== 1 || kind === "text" ? [] : [{ top: kindOf(top), kind }];
  });
  const named = typedColumns.filter(({ top, kind }) => top !== kind && !(top === "number" && kind === "year"));
  return { typed: typedColumns.length, named: named.length };
}

/** One text, in a row that has room for more. */
function isRemark(cells: readonly string[]): boolean {
  return cells.length > 1 && cells.findLastIndex(Boolean) === 0 && !isValue(cells[0]);
}

export function namesColumns(rows: readonly Row[], at: number): boolean {
  return evidence(rows, at).named > 0;
}

export function isLikeRowsBelow(rows: readonly Row[], at: number): boolean {
  const { typed, named } = evidence(rows, at);
  return typed > 0 && named === 0;
}

/** Years are a kind of their own, since they often name columns of numbers. */
export function kindOf(cell: string): "year" | "number" | "date" | "boolean" | "text" {
  if (/^(?:19|20)\d\d$/.test(cell)) return "year";
  if (readFigure(cell) || /^\d+$/.test(cell)) return "number";
  if (ISO_DATE.test(cell) || writtenDate(cell)) return "date";
  return /^(?:true|false)$/i.test(cell) ? "boolean" : "text";
}

export function isValue(cell: Cell): boolean {
  return cell !== null && kindOf(cell) !== "text";
}

/** Whether a cell could stand in a column of any kind. */
export function saysNothing(cell: Cell | undefined): boolean {
  return !cell || isMissing(cell) || /^(?:unknown|tbd)$/i.test(cell);
}
