/**
 * Lets a stored run's arrivals in one at a time, each when none of its tasks can go on. So what the run does follows
 * from their order alone, whatever else the process is doing, and to resume it is to let them in again in that order.
 *
 * A run that computes for long must still hear of a deadline. Such an arrival is let in at a step check, and the amount
 * of work before it is kept too.
 */

import { Queue } from "../../../base/queue.ts";
import type { LaneGroup } from "../../../eval/tasks/scheduler.ts";
import type { Moment, PastStep } from "./history.ts";

/** How many turns and step checks an arrival waits for the run to go quiet. */
const PATIENCE = 100;

interface Arrival {
  readonly step: string;
  /** Undefined once nothing waits for it. */
  admit?: () => void;
}

interface PastArrival extends Arrival {
  readonly place: number;
  readonly busy?: Moment;
}

export interface TurnstileOptions {
  isReplaying(): boolean;
  /** An arrival is being let in while the run is busy. */
  onBusy(step: string, moment: Moment): void;
  /** No task can go on, and no arrival is left. */
  onStill(): void;
}

export class Turnstile {
  /** The earliest is last. */
  readonly #past: PastArrival[] = [];
  readonly #fresh = new Queue<Arrival>();
  /** The step of the last arrival. */
  #last?: string;
  /** The turns that held steps take to begin are not taken in a playback, so no moment may be counted across them. */
  #wasStill = false;
  /** Since the last arrival, and since the next could have been let in. */
  #work = 0;
  #waited = 0;

  constructor(readonly group: LaneGroup, readonly options: TurnstileOptions) {
    group.onQuiet = () => this.advance();
  }

  /** Of an outcome that the history has. Gives the function that withdraws it. */
  expect(step: string, { to: place, busy }: PastStep, admit: () => void): () => void {
    const arrival: PastArrival = { step, place, busy, admit };
    this.#past.splice(this.#countAfter(place), 0, arrival);
    return () => arrival.admit = undefined;
  }

  /** For an arrival to call. Gives the function that withdraws it. */
  offer(step: string, admit: () => void): () => void {
    const arrival: Arrival = { step, admit };
    this.#fresh.push(arrival);
    return () => arrival.admit = undefined;
  }

  /** For an arrival to call, or the scheduler between two turns. */
  advance(): void {
    while (this.group.scheduled === 0) {
      this.#wasStill = !this.#next();
      if (this.#wasStill) return this.options.onStill();
      this.#admit();
    }
  }

  progress(): void {
    this.#work++;
    const next: Partial<PastArrival> | undefined = this.#next();
    if (!next || this.#wasStill) return;
    if (!next.busy) {
      // If it was let in early before, the history would say so, unless that is just what was lost.
      if (this.options.isReplaying() || ++this.#waited < PATIENCE) return;
      this.options.onBusy(next.step!, { work: this.#work, after: this.#last });
    } else if (next.busy.after !== this.#last || this.#work < next.busy.work) return;
    this.#admit();
  }

  #next(): Arrival | undefined {
    while (this.#past.length > 0 && !this.#past.at(-1)!.admit) this.#past.pop();
    while (this.#fresh.size > 0 && !this.#fresh.first!.admit) this.#fresh.shift();
    return this.#past.at(-1) ?? this.#fresh.first;
  }

  #admit(): void {
    this.#work = this.#waited = 0;
    const { step, admit } = (this.#past.pop() ?? this.#fresh.shift())!;
    this.#last = step;
    admit!();
  }

  /** How many of the past arrivals come later than that place. */
  #countAfter(place: number): number {
    let [low, high] = [0, this.#past.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.#past[middle].place > place) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
