import { processMachine } from "../../bridge/machine.ts";
import type { Machine } from "../../eval/tasks/machine.ts";

/** A machine whose time can stand still. Limits, deadlines and sleeps all go by it, so a pause counts against none. */
export class StoppableClock {
  readonly #real = processMachine();
  /** How to set again each timer that went off while time stood still. */
  readonly #overdue = new Set<() => void>();
  #lost = 0;
  #stoppedAt?: number;

  readonly machine: Machine = {
    ...this.#real,
    elapsed: () => this.#now,
    after: (milliseconds, then) => this.#after(this.#now + milliseconds, then),
  };

  stop(): Disposable {
    const stoppedAt = this.#stoppedAt = this.#real.elapsed();
    return {
      [Symbol.dispose]: () => {
        this.#lost += this.#real.elapsed() - stoppedAt;
        this.#stoppedAt = undefined;
        for (const set of this.#overdue) set();
        this.#overdue.clear();
      },
    };
  }

  get #now(): number {
    return (this.#stoppedAt ?? this.#real.elapsed()) - this.#lost;
  }

  #after(due: number, then: () => void): () => void {
    let callOff: () => void;
    const set = () => {
      callOff = this.#real.after(Math.max(0, due - this.#now), () => {
        if (this.#stoppedAt !== undefined) this.#overdue.add(set);
        else if (this.#now < due) set();
        else then();
      });
    };
    set();
    return () => {
      this.#overdue.delete(set);
      callOff();
    };
  }
}
