/** All that stands below the header, split into cells. Totals, footers and ragged rows are still among them. */

import type { RunContext } from "../../../eval/context.ts";
import type { Task } from "../../../eval/tasks/task.ts";
import { LOOKALIKE, tidied } from "../cells.ts";
import type { Cell } from "./column.ts";
import { isValue, saysNothing } from "./kinds.ts";
import { labelIn } from "./labels.ts";
import type { Layout } from "./layout.ts";
import { Problem } from "./problem.ts";
import { batches, isBlank, isUnderline, lineCount, quotedCells } from "./rows.ts";

/** Rows are counted from 0, and blank ones are not counted. */
export interface Table {
  /** By column. */
  readonly cells: readonly Cell[][];
  readonly lines: number[];
  /** The rows that follow a blank row or a rule. */
  readonly afterGap: ReadonlySet<number>;
  /** How many cells each row has that does not fit the header. */
  readonly ragged: ReadonlyMap<number, number>;
  /** The rows that say what the header says. */
  readonly likeHeader: readonly number[];
  /** The columns in which a cell could be the label of a total. */
  readonly labelled: ReadonlySet<number>;
  /** For each column, whether it holds numbers, dates or booleans, to judge by its first rows. */
  readonly typed: readonly boolean[];
}

/** Room is made for up to so many cells before they are read, since a column that grows is copied again and again. */
const MOST_CELLS_AHEAD = 2 ** 23;

export function* readTable(cx: RunContext, layout: Layout, progress: (fraction: number) => void): Task<Table> {
  const { text, firstLine, delimiter, headerLine, names, width } = layout;
  // Each cell of a full row takes a character, so a wide header over many blank lines gets little room.
  const room = Math.min(
    lineCount(text),
    Math.floor(Math.min(text.length, MOST_CELLS_AHEAD) / Math.max(names.length, 1)),
  );
  const cells = names.map(() => new Array<Cell>(room));
  const lines = new Array<number>(room);
  let count = 0;
  const likeHeader: number[] = [];
  const afterGap = new Set<number>();
  const ragged = new Map<number, number>();
  const tidy = tidier(text, delimiter);
  const labelled = new Set<number>();
  const keepers = names.map((_, at) =>
    cellKeeper((cell) => {
      const kept = tidy(cell);
      if (labelIn(kept)) labelled.add(at);
      return kept;
    })
  );
  const isHeader = (row: string[]) => headerLine > 0 && names.every((name, i) => (row[i] ?? "").trim() === name);

  for (const batch of batches(text, delimiter, firstLine)) {
    batch.rows.forEach((row, i) => {
      if (batch.lines[i] <= headerLine) return;
      if (isBlank(row) || (count === 0 && isUnderline(row))) return void afterGap.add(count);
      if (isHeader(row)) likeHeader.push(count);
      if (row.length < width || (row.length > names.length && !isBlank(row.slice(names.length)))) {
        ragged.set(count, row.length);
      }
      for (let at = 0; at < names.length; at++) cells[at][count] = keepers[at](row[at] ?? "");
      lines[count++] = batch.lines[i];
    });
    if (batch.badQuote) {
      const { line, unclosed } = batch.badQuote;
      const cause = unclosed ? "opens a quote that is never closed" : "has text after a closing quote";
      throw new Problem(line, cause, 'Write a quote inside a quoted cell as "", or check the delimiter option');
    }
    progress(batch.offset / text.length);
    yield* cx.checkpoint();
  }
  for (const column of [lines, ...cells]) column.length = count;
  // A blank line after every row sets nothing apart.
  if (lines.every((_, row) => afterGap.has(row))) afterGap.clear();
  afterGap.delete(0);
  const [firstGap = Infinity] = afterGap;
  const typed = cells.map((column) => holdsValues(column, firstGap));
  return { cells, lines, afterGap, ragged, likeHeader, typed, labelled };
}

export function rowOf({ cells }: Table, row: number): Cell[] {
  return cells.map((column) => column[row] ?? null);
}

const SAMPLE_ROWS = 50;

/** What follows a gap may be another table, and is asked only if the rows above it are silent. */
function holdsValues(column: readonly Cell[], firstGap: number): boolean {
  const filled = (rows: number) => column.slice(0, rows).filter((cell) => !saysNothing(cell));
  const above = filled(Math.min(firstGap, SAMPLE_ROWS));
  const sample = above.length > 0 ? above : filled(SAMPLE_ROWS);
  const values = sample.filter(isValue).length;
  return values * 2 > sample.length || (values * 2 === sample.length && isValue(sample[0] ?? null));
}

/** Papa Parse does not tell which cells had quotes, so they are looked for when it first matters. */
function tidier(text: string, delimiter: string): (cell: string) => Cell {
  const tidy = LOOKALIKE.test(text) ? tidied : (cell: string) => cell.trim();
  let verbatim: ReadonlySet<string> | undefined;
  return (cell) => {
    const tidyCell = tidy(cell);
    if (tidyCell === "") return null;
    if (tidyCell === cell) return cell;
    verbatim ??= new Set(quotedCells(text, delimiter).filter((quoted) => tidy(quoted) !== quoted));
    return verbatim.has(cell) ? cell : tidyCell;
  };
}

/** A column with more different cells than this is not worth the search for repeats. */
const MOST_SHARED = 4096;

/** Gives one string for all cells that repeat, which spares the collector most of its work. */
function cellKeeper(tidy: (cell: string) => Cell): (cell: string) => Cell {
  const seen = new Map<string, Cell>();
  return (cell) => {
    const sharing = seen.size < MOST_SHARED;
    let kept = sharing ? seen.get(cell) : undefined;
    if (kept !== undefined) return kept;
    kept = tidy(cell);
    if (sharing) seen.set(cell, kept);
    return kept;
  };
}
