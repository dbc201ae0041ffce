import { Queue } from "../base/queue.ts";
import { Ring } from "../base/ring.ts";
import type { RunEvent } from "../eval/events.ts";

/** How many events are kept for a reader that comes late. */
const BACKLOG = 1000;

/** The events of one run and its children, in order. It can be read any number of times. */
export class EventStream implements AsyncIterable<RunEvent> {
  /** How many there have been. */
  count = 0;
  /** How many are reading them as they come, to show them. */
  watchers = 0;
  #isClosed = false;
  readonly #backlog = new Ring<RunEvent>(BACKLOG);
  readonly #listeners = new Set<(event?: RunEvent) => void>();

  add(event: RunEvent): void {
    this.count++;
    this.#backlog.add(event);
    for (const listener of this.#listeners) listener(event);
  }

  /** The listener gets undefined at the end. */
  listen(listener: (event?: RunEvent) => void): void {
    this.#listeners.add(listener);
  }

  /** For as long as the run lasts. */
  watch(watcher: (event: RunEvent) => void): void {
    this.watchers++;
    this.listen((event) => event && watcher(event));
  }

  close(): void {
    this.#isClosed = true;
    for (const listener of this.#listeners) listener();
    this.#listeners.clear();
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<RunEvent> {
    const unread = new Queue<RunEvent>();
    let wake: (() => void) | undefined;
    const listener = (event?: RunEvent) => {
      if (event) unread.push(event);
      wake?.();
    };
    this.#backlog.toArray().forEach(listener);
    this.listen(listener);
    this.watchers++;
    try {
      while (unread.size > 0 || !this.#isClosed) {
        if (unread.size > 0) yield unread.shift()!;
        else await new Promise<void>((resolve) => wake = resolve);
      }
    } finally {
      this.watchers--;
      this.#listeners.delete(listener);
    }
  }
}
