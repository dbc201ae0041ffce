/** What the commands on the store share. */

import { printableJson } from "../../base/text.ts";
import type { Output } from "../terminal/output.ts";

export function isoTime(milliseconds: number): string {
  return new Date(milliseconds).toISOString();
}

export function localTime(milliseconds: number): string {
  const time = Temporal.Instant.fromEpochMilliseconds(milliseconds).toZonedDateTimeISO(Temporal.Now.timeZoneId());
  return time.toPlainDateTime().toString({ smallestUnit: "second" }).replace("T", " ");
}

/** JSON text as data that is written back with its numbers just as they were. */
export function verbatim(json: string | undefined): unknown {
  return json && JSON.parse(
    json,
    (_key, value, context?: { source?: string }) => typeof value === "number" ? rawJson(context!.source!) : value,
  );
}

const rawJson = (JSON as unknown as { rawJSON(text: string): unknown }).rawJSON;

export function writeData(stdout: Output, data: unknown): void {
  stdout.writeLine(printableJson(JSON.stringify(data, null, 2)));
}
