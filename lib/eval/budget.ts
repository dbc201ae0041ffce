/** The time and memory that one invocation may use. */

import { Failure } from "../base/diagnostic.ts";
import type { Limits } from "../project/config.ts";

/** What the evaluator needs to know of the process that it runs in. */
export interface Machine {
  /** A steady clock, in milliseconds. */
  elapsed(): number;
  heapUsed(): number;
  collectGarbage(): void;
  /** Takes in a request to cancel that has arrived while the event loop was blocked. */
  poll(): void;
  /** Resolves once the event loop has had a turn. */
  nextTurn(): Promise<void>;
  /** Sets a timer, and gives the function that cancels it. */
  after(milliseconds: number, then: () => void): () => void;
}

/** Measuring the heap costs as much as ten thousand steps. */
const SAMPLE_EVERY_MS = 2;

/** What an input may still use when the session is already full, so that one can look around and free something. */
const HEADROOM = 64 * 2 ** 20;

export class Budget {
  #spent = 0;
  #resumedAt: number;
  #sampledAt: number;
  #ceiling?: number;
  #collectAbove = 0;

  constructor(readonly limits: Limits, readonly machine: Machine) {
    this.#resumedAt = this.#sampledAt = machine.elapsed();
  }

  /** For how long the invocation has been computing since it last waited. */
  get slice(): number {
    return this.machine.elapsed() - this.#resumedAt;
  }

  /** Waiting does not count toward the time limit. */
  async excluding<T>(wait: Promise<T>): Promise<T> {
    this.#spent += this.slice;
    // Another branch may be next to wait.
    this.#resumedAt = this.machine.elapsed();
    try {
      return await wait;
    } finally {
      this.#resumedAt = this.machine.elapsed();
    }
  }

  check(): void {
    const now = this.machine.elapsed();
    if (this.#spent + now - this.#resumedAt > this.limits.timeout.amount) {
      const hint = "Look for an endless loop, or raise timeout under [limits]";
      throw new Failure("timeout", `Time limit of ${this.limits.timeout} exceeded`, hint);
    }
    if (now - this.#sampledAt < SAMPLE_EVERY_MS) return;
    this.checkMemory(0);
    this.#sampledAt = this.machine.elapsed();
  }

  /** The heap's size includes garbage, so a collection has to confirm that the limit is passed. */
  checkMemory(wanted: number): void {
    const { machine } = this;
    const limit = this.limits.memory.amount;
    if (machine.heapUsed() + wanted <= Math.max(limit, this.#collectAbove)) return void (this.#ceiling ??= limit);
    machine.collectGarbage();
    const live = machine.heapUsed();
    // Only an invocation that finds the session full at its first look gets headroom.
    this.#ceiling ??= live > limit - HEADROOM / 2 ? Math.min(live, 1.5 * limit) + HEADROOM : limit;
    // Without this margin, a script just under the limit would collect at every sample.
    this.#collectAbove = live + limit / 8;
    if (live + wanted <= Math.max(limit, this.#ceiling)) return;
    const hint = "Set large variables to null, use :clear, or raise memory under [limits]";
    throw new Failure("memory", `Memory limit of ${this.limits.memory} exceeded`, hint);
  }
}
