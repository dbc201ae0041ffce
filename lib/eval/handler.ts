/**
 * Where an invocation gets whatever could differ from one run to the next. This one is the real world, and just does
 * what it is asked. Its subclasses record it, replay it, or put a test's mocks in its place.
 */

import type { RunContext, Task } from "./context.ts";

export interface Query {
  /** Recordings store these names, and the shape of each one's request and outcome. */
  readonly effect:
    | "read"
    | "list"
    | "write"
    | "memory_search"
    | "memory_write"
    | "model"
    | "tool"
    | "http"
    | "host"
    | "approval"
    | "snapshot"
    | "clock"
    | "random"
    | "id"
    | "agent"
    | "journal"
    | "journal_end"
    | "sleep"
    | "provider";
  /** As plain data, made only if it is wanted: all that the outcome depends on, and all that the effect gives away. */
  readonly request?: () => object;
}

export class EffectHandler {
  /** Nothing that is done in it leaves the process, so it needs no journal, provider or secret. */
  readonly offline: boolean = false;
  readonly isRecorded: boolean = false;

  sync<T>(_cx: RunContext, _query: Query, live: () => T): T {
    return live();
  }

  /** `live` must act as the invocation that it is given. */
  async<T>(cx: RunContext, _query: Query, live: (cx: RunContext) => Task<T>): Task<T> {
    return live(cx);
  }

  /** For what is asked often and seldom changes. */
  standing<T>(_query: Query, live: () => T): T {
    return live();
  }

  /** A time-out. Gives a function that calls it off. */
  after(cx: RunContext, milliseconds: number, then: () => void): () => void {
    return cx.machine.after(milliseconds, then);
  }

  printed(_cx: RunContext, _text: string): void {}

  denied(_cx: RunContext, _message: string): void {}

  /** The invocation was cancelled while it waited. */
  cancelled(_cx: RunContext): void {}
}

export const LIVE: EffectHandler = new EffectHandler();

/** A strand names one line of control: input `3`, its parallel tasks `3.0` and `3.1`, and `3&1` in the background. */
export function isBackground(strand: string): boolean {
  return strand.includes("&");
}

/** Whether `inner` is `outer`, or was started by it. */
export function isWithin(outer: string, inner: string): boolean {
  return inner === outer || inner.startsWith(`${outer}.`) || inner.startsWith(`${outer}&`);
}

/** Whether `outer` cannot go on before `inner` has ended. */
export function awaits(outer: string, inner: string): boolean {
  return isWithin(outer, inner) && !isBackground(inner.slice(outer.length));
}
