/** Numbers as spreadsheets and people write them. `read_csv` and `to_number` both read them here. */

import { integer } from "../eval/numbers.ts";
import { Float, type Numeric } from "../eval/values.ts";

export type DecimalMark = "." | ",";

export interface Figure {
  readonly value: Numeric;
  /** A currency, `%`, or nothing. */
  readonly unit: string;
  /** The decimal mark, if only one can read it. */
  readonly mark?: DecimalMark;
  /** Both marks can read `1.234`. Then `value` is the reading with a point, and this the other. */
  readonly withComma?: Numeric;
}

/** No figure is longer, so prose is turned away at once. */
const LONGEST = 400;

/** Codes that are also words, such as TOP and PHP, are left out. */
const CURRENCY_CODES = "USD EUR GBP JPY CNY RMB CHF CAD AUD NZD HKD SGD TWD KRW INR IDR THB MYR VND SEK NOK DKK PLN " +
  "CZK HUF UAH ILS AED ZAR NGN BRL MXN ARS CLP";
const CODE = `(?:${CURRENCY_CODES.replaceAll(" ", "|")})`;
const SYMBOL = String.raw`(?:US|CA?|AU?|NZ|HK|SG?|NT|MX|R|JP|CN)?\p{Sc}`;
const BEFORE = String.raw`${SYMBOL}|(?:${CODE}|kr\.?|Fr\.|Rs\.?|Rp)(?= |-.*[.,])|%`;
const AFTER = String.raw`${SYMBOL}(?: ?(?:US|CA|AU|NZ|GB))?|${CODE}|kr\.?|zł|Kč|[円元원%]`;
const WITH_UNIT = new RegExp(
  String.raw`^([-+(]?) ?(?:(${BEFORE}) *([-+(]?[\d.,].*|-)|([\d.,](?:.*[\d)-])?) ?(${AFTER})(\)?))$`,
  "u",
);

/** Where these are at home, a comma is for thousands. */
const WITH_DECIMAL_POINT = /^(?:(?!R)[A-Z]*[$£¥₹₩円元원]|USD|GBP|JPY|CNY|RMB|AUD|NZD|HKD|SGD|KRW|INR|Rs\.?)$/;

/** Groups are of three digits, or of two before the last as in India. */
function numeral(mark: string, separator: string): RegExp {
  const grouped = String
    .raw`[1-9]\d{0,2}(?:(?<s>[${separator} '’])\d{3}(?:\k<s>\d{3})*|(?:${separator}\d\d)+${separator}\d{3})`;
  return new RegExp(
    String.raw`^(?<sign>[-+]?)(?<whole>${grouped}|\d*)(?:${mark}(?<fraction>\d+))?(?:[eE](?<exponent>[-+]?\d+))?$`,
  );
}

const NUMERALS: Readonly<Record<DecimalMark, RegExp>> = { ".": numeral("\\.", ","), ",": numeral(",", "\\.") };

/** What could be read as a number, but is more likely a postcode, a telephone number, a part number or an address. */
const LIKELY_CODE = /^[-+]?0\d|^\+\d[\d ]{6,}$|^\d+[eE]\d+$|^(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)(?:\.|$)){4}$/;

/** The negatives of accountants. Without a mark or a unit, `(1)` may be a footnote and `1-` a grade. */
const NEGATIVE = /^\((\d.*)\)$|^(\d.*)-$/;

const SCALE = / ?(?:(k)|(m|mn|million)|b|bn|billion)$/i;

/** Undefined if the text is no number. Only when a number is `demanded` is a code taken for one. */
export function readFigure(text: string, demanded = false): Figure | undefined {
  return plainFigure(text) ?? dressedFigure(text, demanded);
}

/** So many digits, and the power of ten that divides them, are exact as doubles. The quotient is then rounded right. */
const EXACT_DIGITS = 15;

/** `-12` or `3.5`, as nearly all cells are. It is read by hand, for speed. */
function plainFigure(text: string): Figure | undefined {
  const start = text[0] === "-" ? 1 : 0;
  if (text.length === start || text.length > EXACT_DIGITS) return undefined;
  let digits = 0;
  let scale = 0;
  for (let at = start; at < text.length; at++) {
    const digit = text.charCodeAt(at) - 48;
    if (digit >= 0 && digit <= 9) {
      digits = digits * 10 + digit;
      scale *= 10;
    } else if (text[at] === "." && scale === 0) scale = 1;
    else return undefined;
  }
  const hasLeadingZero = text[start] === "0" && text.length > start + 1 && text[start + 1] !== ".";
  if (hasLeadingZero || scale === 1 || scale === 1000) return undefined;
  const signed = start === 0 ? digits : -digits;
  return scale === 0 ? { value: signed + 0, unit: "" } : { value: new Float(signed / scale), unit: "", mark: "." };
}

function dressedFigure(text: string, demanded: boolean): Figure | undefined {
  if (text.length > LONGEST || !/[-\d０-９]/.test(text)) return undefined;
  const [written, unit] = splitUnit(inAscii(text));
  const ordinary = unit === "%" ? undefined : ordinaryFigure(written);
  if (ordinary) return { value: ordinary.value, unit, mark: ordinary.mark };
  const sure = demanded || unit !== "";
  const [signed, shift] = splitScale(sure || /[.,]/.test(written) ? written.replace(NEGATIVE, "-$1$2") : written, unit);
  if (!sure && LIKELY_CODE.test(signed)) return undefined;
  const value = readNumeral(signed, ".", shift, demanded);
  if (!/[.,]/.test(signed)) return value === undefined ? undefined : { value, unit };
  const withComma = readNumeral(signed, ",", shift, demanded);
  if (value === undefined) return withComma === undefined ? undefined : { value: withComma, unit, mark: "," };
  return withComma === undefined ? { value, unit, mark: "." } : { value, unit, withComma };
}

/** A short cut for the usual ways to write money. */
function ordinaryFigure(written: string): Figure | undefined {
  if (/^-?[1-9]\d{0,2}(?:,\d{3})+\.\d\d$/.test(written)) return plainFigure(written.replaceAll(",", ""));
  if (!/^-?(?:[1-9]\d{0,2}(?:\.\d{3})+|\d+),\d\d$/.test(written)) return plainFigure(written);
  const figure = plainFigure(written.replaceAll(".", "").replace(",", "."));
  return figure && { value: figure.value, unit: "", mark: "," };
}

/**
 * Whether a figure that both marks can read is to be read with a point, when nothing around it tells. `plain` says that
 * it comes from where programs write, and so `1.234` is what it seems.
 */
export function suggestsPoint(text: string, { unit }: Figure, plain: boolean): boolean {
  const isAtHome = WITH_DECIMAL_POINT.test(unit);
  return /[,，]/.test(text) ? isAtHome : plain && (isAtHome || unit === "" || unit === "%");
}

function inAscii(text: string): string {
  if (/^[ -~£¥€]*$/.test(text)) return text.trim();
  return text.trim().replace(/[＄％（）＋-．０-９￡￥￦\xA0\u2009\u202F]/g, (wide) => wide.normalize("NFKC")).replace(
    "−",
    "-",
  );
}

function splitUnit(text: string): [written: string, unit: string] {
  const match = WITH_UNIT.exec(text);
  if (!match) return [text, ""];
  const [, opening, before, rest, digits, after, closing] = match;
  // The accounting format shows zero as `$ -`.
  if (before) return [rest === "-" ? "0" : opening + rest, before];
  return [opening + digits + closing, after];
}

/** `$1.5M` is money, where a bare `3M` could be anything. */
function splitScale(written: string, unit: string): [numeral: string, powerOfTen: number] {
  if (unit === "" || unit === "%") return [written, unit === "%" ? -2 : 0];
  const scale = SCALE.exec(written);
  return scale ? [written.slice(0, scale.index), scale[1] ? 3 : scale[2] ? 6 : 9] : [written, 0];
}

/** The point is moved in the text, since 1.1 / 100 is not 0.011. */
function readNumeral(text: string, mark: DecimalMark, shift: number, demanded: boolean): Numeric | undefined {
  const { sign, whole, fraction, exponent } = NUMERALS[mark].exec(text)?.groups ?? {};
  if (!(whole || fraction)) return undefined;
  const digits = whole.replace(/\D/g, "");
  if (fraction === undefined && exponent === undefined && shift === 0) {
    const value = digits.length <= 19 ? BigInt(sign + digits) : undefined;
    if (value !== undefined && BigInt.asIntN(64, value) === value) return integer(value);
    if (!demanded) return undefined;
  }
  const value = Number(`${sign}0${digits}.${fraction ?? 0}e${Number(exponent ?? 0) + shift}`);
  return Number.isFinite(value) ? new Float(value) : undefined;
}
