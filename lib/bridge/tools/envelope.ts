/** A tool's result in the form that scripts and models get. */

import { type Schema, Validator } from "@cfworker/json-schema";
// @ts-types="@types/papaparse"
import Papa from "papaparse";
import { Failure, messageOf } from "../../base/diagnostic.ts";
import { readJson } from "../../eval/json_read.ts";
import { writeJson } from "../../eval/json_write.ts";
import { ScriptMap } from "../../eval/map.ts";
import type { Value } from "../../eval/values.ts";
import { sha256 } from "../journal/canonical.ts";
import type { RawResult } from "./backend.ts";
import type { Tool } from "./toolbox.ts";

const PARSERS = {
  text: (output: string): Value => ScriptMap.of({ raw_output: output }),
  json: (output: string): Value => readJson(output),
  jsonl: (output: string): Value => output.split("\n").filter((line) => line.trim()).map((line) => readJson(line)),
  csv(output: string): Value {
    const { data: [names, ...rows], errors } = Papa.parse<string[]>(output, {
      delimiter: ",",
      skipEmptyLines: "greedy",
    });
    if (errors.length > 0) throw new Error(errors[0].message);
    const ragged = rows.findIndex((cells) => cells.length !== names.length);
    if (ragged >= 0) throw new Error(`Row ${ragged + 1} does not have as many cells as the header`);
    return rows.map((cells) => ScriptMap.from(names.map((name, i) => [name, cells[i]])));
  },
};

/** A tool's output is capped, and is put in its envelope while no task runs. */
const UNMETERED = { charge(): void {}, reserve(): void {} };

export interface Occasion {
  readonly scan_id: string;
  readonly timestamp: string;
  readonly duration_ms: number;
}

/** Indented JSON. */
export function envelope(
  { name, manifest }: Tool,
  raw: RawResult,
  { scan_id, ...timing }: Occasion,
): string {
  const { failed, output, fields, inResults = {} } = raw;
  const format = raw.format ?? manifest.output.parser ?? manifest.output.format;
  let results: Value;
  try {
    // As after an HTTP 204.
    results = format === "json" && !failed && output.trim() === "" ? null : PARSERS[format](output);
  } catch (thrown) {
    // What a tool writes when it fails is seldom in its usual format, and says more than a parser's complaint.
    if (!failed) throw new Failure("tool", `The tool's output is not ${format}: ${messageOf(thrown)}`);
    results = PARSERS.text(output);
  }
  const { schema } = manifest.output;
  const errors = schema && !failed && !raw.format
    ? new Validator(withoutPatterns(schema)).validate(JSON.parse(writeJson(results, UNMETERED))).errors
    : [];
  for (const [key, value] of Object.entries(inResults)) {
    if (results instanceof ScriptMap && !results.has(key)) results.set(key, value);
  }
  const warnings = errors.length > 0 ? { schema_warnings: errors.slice(0, 20).map(({ error }) => error) } : undefined;
  const head = { status: failed ? "error" : "success", scan_id, tool: name, ...fields, ...timing };
  return writeJson(
    ScriptMap.of({ ...head, output_hash: `sha256:${sha256(output)}`, results, ...warnings }),
    UNMETERED,
    2,
  );
}

/** The validator would run them on JavaScript's regular expressions, which a tool's output could make hang. */
function withoutPatterns(schema: object): Schema {
  const isPattern = (key: string, value: unknown) =>
    key === "patternProperties" || (key === "pattern" && typeof value === "string");
  return JSON.parse(JSON.stringify(schema, (key, value) => isPattern(key, value) ? undefined : value));
}
