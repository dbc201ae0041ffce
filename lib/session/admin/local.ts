import { readEnvironment } from "../../bridge/environment.ts";
import { cancelledBecause } from "../../eval/tasks/cancellation.ts";
import { cancelRun, decideAsUser, findRun, resume } from "../stored/by_hand.ts";
import { storedEvents } from "../stored/traces.ts";
import { approvalView, runView, summaryView } from "../stored/views.ts";
import type { Workspace } from "../workspace.ts";
import type { RunAdmin } from "./admin.ts";

export async function localAdmin(workspace: Workspace): Promise<RunAdmin> {
  const { runs, events, approvals } = await workspace.bridge.store.openIfThere();
  const run = async (id: string) => runView(await findRun(runs, id));
  return {
    runs: async (limit) => (await runs.list({ limit })).map(summaryView),
    run,
    events: (id) => storedEvents(events, id),
    cancel: (id) => cancelRun(runs, id),
    async resume(id, settling, signal, user) {
      const stop = new AbortController();
      signal.addEventListener("abort", () => stop.abort(cancelledBecause()));
      return await run((await resume(workspace, id, { settling, user, signal: stop.signal })).id);
    },
    approvals: async () => (await approvals.pending()).map(approvalView),
    decide: (id, verdict) => decideAsUser(approvals, workspace.bridge.current(readEnvironment), id, verdict),
  };
}
