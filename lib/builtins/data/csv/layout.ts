/** Where the table is in a file, and how it is split: as the options say, or else as its first rows show. */

import { findDelimiter } from "./delimiter.ts";
import { findHeader } from "./header.ts";
import type { CsvOptions } from "./options.ts";
import { Problem } from "./problem.ts";
import { withoutPadding } from "./rows.ts";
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
}

/** Excel's way to name the delimiter, on the first line. */
const DECLARED_DELIMITER = /^"?sep=([^"\n])"?(?=\n)/i;

export function findLayout(whole: string, options: CsvOptions): Layout {
  const { headerRow } = options;
  const normal = whole.includes("\r") ? whole.replace(/\r\n?/g, "\n") : whole;
  if (normal.includes("\0")) {
    const line = normal.slice(0, normal.indexOf("\0")).split("\n").length;
    throw new Problem(line, "has a zero byte, so this is not UTF-8 text", 'Try {encoding: "utf-16le"}');
  }
  const declared = DECLARED_DELIMITER.exec(normal);
  const firstLine = headerRow || 1;
  const text = fromLine(normal.slice(declared?.[0].length), firstLine);
  const delimiter = options.delimiter ?? declared?.[1] ?? findDelimiter(text, firstLine);
  const rows = sampleRows(text, delimiter, firstLine);
  if (headerRow && rows[0]?.line !== headerRow) {
    throw new Problem(headerRow, "holds no header", "Set header_row to the header's line, counting from 1");
  }
  if (rows.length === 0) return { text, firstLine, delimiter, headerLine: 0, names: [] };

  const top = headerRow === undefined ? findHeader(rows) : rows[0];
  return {
    text: top.spaced ? withoutPadding(text, delimiter) : text,
    firstLine,
    delimiter,
    headerLine: headerRow ?? top.line,
    names: headerRow === 0 ? top.cells.map(() => "") : top.cells,
  };
}

function fromLine(text: string, line: number): string {
  let start = 0;
  for (let passed = 1; passed < line && start < text.length; passed++) {
    start = text.indexOf("\n", start) + 1 || text.length;
  }
  return text.slice(start);
}
