/** Text in columns. */

import { alignColumns } from "./style.ts";
import { oneLine, printable } from "./text.ts";

type Row = readonly string[];

/** Its cells may hold anyone's text. Each stays on its line, and is measured as it will be shown. */
export function textTable(header: Row, rows: readonly Row[]): string {
  return alignColumns([header, ...rows].map((row) => row.map((cell) => printable(oneLine(cell))))).join("\n");
}
