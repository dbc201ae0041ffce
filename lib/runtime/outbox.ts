import type { Fiber } from "../eval/tasks/fiber.ts";
import type { Task } from "../eval/tasks/task.ts";

/**
 * The messages that one run has on their way. A sender that is faster than its recipients waits here, so that a loop
 * over many customers is not taken for a runaway. A message never waits for its sender, so this cannot deadlock.
 */
export class Outbox {
  #free: number;
  readonly #waiting = new Set<() => void>();

  constructor(size: number) {
    this.#free = size;
  }

  /** Takes a place, which `release` gives back. */
  *reserve(fiber: Fiber): Task<void> {
    if (this.#free > 0) return void this.#free--;
    yield* fiber.waitFor<void>((settle) => {
      const admit = () => settle({ value: undefined });
      this.#waiting.add(admit);
      return () => this.#waiting.delete(admit);
    });
    if (fiber.cancellation) this.release();
    fiber.throwIfCancelled();
  }

  release(): void {
    const [admit] = this.#waiting;
    if (!admit) return void this.#free++;
    this.#waiting.delete(admit);
    admit();
  }
}
