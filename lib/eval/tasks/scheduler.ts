/**
 * Decides which task runs next.
 *
 * One task runs at a time, and those that are ready take turns in a fixed order. Everything from outside is an arrival:
 * the outcome of a step, a deadline, a cancellation, a new input. An arrival is let in only between two turns or at a
 * step check. So all that runs do follows from the order of the arrivals and the amount of work between them, and that
 * is what a recording keeps. The clock decides only when the event loop gets a turn.
 */

import { Queue } from "../../base/queue.ts";
import type { Machine } from "./machine.ts";

/** An HTTP call takes dozens of turns of the event loop, and each may have to wait for one slice. */
const SLICE_MS = 0.25;

const AMENDS_SHARE = 0.2;
const LONGEST_AMENDS_MS = 50;

export interface Runnable {
  /** Runs until it must wait. If that is for plumbing, it gives a promise of being ready to be resumed. */
  resume(): Promise<void> | undefined;
}

/**
 * The ready tasks of one run. They share variables, so they change places only where the script waits. One that is
 * preempted stays at the front.
 */
export class Lane {
  readonly ready: Queue<Runnable> = new Queue();
  isScheduled = false;

  constructor(readonly group: LaneGroup = new LaneGroup()) {}
}

/** The lanes of the runs that have one root. */
export class LaneGroup {
  /** How many have a task that is ready or running. */
  scheduled = 0;
  /** Called between two turns, when the last of them has had to wait. */
  onQuiet?: () => void;
}

export class Scheduler {
  /** Called when no task is ready. It may bring an arrival. */
  onIdle?: () => void;
  readonly #lanes = new Queue<Lane>();
  readonly #arrivals = new Queue<() => void>();
  #isRunning = false;
  #isInTurn = false;
  #sliceUsed = 0;

  /** `isShared` tells whether others than the run that computes may be waiting for the event loop. */
  constructor(readonly machine: Machine, readonly isShared: () => boolean) {}

  /** Whether some task is running, or could be. */
  get isBusy(): boolean {
    return this.#isInTurn || this.hasReadyTasks;
  }

  get hasReadyTasks(): boolean {
    return this.#lanes.size > 0;
  }

  /** The only way in from outside a task. */
  arrive(happen: () => void): void {
    this.#arrivals.push(happen);
    if (this.#isRunning) return;
    this.#isRunning = true;
    queueMicrotask(() => this.#run());
  }

  admitArrivals(): void {
    for (let happen; (happen = this.#arrivals.shift());) happen();
  }

  /** For a task or an arrival to call. */
  schedule(lane: Lane, task: Runnable): void {
    lane.ready.push(task);
    if (lane.isScheduled) return;
    lane.isScheduled = true;
    lane.group.scheduled++;
    this.#lanes.push(lane);
  }

  async #run(): Promise<void> {
    for (;;) {
      if (this.#sliceUsed >= SLICE_MS && (this.hasReadyTasks || this.#arrivals.size > 0)) await this.#endSlice();
      this.admitArrivals();
      const lane = this.#lanes.shift();
      if (!lane) {
        this.onIdle?.();
        if (this.#arrivals.size > 0) continue;
        break;
      }
      const [task, started] = [lane.ready.shift()!, this.machine.elapsed()];
      this.#isInTurn = true;
      for (let plumbing; (plumbing = task.resume());) await plumbing;
      this.#isInTurn = false;
      this.#sliceUsed += this.machine.elapsed() - started;
      if (lane.ready.size > 0) this.#lanes.push(lane);
      else {
        lane.isScheduled = false;
        if (--lane.group.scheduled === 0) lane.group.onQuiet?.();
      }
    }
    this.#isRunning = false;
  }

  /** A builtin cannot be preempted. The longer one has kept the event loop waiting, the more turns that now gets. */
  async #endSlice(): Promise<void> {
    const amends = this.isShared() ? Math.min((this.#sliceUsed - SLICE_MS) * AMENDS_SHARE, LONGEST_AMENDS_MS) : 0;
    const until = this.machine.elapsed() + amends;
    do await this.machine.nextTurn(); while (this.machine.elapsed() < until);
    this.#sliceUsed = 0;
  }
}
