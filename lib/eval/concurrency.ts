/** Running tasks below the caller's. None outlives the call. */

import { Failure } from "../base/diagnostic.ts";
import type { RunContext } from "./context.ts";
import { type Cancellation, Interrupted } from "./tasks/cancellation.ts";
import { isUncatchable } from "./tasks/faults.ts";
import { type Settlement, unwrap } from "./tasks/fiber.ts";
import type { Task } from "./tasks/task.ts";

type Branch<R> = (branch: RunContext) => Task<R>;

/** A sibling has failed, or has won. */
const NOT_NEEDED: Cancellation = { code: "cancelled", message: "Cancelled", graceful: true };

function start<R>(branch: RunContext, task: Branch<R>, onEnd: (settlement: Settlement<R>) => void): void {
  branch.start(function* () {
    branch.fiber.throwIfCancelled();
    return yield* task(branch);
  }, onEnd);
}

/** Results are in the order of the items. The first failure cancels the rest. */
export function* inParallel<T, R>(
  cx: RunContext,
  items: readonly T[],
  limit: number,
  each: (branch: RunContext, item: T, index: number) => Task<R>,
): Task<R[]> {
  const results: R[] = items.map(() => null as R);
  const pathOf = cx.taskPath.fork();
  let next = 0;
  let failure: Failure | undefined;

  function startNext(): boolean {
    if (failure || cx.fiber.cancellation || next === items.length) return false;
    const i = next++;
    start(
      cx.child({ taskPath: pathOf(i), isConcurrent: true }),
      (branch) => each(branch, items[i], i),
      (settlement) => {
        if (!settlement.failure) results[i] = settlement.value;
        else if (!failure) {
          failure = settlement.failure;
          cx.fiber.cancelChildren(NOT_NEEDED);
        }
        startNext();
      },
    );
    return true;
  }

  while (next < limit && startNext());
  yield* cx.fiber.join();
  cx.fiber.throwIfCancelled(failure);
  if (failure) throw cx.fiber.withCutOffs(failure);
  return results;
}

/** The first success, or else every failure in order. */
export function* firstSuccess<R>(cx: RunContext, tasks: readonly Branch<R>[]): Task<{ value: R } | Failure[]> {
  const pathOf = cx.taskPath.fork();
  const failures: Failure[] = [];
  let winner: { value: R } | undefined;
  tasks.forEach((task, i) =>
    start(cx.child({ taskPath: pathOf(i), isConcurrent: true }), task, (settlement) => {
      if (settlement.failure) failures[i] = settlement.failure;
      else if (!winner) {
        winner = settlement;
        cx.fiber.cancelChildren(NOT_NEEDED);
      }
    })
  );
  yield* cx.fiber.join();
  cx.fiber.throwIfCancelled(failures[0]);
  const fatal = !winner && failures.find(isUncatchable);
  if (fatal) throw fatal;
  if (!winner) return failures;
  // A loser's tool may finish, but its own deadline still holds.
  const late = cx.fiber.withCutOffs(new Failure("timeout", "Its time ran out"));
  for (const { message } of [...failures, late].filter((failure) => failure?.leavesWorkHalfDone)) {
    cx.warn(`A task lost a race. ${message}`);
  }
  return winner;
}

/** When the wall clock runs out, the task is cancelled, and its caller gets `timedOut()` as an ordinary error. */
export function* within<R>(cx: RunContext, milliseconds: number, timedOut: () => Failure, task: Branch<R>): Task<R> {
  const branch = cx.child();
  let expiry: Failure | undefined;
  let outcome: Settlement<R> | undefined;
  cx.taskPath.steps++;
  const callOff = cx.run.handler.deadline(branch, milliseconds, () => branch.fiber.cancel(expiry = timedOut()));
  start(branch, task, (settlement) => {
    outcome = settlement;
    callOff();
  });
  yield* cx.fiber.join();
  const { failure } = outcome!;
  cx.fiber.throwIfCancelled(failure);
  if (!expiry || !(failure instanceof Interrupted) || failure.reason !== expiry) return unwrap(outcome!);
  expiry.location = failure.location;
  expiry.frames.push(...failure.frames);
  throw cx.fiber.withCutOffs(expiry);
}
