/** Conversations that are carried on from one call to the next. Each belongs to one caller and one key. */

import { Failure } from "../base/diagnostic.ts";
import { cite } from "../base/text.ts";
import type { RunContext } from "../eval/context.ts";
import type { Fiber } from "../eval/tasks/fiber.ts";
import { Semaphore } from "../eval/tasks/semaphore.ts";
import type { Task } from "../eval/tasks/task.ts";
import type { Message } from "./models/conversation.ts";
import { callerOf } from "./principal.ts";

interface Thread {
  messages: readonly Message[];
  readonly turn: Semaphore;
  holder?: Fiber;
}

export class Threads {
  readonly #threads = new Map<string, Thread>();

  get size(): number {
    return this.#threads.size;
  }

  clear(): void {
    this.#threads.clear();
  }

  /**
   * Lends the messages so far, without a system prompt. What `use` adds to them is kept, even if it then fails. Calls on
   * one thread take turns. Without a key, there is nothing before and nothing is kept.
   */
  *carryOn<T>(cx: RunContext, key: string | undefined, use: (messages: Message[]) => Task<T>): Task<T> {
    if (key === undefined) return yield* use([]);
    const id = JSON.stringify([callerOf(cx).name, key]);
    const thread = this.#threads.get(id) ?? this.#threads.set(id, { messages: [], turn: new Semaphore(1) }).get(id)!;
    for (let fiber: Fiber | undefined = cx.fiber; fiber; fiber = fiber.parent) {
      if (fiber !== thread.holder) continue;
      throw new Failure("value", `The thread ${cite(key)} is waiting for this call`, "Give the inner call another key");
    }
    yield* thread.turn.acquire(cx.fiber);
    thread.holder = cx.fiber;
    try {
      const messages = [...cx.step({ effect: "thread", request: () => ({ key }) }, () => thread.messages)];
      thread.messages = messages;
      return yield* use(messages);
    } finally {
      thread.holder = undefined;
      thread.turn.release();
    }
  }
}
