/** A list of records as an aligned table that fits the terminal. */

import { displayWidth, type Paint, truncate } from "../../base/style.ts";
import { counted, quote, shorten } from "../../base/text.ts";
import { ScriptMap } from "../../eval/map.ts";
import type { Meter } from "../../eval/meter.ts";
import { show } from "../../eval/show.ts";
import { isNumeric, type Value } from "../../eval/values.ts";

const MOST_ROWS = 20;

/** Rather than squeeze a column further, the table leaves out its last ones. */
const NARROWEST = 10;
const GAP = 2;

/** Text that could be taken for another type, or whose ends could not be seen, is shown in quotes. */
const MISLEADING = /^(?:|\s.*|.*\s|-?(?:0|[1-9]\d*)(?:\.\d+)?|true|false|null|["[{].*)$/s;

interface Column {
  /** The name comes first. */
  readonly cells: readonly string[];
  readonly numeric: boolean;
  width: number;
}

/** Maps that mostly have the same keys. */
export function isTabular(value: Value): value is ScriptMap[] {
  if (!Array.isArray(value) || !value.every((row) => row instanceof ScriptMap)) return false;
  const rows = value.slice(0, MOST_ROWS);
  const names = namesOf(rows);
  return names.length > 0 && rows.every((row) => row.size * 2 >= names.length);
}

export function showTable(all: readonly ScriptMap[], cx: Meter, room: number, paint: Paint): string {
  const rows = all.slice(0, MOST_ROWS);
  const names = namesOf(rows);
  const columns = names.slice(0, room / GAP).map((name): Column => {
    const values = rows.map((row) => row.get(name));
    const cells = [bare(name, room), ...values.map((value) => cellText(value, cx, room))];
    const filled = values.filter((value) => value !== undefined && value !== null);
    return {
      cells,
      numeric: filled.length > 0 && filled.every(isNumeric),
      width: Math.max(...cells.map(displayWidth)),
    };
  });
  squeeze(columns, room);

  const line = (textOf: (column: Column) => string) => columns.map(textOf).join(" ".repeat(GAP)).trimEnd();
  const row = (at: number) =>
    line(({ cells, numeric, width }) => {
      const text = truncate(cells[at], width);
      const padding = " ".repeat(width - displayWidth(text));
      return numeric ? padding + text : text + padding;
    });
  const notes = [
    counted(all.length, "row") + (all.length > rows.length ? `, the first ${rows.length} shown` : ""),
    ...names.length > columns.length ? [counted(names.length - columns.length, "more column")] : [],
  ];
  return [
    paint("bold", row(0)),
    paint("dim", line(({ width }) => "─".repeat(width))),
    ...rows.map((_, i) => row(i + 1)),
    paint("dim", `(${notes.join("; ")})`),
  ].join("\n");
}

function namesOf(rows: readonly ScriptMap[]): string[] {
  return [...new Set(rows.flatMap((row) => row.keys()))];
}

function cellText(value: Value | undefined, cx: Meter, room: number): string {
  if (value === undefined) return "";
  if (typeof value !== "string") return show(value, cx, { budget: room });
  return MISLEADING.test(value) ? quote(shorten(value, room)) : bare(value, room);
}

/** On one line, with control characters spelt out. */
function bare(text: string, room: number): string {
  return quote(shorten(text, room)).slice(1, -1).replace(/\\(["\\])/g, "$1");
}

/**
 * Narrows the widest columns of text, and drops columns from the right if that is not enough. Numbers are never cut.
 */
function squeeze(columns: Column[], room: number): void {
  const total = (widthOf: (column: Column) => number) => columns.reduce((sum, each) => sum + GAP + widthOf(each), -GAP);
  const least = ({ numeric, width }: Column) => numeric ? width : Math.min(width, NARROWEST);
  while (columns.length > 1 && total(least) > room) columns.pop();
  for (let excess = total(({ width }) => width) - room; excess > 0; excess--) {
    const [widest] = columns.filter((column) => column.width > least(column)).sort((a, b) => b.width - a.width);
    if (widest) widest.width--;
  }
}
