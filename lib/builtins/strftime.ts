/** The patterns of `format_time`: strftime's, in English. */

import { Failure } from "../base/diagnostic.ts";
import { cite } from "../base/text.ts";

type Time = Temporal.ZonedDateTime;

export const DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split(" ");
export const MONTHS = "January February March April May June July August September October November December".split(
  " ",
);

export const DIRECTIVE = /%([-_0]?)(:?.?)/gsu;
const FILLS: Readonly<Record<string, string>> = { "-": "", "_": " ", "0": "0" };

const hour12 = ({ hour }: Time) => hour % 12 || 12;
const inCentury = (year: number) => year - 100 * Math.floor(year / 100);

/** Each with its width and what fills it. */
const NUMBERS: Readonly<Record<string, readonly [(time: Time) => number, number, string?]>> = {
  Y: [({ year }) => year, 4],
  y: [({ year }) => inCentury(year), 2],
  C: [({ year }) => Math.floor(year / 100), 2],
  m: [({ month }) => month, 2],
  d: [({ day }) => day, 2],
  e: [({ day }) => day, 2, " "],
  j: [({ dayOfYear }) => dayOfYear, 3],
  H: [({ hour }) => hour, 2],
  k: [({ hour }) => hour, 2, " "],
  I: [hour12, 2],
  l: [hour12, 2, " "],
  M: [({ minute }) => minute, 2],
  S: [({ second }) => second, 2],
  s: [({ epochMilliseconds }) => Math.floor(epochMilliseconds / 1000), 1],
  u: [({ dayOfWeek }) => dayOfWeek, 1],
  w: [({ dayOfWeek }) => dayOfWeek % 7, 1],
  U: [({ dayOfYear, dayOfWeek }) => Math.floor((dayOfYear + 6 - dayOfWeek % 7) / 7), 2],
  W: [({ dayOfYear, dayOfWeek }) => Math.floor((dayOfYear + 7 - dayOfWeek) / 7), 2],
  V: [({ weekOfYear }) => weekOfYear!, 2],
  G: [({ yearOfWeek }) => yearOfWeek!, 4],
  g: [({ yearOfWeek }) => inCentury(yearOfWeek!), 2],
};

const TEXTS: Readonly<Record<string, (time: Time) => string>> = {
  A: ({ dayOfWeek }) => DAYS[dayOfWeek - 1],
  a: ({ dayOfWeek }) => DAYS[dayOfWeek - 1].slice(0, 3),
  B: ({ month }) => MONTHS[month - 1],
  b: ({ month }) => MONTHS[month - 1].slice(0, 3),
  o: ({ day }) => day + (Math.floor(day / 10) !== 1 && ["th", "st", "nd", "rd"][day % 10] || "th"),
  p: ({ hour }) => hour < 12 ? "AM" : "PM",
  P: ({ hour }) => hour < 12 ? "am" : "pm",
  L: ({ millisecond }) => String(millisecond).padStart(3, "0"),
  z: ({ offset }) => offset.replaceAll(":", ""),
  ":z": ({ offset }) => offset,
  Z: (time) => time.timeZoneId === "UTC" ? "GMT" : zoneName(time),
  "%": () => "%",
};

/** Those that stand for another pattern. */
export const SHORTHANDS: Readonly<Record<string, string>> = {
  F: "%Y-%m-%d",
  T: "%H:%M:%S",
  R: "%H:%M",
  D: "%m/%d/%y",
  x: "%D",
  r: "%I:%M:%S %p",
  X: "%r",
  c: "%a %d %b %Y %X %Z",
  v: "%e-%b-%Y",
  h: "%b",
  f: "%L000",
  n: "\n",
  t: "\t",
};

function zoneName({ timeZoneId: timeZone, epochMilliseconds }: Time): string {
  const parts = new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "short" }).formatToParts(epochMilliseconds);
  return parts.find(({ type }) => type === "timeZoneName")!.value;
}

export function strftime(pattern: string, epochMilliseconds: number, zone = "UTC"): string {
  return expand(pattern, Temporal.Instant.fromEpochMilliseconds(epochMilliseconds).toZonedDateTimeISO(zone));
}

function expand(pattern: string, time: Time): string {
  return pattern.replace(DIRECTIVE, (written, flag: string, letter: string) => {
    if (letter in TEXTS) return TEXTS[letter](time);
    if (letter in SHORTHANDS) return expand(SHORTHANDS[letter], time);
    if (!(letter in NUMBERS)) {
      const hint = 'Write "%%" for a percent sign. ":help format_time" lists the directives';
      throw new Failure("value", `Unknown directive ${cite(written)} in the pattern ${cite(pattern)}`, hint);
    }
    const [read, width, fill = "0"] = NUMBERS[letter];
    const number = read(time);
    return (number < 0 ? "-" : "") + String(Math.abs(number)).padStart(width, FILLS[flag] ?? fill);
  });
}
