/** Text in columns. */

import { displayWidth } from "./style.ts";
import { oneLine, printable } from "./text.ts";

type Row = readonly string[];

/** Its cells may hold anyone's text. Each stays on its line, and is measured as it will be shown. */
export function textTable(header: Row, rows: readonly Row[]): string {
  return alignColumns([header, ...rows].map((row) => row.map((cell) => printable(oneLine(cell))))).join("\n");
}

/** Rows of cells as lines, with each column padded to its widest cell. */
export function alignColumns(rows: readonly Row[]): string[] {
  const widths: number[] = [];
  for (const row of rows) row.forEach((cell, i) => widths[i] = Math.max(widths[i] ?? 0, displayWidth(cell)));
  return rows.map((row) =>
    row.map((cell, i) => cell + " ".repeat(widths[i] - displayWidth(cell))).join("  ").trimEnd()
  );
}
