import { setTimeout as pause } from "node:timers/promises";

const LONGEST_PAUSE_MS = 250;

/** Waits for another process, by asking until there is an answer. */
export async function pollUntil<T>(signal: AbortSignal, ask: () => Promise<T | undefined>): Promise<T> {
  for (let milliseconds = 5;; milliseconds = Math.min(2 * milliseconds, LONGEST_PAUSE_MS)) {
    const answer = await ask();
    if (answer !== undefined) return answer;
    await pause(milliseconds, undefined, { signal });
  }
}
