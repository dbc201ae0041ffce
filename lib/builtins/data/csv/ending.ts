/** Where the table ends. What follows is a footer, which is left out, or another table, which is a `Problem`. */

import { cite } from "../../../base/text.ts";
import type { Meter } from "../../../eval/meter.ts";
import { isValue, saysNothing } from "./kinds.ts";
import { isHeaded, isNote, labelIn } from "./labels.ts";
import { Problem } from "./problem.ts";
import { rowOf, type Table } from "./table.ts";

const MOST_NOTES = 30;

const SENTENCE = /^(?:\S+ ){4,}\S*\.$|^[^。]{5,}。$/;

/** The number of rows without the footer. `repeats` are the rows that repeat the header. */
export function findEnd(cx: Meter, table: Table, names: readonly string[], repeats: ReadonlySet<number>): number {
  const rows = table.lines.length;
  let start = rows;
  while (start > Math.max(1, rows - MOST_NOTES) && !repeats.has(start - 1) && couldBeNote(table, start - 1)) start--;
  let doubt: number | undefined;
  let end = start;
  for (; end < rows; end++) {
    const verdict = opensFooter(table, end);
    if (verdict === "yes") break;
    if (verdict === "perhaps") doubt ??= end;
  }
  for (let row = 1; row < end - 1; row++) {
    cx.charge(1);
    if (!repeats.has(row) && opensTable(table, names, row)) throw secondTable(table, row);
  }
  if (doubt === undefined) return end;
  const { lines } = table;
  const remedy = `Set {last_row: ${lines[doubt - 1]}} to leave it out, or {last_row: ${lines[end - 1]}} to keep it`;
  throw new Problem(
    lines[doubt],
    `has ${cite(rowOf(table, doubt).find(Boolean) ?? "")}, which could be a footer or data`,
    remedy,
  );
}

function couldBeNote(table: Table, row: number): boolean {
  const cells = rowOf(table, row);
  const filled = cells.filter((cell) => cell !== null);
  if (filled.length === 0 || (isLabelled(table, row) && !(filled.length === 1 && isNote(filled[0])))) return false;
  if (isHeaded(filled[0]) || startsOutOfPlace(table, row)) return true;
  if (cells.length === 1 || hasValues(table, row)) return false;
  return filled.length === 1 || table.typed.includes(true) || table.ragged.has(row);
}

/** It takes two signs: one in what the row says, and one in how it is set off from the data. */
function opensFooter(table: Table, row: number): "yes" | "perhaps" | "no" {
  const cells = rowOf(table, row);
  const filled = cells.filter((cell) => cell !== null);
  const [first] = filled;
  const afterGap = table.afterGap.has(row);
  const afterTotal = labelIn(rowOf(table, row - 1).find(Boolean) ?? null)?.alone ?? false;
  // Where rows of data have a single cell too, that is no sign.
  const afterLone = hasOneCell(table, row - 1);
  const isLone = filled.length === 1 && !afterLone;
  const outOfPlace = startsOutOfPlace(table, row);
  const isProse = !hasValues(table, row) && SENTENCE.test(filled.join(", "));

  if (isNote(first) && (afterGap || afterTotal || isLone || table.ragged.has(row))) return "yes";
  if (isHeaded(first) && (outOfPlace || (afterGap && !hasValues(table, row)))) return "yes";
  if ((afterGap || afterTotal) && (isProse || (isLone && outOfPlace))) return "yes";
  if (isLone && ((afterGap && afterTotal) || (outOfPlace && first.split(" ").length > 2))) return "yes";

  if (isLone && (outOfPlace || afterTotal || isProse)) return "perhaps";
  if (afterTotal && outOfPlace) return "perhaps";
  // A full row with a stray word for its id is data, even below a gap.
  const isFull = hasValues(table, row) && !cells.includes(null) && !isHeaded(first);
  return afterGap && !afterLone && !isFull ? "perhaps" : "no";
}

function hasValues(table: Table, row: number): boolean {
  return rowOf(table, row).some((cell, at) => table.typed[at] && isValue(cell));
}

function isLabelled(table: Table, row: number): boolean {
  return rowOf(table, row).some(labelIn);
}

/** With a word, where the other rows start with a number or a date. */
function startsOutOfPlace({ cells, typed }: Table, row: number): boolean {
  return cells.length > 1 && typed[0] && isWord(cells[0][row]);
}

function isWord(cell: string | null): boolean {
  return !saysNothing(cell) && !isValue(cell);
}

/** A header is a row of different words. Below a gap it takes one more sign, and otherwise two words among values. */
function opensTable(table: Table, names: readonly string[], row: number): boolean {
  const { afterGap, ragged, typed } = table;
  const isSetOff = afterGap.has(row) || (afterGap.has(row - 1) && hasOneCell(table, row - 1));
  if (!isSetOff && !startsWithLetter(table.cells[typed.indexOf(true)]?.[row])) return false;
  const cells = rowOf(table, row);
  const words = cells.filter((cell) => cell !== null);
  if (words.length < 2 || !words.every(isWord) || new Set(words).size < words.length) return false;
  const below = rowOf(table, row + 1);
  const overValues = cells.filter((cell, at) => cell !== null && typed[at] && !/^[#']/.test(cell)).length;
  if (!isSetOff) return overValues > 1 && below.some(isValue);
  return overValues > 0 || (ragged.has(row) && ragged.get(row) === ragged.get(row + 1)) ||
    cells.some((cell, at) =>
      cell === names[at] || (cell !== null && isValue(below[at]) && !isValue(table.cells[at][0]))
    );
}

/** Far cheaper than `isWord`, as it is asked of every row. */
function startsWithLetter(cell: string | null | undefined): boolean {
  return typeof cell === "string" && cell >= "A";
}

function hasOneCell(table: Table, row: number): boolean {
  return rowOf(table, row).filter(Boolean).length === 1;
}

function secondTable(table: Table, row: number): Problem {
  const { lines } = table;
  const last = lines[row > 1 && hasOneCell(table, row - 1) ? row - 2 : row - 1];
  const remedy = `Read the first with {last_row: ${last}} and the second with {header_row: ${lines[row]}}, ` +
    `or all as one with {last_row: ${lines.at(-1)}}`;
  return new Problem(lines[row], "looks like the header of a second table", remedy);
}
