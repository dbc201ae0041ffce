/**
 * Which row names the columns. It is the first that spans the table, if what stands above can only be a title or notes.
 *
 * Skipping a row of data would lose it silently. So in doubt nothing is skipped, and the rows that do not fit the first
 * one are then reported as ragged.
 */

import { evidence, isLikeRowsBelow, kindOf, namesColumns } from "./kinds.ts";
import { isNote } from "./labels.ts";
import { Problem } from "./problem.ts";
import { commonest, type Row } from "./sample.ts";

const MOST_TITLES = 3;
const MOST_NOTES = 15;

export function findHeader(rows: readonly Row[]): Row {
  const candidate = pastWideTitles(rows, firstSpanning(rows));
  const above = rows.slice(0, candidate);
  const at = hasPreamble(rows, candidate) ? candidate : Math.max(0, above.findIndex((row) => !isCaption(row)));
  const { line } = rows[at];
  if (isLikeRowsBelow(rows, at)) {
    const remedy = `Use {header_row: 0} if the file has no header, or {header_row: ${line}} if this is it`;
    throw new Problem(line, "looks like data, not like a header", remedy);
  }
  const rival = rows.slice(0, at + MOST_NOTES).find((_, i) => i > at && isRival(rows, at, i));
  if (!rival) return rows[at];
  const before = rows[rows.indexOf(rival) - 1].line;
  const first = before > line ? `{last_row: ${before}}` : `{header_row: ${line}}`;
  const remedy = `Choose with ${first} or {header_row: ${rival.line}}`;
  throw new Problem(rival.line, `looks like a header or a row of units, below the header on line ${line}`, remedy);
}

function firstSpanning(rows: readonly Row[]): number {
  const width = commonest(rows.map(({ cells }) => cells.length).filter((length) => length > 1)) || 1;
  const span = Math.max(...rows.filter(({ cells }) => cells.length === width).map(extent));
  return rows.findIndex((row) => extent(row) >= span);
}

/** `Sales, first quarter` spans a table of two columns. */
function pastWideTitles(rows: readonly Row[], at: number): number {
  const next = rows.slice(0, at + MOST_TITLES + 1).findIndex((row, i) => i >= at && !isCaption(row));
  if (next <= at || isLikeRowsBelow(rows, next)) return at;
  return namesColumns(rows, next) || opensBlock(rows, next) || extent(rows[at]) > rows[next].cells.length ? next : at;
}

/** Whether the rows above one are no part of its table. */
function hasPreamble(rows: readonly Row[], at: number): boolean {
  const [above, header] = [rows.slice(0, at), rows[at]];
  const below = rows.slice(at + 1).filter(({ cells }) => !isNote(cells[0]));
  const titles = above.every(isCaption);
  const isGrid = (row: Row, i: number) => extent(row) > 2 && !isCaption(row) && extent(row) === extent(above[i + 1]);
  const isTableItself = above.some((row, i) =>
    (above.length - i > 2 && namesColumns(above, i)) || (above.length - i > 1 && isGrid(row, i))
  );
  const isFilledIn = below.filter((row) => extent(row) > 1).length * 2 > below.length;
  // An export that found nothing still has its title, padded to the width of the table.
  if (below.length === 0) {
    return titles && header.afterBlank && above.length <= MOST_TITLES &&
      above.every(({ cells }) => cells.length === header.cells.length);
  }
  if (above.length > MOST_NOTES || isTableItself || !isFilledIn) return false;
  if (namesColumns(rows, at)) return true;
  // All that is left to go by is the layout. A single column of names or addresses can have delimiters in it.
  if (header.cells.some((cell) => /@|:\/\//.test(cell))) return false;
  if (opensBlock(rows, at)) return titles || above.every(({ cells }) => cells.length !== header.cells.length);
  return titles && above.length <= MOST_TITLES && !header.spaced;
}

/** Whether a row below the header could as well be the header. One word above numbers may be just a remark. */
function isRival(rows: readonly Row[], headerAt: number, at: number): boolean {
  const [header, row] = [rows[headerAt], rows[at]];
  if (rows.length - at < 3 || row.cells.join() === header.cells.join()) return false;
  if (row.cells.some((cell) => kindOf(cell) !== "text")) return false;
  const { named, typed } = evidence(rows, at);
  if (named < typed) return false;
  if (at > headerAt + 1) return named > 0 && opensBlock(rows, at) && !isLikeRowsBelow(rows.toSpliced(at, 1), at - 1);
  if (named === 0) return header.spaced && !row.spaced && header.cells.some((cell) => cell.includes(" "));
  return named > 1 || row.cells[0] === "" || opensBlock(rows, at) || header.cells.some((cell) => /\d{4}/.test(cell));
}

/** A row that reads as a title, a comment or a label. */
function isCaption({ cells, spaced }: Row): boolean {
  return spaced || cells.filter(Boolean).length === 1 || /^#|:$/.test(cells[0]);
}

/** In a file with a blank line after every row, none does. */
function opensBlock(rows: readonly Row[], at: number): boolean {
  return rows[at].afterBlank && rows[at + 1]?.afterBlank === false;
}

/** How many cells a row has, up to its last filled one. */
function extent({ cells }: Row): number {
  return cells.findLastIndex(Boolean) + 1;
}
