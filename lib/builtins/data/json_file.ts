import { Failure } from "../../base/diagnostic.ts";
import { JsonError } from "../../base/json.ts";
import { cite, shorten } from "../../base/text.ts";
import type { RunContext } from "../../eval/context.ts";
import { readJson } from "../../eval/json_read.ts";
import { RecordMaker } from "../../eval/map.ts";
import type { Value } from "../../eval/values.ts";

const LINES_EXTENSION = /\.(?:jsonl|ndjson)$/i;
const NO_VALUE = /^\s*(?:\/\/.*|\/\*(?:(?!\*\/).)*\*\/\s*)?$/;

/** For what is often found in place of a value. */
const HINTS: readonly (readonly [RegExp, string])[] = [
  [/^```/, "Delete the lines of the Markdown code fence"],
  [/^-?(?:NaN|Infinity)\b/, "JSON has no NaN or Infinity: write null"],
];

/** One document, or a list of the values on its lines. The name decides only for a file that could be either. */
export function readJsonFile(cx: RunContext, path: string, text: string): Value {
  const records = new RecordMaker();
  const progress = (fraction: number) => cx.run.user?.progress(`Reading ${cite(path)}`, fraction);

  function parse(piece: string, onOffset?: (offset: number) => void): Value | JsonError {
    try {
      return readJson(piece, { relaxed: true, records, charge: (steps) => cx.charge(steps), onOffset });
    } catch (thrown) {
      if (thrown instanceof JsonError) return thrown;
      throw thrown;
    }
  }

  function invalid({ column, reason }: JsonError, line: number, lines: readonly string[]): Failure {
    const found = shorten((lines[line - 1] ?? "").slice(column - 1), 20);
    const place = `at line ${line}, column ${column}: ${reason}${found === "" ? "" : ` at ${cite(found)}`}`;
    const hint = HINTS.find(([pattern]) => pattern.test(found))?.[1];
    return new Failure("value", `Cannot read ${cite(path)}: invalid JSON ${place}`, hint);
  }

  function readLines(lines: readonly string[]): Value[] {
    const values: Value[] = [];
    lines.forEach((line, i) => {
      if (i % 1000 === 0) progress(i / lines.length);
      const value = NO_VALUE.test(line) ? undefined : parse(line);
      if (value instanceof JsonError) throw invalid(value, i + 1, lines);
      if (value !== undefined) values.push(value);
    });
    return values;
  }

  try {
    const named = LINES_EXTENSION.test(path);
    const whole = parse(text, (offset) => progress(offset / text.length));
    if (!(whole instanceof JsonError) && !named) return whole;
    const lines = text.split(/\r\n?|\n/);
    const first = lines.find((line) => !NO_VALUE.test(line));
    if (first === undefined ? named : !(parse(first) instanceof JsonError)) return readLines(lines);
    if (text.trim() === "") throw new Failure("value", `Cannot read ${cite(path)}: it is empty`);
    if (whole instanceof JsonError) throw invalid(whole, whole.line, lines);
    // One document over several lines, saved under the wrong name.
    return Array.isArray(whole) ? whole : [whole];
  } finally {
    progress(1);
  }
}
