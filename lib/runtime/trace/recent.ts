import { Queue } from "../../base/queue.ts";
import type { RunEvent, RunEventType } from "../../eval/events.ts";
import { sizeOf } from "../reports.ts";

const ROOM = { events: 20_000, characters: 8 * 2 ** 20 };

/** A run that has only these has nothing to trace. */
const UNEVENTFUL: ReadonlySet<RunEventType> = new Set<RunEventType>(["RunStarted", "RunEnded", "Printed", "Warned"]);

/** The latest events of a session, for the runs that no store has. */
export class RecentEvents {
  readonly #events = new Queue<RunEvent>();
  #characters = 0;
  #root?: string;

  readonly add = (event: RunEvent): void => {
    const { type, root, parent } = event;
    // The reply follows whole.
    if (type === "TextStreamed" || type.startsWith("Agent")) return;
    if (parent !== undefined || !UNEVENTFUL.has(type)) this.#root = root;
    this.#events.push(event);
    this.#characters += sizeOf(event);
    while (this.#events.size > ROOM.events || this.#characters > ROOM.characters) {
      this.#characters -= sizeOf(this.#events.shift()!);
    }
  };

  /** Those of the last run that called an agent or had an effect. */
  get latest(): RunEvent[] {
    return this.#events.toArray().filter(({ root }) => root === this.#root);
  }
}
