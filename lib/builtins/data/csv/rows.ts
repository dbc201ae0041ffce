/** CSV text to rows of cells, each with the line that it starts on. Lines end in `\n` by now. */

// @ts-types="@types/papaparse"
import Papa from "papaparse";

export interface Batch {
  readonly rows: string[][];
  readonly lines: number[];
  /** How much of the text has been read. */
  readonly offset: number;
  /** A line with a misplaced quote. The rows end before it. */
  readonly badQuote?: { readonly line: number; readonly unclosed: boolean };
}

/** Small enough that a batch's garbage dies young, and that a cancellation is soon noticed. */
const BATCH_LENGTH = 64 * 1024;

/** Gives at least one batch. */
export function* batches(text: string, delimiter: string, firstLine = 1): Generator<Batch, void> {
  let [start, line, length] = [0, firstLine, BATCH_LENGTH];
  do {
    const lineEnd = text.indexOf("\n", start + length);
    const piece = text.slice(start, lineEnd < 0 ? undefined : lineEnd);
    const { data, errors: [error] } = split(piece, delimiter);
    const unclosed = error?.code === "MissingQuotes";
    if (unclosed && lineEnd >= 0) {
      // The piece may have ended at a line break inside a cell.
      length = 2 * piece.length;
      continue;
    }
    const rows = error ? data.slice(0, error.row) : data;
    const hasLongCells = lineCount(piece) > rows.length;
    const lines = rows.map((cells) => {
      const first = line++;
      if (hasLongCells) { for (const cell of cells) if (cell.includes("\n")) line += cell.split("\n").length - 1; }
      return first;
    });
    [start, length] = [start + piece.length + 1, BATCH_LENGTH];
    yield { rows, lines, offset: start, badQuote: error && { line, unclosed } };
    if (error) return;
  } while (start < text.length);
}

/**
 * Papa's parser keeps its result, and is itself freed only by a full collection. So the rows are taken away from it,
 * which lets them die young. The whole text is one chunk.
 */
function split(text: string, delimiter: string): Papa.ParseResult<string[]> {
  const results: Papa.ParseResult<string[]>[] = [];
  const chunk = (result: Papa.ParseResult<string[]>) => results.push({ ...result, data: result.data.splice(0) });
  const config = { delimiter, newline: "\n", chunk } as const;
  Papa.parse(text, config);
  return results.pop()!;
}

export function lineCount(text: string): number {
  let count = 1;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) count++;
  return count;
}

/** The line on which the row ends that has `line` in it. */
export function lastLineOfRow(text: string, delimiter: string, firstLine: number, line: number): number | undefined {
  for (const { lines, badQuote } of batches(text, delimiter, firstLine)) {
    const next = [...lines, badQuote?.line ?? 0].find((start) => start > line);
    if (next !== undefined) return next - 1;
  }
}

const QUOTED = '"[^"]*(?:""[^"]*)*"';

/** A quoted cell, whichever the delimiter is. */
const ANY_QUOTED = `(?<![^,;|\\t\\r\\n])${QUOTED}`;

/** Under the wrong delimiter, the lines of one cell would pass for rows. */
export function withoutLongCells(text: string): string {
  return text.replace(new RegExp(ANY_QUOTED, "g"), (cell) => cell.includes("\n") ? '"…"' : cell);
}

/** In a file whose first line ends in a bare line feed, a carriage return between quotes is part of the text. */
export function withLineFeeds(text: string): string {
  const firstReturn = text.indexOf("\r");
  if (firstReturn < 0) return text;
  if (!text.slice(0, firstReturn).includes("\n")) return text.replace(/\r\n?/g, "\n");
  return text.replace(new RegExp(`(${ANY_QUOTED})|\r\n?`, "g"), (_, quoted) => quoted ?? "\n");
}

export function quotedCells(text: string, delimiter: string): IteratorObject<string> {
  const quoted = new RegExp(`(?<=^|\n|${RegExp.escape(delimiter)})${QUOTED}`, "g");
  return text.matchAll(quoted).map(([cell]) => cell.slice(1, -1).replaceAll('""', '"'));
}

const NOTHING_OR_A_RULE = /^\s*(?:[-=]{3,}\s*)?$/;

/** A rule of dashes across the table is blank too. */
export function isBlank(cells: readonly string[]): boolean {
  return cells.length === 1 ? cells[0].trim() === "" : cells.every((cell) => NOTHING_OR_A_RULE.test(cell));
}

/** Directly below the header, short dashes are a rule too, or say that a column has no unit. */
export function isUnderline(cells: readonly string[]): boolean {
  return cells.length > 1 && cells.every((cell) => /^-*$/.test(cell.trim()));
}

/** People type `a, b`, but a quote opens a cell only directly after the delimiter. */
export function withoutPadding(text: string, delimiter: string): string {
  const mark = RegExp.escape(delimiter);
  const padding = new RegExp(`(^|${mark})(?: *(${QUOTED})| +)`, "gm");
  return text.replace(padding, "$1$2");
}
