/** What an operator does with stored runs. An id may be given by its start. */

import { Failure } from "../../base/diagnostic.ts";
import type { Environment } from "../../bridge/environment.ts";
import {
  type Approval,
  type Approvals,
  type Runs,
  shortId,
  type StoredRun,
  type Verdict,
} from "../../bridge/store/store.ts";
import type { Workspace } from "../workspace.ts";
import type { ExecutionOptions } from "./execution.ts";
import { type Ending, HeldRun } from "./held_run.ts";
import { only } from "./prefixes.ts";
import { whyClosed } from "./views.ts";

export async function findRun(runs: Runs, prefix: string): Promise<StoredRun> {
  const { id } = only(await runs.list({ prefix: prefix.toLowerCase(), limit: 3 }), "run", prefix);
  return only([await runs.get(id) ?? []].flat(), "run", prefix);
}

/** Gives its whole id. */
export async function cancelRun(runs: Runs, prefix: string): Promise<string> {
  const { id } = await findRun(runs, prefix);
  if (await runs.cancel(id)) return id;
  throw new Failure(
    "command",
    `Cannot cancel the run ${shortId(id)}: it is ${(await findRun(runs, id)).status} already`,
  );
}

export async function decideAsUser(
  approvals: Approvals,
  { user: by, mask }: Environment,
  prefix: string,
  { approved, reason }: Verdict,
): Promise<Approval> {
  const find = async () => only(await approvals.find(prefix.toLowerCase()), "approval", prefix);
  const approval = await find();
  if (await approvals.decide(approval.id, { approved, by, reason: reason && mask(reason) })) return approval;
  throw new Failure(
    "command",
    `The approval ${shortId(approval.id)} can no longer be decided: ${whyClosed(await find())}`,
  );
}

/** One that has ended for good is not executed, and gives what it gave. */
export async function resume(host: Workspace, prefix: string, options: ExecutionOptions): Promise<Ending> {
  const { runs } = await host.bridge.store.openIfThere();
  const stored = await findRun(runs, prefix);
  if (!await runs.take(stored.id)) {
    const { id, status, result } = await findRun(runs, stored.id);
    if (status !== "completed" && status !== "cancelled") {
      throw new Failure("store", `The run ${shortId(id)} is being executed by another process`);
    }
    if (result !== undefined) options.onResult?.(result, JSON.parse(stored.start));
    return { id, status };
  }
  const { Resumer } = await import("./resuming.ts");
  const run = new HeldRun(host.bridge, stored.id);
  const ending = await new Resumer(host).resume(runs, run, stored, options);
  return await run.leave(ending);
}
