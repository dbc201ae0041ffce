/** The kinds of file that `write_results` makes. In each, a text cell stays text for whatever opens the file. */

import { Failure } from "../../base/diagnostic.ts";
import { cite, listed } from "../../base/text.ts";
import { writeJson } from "../../eval/json_write.ts";
import { ScriptMap } from "../../eval/map.ts";
import type { Meter } from "../../eval/meter.ts";
import { showScalar } from "../../eval/show.ts";
import { AgentHandle, Callable, describe, isNumeric, type Value } from "../../eval/values.ts";
import { guarded, remembered, tidied } from "./cells.ts";
import { cellReader, columnNames } from "./columns.ts";

type Format = (value: Value, cx: Meter) => string;

const jsonLines: Format = (value, cx) => lines(Array.isArray(value) ? value : [value], (item) => writeJson(item, cx));

const FORMATS: ReadonlyMap<string, Format> = new Map([
  [".json", (value, cx) => `${writeJson(value, cx, 2)}\n`],
  [".jsonl", jsonLines],
  [".ndjson", jsonLines],
  [".csv", delimited(",")],
  [".tsv", delimited("\t")],
  [".md", markdown],
  [".markdown", markdown],
]);

export function formatFor(path: string): Format {
  const format = FORMATS.get(path.slice(path.lastIndexOf(".")).toLowerCase());
  if (format) return format;
  const hint = `End the name in ${listed([...FORMATS.keys()], "or")}, or write text with write_file()`;
  throw new Failure("value", `Cannot tell the format of ${cite(path)} from its extension`, hint);
}

interface Grid {
  readonly names: readonly string[];
  readonly rows: readonly Value[];
  readonly readers: readonly ((row: never) => Value)[];
}

/** A map is one row, and values that are not maps make one column. */
function asGrid(value: Value): Grid {
  const rows = Array.isArray(value) ? value : [value];
  if (rows.every((row) => row instanceof ScriptMap)) {
    const names = columnNames(rows);
    return { names, rows, readers: names.map(cellReader) };
  }
  if (rows.every((row) => Array.isArray(row))) {
    const length = rows.reduce((widest, row) => Math.max(widest, row.length), 0);
    const names = Array.from({ length }, (_, i) => `column_${i + 1}`);
    return { names, rows, readers: names.map((_, i) => (row: Value[]) => row[i] ?? null) };
  }
  return { names: ["value"], rows, readers: [(row) => row] };
}

/** `escape` gets everything but numbers, whose minus sign must stay one. */
function cellText(value: Value, escape: (text: string) => string, cx: Meter): string {
  if (typeof value === "string") return escape(value);
  if (value === null) return "";
  if (isNumeric(value)) return showScalar(value);
  if (value instanceof Callable || value instanceof AgentHandle) {
    throw new Failure("type", `Cannot write ${describe(value)} in a table`);
  }
  return escape(Array.isArray(value) || value instanceof ScriptMap ? writeJson(value, cx) : showScalar(value));
}

function rowText(
  { readers }: Grid,
  separator: string,
  escape: (text: string) => string,
  cx: Meter,
): (row: Value) => string {
  const escapes = readers.map(() => remembered(escape));
  return (row) => {
    let line = "";
    for (let i = 0; i < readers.length; i++) {
      line += (i > 0 ? separator : "") + cellText(readers[i](row as never), escapes[i], cx);
    }
    cx.reserve(line.length + 8);
    return line;
  };
}

/** Any common delimiter is quoted, since the program that opens the file may split at another than ours. */
const NEEDS_QUOTES = /[",;|\t\r\n]/;

function delimited(delimiter: string): Format {
  function escape(cell: string): string {
    const text = guarded(cell);
    return NEEDS_QUOTES.test(text) || tidied(text) !== text ? `"${text.replaceAll('"', '""')}"` : text;
  }
  return (value, cx) => {
    const grid = asGrid(value);
    if (grid.names.length === 0) return "";
    return `${grid.names.map(escape).join(delimiter)}\n${lines(grid.rows, rowText(grid, delimiter, escape, cx))}`;
  };
}

function markdown(value: Value, cx: Meter): string {
  // An underscore inside a word marks nothing.
  const escape = (text: string) =>
    text.replace(/[\\`*[\]<>|&~$]|(?<![\p{L}\d])_|_(?![\p{L}\d])/gu, "\\$&").replace(/\r\n?|\n/g, "<br>");
  const grid = asGrid(value);
  if (grid.names.length === 0) return "";
  const rules = grid.readers.map((read) => {
    const cells = grid.rows.map((row) => read(row as never));
    return cells.some(isNumeric) && cells.every((cell) => cell === null || isNumeric(cell)) ? "---:" : "---";
  });
  const cells = rowText(grid, " | ", escape, cx);
  const head = `| ${grid.names.map(escape).join(" | ")} |\n| ${rules.join(" | ")} |\n`;
  return head + lines(grid.rows, (row) => `| ${cells(row)} |`);
}

/** Joining flattens, so the pieces of each line can be collected young. */
const LINES_PER_JOIN = 1000;

function lines(items: readonly Value[], lineOf: (item: Value) => string): string {
  let text = "";
  for (let start = 0; start < items.length; start += LINES_PER_JOIN) {
    text += `${items.slice(start, start + LINES_PER_JOIN).map(lineOf).join("\n")}\n`;
  }
  return text;
}
