/** One task under way. Fibers form a tree: cancelling goes down it, and none ends before its children. */

import type { Failure } from "../../base/diagnostic.ts";
import { listed } from "../../base/text.ts";
import { type Cancellation, Interrupted } from "./cancellation.ts";
import type { Deadline } from "./deadline.ts";
import { asFailure } from "./faults.ts";
import type { Lane, Runnable, Scheduler } from "./scheduler.ts";
import type { Task, Wait } from "./task.ts";

export type Settlement<T> = { readonly value: T; readonly failure?: undefined } | { readonly failure: Failure };

export function settlementOf<T>(promise: Promise<T>): Promise<Settlement<T>> {
  return promise.then((value) => ({ value }), (thrown) => ({ failure: asFailure(thrown) }));
}

export function unwrap<T>(settlement: Settlement<T>): T {
  if (settlement.failure) throw settlement.failure;
  return settlement.value;
}

/** What a fiber needs of its run. */
export interface FiberHost {
  readonly scheduler: Scheduler;
  readonly lane: Lane;
  countTask(change: 1 | -1): void;
  /** While the run is paused, keeps `wake` for when it is resumed, and gives true. */
  holdIfPaused(wake: () => void): boolean;
  startClock(): void;
  stopClock(): void;
  /** Counts a unit of work: a turn, or a step check. */
  progress(): void;
  /** Brings a cancellation if the run has passed a limit, or would by allocating so many bytes. */
  enforceLimits(bytes: number): void;
}

export class Fiber implements Runnable {
  cancellation?: Cancellation;
  /** The innermost of those around it. */
  deadline?: Deadline;
  #state: "new" | "ready" | "suspended" | "ended" = "new";
  #task?: Task<unknown>;
  #onEnd?: (settlement: Settlement<never>) => void;
  #plumbing?: Settlement<unknown>;
  readonly #children = new Set<Fiber>();
  /** The effects that were stopped part of the way, here or below, and that no error has named yet. */
  readonly #cutOff: string[] = [];

  constructor(readonly host: FiberHost, readonly parent?: Fiber) {
    this.cancellation = parent?.cancellation;
    this.deadline = parent?.deadline;
    if (parent) parent.#children.add(this);
  }

  get hasEnded(): boolean {
    return this.#state === "ended";
  }

  start<T>(task: Task<T>, onEnd: (settlement: Settlement<T>) => void): void {
    [this.#task, this.#onEnd, this.#state] = [task, onEnd, "suspended"];
    this.wake();
    this.host.countTask(1);
  }

  wake(): void {
    if (this.#state !== "suspended") return;
    this.#state = "ready";
    this.host.scheduler.schedule(this.host.lane, this);
  }

  /** The first reason stands, unless it is graceful and the new one is not. */
  yieldsTo(reason: Cancellation): boolean {
    return !this.hasEnded && (!this.cancellation || (this.cancellation.graceful === true && !reason.graceful));
  }

  cancel(reason: Cancellation): void {
    const reached: Fiber[] = [this];
    for (const fiber of reached) {
      if (!fiber.yieldsTo(reason)) continue;
      fiber.cancellation = reason;
      fiber.wake();
      for (const child of fiber.#children) reached.push(child);
    }
  }

  cancelChildren(reason: Cancellation): void {
    for (const child of this.#children) child.cancel(reason);
  }

  /** If a child has already thrown for the same reason, its failure is kept, since it knows where the work stood. */
  throwIfCancelled(fromChild?: Failure): void {
    const { cancellation } = this;
    if (!cancellation) return;
    throw fromChild instanceof Interrupted && fromChild.reason === cancellation
      ? fromChild
      : new Interrupted(cancellation);
  }

  /** Looks, in the middle of computing, for a reason to stop. */
  look(): void {
    const { scheduler } = this.host;
    scheduler.machine.poll();
    for (let deadline = this.deadline; deadline; deadline = deadline.outer) deadline.poll();
    this.host.enforceLimits(0);
    scheduler.admitArrivals();
    this.throwIfCancelled();
  }

  *join(): Task<void> {
    while (this.#children.size > 0) yield "suspend";
  }

  /**
   * Waits until a task or an arrival calls `settle`. `begin` gives the function that calls the wait off. `unbroken`
   * names work that a graceful cancellation waits for.
   */
  *waitFor<T>(begin: (settle: (settlement: Settlement<T>) => void) => () => void, unbroken?: string): Task<T> {
    let settlement: Settlement<T> | undefined;
    const abandon = begin((given) => {
      settlement = given;
      this.wake();
    });
    while (!settlement) {
      const { cancellation } = this;
      if (cancellation && !(unbroken && cancellation.graceful)) {
        abandon();
        if (unbroken) this.#cutOff.push(unbroken);
        throw new Interrupted(cancellation, unbroken !== undefined);
      }
      yield "suspend";
    }
    return unwrap(settlement);
  }

  /** Has an error name the effects that were cut off. */
  withCutOffs(failure: Failure): Failure {
    const names = [...new Set(this.#cutOff.splice(0))];
    if (names.length === 0) return failure;
    failure.leavesWorkHalfDone = true;
    failure.message += `. This cut off ${listed(names, "and")}, which may have done part of the work`;
    return failure;
  }

  resume(): Promise<void> | undefined {
    const { host } = this;
    const plumbing = this.#plumbing;
    if (!plumbing && !this.cancellation && host.holdIfPaused(() => this.wake())) {
      return void (this.#state = "suspended");
    }
    this.#plumbing = undefined;
    let wait: Wait | undefined;
    let settlement: Settlement<unknown> | undefined;
    host.startClock();
    try {
      const { done, value } = plumbing?.failure
        ? this.#task!.throw(plumbing.failure)
        : this.#task!.next(plumbing?.value);
      if (done) settlement = { value };
      else wait = value;
    } catch (thrown) {
      settlement = { failure: asFailure(thrown) };
    }
    host.stopClock();
    if (wait instanceof Promise) return settlementOf(wait).then((loaded) => void (this.#plumbing = loaded));
    if (wait === "preempt") host.lane.ready.pushFront(this);
    else if (settlement) this.#end(settlement);
    else this.#state = "suspended";
    host.progress();
    host.enforceLimits(0);
  }

  #end(settlement: Settlement<unknown>): void {
    const { parent } = this;
    const onEnd = this.#onEnd!;
    [this.#task, this.#onEnd, this.#state] = [undefined, undefined, "ended"];
    this.host.countTask(-1);
    if (parent) {
      parent.#children.delete(this);
      parent.#cutOff.push(...this.#cutOff);
    }
    onEnd(settlement as Settlement<never>);
    if (parent && parent.#children.size === 0) parent.wake();
  }
}
