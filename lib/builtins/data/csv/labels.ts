/** The words by which a row says that it is not data: that it sums up others, or is a note. */

import type { Cell } from "./column.ts";

export interface Label {
  /** Whether it is the whole cell, and not part of one such as `North total` or `Total Recall`. */
  readonly alone: boolean;
  /** `Total` could be a firm, where `Subtotal` could not. */
  readonly couldBeName: boolean;
  readonly isAverage: boolean;
}

const NAMES = "total|sum|summa|suma";
const TOTALS = "(?:grand|sub)[- ]?totals?|sous-total|total général|totals|totale|totaal|(?:zwischen|gesamt)?summe|" +
  "(?:ins)?gesamt|(?:gesamt)?ergebnis|razem|итого|всего";
const AVERAGES = "average|mean|avg|durchschnitt|mittelwert|moyenne";
const SPACED = `${TOTALS}|${NAMES}|${AVERAGES}`;
const UNSPACED = "[合総小總总集][計计]|[합소총]계|平均";

const AT_AN_END = new RegExp(
  `^[*\\s]*(?:(?:${SPACED})(?![a-zà-ÿ])|${UNSPACED})|(?:\\s(?:${SPACED})|${UNSPACED})[:：]?$`,
  "i",
);
const ALONE = new RegExp(`^[*\\s]*(?:${SPACED}|${UNSPACED})(?: ?\\(.*\\))?[*:：\\s]*$`, "i");
const NAME = new RegExp(`^(?:${NAMES})$`, "i");
const AVERAGE = new RegExp(`${AVERAGES}|平均`, "i");

const LONGEST = 80;

export function labelIn(cell: Cell): Label | undefined {
  if (
    cell === null || cell.length > LONGEST || isDigit(cell[0]) && isDigit(cell[cell.length - 1]) ||
    !AT_AN_END.test(cell)
  ) return undefined;
  return { alone: ALONE.test(cell), couldBeName: NAME.test(cell), isAverage: AVERAGE.test(cell) };
}

function isDigit(character: string): boolean {
  return character >= "0" && character <= "9";
}

const MADE = "exported|generated|printed|created|prepared|downloaded|retrieved|updated|last updated|run";
const HEADING = `sources?|notes?|quelle|stand|${MADE}`;

/** How notes begin, and hardly any name does. */
const NOTE = new RegExp(
  [
    String.raw`^(?:(?:${HEADING})(?: on| at| by)? ?:|(?:出典|出所|資料|注|備考)\d?[:：)）])`,
    String.raw`^(?:report |data )?(?:${MADE}) (?:(?:on|at|by|from)\b|\d)`,
    String.raw`^(?:[©※†]|[*#]+ |\x60{3}$|copyright .*\d{4}|page \d+ of \d+$|end of (?:report|file|data)$)`,
    String.raw`^\(?\d+ (?:rows?|records?|row\(s\))(?: \w+)?[.)]?$|^(?:total|rows|records)\b.*: ?\d`,
  ].join("|"),
  "i",
);
const HEADING_ALONE = new RegExp(`^(?:${HEADING})$`, "i");

export function isNote(cell: string): boolean {
  return NOTE.test(cell);
}

/** As a note is, if perhaps with the rest in the next cell. */
export function isHeaded(cell: string): boolean {
  return NOTE.test(cell) || HEADING_ALONE.test(cell);
}
