/** Columns that could be read as numbers, but name things. As numbers, two of their cells could become one. */

import { cite } from "../../../base/text.ts";
import { readFigure } from "../../figures.ts";
import { unguarded } from "../cells.ts";
import { cellProblem, type Column, typeOption, wordsOf } from "./column.ts";

/** `A-17`, `12B`, `10001-1234`. */
const IDENTIFIER = /^(?=.*\d)[A-Z\d]+(?:[-_/][A-Z\d]+)*$/;
const OUTLINE = /^\d+(?:\.\d+){2,}$/;

const NAMES_CODES = /\b(?:version|release|section|chapter|clause|paragraph|article|code|id|no|ref|wbs|step|item)$/;
const NAMES_AMOUNTS =
  /\b(?:price|cost|amount|total|fee|balance|value|rate|score|weight|height|length|hours|qty|quantity|kg|preis|betrag)s?\b/;

/** Whether the cells that are no numbers show that the others are none either, as `007` does for `112`. */
export function straysAreCodes({ cells }: Column, strays: readonly number[]): boolean {
  const texts = [...new Set(strays.map((row) => cells[row]!))];
  // One identifier among numbers is a stray word, and must not change what the others are.
  return texts.some(isSpeltAsCode) || texts.filter((text) => IDENTIFIER.test(text)).length > 1;
}

function isSpeltAsCode(cell: string): boolean {
  return OUTLINE.test(cell) || (!/^\(|-$/.test(cell) && readFigure(unguarded(cell), true) !== undefined);
}

/** Whether the digits after the point count, as in section 2.10, which is not section 2.1. */
export function isNumbering(column: Column): boolean {
  const { cells, lines } = column;
  if (!dropsZeros(cells)) return false;
  const words = wordsOf(column);
  if (NAMES_CODES.test(words)) return true;
  if (NAMES_AMOUNTS.test(words)) return false;
  const rows = new Map(cells.map((cell, row) => [cell ?? "", row]));
  // Counting has no signs or units.
  if (rows.keys().some((cell) => /^[^\d.]+\d|\d[^\d.]/.test(cell) && readFigure(cell))) return false;
  const padded = rows.keys().filter((cell) => /^\d+\.0*[1-9]\d*0$/.test(cell)).toArray();
  const follows = (cell: string, last: string) => cell.endsWith(".10") && rows.has(cell.slice(0, -2) + last);
  const counts = !rows.keys().some((cell) => /\.0\d/.test(cell));
  if (counts && padded.some((cell) => follows(cell, "1") || follows(cell, "9"))) return true;
  const twin = padded.find((cell) => rows.has(cell.replace(/0+$/, "")));
  if (twin === undefined) return false;
  const shorter = twin.replace(/0+$/, "");
  const cause = `and line ${lines[rows.get(shorter)!]} has ${cite(shorter)}: one number, or two codes`;
  const remedy = `Set ${typeOption(column, "number")} or ${typeOption(column, "string")}`;
  throw cellProblem(column, rows.get(twin)!, cause, remedy);
}

/** A format gives all fractions one length, or ends none in a zero. Whether these keep to neither. */
function dropsZeros(cells: Column["cells"]): boolean {
  let [shortest, longestPadded] = [Infinity, 0];
  for (const cell of cells) {
    const point = cell === null ? -1 : cell.indexOf(".");
    if (point < 0) continue;
    const length = cell!.length - point - 1;
    shortest = Math.min(shortest, length);
    if (cell!.endsWith("0")) longestPadded = Math.max(longestPadded, length);
  }
  return longestPadded > shortest;
}
