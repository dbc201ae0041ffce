/** What calls to models have used, added up. */

import { showDollars } from "../eval/tokens.ts";

export class Spending {
  tokens = 0;
  /** In US dollars, of the calls whose price is known. Absent if there is no such call. */
  cost?: number;
  hasUnpriced = false;

  /** Takes a `TokensUsed` event. */
  addCall({ tokens = 0, cost }: { readonly tokens?: number; readonly cost?: number }): void {
    this.#add(tokens, cost, cost === undefined);
  }

  add({ tokens, cost, hasUnpriced }: Spending): this {
    this.#add(tokens, cost, hasUnpriced);
    return this;
  }

  #add(tokens: number, cost: number | undefined, hasUnpriced: boolean): void {
    this.tokens += tokens;
    if (cost !== undefined) this.cost = (this.cost ?? 0) + cost;
    this.hasUnpriced ||= hasUnpriced;
  }
}

export function showCost({ cost, hasUnpriced }: Spending): string {
  if (!hasUnpriced) return showDollars(cost ?? 0);
  return cost === undefined ? "unknown" : `at least ${showDollars(cost)}`;
}
