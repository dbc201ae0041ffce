/** Numbers as spreadsheets and people write them. */

import { integer } from "../../../eval/numbers.ts";
import { Float, type Numeric } from "../../../eval/values.ts";

export type DecimalMark = "." | ",";

const PLAIN_INTEGER = /^-?(?:0|[1-9]\d{0,14})$/;
const PLAIN_FRACTION = /^-?(?:0|[1-9]\d{0,14})\.\d+$/;

/** Groups are of three digits, or of two before the last as in India. */
function numeral(mark: string, separator: string): RegExp {
  const grouped = String
    .raw`[1-9]\d{0,2}(?:(?<s>[${separator} '’\xA0\u2009\u202F])\d{3}(?:\k<s>\d{3})*|(?:${separator}\d\d)+${separator}\d{3})`;
  return new RegExp(
    String.raw`^(?<sign>[-+]?)(?<whole>${grouped}|\d*)(?:${mark}(?<fraction>\d+))?(?<exponent>[eE][-+]?\d+)?$`,
  );
}

const NUMERALS: Readonly<Record<DecimalMark, RegExp>> = { ".": numeral("\\.", ","), ",": numeral(",", "\\.") };

/** What could be read as a number, but is more likely a postcode, a telephone number, a part number or an address. */
const CODE = /^[-+]?0\d|^\+\d[\d ]{6,}$|^\d+[eE]\d+$|^(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)(?:\.|$)){4}$/;

/** Undefined if the text is no number. Only when a number is `demanded` is a code taken for one. */
export function readNumeral(cell: string, mark: DecimalMark, demanded = false): Numeric | undefined {
  if (PLAIN_INTEGER.test(cell)) return Number(cell) + 0;
  if (mark === "." && PLAIN_FRACTION.test(cell)) return new Float(Number(cell));
  const text = inAscii(cell.trim());
  const { sign, whole, fraction, exponent } = NUMERALS[mark].exec(text)?.groups ?? {};
  if (!(whole || fraction) || (!demanded && CODE.test(text))) return undefined;
  const digits = whole.replace(/\D/g, "");
  if (fraction === undefined && exponent === undefined) {
    const value = digits.length <= 19 ? BigInt(sign + digits) : undefined;
    if (value !== undefined && BigInt.asIntN(64, value) === value) return integer(value);
    if (!demanded) return undefined;
  }
  const value = Number(`${sign}0${digits}.${fraction ?? 0}${exponent ?? ""}`);
  return Number.isFinite(value) ? new Float(value) : undefined;
}

/**
 * Full-width digits, the typographic minus, and the negatives of accountants: `(5.00)` and `5.00-`, but not a footnote
 * `(1)` or a grade `1-`.
 */
function inAscii(text: string): string {
  return text.replace(/[＋-．０-９]/g, (wide) => wide.normalize("NFKC")).replace(/^−/, "-")
    .replace(/^\((\d+[.,].*)\)$|^(\d+[.,].*)-$/, "-$1$2");
}

export function isNumeral(cell: string): boolean {
  return (readNumeral(cell, ".") ?? readNumeral(cell, ",")) !== undefined;
}
