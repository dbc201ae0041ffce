/** What the commands on the store share. */

import { printableJson } from "../../base/text.ts";
import type { Output } from "../terminal/output.ts";

export function writeData(stdout: Output, data: unknown): void {
  stdout.writeLine(printableJson(JSON.stringify(data, null, 2)));
}
