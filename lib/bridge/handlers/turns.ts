/**
 * Hands out a recording's lines in their order, so that concurrent work interleaves as it did. A line waits for those
 * before it. One that today's run does not ask for is passed over: at once if its strand has gone beyond it, and
 * otherwise when nothing has happened for a while.
 */

import type { Machine } from "../../eval/budget.ts";
import { awaits } from "../../eval/handler.ts";

/** It is counted in ticks and not read from a clock, so that a busy machine is not taken for an idle run. */
const PATIENCE = { ticks: 300, milliseconds: 10 };

export interface Waiter {
  /** Given if that strand can do nothing else meanwhile. */
  readonly strand?: string;
  release(): void;
}

export class Turns {
  #next = 0;
  #idleTicks = 0;
  #isPumping = false;
  readonly #waiters = new Map<number, Waiter>();
  readonly #held = new Set<() => void>();

  /** For each line, the strand that has yet to ask for it. A line that nothing need wait for is undefined. */
  constructor(readonly owed: (string | undefined)[], readonly machine: Machine) {}

  /** Gives a function that withdraws the waiter. */
  wait(line: number, waiter: Waiter): () => void {
    this.#waiters.set(line, waiter);
    this.#pump();
    return () => this.#waiters.delete(line);
  }

  /** For a wait that only a cancellation can end. `giveUp` is called if none comes. */
  awaitCancellation(giveUp: () => void): () => void {
    this.#held.add(giveUp);
    this.#pump();
    return () => this.#held.delete(giveUp);
  }

  settle(line: number): void {
    this.owed[line] = undefined;
    this.#idleTicks = 0;
  }

  async #pump(): Promise<void> {
    this.#idleTicks = 0;
    if (this.#isPumping) return;
    this.#isPumping = true;
    while (this.#waiters.size + this.#held.size > 0) {
      await this.machine.nextTurn();
      const line = this.#due();
      const waiter = this.#waiters.get(line);
      if (waiter) {
        this.#waiters.delete(line);
        this.settle(line);
        waiter.release();
      } else if (this.#waiters.size + this.#held.size > 0) await this.#idle();
    }
    this.#isPumping = false;
  }

  #due(): number {
    const first = this.#waiters.keys().reduce((least, line) => Math.min(least, line), Infinity);
    while (this.#next < Math.min(first, this.owed.length) && this.#isPassed(this.owed[this.#next])) this.#next++;
    return Math.min(first, this.#next);
  }

  #isPassed(owed: string | undefined): boolean {
    return owed === undefined || (this.#waiters.size > 0 && this.#idleTicks >= PATIENCE.ticks) ||
      this.#waiters.values().some(({ strand }) => strand !== undefined && awaits(strand, owed));
  }

  async #idle(): Promise<void> {
    if (this.#idleTicks++ > PATIENCE.ticks) { for (const giveUp of this.#held) giveUp(); }
    await new Promise<void>((resolve) => this.machine.after(PATIENCE.milliseconds, resolve));
  }
}
