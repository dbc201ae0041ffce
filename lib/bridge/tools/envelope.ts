/** A tool's result in the form that scripts and models get. */

// @ts-types="@types/papaparse"
import Papa from "papaparse";
import { Failure, messageOf } from "../../base/diagnostic.ts";
import { distinctNames } from "../../base/text.ts";
import { readForeignJson, readJson } from "../../eval/json_read.ts";
import { writeJson } from "../../eval/json_write.ts";
import { ScriptMap } from "../../eval/map.ts";
import { UNMETERED } from "../../eval/meter.ts";
import { Float, type Value } from "../../eval/values.ts";
import { sha256 } from "../journal/canonical.ts";
import type { RawResult } from "./backend.ts";
import type { Tool } from "./toolbox.ts";

type ReadJson = (text: string) => Value;

const PARSERS = {
  text: (output: string): Value => ScriptMap.of({ raw_output: output }),
  json: (output: string, read: ReadJson): Value => read(output),
  jsonl: (output: string, read: ReadJson): Value => output.split("\n").filter((line) => line.trim()).map(read),
  csv(output: string): Value {
    const { data: [names, ...rows], errors } = Papa.parse<string[]>(output, {
      delimiter: ",",
      skipEmptyLines: "greedy",
    });
    if (errors.length > 0) throw new Error(errors[0].message);
    const ragged = rows.findIndex((cells) => cells.length !== names.length);
    if (ragged >= 0) throw new Error(`Row ${ragged + 1} does not have as many cells as the header`);
    const keys = distinctNames(names ?? []);
    return rows.map((cells) => ScriptMap.from(keys.map((name, i) => [name, cells[i]])));
  },
};

interface CallMetadata {
  readonly scan_id: string;
  readonly timestamp: string;
  readonly duration_ms: number;
}

/** Indented JSON. */
export function envelope(
  tool: Tool,
  raw: RawResult,
  { scan_id, ...timing }: CallMetadata,
): string {
  const { failed, output, fields, inResults = {} } = raw;
  const results = parsed(tool, raw, readForeignJson);
  if (!failed) requireFit(tool, raw);
  for (const [key, value] of Object.entries(inResults)) {
    if (results instanceof ScriptMap && !results.has(key)) results.set(key, value);
  }
  const head = { status: failed ? "error" : "success", scan_id, tool: tool.name, ...fields, ...timing };
  return writeJson(
    ScriptMap.of({ ...head, output_hash: `sha256:${sha256(output)}`, results }),
    UNMETERED,
    2,
  );
}

function parsed({ manifest }: Tool, raw: RawResult, read: ReadJson): Value {
  const { failed, output, format = manifest.output.parser ?? manifest.output.format } = raw;
  try {
    // As after an HTTP 204.
    return format === "json" && !failed && output.trim() === "" ? null : PARSERS[format](output, read);
  } catch (thrown) {
    // What a tool writes when it fails is seldom in its usual format, and says more than a parser's complaint.
    if (failed) return PARSERS.text(output);
    throw new Failure("tool", `The tool ran, but its output is not ${format}: ${messageOf(thrown)}`);
  }
}

function requireFit(tool: Tool, raw: RawResult): void {
  if (!tool.validator || raw.answer === null) return;
  // To a schema, an integer past 64 bits is still an integer.
  const read = (text: string) => readJson(text, { oversized: (written) => new Float(nearest(Number(written))) });
  const answer = parsed(tool, raw.answer ? { ...raw, format: undefined, ...raw.answer } : raw, read);
  const misfit = tool.validator.misfit(answer, UNMETERED);
  if (misfit) throw new Failure("tool", `The tool ran, but its output does not fit its schema ${misfit}`);
}

function nearest(number: number): number {
  return Number.isFinite(number) ? number : Math.sign(number) * Number.MAX_VALUE;
}
