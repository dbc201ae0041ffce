/**
 * How a plain function waits.
 *
 * A generator costs five times as much to call, and most code that could wait hardly ever does. So it is compiled to a
 * plain function, which gives its value if it can. Where it must wait, it gives a task instead, which holds its
 * variables. Its caller sees the task and does the same, and so on up to the fiber. When the wait is over, the task goes
 * on with the function's *rest*: all that follows that point, compiled when it is first needed.
 */

import type { RunContext } from "./context.ts";
import type { Task } from "./tasks/task.ts";
import type { Value } from "./values.ts";

/** What has become of the task that was waited for. */
type Ending = { readonly value: unknown } | { readonly thrown: unknown };

export type Rest = (
  cx: RunContext,
  depth: number,
  saved: unknown[],
  ending: Ending,
) => Value | Halt;

/** A rest calls this where the function stopped, so that the same `try` is around it. */
export function valueOrThrow(ending: Ending): unknown {
  if ("thrown" in ending) throw ending.thrown;
  return ending.value;
}

class Halt {
  constructor(readonly at: Resumption, readonly task: Task<unknown>, readonly saved: unknown[]) {}
}

/** One point at which a function may wait. */
export class Resumption {
  #rest?: Rest;

  constructor(readonly compile: () => Rest) {}

  *suspend(task: Task<unknown>, cx: RunContext, depth: number, ...saved: unknown[]): Task {
    let outcome: Value | Halt = new Halt(this, task, saved);
    while (outcome instanceof Halt) {
      let ending: Ending;
      try {
        ending = { value: yield* outcome.task };
      } catch (thrown) {
        ending = { thrown };
      }
      const { at }: Halt = outcome;
      outcome = (at.#rest ??= at.compile())(cx, depth, outcome.saved, ending);
    }
    return outcome;
  }

  /** For a rest, whose call has its task already. A loop may stop a million times, and its tasks must not nest. */
  suspendAgain(task: Task<unknown>, _cx: RunContext, _depth: number, ...saved: unknown[]): Halt {
    return new Halt(this, task, saved);
  }
}
