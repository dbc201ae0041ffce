/** The first rows of a file, from which its layout is worked out. */

import { batches, isBlank, withoutPadding } from "./rows.ts";

export interface Row {
  readonly line: number;
  /** Trimmed. */
  readonly cells: readonly string[];
  readonly afterBlank: boolean;
  /** A space follows a delimiter, as in a sentence or in a table typed by hand. */
  readonly spaced: boolean;
}

const SAMPLE_ROWS = 200;
const SAMPLE_LENGTH = 256 * 1024;

/** Blank rows are left out. */
export function sampleRows(text: string, delimiter: string, firstLine: number): Row[] {
  const start = startOf(text);
  const written = start.split("\n");
  const sample: Row[] = [];
  let afterBlank = false;
  for (const { rows, lines } of batches(withoutPadding(start, delimiter), delimiter, firstLine)) {
    for (const [i, cells] of rows.entries()) {
      const blank = isBlank(cells);
      const spaced = written[lines[i] - firstLine].replace(/"[^"]*"?/g, '""').includes(`${delimiter} `);
      if (!blank) sample.push({ line: lines[i], cells: cells.map((cell) => cell.trim()), afterBlank, spaced });
      if (sample.length === SAMPLE_ROWS) return sample;
      afterBlank = blank;
    }
  }
  return sample;
}

export function startOf(text: string): string {
  const end = text.indexOf("\n", SAMPLE_LENGTH);
  return end < 0 ? text : text.slice(0, end);
}

/** Of several that are equally common, the largest. Zero if there are none. */
export function commonest(numbers: readonly number[]): number {
  const groups = [...Map.groupBy(numbers, (number) => number).values()];
  return groups.sort((a, b) => b.length - a.length || b[0] - a[0])[0]?.[0] ?? 0;
}
