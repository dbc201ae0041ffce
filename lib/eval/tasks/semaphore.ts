import type { Fiber } from "./fiber.ts";
import type { Task } from "./task.ts";

/** So many places, which tasks get in the order that they ask. */
export class Semaphore {
  #free: number;
  readonly #waiting = new Set<() => void>();

  constructor(size: number) {
    this.#free = size;
  }

  /** Takes a place, which `release` gives back. */
  *acquire(fiber: Fiber): Task<void> {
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
