/** Which character separates the cells. Decimal commas and prose make counting useless, so each one is tried. */

import { cite } from "../../../base/text.ts";
import { readFigure } from "../../figures.ts";
import { isMissing } from "./column.ts";
import { Problem } from "./problem.ts";
import { withoutLongCells } from "./rows.ts";
import { commonest, type Row, sampleRows, startOf } from "./sample.ts";

export const CANDIDATES: readonly string[] = [",", ";", "\t", "|"];

interface Fit {
  readonly delimiter: string;
  /** The rows that have the commonest number of cells. */
  readonly regular: readonly Row[];
  /** The most of them that follow one another. */
  readonly run: number;
}

export function findDelimiter(text: string, firstLine: number): string {
  const start = withoutLongCells(startOf(text));
  const [best, second] = CANDIDATES.map((delimiter) => fit(delimiter, sampleRows(start, delimiter, firstLine)))
    .sort(byMerit);
  if (best.run === 0) return ",";
  if (best.delimiter === "," && second.run === 0 && isOneColumnOfNumbers(text)) return ";";
  if (byMerit(best, second) !== 0) return best.delimiter;
  // Nobody types a tab inside a cell.
  if (second.delimiter === "\t") return "\t";
  const cause = `could be split at ${cite(best.delimiter)} or at ${cite(second.delimiter)}`;
  throw new Problem(best.regular[0].line, cause, `Choose one, as in {delimiter: ${cite(second.delimiter)}}`);
}

function byMerit(a: Fit, b: Fit): number {
  return b.run - a.run || b.regular.length - a.regular.length;
}

function fit(delimiter: string, rows: readonly Row[]): Fit {
  const width = commonest(rows.map(({ cells }) => cells.length).filter((length) => length > 1));
  let [run, current] = [0, 0];
  for (const { cells } of rows) run = Math.max(run, current = cells.length === width ? current + 1 : 0);
  return { delimiter, run, regular: rows.filter(({ cells }) => cells.length === width) };
}

/** With decimal commas, under a header that has no comma. */
function isOneColumnOfNumbers(text: string): boolean {
  const [header, ...below] = sampleRows(text, ";", 1).map(({ cells }) => cells[0]);
  return below.length > 0 && !header.includes(",") && below.every((cell) => readFigure(cell) || isMissing(cell));
}
