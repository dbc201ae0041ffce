import type { Topic } from "../../store/store.ts";

/** What a step of a stored run throws while it waits for someone else. It is asked again, perhaps by another process. */
export class NotYet extends Error {
  /** `due` is when to ask again at the latest, in milliseconds since 1970. */
  constructor(note: string, readonly topic?: Topic, readonly due?: number) {
    super(note);
  }
}
