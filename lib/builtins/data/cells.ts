/** What writing CSV and reading it agree on, so that text comes back as it was. */

/** Spreadsheets skip spaces before a formula, and some take the full-width signs too. */
const FORMULA = /^'*(?:[\t\r]|\s*[-=+@＝＋－＠])/;

/** Keeps a spreadsheet from running the text. What already looks guarded is guarded again, to tell the two apart. */
export function guarded(text: string): string {
  return FORMULA.test(text) ? `'${text}` : text;
}

export function unguarded(cell: string): string {
  return cell[0] === "'" && FORMULA.test(cell) ? cell.slice(1) : cell;
}

/** A no-break space, or an accent that is stored apart from its letter. */
export const LOOKALIKE = /[\xA0\u0300-\u036F\u1161-\u11C2\u3099\u309A]/;

/** Only letters with accents are composed: the whole of NFC would also replace the kanji of some names. */
const DECOMPOSED = /.(?:[\u0300-\u036F]|[\u1161-\u11C2]|\u3099|\u309A)+/gu;

/** Text as one would type it, so that what looks equal is equal. Quotes protect a cell from this. */
export function tidied(text: string): string {
  if (!LOOKALIKE.test(text)) return text.trim();
  return text.trim().replaceAll("\xA0", " ").replace(DECOMPOSED, (letter) => letter.normalize());
}

/** Decades of days. A column with more different cells than this does not repeat them. */
const MOST_REMEMBERED = 20_000;

/** Longer cells seldom repeat, and what is made of them would be a second copy of the table. */
const LONGEST_REMEMBERED = 200;

/** The same function, which works out only once a cell that repeats. */
export function remembered<T>(convert: (cell: string) => T): (cell: string) => T {
  const known = new Map<string, T>();
  return (cell) =>
    known.size === MOST_REMEMBERED || cell.length > LONGEST_REMEMBERED
      ? convert(cell)
      : known.getOrInsertComputed(cell, convert);
}
