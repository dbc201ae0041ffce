/** Where the commands for runs and approvals act: on the project's store, or on a server. An id may be given by its start. */

import type { Settling } from "../../bridge/handlers/durable/durable.ts";
import type { Verdict } from "../../bridge/store/store.ts";
import type { UserInteraction } from "../../eval/context.ts";
import type { RunEvent } from "../../eval/events.ts";
import type { ApprovalView, RunView } from "../stored/views.ts";

export interface RunAdmin {
  runs(limit: number): Promise<RunView[]>;
  run(id: string): Promise<RunView>;
  /** Those so far, of the run with this whole id. */
  events(id: string): AsyncIterable<RunEvent>;
  /** Gives the whole id. */
  cancel(id: string): Promise<string>;
  /** Gives the run once it has ended or must wait. */
  resume(id: string, settling: Settling | undefined, signal: AbortSignal, user?: UserInteraction): Promise<RunView>;
  approvals(): Promise<ApprovalView[]>;
  decide(id: string, verdict: Verdict): Promise<Pick<ApprovalView, "run" | "tool">>;
}
