/** The one input of a recording that was made from a stored run: its work, with today's files. */

import { z } from "zod";
import { Failure, throwIfAny } from "../../base/diagnostic.ts";
import { readBoundary } from "../../bridge/boundary.ts";
import type { Player } from "../../bridge/handlers/player.ts";
import { revealed } from "../../bridge/handlers/read_recording.ts";
import type { Header } from "../../bridge/handlers/recording.ts";
import { isBackground } from "../../bridge/handlers/strands.ts";
import { readJson } from "../../eval/json_read.ts";
import { writeJson } from "../../eval/json_write.ts";
import { UNMETERED } from "../../eval/meter.ts";
import { asFailure } from "../../eval/tasks/faults.ts";
import type { Task } from "../../eval/tasks/task.ts";
import { openProject, type Project } from "../../project/project.ts";
import { readSource } from "../../project/reading.ts";
import type { FromOutside } from "../../runtime/spec.ts";
import { parse } from "../../syntax/parse.ts";
import type { Job } from "../jobs.ts";
import { neededBy } from "../needed_files.ts";
import type { Result } from "../result.ts";
import type { Workspace } from "../workspace.ts";
import { answerOf, originOf } from "./execution.ts";
import { callJob, deliveryJob, fileJob, type Start } from "./work.ts";

/** The output of a run that has no end of its own. A replay gives the same if it gets as far. */
export const NO_END = "(It goes on until the stored steps end)";

const [TEXT, FLAG] = [z.string(), z.boolean().optional()];
const COMMON = z.object({ config: TEXT.optional(), allowUnenforced: FLAG, agent: TEXT, input: TEXT.optional() });
const START: z.ZodType<Start> = z.discriminatedUnion("kind", [
  COMMON.extend({
    kind: z.literal("run"),
    agent: TEXT.optional(),
    labels: z.array(TEXT).optional(),
    args: z.array(TEXT).optional(),
    asPrompt: FLAG,
    cooperative: FLAG,
  }),
  COMMON.extend({ kind: z.literal("delivery"), path: TEXT, input: TEXT, event: TEXT.optional() }),
  COMMON.extend({
    kind: z.literal("call"),
    caller: TEXT,
    form: z.enum(["arguments", "names", "message"]),
    isFromOutside: FLAG,
  }),
]);

type RecordedRun = NonNullable<Header["run"]>;

export interface Rerun {
  readonly job: Job;
  readonly origin: Partial<FromOutside>;
}

/** Of a result in JSON, if there is one. */
export function outputOf(json: string | undefined): string {
  return json === undefined ? "" : writeJson(readJson(json), UNMETERED, 2);
}

/** `reveal` puts back the secrets that a text refers to. */
export function startOf({ start }: RecordedRun, reveal: (text: string) => string): Start {
  try {
    return START.parse(revealed(start, reveal));
  } catch {
    throw new Failure("file", "line 1 is damaged: its run.start is not valid");
  }
}

/** As it is today, and as the run's command line had it. A configuration file that is named now comes first. */
export async function projectFor(project: Project, { kind, config, allowUnenforced }: Start): Promise<Project> {
  const { root, configName, switches: given } = project;
  const switches = { ...given, allowUnenforced: given.allowUnenforced || allowUnenforced, running: kind === "run" };
  return configName !== undefined || config === undefined
    ? { ...project, switches }
    : await openProject(root, config, switches);
}

export async function rerun(workspace: Workspace, player: Player, start: Start): Promise<Rerun> {
  const { id, file = "", unfinished } = player.recording.header.run!;
  const work = await jobOf(workspace, start, file);
  const isAtTheEnd = () => unfinished && !player.miss && player.unasked().every(({ task }) => isBackground(task));
  const job: Job = function* (cx): Task<Result> {
    const { bridge } = workspace;
    try {
      const result = yield* work(cx);
      const { json } = answerOf(start)({ ...result, value: bridge.maskValue(result.value, cx.aside()) }, cx.aside());
      return { kind: "report", value: isAtTheEnd() ? NO_END : outputOf(json) };
    } catch (thrown) {
      if (isAtTheEnd() && asFailure(thrown).code === "cancelled") return { kind: "report", value: NO_END };
      throw thrown;
    }
  };
  return { job, origin: originOf(id, start) };
}

async function jobOf(workspace: Workspace, start: Start, file: string): Promise<Job> {
  if (start.kind !== "run") return start.kind === "call" ? callJob(workspace, start) : deliveryJob(workspace, start);
  const { bridge } = workspace;
  const main = parse(readSource(bridge.current(readBoundary).admit(file, "read"), file));
  throwIfAny(main.diagnostics);
  return fileJob(workspace, { main, needed: await neededBy(main, bridge.project) }, start);
}
