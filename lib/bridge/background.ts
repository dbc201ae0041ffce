/** Work that outlives the input that began it, and that a normal exit waits for. */
export class Background {
  readonly #pending = new Set<Promise<unknown>>();
  readonly #abandonment = new AbortController();

  /** Fires if the user will not wait. */
  get signal(): AbortSignal {
    return this.#abandonment.signal;
  }

  get busy(): boolean {
    return this.#pending.size > 0;
  }

  /** The work reports its own failure. */
  add(work: Promise<unknown>): void {
    const ended: Promise<unknown> = work.catch(() => {}).finally(() => this.#pending.delete(ended));
    this.#pending.add(ended);
  }

  abandon(): void {
    this.#abandonment.abort("the session ended");
  }

  async drain(): Promise<void> {
    while (this.busy) await Promise.all(this.#pending);
  }
}
