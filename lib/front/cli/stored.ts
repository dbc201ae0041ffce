/** What the commands on the store share. */

import { printableJson } from "../../base/text.ts";
import type { Output } from "../terminal/output.ts";

export function localTime(milliseconds: number): string {
  const time = Temporal.Instant.fromEpochMilliseconds(milliseconds).toZonedDateTimeISO(Temporal.Now.timeZoneId());
  return time.toPlainDateTime().toString({ smallestUnit: "second" }).replace("T", " ");
}

export function writeData(stdout: Output, data: unknown): void {
  stdout.writeLine(printableJson(JSON.stringify(data, null, 2)));
}
