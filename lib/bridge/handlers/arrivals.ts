/**
 * Lets a recording's arrivals in, in their order, so that concurrent work interleaves as it did.
 *
 * When no task is ready, the earliest line that something waits for is due. Unchanged code waits for exactly the next
 * one, and a line that edited code never asks for holds nothing up. A line that came in while tasks were busy is due
 * after the same amount of work. No clock is involved.
 */

import type { Scheduler } from "../../eval/tasks/scheduler.ts";
import type { Arrival } from "./recording.ts";

/** Sleeps that the recording lacks end at once, but a loop of them must not keep the lines from coming. */
const MOST_SLEEPS_IN_A_ROW = 100;

interface Waiter extends Partial<Arrival> {
  readonly line: number;
  release(): void;
}

export class Arrivals {
  /** The earliest is last. */
  readonly #waiters: Waiter[] = [];
  readonly #sleepers: (() => void)[] = [];
  #sleepsInARow = 0;
  /** The recorded count at the latest line that was let in, and today's work since. */
  #work = 0;
  #isReleasing = false;

  constructor(readonly scheduler: Scheduler) {
    scheduler.onIdle = () => this.#idle();
  }

  /** The line that will be let in next, unless something asks for an earlier one. */
  get nextLine(): number | undefined {
    return this.#waiters.at(-1)?.line;
  }

  /** Gives a function that withdraws the waiter. One with no `work` is let in only when nothing else can happen. */
  wait(line: number, { work, busy }: Partial<Arrival>, release: () => void): () => void {
    const waiter = { line, work, busy, release };
    this.#waiters.splice(this.#placeOf(line), 0, waiter);
    return () => {
      const at = this.#placeOf(line);
      if (this.#waiters[at] === waiter) this.#waiters.splice(at, 1);
    };
  }

  sleep(release: () => void): void {
    this.#sleepers.push(release);
  }

  progress(): void {
    this.#work++;
    this.#releaseIfDue();
  }

  #idle(): void {
    const sleepers = this.#sleepers.splice(0);
    for (const release of sleepers) this.scheduler.arrive(release);
    const isLastResort = this.#waiters.at(-1)?.work === undefined;
    if (sleepers.length === 0 || (++this.#sleepsInARow > MOST_SLEEPS_IN_A_ROW && !isLastResort)) this.#release();
  }

  #releaseIfDue(): void {
    const next = this.#waiters.at(-1);
    if (next?.busy && next.work! <= this.#work) this.#release();
  }

  #release(): void {
    if (this.#isReleasing || this.#waiters.length === 0) return;
    this.#isReleasing = true;
    this.scheduler.arrive(() => {
      const waiter = this.#waiters.pop();
      [this.#isReleasing, this.#sleepsInARow, this.#work] = [false, 0, waiter?.work ?? this.#work];
      waiter?.release();
      this.#releaseIfDue();
    });
  }

  /** The index of the first waiter whose line is not later. */
  #placeOf(line: number): number {
    let [low, high] = [0, this.#waiters.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.#waiters[middle].line > line) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
