/** Colour and width on a terminal. */

const COLOURS = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, blue: 34, magenta: 35, cyan: 36 } as const;

export type Colour = keyof typeof COLOURS;
export type Paint = (colour: Colour, text: string) => string;

export const plain: Paint = (_colour, text) => text;
export const coloured: Paint = (colour, text) => `\x1b[${COLOURS[colour]}m${text}\x1b[0m`;

const WIDE =
  /^[\u1100-\u115F\u2E80-\u303E\u3041-\uA4CF\uAC00-\uD7A3\uF900-\uFAFF\uFE30-\uFE6F\uFF01-\uFF60\uFFE0-\uFFE6\u{20000}-\u{3FFFD}\p{Emoji_Presentation}]|\uFE0F/u;

/** How many terminal cells a printable text takes. */
export function displayWidth(text: string): number {
  if (/^[ -~]*$/.test(text)) return text.length;
  let width = 0;
  for (const { segment } of new Intl.Segmenter().segment(text)) {
    // Half-width kana take a cell for their voicing mark too.
    if (WIDE.test(segment) || /.[\uFF9E\uFF9F]/.test(segment)) width += 2;
    else if (!/^[\p{Cf}\p{Mn}]+$/u.test(segment)) width += 1;
  }
  return width;
}

/** As much of a printable text as fits in so many cells, with an ellipsis if that is not all. */
export function truncate(text: string, width: number): string {
  if (displayWidth(text) <= width) return text;
  let [kept, left] = ["", width - 1];
  for (const { segment } of new Intl.Segmenter().segment(text)) {
    if ((left -= displayWidth(segment)) < 0) break;
    kept += segment;
  }
  return `${kept}…`;
}

/** Breaks a printable line between words. What is carried over is indented by `hang`. */
export function wrap(line: string, width: number, hang = ""): string {
  const rows = [""];
  let used = 0;
  for (const [piece, word] of line.matchAll(/ *([^ ]+)/g)) {
    const isCarried = used > 0 && used + displayWidth(piece) > width;
    if (isCarried) rows.push(hang + word);
    else rows[rows.length - 1] += piece;
    used = isCarried ? hang.length + displayWidth(word) : used + displayWidth(piece);
  }
  return rows.join("\n");
}

/** As `wrap`, for each line of a text. An indented line, or an item of a list, hangs a little further in. */
export function wrapProse(text: string, width: number): string {
  return text.split("\n").map((line) => {
    const [{ length }] = /^ *(?:[-+*] )?/.exec(line)!;
    return wrap(line, width, " ".repeat(length === 0 ? 0 : Math.min(length + (line[length - 2] === " " ? 2 : 0), 12)));
  }).join("\n");
}

/** Rows of cells as lines, with each column padded to its widest cell. */
export function alignColumns(rows: readonly (readonly string[])[]): string[] {
  const widths: number[] = [];
  for (const row of rows) row.forEach((cell, i) => widths[i] = Math.max(widths[i] ?? 0, displayWidth(cell)));
  return rows.map((row) =>
    row.map((cell, i) => cell + " ".repeat(widths[i] - displayWidth(cell))).join("  ").trimEnd()
  );
}
