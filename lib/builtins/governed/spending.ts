import type { RunContext } from "../../eval/context.ts";
import { Float, type Value } from "../../eval/values.ts";

export interface CallSpending {
  readonly tokens: number;
  /** In US dollars. Null if a price is not known. */
  readonly cost: number | null;
}

/** The fields of a result that say what it took. A recording from before they existed replays without them. */
export function spendingFields(cx: RunContext, calls: readonly CallSpending[]): Record<string, Value> | undefined {
  const sum = (amounts: number[]) => amounts.reduce((a, b) => a + b, 0);
  // In one order, so that the rounding does not depend on which parallel call ended first.
  const costs = calls.flatMap(({ cost }) => cost ?? []).sort((a, b) => a - b);
  return cx.run.handler.standing({ effect: "spending", unrecorded: true }, () => ({
    total_tokens: sum(calls.map(({ tokens }) => tokens)),
    cost_usd: costs.length < calls.length ? null : new Float(sum(costs)),
  }));
}
