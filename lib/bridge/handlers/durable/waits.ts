/** What a stored run is waiting for, and whether all of that may take so long that it can be parked. */

import type { Deadline } from "../../../eval/tasks/deadline.ts";
import type { Fiber } from "../../../eval/tasks/fiber.ts";
import type { Entry } from "./history.ts";
import type { NotYet } from "./not_yet.ts";

export interface Parking {
  readonly status: "waiting" | "in_doubt";
  readonly waits: readonly NotYet[];
  readonly due?: number;
}

export class Waits {
  /** The tasks whose effect may or may not have been done. */
  readonly doubts: Map<Fiber, NotYet> = new Map();
  /** By step, as are the next two. */
  readonly deadlines: Map<string, Deadline> = new Map();
  readonly #brief = new Set<string>();
  readonly #long = new Map<string, NotYet>();

  /** A step is under way. `long` is what it waits for, if the run may be parked meanwhile. */
  set(step: string, long: NotYet | undefined): void {
    this.delete(step);
    if (long) this.#long.set(step, long);
    else this.#brief.add(step);
  }

  delete(step: string): void {
    this.#brief.delete(step);
    this.#long.delete(step);
  }

  /** For when no task can go on. Gives nothing if the run is to stay. */
  park(at: number): { parking: Parking; entry: Entry } | undefined {
    if (this.#brief.size > 0 || this.#long.size + this.doubts.size === 0) return undefined;
    const waits = [...this.#long.values()];
    const deadlines = Array.from(this.deadlines, ([step, { left, isRunning }]) => ({ step, left, isRunning }));
    const soonest = [
      ...waits.flatMap(({ due }) => due ?? []),
      ...deadlines.flatMap(({ left, isRunning }) => isRunning ? at + left : []),
    ].reduce((a, b) => Math.min(a, b), Infinity);
    const parking: Parking = this.doubts.size > 0
      ? { status: "in_doubt", waits: [...this.doubts.values()] }
      : { status: "waiting", waits, due: soonest === Infinity ? undefined : Math.ceil(soonest) };
    return { parking, entry: { type: "parked", at, due: parking.due, deadlines } };
  }
}
