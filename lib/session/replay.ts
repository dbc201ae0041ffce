/** Running a recording's inputs again, with today's files and policy, and nothing else of today's. */

import { readEnvironment } from "../bridge/environment.ts";
import { type Miss, Player } from "../bridge/worlds/player.ts";
import type { EffectLine, Line, Recording } from "../bridge/worlds/recording.ts";
import { awaits } from "../eval/world.ts";
import { forRecording, runInput } from "./commands/dispatch.ts";
import { Engine, type Surroundings } from "./engine.ts";
import { outputOf } from "./recorded.ts";
import { deserialise } from "./snapshot/format.ts";
import { restore } from "./snapshot/restore.ts";

interface Input {
  readonly number: number;
  readonly command: string;
  /** Its lines are from its command to its output. */
  readonly from: number;
  readonly to: number;
  readonly output: string;
  readonly interrupted: boolean;
}

export interface Difference {
  readonly number: number;
  readonly command: string;
  /** Absent if it is a run in the background that differs. */
  readonly outputs?: { readonly recorded: string; readonly replayed: string };
  readonly miss?: Miss;
  /** The denials that the input met today. */
  readonly denials: readonly string[];
}

export interface Replay {
  readonly inputs: number;
  readonly compared: number;
  /** The recording ends in the middle of an input, which is not replayed. */
  readonly isCutShort: boolean;
  readonly difference?: Difference;
  /** Up to the input that differs. */
  readonly unused: readonly EffectLine[];
}

export async function replay({ header, lines }: Recording, surroundings: Surroundings): Promise<Replay> {
  const project = {
    ...surroundings.project,
    switches: { ...surroundings.project.switches, offline: true, deaf: true },
  };
  const { mask } = readEnvironment(project);
  const roots = [header.root, project.root].filter((root) => root.length > 1).sort((a, b) => b.length - a.length);
  const plain = (text: string) => roots.reduce((text, root) => text.replaceAll(root, "."), mask(text));
  const player = new Player(lines, plain, surroundings.machine);
  // The player answers for them.
  const hostFunctions = Object.fromEntries(header.functions.map((name) => [name, () => null]));
  const engine = new Engine({ ...surroundings, project, hostFunctions, world: player });
  const inputs = inputsIn(lines);
  let compared = 0;

  async function play(input: Input): Promise<Difference | undefined> {
    const { number, command, from, to, output, interrupted } = input;
    const strand = String(number);
    await player.reach(from);
    if (missed() || !forRecording(command).isReplayed) return missed();
    player.begin(to);
    engine.monitor.clear();
    const interruption = new AbortController();
    const result = runInput(engine, command, { strand, signal: interruption.signal, cooperative: interrupted });
    if (interrupted) player.reach(to).then(() => interruption.abort());
    const shown = await outputOf(engine, result);
    player.end(strand, from, to);
    const recorded = plain(transcript(lines.slice(from, to), strand, output));
    const replayed = plain(transcript(player.output.splice(0), strand, shown));
    if (interrupted) return undefined;
    compared++;
    const miss = player.miss && awaits(strand, player.miss.asked.strand) ? player.miss : undefined;
    if (recorded === replayed && !miss) return missed();
    return { number, command, outputs: { recorded, replayed }, miss, denials: denials() };
  }

  function missed(): Difference | undefined {
    const { miss } = player;
    const input = miss && inputs[parseInt(miss.asked.strand) - 1];
    return input && { number: input.number, command: input.command, miss, denials: denials() };
  }

  function denials(): string[] {
    return engine.monitor.latest(Infinity).filter(({ event }) => event === "EffectDenied").map(({ detail }) => detail);
  }

  const saved = deserialise(JSON.stringify(header.snapshot) ?? "");
  await engine.replace(restore(saved, engine, engine.invocation({})), "", saved.spawned);
  let difference: Difference | undefined;
  for (const input of inputs) if ((difference = await play(input))) break;
  const cut = lines.findIndex((line, at) => "command" in line && at > (inputs.at(-1)?.to ?? -1));
  if (!difference) await player.reach(cut < 0 ? lines.length : cut);
  difference ??= missed();
  const unused = player.unused().filter(({ strand }) => parseInt(strand) <= (difference?.number ?? inputs.length));
  engine.bridge.background.abandon();
  await engine.end();
  await engine.bridge.background.drain();
  return { inputs: inputs.length, compared, isCutShort: cut >= 0, difference, unused };
}

function inputsIn(lines: readonly Line[]): Input[] {
  const inputs: Input[] = [];
  let opened: { command: string; from: number } | undefined;
  for (const [at, line] of lines.entries()) {
    if ("command" in line) opened = { command: line.command, from: at };
    if (!("output" in line) || !opened) continue;
    inputs.push({ ...opened, number: inputs.length + 1, to: at, output: line.output, interrupted: !!line.interrupted });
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
