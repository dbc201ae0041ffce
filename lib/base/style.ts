/** Colour and width on a terminal. */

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

/** A test holds these to `string-width`, which would make every start slower. */
const WIDE =
  /^[\u1100-\u115F\u2329\u232A\u2630-\u2637\u268A-\u268F\u2E80-\u303E\u3041-\u3247\u3250-\uA4CF\uA960-\uA97F\uAC00-\uD7A3\uF900-\uFAFF\uFE10-\uFE19\uFE30-\uFE6F\uFF01-\uFF60\uFFE0-\uFFE6\u{16FE0}-\u{1B2FF}\u{1D300}-\u{1D376}\u{1F200}-\u{1F265}\u{20000}-\u{3FFFD}\p{Emoji_Presentation}]|^\p{Emoji}[\uFE0F\p{Emoji_Modifier}]/u;
const UNSEEN = /^[\p{Default_Ignorable_Code_Point}\p{Cf}\p{Mn}\p{Me}]+$/u;

/** Such as a vowel sign, or the voicing mark of half-width kana. */
const SPACING_MARK = /(?<!^)[\p{Mc}\uFF9E\uFF9F]/gu;

const PLAIN_ASCII = /^[ -~]*$/;

// deno-lint-ignore no-control-regex
const PAINT = /\x1b\[\d+m/g;

/** How many terminal cells a printable text takes. It may have been painted. */
export function displayWidth(text: string): number {
  const bare = text.replace(PAINT, "");
  if (PLAIN_ASCII.test(bare)) return bare.length;
  let width = 0;
  for (const character of graphemes(bare)) {
    if (!UNSEEN.test(character)) width += (WIDE.test(character) ? 2 : 1) + (character.match(SPACING_MARK)?.length ?? 0);
  }
  return width;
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
