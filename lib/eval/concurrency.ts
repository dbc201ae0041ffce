/** Running tasks side by side. They share one thread, and take turns at their waits. None outlives the call. */

import type { Failure } from "../base/diagnostic.ts";
import { type RunContext, type Task, wait } from "./context.ts";
import { asFailure, isUncatchable } from "./failures.ts";

/** `start` runs tasks on branches of the caller. Those that have not ended when its promise settles are cancelled. */
function* branching<T>(
  cx: RunContext,
  start: (run: <R>(task: (branch: RunContext) => Task<R>) => Promise<R>) => Promise<T>,
): Task<T> {
  const controller = new AbortController();
  const runs = new Set<Promise<unknown>>();
  const outcome = start((task) => {
    const branch = cx.branch(controller.signal);
    // On a stack of its own, since a promise that is made on a full one can be left with nobody to hear it fail.
    const run = Promise.resolve().then(() => branch.run(task(branch))).finally(() => runs.delete(run));
    runs.add(run);
    return run;
  });
  return yield* wait(outcome.finally(() => {
    controller.abort();
    return Promise.allSettled(runs);
  }));
}

/** Results are in the order of the items. The first failure cancels the rest. */
export function inParallel<T, R>(
  cx: RunContext,
  items: readonly T[],
  limit: number,
  each: (branch: RunContext, item: T, index: number) => Task<R>,
): Task<R[]> {
  const results: R[] = items.map(() => null as R);
  let [next, failed] = [0, false];
  function* worker(branch: RunContext): Task<void> {
    try {
      for (let i; !failed && (i = next++) < items.length;) {
        branch.strand = `${cx.strand}.${i}`;
        results[i] = yield* each(branch, items[i], i);
      }
    } catch (thrown) {
      failed = true;
      throw thrown;
    }
  }
  return branching(cx, async (run) => {
    await Promise.all(Array.from({ length: Math.min(limit, items.length) }, () => run(worker)));
    return results;
  });
}

/** The first success, or else every failure in order. */
export function firstSuccess<R>(
  cx: RunContext,
  tasks: readonly ((branch: RunContext) => Task<R>)[],
): Task<{ value: R } | Failure[]> {
  const inStrands = tasks.map((task, i) => (branch: RunContext) => {
    branch.strand = `${cx.strand}.${i}`;
    return task(branch);
  });
  return branching(
    cx,
    (run) =>
      Promise.any(inStrands.map(run)).then((value) => ({ value }), ({ errors }: AggregateError) => {
        const failures = errors.map(asFailure);
        const fatal = failures.find(isUncatchable);
        if (fatal) throw fatal;
        return failures;
      }),
  );
}

/** Undefined if the wall clock runs out first. */
export function within<R>(
  cx: RunContext,
  milliseconds: number,
  task: (branch: RunContext) => Task<R>,
): Task<R | undefined> {
  return branching(cx, (run) => {
    const expired = Promise.withResolvers<undefined>();
    const cancelTimer = milliseconds === Infinity
      ? undefined
      : cx.handler.after(cx, milliseconds, () => expired.resolve(undefined));
    return Promise.race([run(task), expired.promise]).finally(cancelTimer);
  });
}
