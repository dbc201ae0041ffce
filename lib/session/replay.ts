/** Running a recording's inputs again, with today's files and policy, and nothing else of today's. */

import { Source } from "../base/source.ts";
import { readEnvironment } from "../bridge/environment.ts";
import { Arrivals } from "../bridge/handlers/arrivals.ts";
import { Player } from "../bridge/handlers/player.ts";
import { readRecording } from "../bridge/handlers/read_recording.ts";
import { inputOf } from "../bridge/handlers/strands.ts";
import { MASK } from "../bridge/known_secrets.ts";
import { offline } from "../project/project.ts";
import type { RuntimeOptions } from "../runtime/runtime.ts";
import { PROMPT } from "./declare.ts";
import { type Job, startJob } from "./jobs.ts";
import { migrateInputs } from "./migrations/recording1.ts";
import { type Comparison, inputsIn, Playback } from "./playback.ts";
import { outline, reload } from "./reload.ts";
import { NOTHING } from "./result.ts";
import { deserialise, type SavedSession } from "./snapshot/format.ts";
import { restore } from "./snapshot/restore.ts";
import { SESSION_ENDED, Workspace } from "./workspace.ts";

export interface Replay extends Comparison {
  readonly inputs: number;
  /** The first that has no output, since the recording ends in the middle of it. */
  readonly cutShort?: number;
  /** The secrets that read as a stand-in today. */
  readonly unset: readonly string[];
}

export async function replay(text: string, options: RuntimeOptions): Promise<Replay> {
  const project = offline(options.project);
  const { known: { mask, reveal }, unset } = readEnvironment(project);
  const recording = readRecording(text, reveal);
  const { header, lines } = recording;
  const roots = [header.root, project.root].filter((root) => root.length > 1).sort((a, b) => b.length - a.length);
  const masked = (text: string) => mask(text).replaceAll(encodeURIComponent(MASK), MASK);
  const plain = (text: string) =>
    roots.reduce((text, root) => text.replaceAll(root, "."), masked(recording.legacy?.asWorded(text) ?? text));
  // The player answers for them.
  const hostFunctions = Object.fromEntries(header.functions.map((name) => [name, () => null]));
  const workspace = new Workspace({ ...options, project, hostFunctions });
  const { runtime } = workspace;
  workspace.bridge.usualModel = header.model;

  const snapshot = JSON.stringify(header.snapshot) ?? "";
  let saved!: SavedSession;
  const files = header.files ?? deserialise(snapshot).session.sources.filter(({ name }) => name !== PROMPT)
    .map(({ name, text }) => outline(new Source(name, text)));
  const setUp: Job = function* (cx) {
    saved = yield* restore(workspace, cx, snapshot);
    yield* reload(workspace, cx, files);
    workspace.results.beginRecording(header.results);
    return NOTHING;
  };
  // With no lines, a player refuses every effect.
  const arrivals = new Arrivals(runtime.scheduler);
  await startJob(workspace, setUp, () => {}, { handler: new Player({ header, lines: [] }, arrivals, plain) }).result;

  const inputs = inputsIn(lines);
  if (recording.legacy) migrateInputs(inputs, saved);
  const playback = new Playback(workspace, new Player(recording, arrivals, plain), inputs);
  const outcome = await playback.play();
  for (const run of runtime.live) run.interrupt(SESSION_ENDED);
  await runtime.idle();

  const [whole, cut] = [true, false].map((isWhole) => inputs.filter(({ to }) => (to !== undefined) === isWhole));
  return { ...outcome, unset, inputs: whole.length, cutShort: cut[0] && inputOf(cut[0].line.task) };
}
