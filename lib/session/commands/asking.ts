import type { RunContext } from "../../eval/context.ts";
import type { Task } from "../../eval/tasks/task.ts";

/** Waits for the person who typed a command. No recording keeps the outcome, so it is for one that is not replayed. */
export function awaitUser<T>(cx: RunContext, perform: (signal: AbortSignal) => T | Promise<T>): Task<T> {
  return cx.awaitStep({ effect: "user", unrecorded: true, isUntimed: true, perform });
}

/** Undefined if there is nobody to ask. */
export function confirmed(cx: RunContext, question: string, choice: string): Task<boolean | undefined> {
  return awaitUser(cx, (signal) => cx.run.user?.confirm?.(question, signal, choice));
}
