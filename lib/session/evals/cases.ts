/** The cases of an eval. All are read and checked before the first is run, since running costs money. */

import { Failure } from "../../base/diagnostic.ts";
import { MAX_DATA_BYTES } from "../../base/limits.ts";
import { cite } from "../../base/text.ts";
import { decode } from "../../bridge/decoding.ts";
import { readJsonFile } from "../../builtins/data/json_file.ts";
import { FRACTION_HINT } from "../../eval/access.ts";
import { checkType, isOption } from "../../eval/annotations.ts";
import type { RunContext } from "../../eval/context.ts";
import { ScriptMap } from "../../eval/map.ts";
import type { Task } from "../../eval/tasks/task.ts";
import { describe, type Value } from "../../eval/values.ts";
import { readBytes } from "../../project/reading.ts";
import { fromText } from "../../runtime/input.ts";
import { csvRows } from "./csv_cases.ts";
import { EXPECTED, type Field, Fields, type Row } from "./fields.ts";

export interface Case {
  /** As in "line 3". */
  readonly place: string;
  /** The agent's arguments, by name. */
  readonly input: ScriptMap;
  readonly expected?: Value;
  /** The cell that `expected` was read from, if nothing declares its type. */
  readonly expectedText?: string;
  /** With the columns that are neither. */
  readonly all: ScriptMap;
}

export interface Cases {
  readonly cases: readonly Case[];
  /** The columns that are no parameters. */
  readonly others: readonly string[];
}

/** `expected` is one of the fields, and the others are the agent's parameters. */
export function* readCases(cx: RunContext, path: string, wanted: readonly Field[]): Task<Cases> {
  const text = decode(readBytes(path, path, MAX_DATA_BYTES), path);
  const fields = new Fields(wanted);
  const isJson = /\.(?:json|jsonl|ndjson)$/i.test(path) || /^\s*(?:\[\s*)?\{/.test(text);
  const rows = text.trim() === ""
    ? []
    : isJson
    ? jsonRows(cx, path, text, fields)
    : yield* csvRows(cx, path, text, fields);
  if (rows.length === 0) throw new Failure("value", `Cannot read ${cite(path)}: it has no case`);
  const cases = rows.map((row) => inPlace(path, row.place, () => caseOf(cx, row, wanted)));
  return { cases, others: [...fields.others] };
}

function jsonRows(cx: RunContext, path: string, text: string, fields: Fields): Row[] {
  const read = readJsonFile(cx, path, text);
  return (Array.isArray(read) ? read : [read]).map((item, i) => {
    const place = `case ${i + 1}`;
    return inPlace(path, place, () => {
      if (!(item instanceof ScriptMap)) throw new Failure("value", `It must be an object, but is ${describe(item)}`);
      const names = fields.namesFor(item.keys());
      return { place, values: new Map(Array.from(item, ([, value], at) => [names[at], value])) };
    });
  });
}

function caseOf(cx: RunContext, { place, values, expectedText }: Row, fields: readonly Field[]): Case {
  const typed = new Map<string, Value>();
  for (const { name, type, mayBeLeftOut } of fields) {
    const given = values.get(name);
    if (given === undefined && mayBeLeftOut) continue;
    if (given === undefined && !(type && isOption(type))) {
      throw new Failure("value", `It has nothing for ${cite(name)}`);
    }
    const value = fromText(given ?? null, type, cx.definitions);
    if (type) checkType(value, type, cite(name), cx);
    typed.set(name, value);
  }
  const input = ScriptMap.from([...typed].filter(([name]) => name !== EXPECTED));
  return {
    place,
    input,
    expected: typed.get(EXPECTED),
    expectedText,
    all: ScriptMap.from(new Map([...values, ...typed])),
  };
}

function inPlace<T>(path: string, place: string, read: () => T): T {
  try {
    return read();
  } catch (thrown) {
    if (!(thrown instanceof Failure)) throw thrown;
    // A file can neither divide nor give a datetime's pattern.
    const hint = thrown.hint === FRACTION_HINT
      ? "Write an integer without a decimal point"
      : thrown.hint?.replace(/, or say how it is written.*/, "");
    throw new Failure(thrown.code, `Cannot read ${cite(path)}, ${place}. ${thrown.message}`, hint);
  }
}
