/** Reading a time by the patterns that `strftime.ts` writes. What the text does not settle is an error, not a guess. */

import { Failure } from "../base/diagnostic.ts";
import { cite } from "../base/text.ts";
import { DAYS, DIRECTIVE, MONTHS, SHORTHANDS } from "./strftime.ts";

/** `offset` is in minutes, and `half` is 0 before noon and 12 after. */
type Field =
  | "year"
  | "month"
  | "day"
  | "dayOfYear"
  | "weekday"
  | "hour"
  | "hour12"
  | "half"
  | "minute"
  | "second"
  | "millisecond"
  | "offset"
  | "epoch";

type Fields = Partial<Record<Field, number>>;

type Reader = readonly [Field, RegExp, ((text: string) => number)?];

const ONE_OR_TWO = / ?\d\d?/y;

function named(field: Field, names: readonly string[]): Reader {
  const short = names.map((name) => name.slice(0, 3).toLowerCase());
  return [
    field,
    new RegExp([...names, ...short].join("|"), "iy"),
    (text) => short.indexOf(text.slice(0, 3).toLowerCase()) + 1,
  ];
}

function minutesOf(offset: string): number {
  const [, sign, hours = 0, minutes = 0] = /([+-])(\d\d):?(\d\d)?/.exec(offset) ?? [];
  return (sign === "-" ? -1 : 1) * (60 * Number(hours) + Number(minutes));
}

/** By the letters of the directives that each reads. */
const READERS: readonly (readonly [string, Reader])[] = [
  ["Y", ["year", /\d{4}/y]],
  // As in POSIX.
  ["y", ["year", /\d\d/y, (text) => Number(text) + (Number(text) < 69 ? 2000 : 1900)]],
  ["m", ["month", ONE_OR_TWO]],
  ["B b", named("month", MONTHS)],
  ["d e", ["day", ONE_OR_TWO]],
  ["o", ["day", /\d\d?(?:st|nd|rd|th)/iy, parseInt]],
  ["j", ["dayOfYear", /\d{1,3}/y]],
  ["A a", named("weekday", DAYS)],
  ["H k", ["hour", ONE_OR_TWO]],
  ["I l", ["hour12", / ?(?:1[0-2]|0?[1-9])/y]],
  ["p P", ["half", /[ap]m/iy, (text) => /p/i.test(text) ? 12 : 0]],
  ["M", ["minute", ONE_OR_TWO]],
  ["S", ["second", ONE_OR_TWO]],
  ["L f", ["millisecond", /\d{1,9}/y, (text) => Number(text.padEnd(3, "0").slice(0, 3))]],
  // Other names of zones are ambiguous: CST is in Chicago and in Beijing.
  ["z :z Z", ["offset", /(?:UTC|GMT)?[+-](?:[01]\d|2[0-3])(?::?[0-5]\d)?|UTC|GMT|Z/iy, minutesOf]],
  ["s", ["epoch", /-?\d{1,11}/y]],
];

const BY_LETTER = new Map(READERS.flatMap(([letters, reader]) => letters.split(" ").map((letter) => [letter, reader])));

/** An instant if the text has an offset, and otherwise what a clock or a calendar showed. */
export function strptime(
  text: string,
  pattern: string,
): Temporal.Instant | Temporal.PlainDateTime | Temporal.PlainDate {
  const refuse = (reason: string) =>
    new Failure("value", `Cannot read ${cite(text)} by the pattern ${cite(pattern)}: ${reason}`);
  const fields: Fields = {};
  let at = 0;
  const expected = (what: string) =>
    refuse(`expected ${what}, found ${at < text.length ? cite(text.slice(at)) : "the end"}`);
  for (const [piece, , letter] of expanded(pattern).matchAll(new RegExp(`${DIRECTIVE.source}|\\s+|[^%\\s]+`, "gsu"))) {
    const reader = BY_LETTER.get(letter);
    if (reader) {
      const [field, shape, read = Number] = reader;
      const found = matchAt(shape, text, at);
      if (found === undefined) throw expected(piece);
      if ((fields[field] ??= read(found)) !== read(found)) throw refuse("two of its parts disagree");
      at += found.length;
    } else if (letter !== undefined && letter !== "%") throw refuse(`${cite(piece)} is no directive that can be read`);
    else if (piece.trim() === "") at += matchAt(/\s*/y, text, at)!.length;
    else if (text.startsWith(letter ?? piece, at)) at += (letter ?? piece).length;
    else throw expected(cite(letter ?? piece));
  }
  if (at < text.length) throw expected("the end");
  try {
    return assembled(fields, refuse);
  } catch (thrown) {
    throw thrown instanceof RangeError ? refuse("there is no such date or time") : thrown;
  }
}

function matchAt(shape: RegExp, text: string, at: number): string | undefined {
  shape.lastIndex = at;
  return shape.exec(text)?.[0];
}

function expanded(pattern: string): string {
  return pattern.replace(
    DIRECTIVE,
    (written, _, letter: string) =>
      letter in SHORTHANDS && !BY_LETTER.has(letter) ? expanded(SHORTHANDS[letter]) : written,
  );
}

function assembled(fields: Fields, refuse: (reason: string) => Failure): ReturnType<typeof strptime> {
  const { year, month, day, dayOfYear, weekday, hour12, half, minute, second, millisecond, offset, epoch } = fields;
  if (epoch !== undefined) return Temporal.Instant.fromEpochMilliseconds(1000 * epoch + (millisecond ?? 0));
  if (year === undefined) throw refuse("the pattern has no year");
  if (day !== undefined && month === undefined && dayOfYear === undefined) throw refuse("the pattern has no month");
  if ((hour12 === undefined) !== (half === undefined)) throw refuse("%I and %p need one another");
  const date = dayOfYear === undefined
    ? new Temporal.PlainDate(year, month ?? 1, day ?? 1)
    : new Temporal.PlainDate(year, 1, 1).add({ days: dayOfYear - 1 });
  if (date.year !== year) throw refuse("there is no such date or time");
  if (date.month !== (month ?? date.month) || date.day !== (day ?? date.day)) throw refuse("two of its parts disagree");
  if (weekday !== undefined && weekday !== date.dayOfWeek) throw refuse(`that day is a ${DAYS[date.dayOfWeek - 1]}`);
  const hour = hour12 === undefined ? fields.hour : hour12 % 12 + half!;
  if (hour === undefined && minute === undefined && second === undefined && offset === undefined) return date;
  const shown = date.toPlainDateTime(new Temporal.PlainTime(hour, minute, second, millisecond));
  return offset === undefined ? shown : shown.toZonedDateTime("UTC").toInstant().subtract({ minutes: offset });
}
