import type { Failure } from "../../base/diagnostic.ts";
import type { Fiber } from "./fiber.ts";
import { Semaphore } from "./semaphore.ts";
import type { Task } from "./task.ts";

interface Lock {
  readonly turn: Semaphore;
  holder?: Fiber;
  /** Those that hold it or wait for it. */
  users: number;
}

/** A lock for each name. A wait that could never end is refused. */
export class Locks {
  readonly #locks = new Map<string, Lock>();
  readonly #holders = new Map<Fiber, number>();
  /** Only the tasks that wait inside a lock, since no other can close a circle. */
  readonly #nested = new Map<Fiber, Lock>();

  *take(fiber: Fiber, name: string, deadlock: () => Failure): Task<Disposable> {
    const lock = this.#locks.getOrInsertComputed(name, () => ({ turn: new Semaphore(1), users: 0 }));
    const isNested = lineOf(fiber).some((each) => this.#holders.has(each));
    if (isNested && this.#waitsFor(lock, fiber)) throw deadlock();
    const leave = () => --lock.users === 0 && this.#locks.delete(name);
    lock.users++;
    if (isNested) this.#nested.set(fiber, lock);
    try {
      yield* lock.turn.acquire(fiber);
    } catch (thrown) {
      leave();
      throw thrown;
    } finally {
      this.#nested.delete(fiber);
    }
    lock.holder = fiber;
    this.#count(fiber, 1);
    return {
      [Symbol.dispose]: () => {
        this.#count(fiber, -1);
        lock.holder = undefined;
        lock.turn.release();
        leave();
      },
    };
  }

  #count(holder: Fiber, change: 1 | -1): void {
    const count = (this.#holders.get(holder) ?? 0) + change;
    if (count > 0) this.#holders.set(holder, count);
    else this.#holders.delete(holder);
  }

  /** Whether the lock cannot be let go before the fiber has gone on. A task waits for all those below it. */
  #waitsFor(first: Lock, fiber: Fiber): boolean {
    const reached = new Set([first]);
    for (const { holder } of reached) {
      if (!holder) continue;
      if (lineOf(fiber).includes(holder)) return true;
      for (const [waiter, lock] of this.#nested) if (lineOf(waiter).includes(holder)) reached.add(lock);
    }
    return false;
  }
}

function lineOf(fiber: Fiber): Fiber[] {
  const line = [fiber];
  for (const { parent } of line) if (parent) line.push(parent);
  return line;
}
