/** A run's events on their way to the store. They only show what happened, so no effect waits for them. */

import type { RunEvent } from "../../eval/events.ts";
import { abridged, sizeOf } from "../../runtime/reports.ts";
import { Spending } from "../../runtime/spending.ts";

const WRITE_AFTER_MS = 100;

/** Of one execution. A script may print for ever. */
const ROOM = { events: 100_000, characters: 32 * 2 ** 20 };

export class EventLog {
  readonly #unwritten: RunEvent[] = [];
  readonly #room = { ...ROOM };
  /** Since the last write. It counts the events that there is no room for too. */
  #spent?: Spending;
  #timer?: ReturnType<typeof setTimeout>;
  #written: Promise<void> = Promise.resolve();

  /** `write` is called only while `isStored`. */
  constructor(
    readonly isStored: () => boolean,
    readonly write: (events: string[], spent?: Spending) => Promise<void>,
  ) {}

  add(event: RunEvent): void {
    const room = this.#room;
    if (event.type === "TokensUsed") (this.#spent ??= new Spending()).addCall(event);
    if (room.events < 0) return;
    const [last, detail] = [this.#unwritten.at(-1), abridged(event.detail)];
    room.characters -= sizeOf({ ...event, detail });
    if (event.type === "TextStreamed" && last?.type === event.type && last.task === event.task) {
      this.#unwritten[this.#unwritten.length - 1] = { ...last, detail: last.detail + detail };
    } else if (--room.events < 0 || room.characters < 0) {
      const { sequence, time, run, root, task } = event;
      this.#unwritten.push({
        type: "Warned",
        sequence,
        time,
        run,
        root,
        task,
        detail: "Later events are too many to keep",
      });
      room.events = -1;
    } else this.#unwritten.push({ ...event, detail });
    this.#timer ??= setTimeout(() => this.flush(), WRITE_AFTER_MS);
  }

  /** It never rejects. What could not be written goes with the next. */
  flush(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    return this.#written = this.#written.then(async () => {
      if (!this.isStored() || (this.#unwritten.length === 0 && !this.#spent)) return;
      const [events, spent] = [this.#unwritten.splice(0), this.#spent];
      this.#spent = undefined;
      // The store numbers them.
      const texts = events.map((event) => JSON.stringify({ ...event, sequence: undefined }));
      await this.write(texts, spent).catch(() => {
        this.#unwritten.splice(0, 0, ...events.slice(-1000));
        if (spent) (this.#spent ??= new Spending()).add(spent);
      });
    });
  }
}
