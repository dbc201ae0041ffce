/** What the kinds of the cells say of a row: a word on top of a column of numbers or dates marks a header. */

import { isNumeral } from "./numerals.ts";
import type { Row } from "./sample.ts";

const NO_VALUE = /^(?:#?n\/?a|null|none|nan|unknown|tbd|[-?])?$/i;

export interface Evidence {
  /** How many columns below the row hold one kind of value, other than text. */
  readonly typed: number;
  /** How many of those the row tops with another kind. */
  readonly named: number;
}

export function evidence(rows: readonly Row[], at: number): Evidence {
  const below = rows.slice(at + 1);
  const typedColumns = rows[at].cells.flatMap((top, column) => {
    const kinds = new Set(below.map(({ cells }) => cells[column]).filter(Boolean).map(kindOf));
    if (kinds.has("number")) kinds.delete("year");
    const [kind] = kinds;
    return NO_VALUE.test(top) || kinds.size !== 1 || kind === "text" ? [] : [{ top: kindOf(top), kind }];
  });
  const named = typedColumns.filter(({ top, kind }) => top !== kind && !(top === "number" && kind === "year"));
  return { typed: typedColumns.length, named: named.length };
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
  if (isNumeral(cell) || /^\d+$/.test(cell)) return "number";
  if (/^\d{1,4}([-/.])\d{1,2}\1\d{1,4}(?!\d)/.test(cell)) return "date";
  return /^(?:true|false)$/i.test(cell) ? "boolean" : "text";
}
