/** Where the table is in a file, and how it is split: as the options say, or else as its first rows show. */

import { findDelimiter } from "./delimiter.ts";
import { findHeader } from "./header.ts";
import type { CsvOptions } from "./options.ts";
import { Problem } from "./problem.ts";
import { lastLineOfRow, withLineFeeds, withoutPadding } from "./rows.ts";
import { sampleRows } from "./sample.ts";

export interface Layout {
  /** From `firstLine` on. */
  readonly text: string;
  readonly firstLine: number;
  readonly delimiter: string;
  /** Zero if there is no header. */
  readonly headerLine: number;
  /** One for each column, empty if it has none. */
  readonly names: readonly string[];
  /** How many cells a row must have. A delimiter at the end of the header promises no further one. */
  readonly width: number;
}

/** Excel's way to name the delimiter, on the first line. */
const DECLARED_DELIMITER = /^"?sep=([^"\n])"?(?=\n)/i;

export function findLayout(whole: string, options: CsvOptions): Layout {
  const { headerRow, lastRow } = options;
  const normal = withLineFeeds(whole);
  if (normal.includes("\0")) {
    const line = normal.slice(0, normal.indexOf("\0")).split("\n").length;
    throw new Problem(line, "has a zero byte, which text does not", 'Remove it, or try {encoding: "utf-16le"}');
  }
  const declared = DECLARED_DELIMITER.exec(normal);
  const firstLine = headerRow || 1;
  const rest = normal.slice(Math.max(declared?.[0].length ?? 0, startOfLine(normal, firstLine)));
  const upTo = (line?: number) => line === undefined ? rest : rest.slice(0, startOfLine(rest, line - firstLine + 2));
  const delimiter = options.delimiter ?? declared?.[1] ?? findDelimiter(upTo(lastRow), firstLine);
  const text = upTo(lastRow && lastLineOfRow(rest, delimiter, firstLine, lastRow));
  const rows = sampleRows(text, delimiter, firstLine);
  if (headerRow && rows[0]?.line !== headerRow) {
    throw new Problem(headerRow, "holds no header", "Set header_row to the header's line, counting from 1");
  }
  if (rows.length === 0) {
    // A quote that is broken once the padding is gone must be reported, not read as a table without columns.
    return { text: withoutPadding(text, delimiter), firstLine, delimiter, headerLine: 0, names: [], width: 0 };
  }

  const top = headerRow === undefined ? findHeader(rows) : rows[0];
  const names = headerRow === 0 ? top.cells.map(() => "") : top.cells;
  return {
    text: top.spaced ? withoutPadding(text, delimiter) : text,
    firstLine,
    delimiter,
    headerLine: headerRow ?? top.line,
    names,
    width: names.findLastIndex(Boolean) + 1 || names.length,
  };
}

function startOfLine(text: string, line: number): number {
  let start = 0;
  for (let passed = 1; passed < line && start < text.length; passed++) {
    start = text.indexOf("\n", start) + 1 || text.length;
  }
  return start;
}
