/** What the runs of one tree have taken in and been allowed, for rules over a whole run. */

import { Locks } from "./tasks/locks.ts";

export class Ledger {
  /** The labels on all that has come in. */
  readonly seen: Set<string> = new Set();
  /** By tool. */
  readonly tallies: Map<string, Tally> = new Map();
  /** On keys of the store, so that its own tasks do not contend there. */
  readonly locks: Locks = new Locks();
  /** Of the delivery that it all began with. */
  event?: string;

  /** Who asked for it, as policy knows them. */
  caller: string;

  /** `isDelivery` is of the tree's first run. */
  constructor(readonly isDelivery: boolean = false) {
    this.caller = isDelivery ? "webhook" : "operator";
  }

  see(labels: Iterable<string>): void {
    for (const label of labels) this.seen.add(label);
  }

  /** Of what rules can see. */
  copy(): Ledger {
    const { caller, seen, tallies } = this;
    return Object.assign(new Ledger(this.isDelivery), { caller, seen: new Set(seen), tallies: new Map(tallies) });
  }

  /** What a tool's tally would be after one more call. */
  after(tool: string, amounts: Tally["sums"]): Tally {
    const { calls = 0, sums: before } = this.tallies.get(tool) ?? {};
    const sums = new Map(before);
    for (const [name, amount] of amounts) sums.set(name, (sums.get(name) ?? 0n) + amount);
    return { calls: calls + 1, sums };
  }
}

export interface Tally {
  readonly calls: number;
  /** The magnitudes of each numeric argument, in ten-thousandths, which is what Cedar's decimals count. */
  readonly sums: ReadonlyMap<string, bigint>;
}
