/** How far an execution has come through its run's history, and what waits for the end of that. */

import { Failure } from "../../../base/diagnostic.ts";
import type { AsyncStep } from "../../../eval/handler.ts";
import type { Deadline } from "../../../eval/tasks/deadline.ts";
import type { Fiber, Settlement } from "../../../eval/tasks/fiber.ts";
import type { Task } from "../../../eval/tasks/task.ts";
import { sha256 } from "../../journal/canonical.ts";
import { attempted, settlementIn } from "../outcomes.ts";
import type { History, Identity, Outcome, PastStep } from "./history.ts";

export class Playback {
  /** The steps that this execution has not come to. */
  readonly #unasked: Set<string>;
  /** What lets each held step go on, with the time that a sleep ends. */
  readonly #held = new Map<() => void, number>();
  readonly #pauses = new DisposableStack();

  constructor(readonly history: History) {
    this.#unasked = new Set(history.steps.keys());
  }

  get isOver(): boolean {
    return this.#unasked.size === 0;
  }

  recall(step: string): PastStep | undefined {
    if (this.#unasked.delete(step) && this.isOver) this.#pauses.dispose();
    return this.history.steps.get(step);
  }

  /** If the history has another step in that place. */
  differenceFrom({ step, effect, digest }: Identity): Failure | undefined {
    const then = this.#identityOf(step);
    if (!then || (then.effect === effect && then.digest === digest)) return undefined;
    return differing(then, then.effect === effect ? "asks for something else now" : `is now of the kind "${effect}"`);
  }

  /** For when the run can go no further, and the playback is not over. */
  shortfall(): Failure {
    return differing(this.#identityOf(this.#unasked.values().next().value!)!, "does not happen now");
  }

  #identityOf(step: string): Identity | undefined {
    const past = this.history.steps.get(step);
    return past?.outcome ?? past?.intent;
  }

  /** The history says which deadlines passed in its time. */
  pauseMeanwhile(deadline: Deadline): void {
    if (!this.isOver) this.#pauses.use(deadline.pause());
  }

  hold(fiber: Fiber, until = 0, unbroken?: string): Task<void> {
    return fiber.waitFor<void>((settle) => {
      const release = () => settle({ value: undefined });
      this.#held.set(release, until);
      return () => this.#held.delete(release);
    }, unbroken);
  }

  /** Gives whether anything was held. Sleeps that ended while the run was away end in the order that they would have. */
  release(): boolean {
    if (this.#held.size === 0) return false;
    for (const [release] of [...this.#held].sort(([, a], [, b]) => a - b)) release();
    this.#held.clear();
    return true;
  }
}

function differing({ step, effect }: Identity, how: string): Failure {
  return new Failure(
    "store",
    `Cannot resume the run: its step ${step}, of the kind "${effect}", ${how}`,
    "Something that it had used has changed, such as a tool's manifest or a secret. Put that back, and resume it again",
  );
}

/** What the step gave before. Undefined if that was a large file, which has changed. */
export function replayed<T>(step: AsyncStep<T>, outcome: Outcome): Settlement<T> | undefined {
  if (!outcome.hash) return settlementIn(outcome, step.codec);
  const today = attempted(() => step.perform(new AbortController().signal) as T);
  return !today.failure && sha256(today.value as string) === outcome.hash ? today : undefined;
}

export function changedFile({ request }: AsyncStep<unknown>): Failure {
  const { path } = request!() as { path: string };
  const message = `Cannot resume the run: the file ${JSON.stringify(path)} has changed since it was read`;
  return new Failure("store", message, "A file of over 1MB is not stored. Put it back, and resume the run again");
}
