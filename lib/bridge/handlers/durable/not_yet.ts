/** Steps that wait for someone else. */

import { asFailure } from "../../../eval/tasks/faults.ts";
import { type Settlement, unwrap } from "../../../eval/tasks/fiber.ts";
import { type Machine, pause } from "../../../eval/tasks/machine.ts";
import type { Topic } from "../../store/store.ts";

/** How often such a step looks, while its run has other work. */
const POLL_MS = 500;

/** What a step of a stored run throws while it waits for someone else. It is asked again, perhaps by another process. */
export class NotYet extends Error {
  /** `due` is when to ask again at the latest, in milliseconds since 1970. */
  constructor(note: string, readonly topic?: Topic, readonly due?: number) {
    super(note);
  }
}

interface Patience {
  readonly machine: Machine;
  readonly signal: AbortSignal;
  onNotYet(notYet: NotYet): void;
}

/** The outcome of the first attempt, or of the first after it that has one. Undefined once the signal is aborted. */
export async function persist<T>(
  first: Settlement<T | Promise<T>>,
  again: () => T | Promise<T>,
  { machine, signal, onNotYet }: Patience,
): Promise<Settlement<T> | undefined> {
  for (let attempt = () => unwrap(first); !signal.aborted; attempt = again) {
    try {
      return { value: await attempt() };
    } catch (thrown) {
      if (!(thrown instanceof NotYet)) return { failure: asFailure(thrown) };
      if (signal.aborted) return undefined;
      onNotYet(thrown);
      await pause(machine, POLL_MS, signal);
    }
  }
}
