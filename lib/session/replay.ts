/** Running a recording's inputs again, with today's files and policy, and nothing else of today's. */

import { Source } from "../base/source.ts";
import { readEnvironment } from "../bridge/environment.ts";
import { Arrivals } from "../bridge/handlers/arrivals.ts";
import { Player } from "../bridge/handlers/player.ts";
import { readRecording, revealed } from "../bridge/handlers/read_recording.ts";
import { RunPlayer } from "../bridge/handlers/run_player.ts";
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
import { projectFor, rerun, startOf } from "./stored/rerun.ts";
import { SESSION_ENDED, Workspace } from "./workspace.ts";

interface Replay extends Comparison {
  readonly inputs: number;
  /** The first that has no output, since the recording ends in the middle of it. */
  readonly cutShort?: number;
  /** The secrets that read as a stand-in today. */
  readonly unset: readonly string[];
}

export async function replay(text: string, options: RuntimeOptions): Promise<Replay> {
  const { known: { mask, reveal, refer }, unset } = readEnvironment(offline(options.project));
  const recording = readRecording(text, reveal);
  const { header, lines } = recording;
  const start = header.run && startOf(header.run, reveal);
  const project = offline(start ? await projectFor(options.project, start) : options.project);
  const roots = [header.root, project.root].filter((root) => root.length > 1).sort((a, b) => b.length - a.length);
  const masked = (text: string) => mask(text).replaceAll(encodeURIComponent(MASK), MASK);
  const plain = (text: string) =>
    roots.reduce((text, root) => text.replaceAll(root, "."), masked(recording.legacy?.asWorded(text) ?? text));
  // The player answers for them.
  const hostFunctions = Object.fromEntries(header.functions.map((name) => [name, () => null]));
  const workspace = new Workspace({ ...options, project, hostFunctions });
  const { runtime } = workspace;
  workspace.bridge.usualModel = header.model;

  const arrivals = new Arrivals(runtime.scheduler);
  const inputs = inputsIn(lines);
  // A file that was run has no state before its first line.
  if (start?.kind !== "run") {
    // With no lines, a player refuses every effect.
    const refusing = new Player({ header, lines: [] }, arrivals, plain);
    const saved = await restoreState(workspace, refusing, start ? reveal : undefined);
    if (recording.legacy) migrateInputs(inputs, saved);
  }
  const player = start ? new RunPlayer(recording, arrivals, plain, refer) : new Player(recording, arrivals, plain);
  if (start && inputs[0]) inputs[0].stored = await rerun(workspace, player, start);
  const outcome = await new Playback(workspace, player, inputs).play();
  for (const run of runtime.live) run.interrupt(SESSION_ENDED);
  await runtime.idle();

  const [whole, cut] = [true, false].map((isWhole) => inputs.filter(({ to }) => (to !== undefined) === isWhole));
  return { ...outcome, unset, inputs: whole.length, cutShort: cut[0] && inputOf(cut[0].line.task) };
}

/** The state that the recording began in, with its files as they are today. Only a server's may refer to secrets. */
async function restoreState(
  workspace: Workspace,
  handler: Player,
  reveal?: (text: string) => string,
): Promise<SavedSession> {
  const { header } = handler.recording;
  const snapshot = JSON.stringify(header.snapshot) ?? "";
  const files = header.files ?? deserialise(snapshot).session.sources.filter(({ name }) => name !== PROMPT)
    .map(({ name, text }) => outline(new Source(name, text)));
  const withSecrets = reveal && ((saved: SavedSession) => revealed(JSON.stringify(saved), reveal) as SavedSession);
  let saved!: SavedSession;
  const setUp: Job = function* (cx) {
    saved = yield* restore(workspace, cx, snapshot, withSecrets);
    yield* reload(workspace, cx, files);
    workspace.results.beginRecording(header.results);
    return NOTHING;
  };
  await startJob(workspace, setUp, () => {}, { handler }).result;
  return saved;
}
