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

export type Rest = (cx: RunContext, depth: number, halt: Halt) => Value | Halt;

/** A call that has stopped to wait for a task. */
class Halt {
  /** The task's value, or what it threw. */
  outcome: unknown = undefined;
  hasFailed = false;

  constructor(readonly at: Resumption, public task: Task<unknown> | undefined, public variables?: unknown[]) {}

  /**
   * Gives the task's value, or throws its failure. A rest calls this where the function stopped, so that the same `try`
   * is around it. Nothing is kept, or a list that the script lets go of would still count against its memory.
   */
  end(): unknown {
    const { outcome } = this;
    this.task = this.variables = this.outcome = undefined;
    if (this.hasFailed) throw outcome;
    return outcome;
  }
}

/** One point at which a function may wait. */
export class Resumption {
  #rest?: Rest;

  constructor(readonly compile: () => Rest) {}

  get rest(): Rest {
    return this.#rest ??= this.compile();
  }

  /** What the function gives in place of its value. */
  suspend(cx: RunContext, depth: number, task: Task<unknown>, ...variables: unknown[]): Task {
    return resumed(cx, depth, new Halt(this, task, variables));
  }

  /** The same for a rest, whose call has its task already. A loop may stop a million times, and tasks must not nest. */
  suspendAgain(task: Task<unknown>, ...variables: unknown[]): Halt {
    return new Halt(this, task, variables);
  }
}

function* resumed(cx: RunContext, depth: number, state: Value | Halt): Task {
  while (state instanceof Halt) {
    try {
      state.outcome = yield* state.task!;
    } catch (thrown) {
      state.outcome = thrown;
      state.hasFailed = true;
    }
    state = state.at.rest(cx, depth, state);
  }
  return state;
}
