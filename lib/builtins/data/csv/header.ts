/**
 * Which row names the columns. It is the first that spans the table; what stands above is a title or notes.
 *
 * Skipping a row that is data, or taking one for the header, would lose it silently. So a doubtful case needs evidence,
 * and the best is a column of numbers or dates with a word on top.
 */

import { cite } from "../../../syntax/text.ts";
import { isNumeral } from "./numerals.ts";
import { Problem } from "./problem.ts";
import { commonest, type Row } from "./sample.ts";

/** How far below the header a second one is looked for. */
const NEARBY_ROWS = 10;

/** `prose` says that a space follows each comma, as in a sentence. */
export function findHeader(rows: readonly Row[], prose: (row: Row) => boolean): Row {
  const width = commonest(rows.map(({ cells }) => cells.length).filter((length) => length > 1)) || 1;
  const span = Math.max(...rows.filter(({ cells }) => cells.length === width).map(extent));
  let at = rows.findIndex((row) => extent(row) >= span);

  // A row of several cells is no title. It is a note such as `Owner,Ann`, or else the header of ragged rows.
  const crowded = rows.findIndex((row) => filled(row).length > 1);
  if (crowded >= 0 && crowded < at) {
    const setApart = rows[at].afterBlank && rows[crowded].cells.length !== width;
    if (!setApart && evidence(rows, at).named === 0) at = crowded;
  }

  const header = rows[at];
  const { named, typed } = evidence(rows, at);
  if (typed > 0 && named === 0) {
    const remedy = `Use {header_row: 0} if the file has no header, or {header_row: ${header.line}} if this is it`;
    throw new Problem(header.line, "looks like data, not like a header", remedy);
  }
  const couldBeOneColumn = at > 0 && rows[at - 1].cells.length === 1 && (prose(header) || at === rows.length - 1);
  if (couldBeOneColumn && named === 0 && !header.afterBlank) {
    const remedy = `Use {header_row: ${header.line}} if it is, or a delimiter that the file lacks if it has one column`;
    throw new Problem(header.line, `may be the header, under the title ${cite(rows[at - 1].cells[0])}`, remedy);
  }
  const rival = rows.slice(0, at + NEARBY_ROWS).find((_, i) => i > at && isSecondHeader(rows, at, i));
  if (!rival) return header;
  const remedy = `Choose with {header_row: ${header.line}} or {header_row: ${rival.line}}`;
  throw new Problem(
    rival.line,
    `looks like a header or a row of units, below the header on line ${header.line}`,
    remedy,
  );
}

/** One word above a column of numbers is not enough: it may be a remark in an ordinary row. */
function isSecondHeader(rows: readonly Row[], headerAt: number, at: number): boolean {
  const { cells, afterBlank } = rows[at];
  if (rows.length - at < 3 || cells.join() === rows[headerAt].cells.join()) return false;
  if (cells.some((cell) => kindOf(cell) !== "text")) return false;
  const { named, typed } = evidence(rows, at);
  const opensBlock = afterBlank && !rows[at + 1].afterBlank;
  return named > 0 && named === typed && (opensBlock || (at === headerAt + 1 && (named > 1 || cells[0] === "")));
}

const NO_VALUE = /^(?:#?n\/?a|null|none|nan|unknown|tbd|[-?])?$/i;

/** Of the columns below a row, how many hold one kind of value, and how many of those the row tops with another kind. */
function evidence(rows: readonly Row[], at: number): { typed: number; named: number } {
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

/** Years are a kind of their own, since they often name columns of numbers. */
function kindOf(cell: string): "year" | "number" | "date" | "boolean" | "text" {
  if (/^(?:19|20)\d\d$/.test(cell)) return "year";
  if (isNumeral(cell) || /^\d+$/.test(cell)) return "number";
  if (/^\d{1,4}([-/.])\d{1,2}\1\d{1,4}(?!\d)/.test(cell)) return "date";
  return /^(?:true|false)$/i.test(cell) ? "boolean" : "text";
}

function filled({ cells }: Row): string[] {
  return cells.filter(Boolean);
}

/** How many cells a row has, up to its last filled one. */
function extent({ cells }: Row): number {
  return cells.findLastIndex(Boolean) + 1;
}
