/** `symbi replay`. */

import { Failure } from "../../base/diagnostic.ts";
import { diff } from "../../base/diff.ts";
import { MAX_DATA_BYTES } from "../../base/limits.ts";
import type { Paint } from "../../base/style.ts";
import { cite, counted, printable, shorten } from "../../base/text.ts";
import { decode } from "../../bridge/decoding.ts";
import type { EffectLine } from "../../bridge/handlers/recording.ts";
import { MASK } from "../../bridge/known_secrets.ts";
import { processMachine } from "../../bridge/machine.ts";
import type { Project } from "../../project/project.ts";
import { readBytes } from "../../project/reading.ts";
import type { RuntimeOptions } from "../../runtime/runtime.ts";
import type { Difference } from "../../session/playback.ts";
import { replay } from "../../session/replay.ts";
import type { Printers } from "../terminal/output.ts";

const MOST_LISTED = 5;

export async function replayFile(
  project: Project,
  file: string,
  { stdout, stderr }: Printers,
  debugging?: Partial<RuntimeOptions>,
): Promise<boolean> {
  const text = decode(readBytes(file, file, MAX_DATA_BYTES), file);
  const runtimeOptions = { project, machine: processMachine(), writeLine() {}, ...debugging };
  const { inputs, compared, cutShort, unset, difference, unused } = await replay(text, runtimeOptions)
    .catch((thrown) => {
      if (!(thrown instanceof Failure) || thrown.code !== "file") throw thrown;
      throw new Failure("file", `Cannot replay ${cite(file)}: ${thrown.message}`, thrown.hint);
    });
  const omitted = unused.filter((line) => line !== difference?.miss?.recorded);
  const omissions = listOf("Recorded, and not done now:", omitted.map(summaryOf));
  if (difference) {
    stdout.writeLine([...explain(difference, unset, stdout.paint), ...omissions].join("\n"));
    return false;
  }
  if (compared === 0) throw new Failure("file", `Cannot replay ${cite(file)}: it has no input to compare`);
  for (const line of omissions) stderr.writeLine(line);
  if (cutShort) stderr.writeLine(`Warning: The recording ends within input ${cutShort}, which was not replayed`);
  const others = inputs > compared ? `, and ${inputs - compared} not compared` : "";
  stdout.writeLine(`${stdout.paint("green", "No difference")}: ${counted(compared, "input")} replayed${others}`);
  return true;
}

function explain(
  { number, command, outputs, miss, denials }: Difference,
  unset: readonly string[],
  paint: Paint,
): string[] {
  const painted = (before: string, after: string) =>
    ["- recorded", "+ now", "", ...diff(before, after)].map(printable)
      .map((line) => line[0] === "-" ? paint("red", line) : line[0] === "+" ? paint("green", line) : line);
  const lines = [paint("bold", `Input ${number} differs: ${printable(shorten(command, 500))}`)];
  if (miss) {
    lines.push(`It asks for what was not recorded: ${summaryOf(miss.asked)}`);
    if (miss.recorded?.effect === miss.asked.effect) {
      lines.push(...painted(detailOf(miss.recorded), detailOf(miss.asked)));
    } else if (miss.recorded) lines.push(`The recording has instead: ${summaryOf(miss.recorded)}`);
  } else if (outputs) lines.push(...painted(outputs.recorded, outputs.replayed));
  return [
    ...lines,
    ...listOf("Denied now:", denials.map(printable)),
    ...listOf(`Not set, and so read as ${MASK}, which may be the cause:`, unset),
  ];
}

function listOf(title: string, items: readonly string[]): string[] {
  const more = items.length > MOST_LISTED ? [`… and ${items.length - MOST_LISTED} more`] : [];
  return items.length === 0 ? [] : [title, ...[...items.slice(0, MOST_LISTED), ...more].map((item) => `  ${item}`)];
}

function summaryOf({ effect, request = {} }: EffectLine): string {
  const { name, path, url, memory, conversation } = request;
  const subject = name ?? path ?? url ?? memory ??
    (Array.isArray(conversation) ? conversation.at(-1)?.content : undefined);
  return typeof subject === "string" ? `${effect} ${cite(subject)}` : effect;
}

/** With a text's own lines on lines of their own, so that a diff finds the ones that changed. */
function detailOf({ request }: EffectLine): string {
  return JSON.stringify(request, null, 2).replace(/\\(.)/g, (escape, letter) => letter === "n" ? "\n" : escape);
}
