/** One cell as a date, in the spellings of spreadsheets and people. */

export const DATE_ORDERS = ["dmy", "mdy", "ymd"] as const;

export type DateOrder = typeof DATE_ORDERS[number];

export interface WrittenDate {
  /** In the order written, with a month's name as its number. */
  readonly parts: readonly [string, string, string];
  /** If the spelling shows it. */
  readonly order?: DateOrder;
  /** What stands between the parts, if they are all digits. */
  readonly separator: string;
  /** As ISO 8601 has it, from the `T` on. Empty if there is none. */
  readonly time: string;
}

export const ISO_DATE = /^\d{4}-\d\d-\d\d(?:$|[T ]\d\d:\d\d[\d:.]*(?:Z| ?[-+][\d:]+)?$)/;

/** In English, German, French, Spanish, Italian, Portuguese and Dutch. */
const MONTHS: ReadonlyMap<string, string> = new Map([
  "january jan januar janvier janv enero ene gennaio gen janeiro januari",
  "february feb februar février févr febrero febbraio fevereiro fev februari",
  "march mar märz mär mrz mars marzo março maart mrt",
  "april apr avril avr abril abr aprile",
  "may mai mayo maggio mag maio mei",
  "june jun juni juin junio giugno giu junho",
  "july jul juli juillet juil julio luglio lug julho",
  "august aug août agosto ago augustus",
  "september sep sept septembre septiembre settembre set setembro",
  "october oct oktober okt octobre octubre ottobre ott outubro out",
  "november nov novembre noviembre novembro",
  "december dec dezember dez décembre déc diciembre dic dicembre dezembro",
].flatMap((names, i) => names.split(" ").map((name) => [name, String(i + 1)])));

const LONGEST = 64;
const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? /i;
const TIME =
  /(?:,? (?:at )?|T)(\d\d?)(:[0-5]\d(?::[0-5]\d(?:\.\d+)?)?)(?:\s?([ap])\.?m\.?)? ?(Z|UTC|GMT|[-+]\d\d:?\d\d)?$/i;

const YEAR_FIRST = /^(\d{4})(?:([-/.])(\d\d?)\2(\d\d?)|[年년.] ?(\d\d?)[月월.] ?(\d\d?)[日일.])$/;
/** With a short year, `1.2.10` and `1-2-10` are more likely codes. */
const YEAR_LAST = /^(?=.*\d{4}$|.*\/|.{8}$)(\d\d?)([-/]|\. ?)(\d\d?)\2(\d\d|\d{4})$/;
const DAY_THEN_NAME = /^(\d\d?)(?:st|nd|rd|th|er|\.)?[-/ ]?(?:de |of )?(\p{L}+)\.?,?[-/ ]?(?:de )?(\d\d|\d{4})$/iu;
const NAME_THEN_DAY = /^(\p{L}+)\.?[-/ ](\d\d?)(?:st|nd|rd|th)?(?:, ?|[-/ ])(\d\d|\d{4})$/iu;

/** Undefined if the cell is not spelt as a date. It may still be none, as 31 February is. */
export function writtenDate(cell: string): WrittenDate | undefined {
  if (cell.length > LONGEST) return undefined;
  const text = cell.trim().replace(WEEKDAY, "");
  const clock = TIME.exec(text);
  const time = clock ? isoTime(clock) : "";
  if (time === undefined) return undefined;
  const date = text.slice(0, clock?.index);
  let match: RegExpExecArray | null;
  if ((match = YEAR_LAST.exec(date))) return { parts: [match[1], match[3], match[4]], separator: match[2], time };
  if ((match = YEAR_FIRST.exec(date))) {
    return { parts: [match[1], match[3] ?? match[5], match[4] ?? match[6]], order: "ymd", separator: "", time };
  }
  const dayFirst = DAY_THEN_NAME.exec(date);
  if (!(match = dayFirst ?? NAME_THEN_DAY.exec(date))) return undefined;
  const [day, name] = dayFirst ? [match[1], match[2]] : [match[2], match[1]];
  const month = MONTHS.get(name.toLowerCase());
  return month === undefined ? undefined : { parts: [day, month, match[3]], order: "dmy", separator: "", time };
}

function isoTime([, hours, rest, half, zone = ""]: RegExpExecArray): string | undefined {
  if (Number(hours) > (half ? 12 : 23)) return undefined;
  const hour = half ? Number(hours) % 12 + (half.toLowerCase() === "p" ? 12 : 0) : Number(hours);
  return `T${twoDigits(hour)}${rest}${zone.replace(/^[a-z]+$/i, "Z").replace(/(?<=\d\d)(?=\d\d)/, ":")}`;
}

export function yearOf({ parts }: WrittenDate, order: DateOrder): string {
  return parts[order.indexOf("y")];
}

/** Undefined if there is no such day. A year of two digits is the first that ends in them, from `earliestYear` on. */
export function isoDate(date: WrittenDate, order: DateOrder, earliestYear: number): string | undefined {
  const [month, day] = [Number(date.parts[order.indexOf("m")]), Number(date.parts[order.indexOf("d")])];
  const written = yearOf(date, order);
  const year = written.length > 2 ? Number(written) : earliestYear + (Number(written) + 100 - earliestYear % 100) % 100;
  if (month < 1 || month > 12 || day < 1 || day > daysIn(month, year)) return undefined;
  return `${String(year).padStart(4, "0")}-${twoDigits(month)}-${twoDigits(day)}${date.time}`;
}

function daysIn(month: number, year: number): number {
  if (month !== 2) return [4, 6, 9, 11].includes(month) ? 30 : 31;
  return year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0) ? 29 : 28;
}

function twoDigits(number: number): string {
  return String(number).padStart(2, "0");
}

const DAY_ZERO = Date.UTC(1899, 11, 30);
const SECONDS_PER_DAY = 86_400;

/** `20300131`, or a spreadsheet's count of days. One of four digits is more likely a year. */
export function numberAsDate(cell: string): string | undefined {
  const [, ...parts] = /^(\d{4})(\d\d)(\d\d)$/.exec(cell) ?? [];
  if (parts.length > 0) return isoDate({ parts: [parts[0], parts[1], parts[2]], separator: "", time: "" }, "ymd", 0);
  if (!/^\d{5}(?:[.,]\d+)?$/.test(cell)) return undefined;
  const seconds = Math.round(Number(cell.replace(",", ".")) * SECONDS_PER_DAY);
  return new Date(DAY_ZERO + seconds * 1000).toISOString().slice(0, cell.length > 5 ? 19 : 10);
}
