/** Waiting for a run to change. This process tells of its own at once, and those of another are found by looking again. */

const LOOK_AGAIN_MS = 500;

export class Changes {
  readonly #waiting = new Map<string, Set<() => void>>();

  readonly tell = (id: string): void => this.#waiting.get(id)?.forEach((wake) => wake());

  /** Yields at once, and then whenever the run may have changed, until the signal. */
  async *of(id: string, signal: AbortSignal): AsyncGenerator<void> {
    let woken = Promise.withResolvers<void>();
    const wake = () => woken.resolve();
    const waiting = this.#waiting.getOrInsert(id, new Set()).add(wake);
    const timer = setInterval(wake, LOOK_AGAIN_MS);
    signal.addEventListener("abort", wake);
    try {
      while (!signal.aborted) {
        yield;
        await woken.promise;
        woken = Promise.withResolvers();
      }
    } finally {
      clearInterval(timer);
      signal.removeEventListener("abort", wake);
      if (waiting.delete(wake) && waiting.size === 0) this.#waiting.delete(id);
    }
  }
}
