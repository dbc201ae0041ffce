/** `symbi run`, which stores its run and executes it at once. */

import { settlementOf } from "../../eval/tasks/fiber.ts";
import { startJob } from "../jobs.ts";
import type { Workspace } from "../workspace.ts";
import { answerOf, type ExecutionOptions } from "./execution.ts";
import { type Ending, failedWith, HeldRun } from "./held_run.ts";
import { fileJob, type Files, type FileWork, imageOfFiles, newRun } from "./work.ts";

export async function runFiles(
  workspace: Workspace,
  files: Files,
  work: FileWork,
  options: ExecutionOptions,
): Promise<Ending> {
  const { bridge, bridge: { project: { config: { runs } } } } = workspace;
  const [id, job] = [crypto.randomUUID(), fileJob(workspace, files, work)];
  if (!runs.store) {
    const { user, signal } = options;
    const result = await settlementOf(startJob(workspace, job, answerOf(work), { user, signal }).result);
    if (result.failure) return { id, ...failedWith(result.failure) };
    if (result.value.json !== undefined) options.onResult?.(result.value.json, work);
    return { id, status: result.value.error ? "failed" : "completed" };
  }

  // It is certain to be stored, so it goes by the store's clock from its start.
  if (work.agent !== undefined && bridge.store.isShared) await bridge.store.open();
  const name = work.agent ?? files.main.source.name;
  const run = new HeldRun(bridge, id, () => newRun(workspace, id, name, work, imageOfFiles(workspace, files)));
  const ending = await run.execute(workspace, { ...options, work, job });
  if (!run.isStored && work.agent === undefined) return ending;
  const left = await run.leave(ending);
  // The run has been dealt with, whatever becomes of this. The next one prunes again.
  await bridge.store.open().then((store) => store.runs.prune(store.now() - runs.keep.amount)).catch(() => {});
  return left;
}
