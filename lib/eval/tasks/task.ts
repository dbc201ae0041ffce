import type { Value } from "../values.ts";

/**
 * What a task yields when it cannot go on.
 *
 * - A promise is for symbi's own plumbing, such as loading a module. No other task runs meanwhile, so how long it takes
 *   can change nothing. It must not depend on another task.
 * - `suspend` gives up the thread until the task is woken.
 * - `preempt` lets other runs have a turn.
 */
export type Wait = Promise<unknown> | "suspend" | "preempt";

/** Code that may have to wait. A `Fiber` drives it. */
export type Task<T = Value> = Generator<Wait, T, unknown>;

export function isTask<T = Value>(outcome: T | Task<T>): outcome is Task<T> {
  return typeof outcome === "object" && outcome instanceof Iterator;
}

export function* settled<T = Value>(outcome: T | Task<T>): Task<T> {
  return isTask(outcome) ? yield* outcome : outcome;
}

/** Runs a task that the linker has shown cannot wait. */
export function finished<T = Value>(task: Task<T>): T {
  const { done, value } = task.next();
  if (!done) throw new Error("A task waited where it cannot");
  return value;
}

/** Runs a task as far as it can go. Gives its value, or else a task that goes on from there. */
export function begun<T = Value>(task: Task<T>): T | Task<T> {
  const { done, value } = task.next();
  return done ? value : continued(task, value);
}

/** As `yield*`, for a task that has yielded `first` already. */
function* continued<T>(task: Task<T>, first: Wait): Task<T> {
  let step: IteratorResult<Wait, T> = { value: first };
  while (!step.done) {
    let sent: unknown;
    try {
      sent = yield step.value;
    } catch (thrown) {
      step = task.throw(thrown);
      continue;
    }
    step = task.next(sent);
  }
  return step.value;
}

/** Waits for plumbing. Whatever takes time in the outside world is a step instead. */
export function* wait<T>(promise: Promise<T>): Task<T> {
  return (yield promise) as T;
}

/** Something that is loaded when a script first needs it, and costs no wait after that. */
export function onDemand<T>(load: () => Promise<T>): () => Task<T> {
  let loaded: T | undefined;
  return function* () {
    return loaded ??= yield* wait(load());
  };
}
