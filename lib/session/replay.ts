/** Running a recording's inputs again, with today's files and policy, and nothing else of today's. */

import { readBoundary } from "../bridge/boundary.ts";
import { MASK, readEnvironment } from "../bridge/environment.ts";
import { Arrivals } from "../bridge/handlers/arrivals.ts";
import { Player } from "../bridge/handlers/player.ts";
import { readRecording } from "../bridge/handlers/read_recording.ts";
import { inputOf } from "../bridge/handlers/strands.ts";
import { offline } from "../project/project.ts";
import { orNone, readSource } from "../project/reading.ts";
import type { RuntimeOptions } from "../runtime/runtime.ts";
import { type Job, startJob } from "./inputs.ts";
import { migrateInputs } from "./migrations/recording1.ts";
import { type Comparison, inputsIn, Playback } from "./playback.ts";
import { NOTHING } from "./result.ts";
import type { SavedSession } from "./snapshot/format.ts";
import { restore } from "./snapshot/restore.ts";
import { SESSION_ENDED, Workspace } from "./workspace.ts";

export interface Replay extends Comparison {
  readonly inputs: number;
  /** The first that has no output, since the recording ends in the middle of it. */
  readonly cutShort?: number;
  /** The files that the starting state came from, and that have been edited since. */
  readonly stale: readonly string[];
  /** The secrets that read as a stand-in today. */
  readonly unset: readonly string[];
}

export async function replay(text: string, options: RuntimeOptions): Promise<Replay> {
  const project = offline(options.project);
  const { mask, reveal, unset } = readEnvironment(project);
  const recording = readRecording(text, reveal);
  const { header, lines } = recording;
  const roots = [header.root, project.root].filter((root) => root.length > 1).sort((a, b) => b.length - a.length);
  const masked = (text: string) => mask(text).replaceAll(encodeURIComponent(MASK), MASK);
  const plain = (text: string) => roots.reduce((text, root) => text.replaceAll(root, "."), masked(text));
  // The player answers for them.
  const hostFunctions = Object.fromEntries(header.functions.map((name) => [name, () => null]));
  const workspace = new Workspace({ ...options, project, hostFunctions });
  const { runtime, bridge } = workspace;

  let saved!: SavedSession;
  const setUp: Job = function* (cx) {
    saved = yield* restore(workspace, cx, JSON.stringify(header.snapshot) ?? "");
    return NOTHING;
  };
  await startJob(workspace, setUp, () => {}, {}).result;

  const inputs = inputsIn(lines);
  if (recording.legacy) migrateInputs(inputs, saved);
  const playback = new Playback(workspace, new Player(recording, new Arrivals(runtime.scheduler), plain), inputs);
  const outcome = await playback.play();
  for (const run of runtime.live) run.interrupt(SESSION_ENDED);
  await runtime.idle();

  const boundary = bridge.current(readBoundary);
  const stale = saved.sources.filter(({ name, text }) =>
    orNone(() => [readSource(boundary.admit(name, "read"))]).some((today) => today.text !== text)
  ).map(({ name }) => name);
  const [whole, cut] = [true, false].map((isWhole) => inputs.filter(({ to }) => (to !== undefined) === isWhole));
  return { ...outcome, stale, unset, inputs: whole.length, cutShort: cut[0] && inputOf(cut[0].line.task) };
}
