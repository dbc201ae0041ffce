/** The difference between two texts, for people. */

import { structuredPatch } from "diff";
import { counted, shorten } from "./text.ts";

const MOST_LINES = 60;
const WIDEST_LINE = 300;

/** Beyond this many changed lines, finding the fewest would take too long. */
const MOST_EDITS = 1000;

/** Lines of `before` begin with "-", and those of `after` with "+". */
export function diff(before: string, after: string): string[] {
  const options = { context: 2, maxEditLength: MOST_EDITS };
  const hunks = structuredPatch("", "", `${before}\n`, `${after}\n`, "", "", options)?.hunks;
  const whole = (mark: string, text: string) => text.split("\n", MOST_LINES / 2).map((line) => mark + line);
  const lines = hunks?.flatMap(({ lines }, i) => i > 0 ? [" …", ...lines] : lines) ??
    [...whole("-", before), ...whole("+", after)];
  const shown = lines.slice(0, MOST_LINES).map((line, i) => `${line[0]} ${excerpt(line, lines, i)}`.trimEnd());
  return lines.length > MOST_LINES ? [...shown, `… and ${counted(lines.length - MOST_LINES, "more line")}`] : shown;
}

/** As `diff`, for a change that someone is to agree to: no line that differs is left out or cut. */
export function wholeDiff(before: string, after: string): string[] {
  const hunks = structuredPatch("", "", before, after, "", "", { context: 3, maxEditLength: MOST_EDITS })?.hunks;
  const whole = (mark: string, text: string) =>
    text ? text.replace(/\n$/, "").split("\n").map((line) => mark + line) : [];
  const lines = hunks?.flatMap(({ lines }, i) => i > 0 ? [" …", ...lines] : lines) ??
    [...whole("-", before), ...whole("+", after)];
  return lines.filter((line) => line[0] !== "\\").map((line) => `${line[0]} ${line.slice(1)}`.trimEnd());
}

/** A long line is shown from just before the place where it differs from the one that it replaces. */
function excerpt(line: string, lines: readonly string[], at: number): string {
  const other = line[0] === "-"
    ? lines.find((each, i) => i > at && each[0] === "+")
    : lines.findLast((each, i) => line[0] === "+" && i < at && each[0] === "-");
  let same = 1;
  while (same < line.length && line[same] === other?.[same]) same++;
  const start = line.length > WIDEST_LINE && same > WIDEST_LINE / 2 ? same - WIDEST_LINE / 4 : 1;
  return (start > 1 ? "…" : "") + shorten(line.slice(start), WIDEST_LINE);
}
