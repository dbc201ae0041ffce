/** Colour and width on a terminal. */

import defer * as stringWidth from "string-width";

const COLOURS = {
  bold: 1,
  dim: 2,
  underline: 4,
  inverse: 7,
  red: 31,
  green: 32,
  yellow: 33,
  blue: 34,
  magenta: 35,
  cyan: 36,
} as const;

export type Colour = keyof typeof COLOURS;
export type Paint = (colour: Colour, text: string) => string;

export const plain: Paint = (_colour, text) => text;
export const coloured: Paint = (colour, text) => `\x1b[${COLOURS[colour]}m${text}\x1b[0m`;

const PLAIN_ASCII = /^[ -~]*$/;

// deno-lint-ignore no-control-regex
const PAINT = /\x1b\[\d+m/g;

/** How many terminal cells a printable text takes. It may have been painted. */
export function displayWidth(text: string): number {
  const bare = text.replace(PAINT, "");
  return PLAIN_ASCII.test(bare) ? bare.length : stringWidth.default(bare);
}

/** What people take for the characters of a text. */
export function graphemes(text: string): Iterable<string> {
  return PLAIN_ASCII.test(text)
    ? text
    : Iterator.from(new Intl.Segmenter().segment(text)).map(({ segment }) => segment);
}

/** As much of a printable text as fits in so many cells, with an ellipsis if that is not all. */
export function truncate(text: string, width: number): string {
  if (displayWidth(text) <= width) return text;
  let [kept, left] = ["", width - 1];
  for (const segment of graphemes(text)) {
    if ((left -= displayWidth(segment)) < 0) break;
    kept += segment;
  }
  return `${kept}…`;
}

/** Rows of cells as lines, with each column padded to its widest cell. */
export function alignColumns(rows: readonly (readonly string[])[]): string[] {
  const widths: number[] = [];
  for (const row of rows) row.forEach((cell, i) => widths[i] = Math.max(widths[i] ?? 0, displayWidth(cell)));
  return rows.map((row) =>
    row.map((cell, i) => cell + " ".repeat(widths[i] - displayWidth(cell))).join("  ").trimEnd()
  );
}
