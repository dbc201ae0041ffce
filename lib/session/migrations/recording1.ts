import { resolve } from "../../analysis/resolve.ts";
import { Source } from "../../base/source.ts";
import { parse } from "../../syntax/parse.ts";
import { isCommand } from "../commands/dispatch.ts";
import { PROMPT } from "../declare.ts";
import type { RecordedInput } from "../playback.ts";
import type { SavedSession } from "../snapshot/format.ts";
import { migrateSource } from "./source1.ts";

/** Gives each input of a recording of format 1 the code that means today what it meant then. */
export function migrateInputs(inputs: readonly RecordedInput[], start: SavedSession): void {
  const code = inputs.filter(({ line }) => !isCommand(line.command));
  const declared = code.map(({ line }) => resolve(parse(new Source(PROMPT, line.command))).variables);
  const soFar = new Set(start.variables.map(({ name }) => name));
  const all = new Set([...soFar, ...declared.flatMap((names) => [...names])]);
  code.forEach((input, i) => {
    input.migrated = new Source(PROMPT, migrateSource(input.line.command, all, soFar).text);
    for (const name of declared[i]) soFar.add(name);
  });
}
