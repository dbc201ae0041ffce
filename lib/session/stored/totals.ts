import type { Status } from "../../bridge/store/store.ts";
import type { RunEvent } from "../../eval/events.ts";

/** What the runs that one process has executed come to. */
export class Totals {
  readonly executions: Partial<Record<Status, number>> = {};
  ModelCalled = 0;
  ToolCalled = 0;
  EffectDenied = 0;
  tokens = 0;
  cost = 0;

  readonly count = ({ type, tokens = 0, cost = 0 }: RunEvent): void => {
    if (type === "ModelCalled" || type === "ToolCalled" || type === "EffectDenied") this[type]++;
    if (type !== "TokensUsed") return;
    this.tokens += tokens;
    this.cost += cost;
  };

  countExecution(status: Status): void {
    this.executions[status] = (this.executions[status] ?? 0) + 1;
  }
}
