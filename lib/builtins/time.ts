import { Failure } from "../base/diagnostic.ts";
import { epochUnitOf } from "../base/epoch.ts";
import { Quantity } from "../base/quantity.ts";
import { cite } from "../base/text.ts";
import { now, sleep } from "../bridge/ambient.ts";
import { dateTime } from "../eval/arithmetic.ts";
import type { Implementations } from "../eval/callables.ts";
import { toDouble } from "../eval/numbers.ts";
import { showScalar } from "../eval/show.ts";
import type { Task } from "../eval/tasks/task.ts";
import { DateTime, type Integer, type Numeric } from "../eval/values.ts";
import { strftime } from "./strftime.ts";

export function time(): Implementations {
  return {
    now: (cx) => now(cx),
    parse_time: (_cx, value: string | Integer) => readTime(value),
    timestamp: (cx, time: DateTime = now(cx)) => Math.floor(time.epochMilliseconds / 1000),

    format_time(_cx, given: DateTime | string | Integer, pattern?: string): string {
      const time = given instanceof DateTime ? given : readTime(given);
      return pattern === undefined ? String(time) : strftime(pattern, time.epochMilliseconds);
    },

    *sleep(cx, time: Quantity | Numeric): Task {
      const milliseconds = time instanceof Quantity ? time.amount : toDouble(time);
      if (milliseconds < 0) throw new Failure("value", `Cannot sleep for ${showScalar(time)}`);
      yield* sleep(cx, milliseconds);
      return null;
    },
  };
}

export function readTime(value: string | Integer): DateTime {
  if (typeof value !== "string") return fromEpoch(value);
  const text = value.trim();
  try {
    const hasOffset = /[T ]\d.*(?:Z|[+-]\d\d)/i.test(text.slice(0, 64));
    const moment = hasOffset ? Temporal.Instant.from(text) : Temporal.PlainDateTime.from(text).toZonedDateTime("UTC");
    return dateTime(moment.epochMilliseconds);
  } catch {
    const hint = /^\d{9,19}$/.test(text)
      ? epochUnitOf(BigInt(text))?.hint(`to_integer(${cite(text)})`) ?? "For seconds since 1970, use to_integer() first"
      : 'Write it as ISO 8601: "2030-05-06" or "2030-05-06T09:00+09:00"';
    throw new Failure("value", `Cannot read ${cite(value)} as a time`, hint);
  }
}

function fromEpoch(seconds: Integer): DateTime {
  const unit = epochUnitOf(seconds);
  if (!unit) return dateTime(Number(seconds) * 1000);
  const message = `Cannot read ${seconds} as seconds since 1970: it looks like ${unit.name}`;
  throw new Failure("value", message, unit.hint(String(seconds)));
}
