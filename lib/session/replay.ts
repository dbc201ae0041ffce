/** Running a recording's inputs again, with today's files and policy, and nothing else of today's. */

import { readBoundary } from "../bridge/boundary.ts";
import { readEnvironment } from "../bridge/environment.ts";
import { type Miss, Player } from "../bridge/handlers/player.ts";
import type { EffectLine, Line, Recording } from "../bridge/handlers/recording.ts";
import { awaits } from "../eval/handler.ts";
import { offline } from "../project/project.ts";
import { orNone, readSource } from "../project/reading.ts";
import { isReplayed, runInput } from "./commands/dispatch.ts";
import { Engine, type RuntimeOptions } from "./engine.ts";
import { outputOf } from "./recorded.ts";
import { deserialise } from "./snapshot/format.ts";
import { restore } from "./snapshot/restore.ts";

interface Input {
  readonly number: number;
  readonly command: string;
  /** Its lines are from its command to its output. */
  readonly from: number;
  readonly to: number;
  readonly end: Extract<Line, { output: string }>;
}

export interface Difference {
  readonly number: number;
  readonly command: string;
  /** If it is these that differ. */
  readonly outputs?: { readonly recorded: string; readonly replayed: string };
  readonly miss?: Miss;
  /** The denials that the input met today. */
  readonly denials: readonly string[];
  /** An earlier input that was stopped part of the way, and may have left other values behind today. */
  readonly stopped?: number;
}

export interface Replay {
  readonly inputs: number;
  readonly compared: number;
  /** The recording ends in the middle of an input, which is not replayed. */
  readonly isCutShort: boolean;
  /** The files that the starting state came from, and that have been edited since. */
  readonly stale: readonly string[];
  readonly difference?: Difference;
  /** Up to the input that differs. */
  readonly unused: readonly EffectLine[];
}

export async function replay({ header, lines }: Recording, runtimeOptions: RuntimeOptions): Promise<Replay> {
  const project = offline(runtimeOptions.project);
  const { mask } = readEnvironment(project);
  const roots = [header.root, project.root].filter((root) => root.length > 1).sort((a, b) => b.length - a.length);
  const plain = (text: string) => roots.reduce((text, root) => text.replaceAll(root, "."), mask(text));
  const player = new Player(lines, plain, runtimeOptions.machine);
  // The player answers for them.
  const hostFunctions = Object.fromEntries(header.functions.map((name) => [name, () => null]));
  const engine = new Engine({ ...runtimeOptions, project, hostFunctions, handler: player });
  const inputs = inputsIn(lines);
  let compared = 0;

  async function play(input: Input): Promise<Difference | undefined> {
    const { number, command, from, to, end } = input;
    const strand = String(number);
    const isOwn = (other: string) => awaits(strand, other);
    await player.reach(from);
    if (missed() || !isReplayed(command)) return missed();
    player.begin(to);
    const interruption = new AbortController();
    const result = runInput(engine, command, { strand, signal: interruption.signal, cooperative: end.interrupted });
    if (end.interrupted) player.reach(to).then(() => interruption.abort());
    const shown = await outputOf(engine, result);
    player.end(strand, from, to);
    const printed = player.output.splice(0);
    const { miss } = player;
    // How far it had come when it was stopped is chance.
    const wasStopped = end.interrupted || end.timed_out;
    const ranOn = wasStopped && miss && isOwn(miss.asked.strand) && !miss.recorded;
    if (ranOn) player.miss = undefined;
    if (end.interrupted || ranOn) return missed();
    compared++;
    const recorded = plain(transcript(wasStopped ? [] : lines.slice(from, to), strand, end.output));
    const replayed = plain(transcript(wasStopped ? [] : printed, strand, shown));
    if (miss && isOwn(miss.asked.strand)) return missed();
    if (recorded !== replayed) return differenceIn(strand, { outputs: { recorded, replayed } });
    return missed() ?? differenceIn(player.thwarted(isOwn));
  }

  function missed(): Difference | undefined {
    return differenceIn(player.miss?.asked.strand, { miss: player.miss });
  }

  function differenceIn(strand?: string, facts: Pick<Difference, "outputs" | "miss"> = {}): Difference | undefined {
    if (strand === undefined) return undefined;
    const { number, command } = inputs[parseInt(strand) - 1];
    const denials = player.denials.filter((each) => parseInt(each.strand) === number).map(({ message }) =>
      mask(message)
    );
    const stopped = inputs.slice(0, number - 1).findLast(({ end }) => end.interrupted || end.timed_out)?.number;
    return { number, command, denials: [...new Set(denials)], stopped, ...facts };
  }

  const saved = deserialise(JSON.stringify(header.snapshot) ?? "");
  await engine.replace(restore(saved, engine, engine.invocation({})), "", saved.spawned);
  let difference: Difference | undefined;
  for (const input of inputs) if ((difference = await play(input))) break;
  const cut = lines.findIndex((line, at) => "command" in line && at > (inputs.at(-1)?.to ?? -1));
  if (!difference) await player.reach(cut < 0 ? lines.length : cut);
  difference ??= missed() ?? differenceIn(player.thwarted((strand) => parseInt(strand) <= inputs.length));
  const unused = player.unused().filter(({ strand }) => parseInt(strand) <= (difference?.number ?? inputs.length));
  engine.bridge.background.abandon();
  await engine.end();
  await engine.bridge.background.drain();
  const boundary = engine.bridge.current(readBoundary);
  const stale = saved.sources.filter(({ name, text }) =>
    orNone(() => [readSource(boundary.admit(name, "read"))]).some((today) => today.text !== text)
  ).map(({ name }) => name);
  return { stale, inputs: inputs.length, compared, isCutShort: cut >= 0, difference, unused };
}

function inputsIn(lines: readonly Line[]): Input[] {
  const inputs: Input[] = [];
  let opened: { command: string; from: number } | undefined;
  for (const [at, line] of lines.entries()) {
    if ("command" in line) opened = { command: line.command, from: at };
    if (!("output" in line) || !opened) continue;
    inputs.push({ ...opened, number: inputs.length + 1, to: at, end: line });
    opened = undefined;
  }
  return inputs;
}

/** What an input printed, task by task, and then its result. */
function transcript(lines: readonly Line[], strand: string, result: string): string {
  const printed = lines.filter((line) => "printed" in line).filter((line) => awaits(strand, line.strand))
    .sort((a, b) => a.strand.localeCompare(b.strand, "en", { numeric: true }));
  return [...printed.map((line) => line.printed), result].join("\n");
}
