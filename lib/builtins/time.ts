import { Failure } from "../base/diagnostic.ts";
import { epochUnitOf } from "../base/epoch.ts";
import { Quantity } from "../base/quantity.ts";
import { suggest } from "../base/suggest.ts";
import { cite } from "../base/text.ts";
import { now, sleep } from "../bridge/ambient.ts";
import { dateTime } from "../eval/arithmetic.ts";
import type { Implementations } from "../eval/callables.ts";
import { toDouble } from "../eval/numbers.ts";
import { showScalar } from "../eval/show.ts";
import type { Task } from "../eval/tasks/task.ts";
import { DateTime, type Integer, type Numeric } from "../eval/values.ts";
import { strftime } from "./strftime.ts";
import { strptime } from "./strptime.ts";

export function time(): Implementations {
  return {
    now: (cx) => now(cx),
    parse_time: (_cx, value: string | Integer, pattern?: string, zone?: string) => readTime(value, pattern, zone),
    timestamp: (cx, time: DateTime = now(cx)) => Math.floor(time.epochMilliseconds / 1000),

    format_time(_cx, given: DateTime | string | Integer, pattern?: string, zone?: string): string {
      const time = given instanceof DateTime ? given : readTime(given, undefined, zone);
      const local = zone === undefined ? undefined : inZone(time.epochMilliseconds, zone);
      if (pattern !== undefined) return strftime(pattern, time.epochMilliseconds, local?.timeZoneId);
      return local?.toString({ timeZoneName: "never" }) ?? String(time);
    },

    *sleep(cx, time: Quantity | Numeric): Task {
      const milliseconds = time instanceof Quantity ? time.amount : toDouble(time);
      if (milliseconds < 0) throw new Failure("value", `Cannot sleep for ${showScalar(time)}`);
      yield* sleep(cx, milliseconds);
      return null;
    },
  };
}

/** An instant, or what a clock or a calendar showed somewhere. */
type Written = Temporal.Instant | Temporal.PlainDateTime | Temporal.PlainDate;

export function readTime(value: string | Integer, pattern?: string, zone = "UTC"): DateTime {
  const timeZoneId = zone === "UTC" ? zone : inZone(0, zone).timeZoneId;
  if (typeof value !== "string" && pattern === undefined) return fromEpoch(value);
  const text = String(value).trim();
  const written = pattern === undefined ? fromIso(text) : strptime(text, pattern.trim());
  if (written instanceof Temporal.Instant) return dateTime(written.epochMilliseconds);
  try {
    const local = written instanceof Temporal.PlainDate
      ? written.toZonedDateTime(timeZoneId)
      : written.toZonedDateTime(timeZoneId, { disambiguation: "reject" });
    return dateTime(local.epochMilliseconds);
  } catch {
    if (Math.abs(written.year) > 9999) {
      throw new Failure("value", `Cannot read ${cite(text)} as a time: it is out of range`);
    }
    const message = `Cannot read ${cite(text)} as a time in ${timeZoneId}: its clocks skip that time, or show it twice`;
    throw new Failure("value", message, "Give it an offset, such as +01:00");
  }
}

function inZone(epochMilliseconds: number, zone: string): Temporal.ZonedDateTime {
  const instant = Temporal.Instant.fromEpochMilliseconds(epochMilliseconds);
  try {
    return instant.toZonedDateTimeISO(zone);
  } catch {
    const zones = Intl.supportedValuesOf("timeZone");
    const named = zones.find((each) => each.toLowerCase().endsWith(`/${zone.toLowerCase().replaceAll(" ", "_")}`));
    const hint = suggest(zone, zones) ?? 'Give a name such as "Europe/Berlin", or an offset such as "+09:00"';
    throw new Failure("value", `Unknown time zone ${cite(zone)}`, named ? `Did you mean ${cite(named)}?` : hint);
  }
}

function fromIso(text: string): Written {
  try {
    const start = text.slice(0, 64);
    if (/[T ]\d.*(?:Z|[+-]\d\d)/i.test(start)) return Temporal.Instant.from(text);
    return /[T ]\d/i.test(start) ? Temporal.PlainDateTime.from(text) : Temporal.PlainDate.from(text);
  } catch {
    const hint = /^\d{9,19}$/.test(text)
      ? epochUnitOf(BigInt(text))?.hint(`to_integer(${cite(text)})`) ?? "For seconds since 1970, use to_integer() first"
      : 'Write it as ISO 8601, such as "2030-05-06T09:00+09:00", or say how it is written, as in pattern: "%d/%m/%Y"';
    throw new Failure("value", `Cannot read ${cite(text)} as a time`, hint);
  }
}

function fromEpoch(seconds: Integer): DateTime {
  const unit = epochUnitOf(seconds);
  if (!unit) return dateTime(Number(seconds) * 1000);
  const message = `Cannot read ${seconds} as seconds since 1970: it looks like ${unit.name}`;
  throw new Failure("value", message, unit.hint(String(seconds)));
}
