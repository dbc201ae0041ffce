/** A CSV file as people save it, to a list of records. Whatever would take a guess is a `Problem` instead. */

import { Failure } from "../../../base/diagnostic.ts";
import { cite, counted } from "../../../base/text.ts";
import type { RunContext } from "../../../eval/context.ts";
import { ScriptMap, Shape } from "../../../eval/map.ts";
import { toText } from "../../../eval/show.ts";
import type { Task } from "../../../eval/tasks/task.ts";
import type { Value } from "../../../eval/values.ts";
import { oneOf } from "../../options.ts";
import { findLayout, type Layout } from "./layout.ts";
import { columnType, type CsvOptions } from "./options.ts";
import { Problem } from "./problem.ts";
import { batches, isBlank } from "./rows.ts";
import { type Column, typedValues } from "./types.ts";

export { readCsvOptions } from "./options.ts";

export interface CsvFile {
  readonly path: string;
  readonly text: string;
  readonly warn: (warning: string) => void;
}

interface Body {
  /** By column. */
  readonly cells: (string | null)[][];
  readonly lines: number[];
  /** The lines of ragged rows. */
  readonly skipped: number[];
}

/** The share of the time that splitting takes, for the progress display. */
const SPLITTING = 0.7;

const TOTAL = /^\s*(?:(?:(?:grand |sub)?totals?|sum|summe|gesamt)\b|[合総小]計)/i;

export function* readCsv(cx: RunContext, { path, text, warn }: CsvFile, options: CsvOptions): Task<Value[]> {
  const progress = (fraction: number) => cx.run.user?.progress(`Reading ${cite(path)}`, fraction);
  try {
    const layout = findLayout(text, options);
    const body = yield* readBody(cx, layout, options, (fraction) => progress(fraction * SPLITTING));
    const { cells, lines, skipped } = body;
    if (skipped.length > 0) {
      warn(`Skipped ${counted(skipped.length, "ragged row")} of ${cite(path)}, from line ${skipped[0]}`);
    }
    const columns = nameColumns(cx, layout, body, options);
    const values = yield* typedValues(cx, columns, { delimiter: layout.delimiter, decimal: options.decimal, lines });
    progress(0.9);
    if (lines.length > 1 && TOTAL.test(cells.map((column) => column.at(-1)).find(Boolean) ?? "")) {
      warn(
        `Line ${lines.at(-1)} of ${cite(path)} looks like a total. It is read as a row; slice(rows, 0, -1) drops it`,
      );
    }
    const shape = Shape.of(columns.map(({ name }) => name));
    return lines.map((_, row) => {
      cx.charge(values.length);
      return new ScriptMap(shape, values.map((column) => column[row]));
    });
  } catch (thrown) {
    if (!(thrown instanceof Problem)) throw thrown;
    throw new Failure("value", `Cannot read ${cite(path)}: line ${thrown.line} ${thrown.message}. ${thrown.remedy}`);
  } finally {
    progress(1);
  }
}

function* readBody(
  cx: RunContext,
  layout: Layout,
  { ragged }: CsvOptions,
  progress: (fraction: number) => void,
): Task<Body> {
  const { text, firstLine, delimiter, headerLine, names } = layout;
  const body: Body = { cells: names.map(() => []), lines: [], skipped: [] };
  const keepers = names.map(cellKeeper);
  // A delimiter at the end of the header promises no further cell.
  const needed = names.findLastIndex(Boolean) + 1 || names.length;
  const isHeader = (cells: string[]) => headerLine > 0 && names.every((name, i) => (cells[i] ?? "").trim() === name);

  for (const { rows, lines, offset, badQuote } of batches(text, delimiter, firstLine)) {
    rows.forEach((cells, i) => {
      // Files that were joined repeat their header. In a single column, that could be a value.
      if (lines[i] <= headerLine || isBlank(cells) || (needed > 1 && isHeader(cells))) return;
      const tooMany = cells.length > names.length && !isBlank(cells.slice(names.length));
      if (tooMany || (cells.length < needed && ragged !== "fill")) {
        if (ragged === "skip") return void body.skipped.push(lines[i]);
        throw raggedRow(lines[i], cells.length, needed, headerLine);
      }
      body.lines.push(lines[i]);
      for (let at = 0; at < names.length; at++) body.cells[at].push(keepers[at](cells[at] ?? ""));
    });
    if (badQuote) {
      const cause = badQuote.unclosed ? "opens a quote that is never closed" : "has text after a closing quote";
      throw new Problem(
        badQuote.line,
        cause,
        'Write a quote inside a quoted cell as "", or check the delimiter option',
      );
    }
    progress(offset / text.length);
    yield* cx.checkpoint();
  }
  return body;
}

/** A column with more different cells than this is not worth the search for repeats. */
const MOST_SHARED = 4096;

/** Gives null for an empty cell, and one string for all that repeat, which spares the collector most of its work. */
function cellKeeper(): (cell: string) => string | null {
  const seen = new Map<string, string | null>();
  return (cell) => {
    const sharing = seen.size < MOST_SHARED;
    let kept = sharing ? seen.get(cell) : undefined;
    if (kept !== undefined) return kept;
    kept = cell.trim() === "" ? null : cell;
    if (sharing) seen.set(cell, kept);
    return kept;
  };
}

function raggedRow(line: number, found: number, needed: number, headerLine: number): Problem {
  const model = headerLine > 0 ? `the header on line ${headerLine}` : "the first row";
  const remedy = found < needed ? '{ragged: "fill"} pads' : '{ragged: "skip"} drops';
  return new Problem(
    line,
    `has ${counted(found, "cell")}, but ${model} has ${needed}`,
    `Check the delimiter and header_row options; ${remedy} such rows`,
  );
}

/** A column with neither a name nor a value is dropped. */
function nameColumns(cx: RunContext, { names, headerLine }: Layout, body: Body, options: CsvOptions): Column[] {
  const { types, headerRow } = options;
  const columns = new Map<string, Column>();
  body.cells.forEach((cells, i) => {
    if (names[i] === "" && cells.every((cell) => cell === null)) return;
    // Data frames leave the first column, their index, unnamed. Any other gap casts doubt on the header.
    if (names[i] === "" && i > 0 && headerRow === undefined) {
      const remedy = `If this is the header, confirm it with {header_row: ${headerLine}}`;
      throw new Problem(headerLine, `has no name for column ${i + 1}, which holds values`, remedy);
    }
    const name = names[i] || `column_${i + 1}`;
    if (columns.has(name)) {
      const remedy = "Rename one, or set header_row to another line (0 reads the file without a header)";
      throw new Problem(headerLine, `names two columns ${cite(name)}`, remedy);
    }
    const type = types instanceof ScriptMap ? types.get(name) : types;
    columns.set(name, { name, cells, type: type === undefined ? undefined : columnType(toText(type, cx)) });
  });
  if (types instanceof ScriptMap && columns.size > 0) {
    for (const name of types.keys()) oneOf(name, [...columns.keys()], 'Option "types" names the unknown column');
  }
  return [...columns.values()];
}
