/**
 * Conversations that are carried on from one call to the next. Each belongs to one caller and one key. Those of stored
 * runs are in the store, and the others last as long as the session.
 */

import { Failure } from "../base/diagnostic.ts";
import { cite } from "../base/text.ts";
import type { RunContext } from "../eval/context.ts";
import { willResume } from "../eval/tasks/cancellation.ts";
import { Locks } from "../eval/tasks/locks.ts";
import { type Task, wait } from "../eval/tasks/task.ts";
import { stoppingIfDiskFault } from "./disk_fault.ts";
import type { KnownSecrets } from "./known_secrets.ts";
import type { Message } from "./models/conversation.ts";
import { callerOf } from "./principal.ts";
import type { StoreOnDemand } from "./store/opening.ts";
import { withReferences, withSecrets } from "./store/references.ts";
import type { Key } from "./store/store.ts";

interface Thread {
  readonly messages: readonly Message[];
  /** On all that has gone into it. */
  readonly labels: readonly string[];
}

/** One call's use of a thread. */
interface Turn {
  readonly before: Thread;
  keep(added: Thread): Promise<void> | void;
}

/** A turn of a chat that is under way. */
interface Chat {
  /** The name of whoever makes the model calls that answer. */
  readonly speaker: string;
  readonly earlier: readonly Message[];
  /** The tool calls of this turn, and their results. */
  readonly acts: Message[];
}

export class Threads {
  readonly #threads = new Map<string, Thread>();
  /** By the id of the input's run. */
  readonly #chats = new Map<string, Chat>();
  readonly #locks = new Locks();

  constructor(readonly store: StoreOnDemand, readonly secrets: () => KnownSecrets) {}

  get size(): number {
    return this.#threads.size;
  }

  clear(): void {
    this.#threads.clear();
  }

  forget(cx: RunContext, name: string): void {
    this.#threads.delete(JSON.stringify({ agent: callerOf(cx).name, key: name }));
  }

  /**
   * One turn of a conversation with an agent, whose code may call a model any number of times. Each such call that
   * names no thread sees the earlier turns. The thread keeps the message, the tool calls and the answer, and not the
   * prompts that the agent made for itself.
   */
  *chat(cx: RunContext, name: string, speaker: string, message: string, answer: () => Task<string>): Task<string> {
    const [chats, { rootId }] = [this.#chats, cx.run];
    return yield* this.carryOn(cx, name, function* (messages) {
      const added: Message[] = [];
      chats.set(rootId, { speaker, earlier: [...messages], acts: added });
      try {
        const content = yield* answer();
        added.push({ role: "assistant", content });
        return content;
      } finally {
        chats.delete(rootId);
        // A turn that failed is kept if it did something, or the model would do that again.
        if (added.length > 0) messages.push({ role: "user", content: message }, ...added);
      }
    });
  }

  *#unthreaded<T>(cx: RunContext, use: (messages: Message[]) => Task<T>): Task<T> {
    const chat = this.#chats.get(cx.run.rootId);
    if (chat?.speaker !== callerOf(cx).name) return yield* use([]);
    const messages = [...chat.earlier];
    try {
      return yield* use(messages);
    } finally {
      const isAct = (message: Message) =>
        message.role === "assistant" ? message.calls?.length : message.role === "tool";
      chat.acts.push(...messages.slice(chat.earlier.length).filter(isAct));
    }
  }

  /**
   * Lends the messages so far, without a system prompt. What `use` adds to them is kept, even if it then fails. Calls on
   * one thread take turns. Without a key, and outside a chat, there is nothing before and nothing is kept.
   */
  *carryOn<T>(cx: RunContext, name: string | undefined, use: (messages: Message[]) => Task<T>): Task<T> {
    if (name === undefined) return yield* this.#unthreaded(cx, use);
    const [key, { isStored, ledger }] = [{ agent: callerOf(cx).name, key: name }, cx.run];
    const deadlock = () =>
      new Failure("value", `The thread ${cite(name)} is waiting for this call`, "Give the inner call another key");
    using _lock = yield* (isStored ? ledger.locks : this.#locks).take(cx.fiber, JSON.stringify(key), deadlock);
    const { before, keep } = isStored ? yield* this.#storedTurn(cx, key) : this.#turn(cx, key);
    ledger.see(before.labels);
    const messages = [...before.messages];
    let isOver = true;
    try {
      return yield* use(messages);
    } catch (thrown) {
      isOver = !willResume(thrown);
      throw thrown;
    } finally {
      const keeping = isOver && keep({ messages: messages.slice(before.messages.length), labels: [...ledger.seen] });
      if (keeping) yield* wait(keeping);
    }
  }

  #turn(cx: RunContext, key: Key): Turn {
    const id = JSON.stringify(key);
    const before = cx.step(
      { effect: "thread", request: () => ({ key: key.key }) },
      () => this.#threads.get(id) ?? joined([]),
    );
    return { before, keep: (added) => void this.#threads.set(id, joined([before, added])) };
  }

  *#storedTurn(cx: RunContext, { agent, key: name }: Key): Task<Turn> {
    const [key, by] = [{ agent, key: this.secrets().refer(name).toWellFormed() }, cx.nextStep];
    const perform = async (signal: AbortSignal) => {
      const [{ threads }, { pollUntil }] = await Promise.all([this.store.open(), import("./store/polling.ts")]);
      const parts = await pollUntil(signal, () => threads.takeTurn(key, by));
      return joined(parts.map((part) => withSecrets<Thread>(part, this.secrets())));
    };
    const keep = async (added: Thread) => {
      // What is played back has been kept, and a playback that is cut short would replace it with less.
      if (cx.run.handler.isReplaying || this.store.project.switches.offline) return;
      await (await this.store.open()).threads.addPart(key, by, withReferences(added, this.secrets()));
    };
    return {
      before: yield* cx.awaitStep({ effect: "thread", request: () => ({ key: name }), perform }),
      keep: (added) => keep(added).catch((thrown) => Promise.reject(stoppingIfDiskFault(cx, thrown))),
    };
  }
}

function joined(parts: readonly Thread[]): Thread {
  return {
    messages: parts.flatMap(({ messages }) => messages),
    labels: [...new Set(parts.flatMap(({ labels }) => labels))],
  };
}
