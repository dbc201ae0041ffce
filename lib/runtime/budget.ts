import type { Cancellation } from "../eval/tasks/cancellation.ts";
import type { Limits } from "../project/config.ts";
import type { MemoryAccount, MemoryGuard } from "./memory.ts";

/** A run that nothing waits for but the session. */
interface BudgetHolder {
  /** For what depends on the machine, and so must be recorded. */
  interrupt(reason: Cancellation): void;
  /** For what follows from the script alone. */
  stop(reason: Cancellation): void;
}

/** What one input or delivery may use, together with the agents that it calls and the messages that it sends. */
export class Budget {
  readonly live = { tasks: 0, runs: 0 };
  readonly #holders = new Set<BudgetHolder>();
  readonly #account: MemoryAccount;
  #computed = 0;
  #resumedAt?: number;

  constructor(readonly limits: Limits, readonly memory: MemoryGuard) {
    this.#account = memory.open(() =>
      this.#interrupt({
        code: "memory",
        message: `Memory limit of ${limits.memory} exceeded`,
        hint: "Set large variables to null, use :clear, or raise memory under [limits]",
      })
    );
  }

  add(holder: BudgetHolder): void {
    this.#holders.add(holder);
  }

  remove(holder: BudgetHolder): void {
    this.#holders.delete(holder);
    if (this.#holders.size === 0) this.memory.close(this.#account);
  }

  /** Passing the limit stops all of them. An error that could be caught would let a runaway go on at the limit. */
  count(what: "tasks" | "runs", change: 1 | -1): void {
    if ((this.live[what] += change) <= this.limits[what] || change < 0) return;
    const reason: Cancellation = {
      code: "limit",
      message: `More than ${this.limits[what].toLocaleString("en-US")} ${what} would be under way at once`,
      hint: `Look for endless recursion, use parallel_map() with a limit, or raise ${what} under [limits]`,
      graceful: true,
    };
    for (const holder of this.#holders) holder.stop(reason);
  }

  /** Only computing counts toward the time limit. */
  startClock(): void {
    this.memory.enter(this.#account);
    this.#resumedAt = this.memory.machine.elapsed();
  }

  stopClock(): void {
    [this.#computed, this.#resumedAt] = [this.#computedSoFar(), undefined];
  }

  /** For work whose outcome takes the place of all that the session holds. That does not count, nor does the time. */
  replacing(): Disposable {
    const excused = this.memory.excuse();
    this.#computed = -Infinity;
    return {
      [Symbol.dispose]: () => {
        excused[Symbol.dispose]();
        this.#computed = 0;
        this.startClock();
      },
    };
  }

  enforce(wantedBytes: number): void {
    if (this.#holders.size === 0) return;
    const { timeout } = this.limits;
    if (this.#computedSoFar() <= timeout.amount) return this.memory.check(this.#account, wantedBytes);
    const hint = "Look for an endless loop, or raise timeout under [limits]";
    this.#interrupt({ code: "timeout", message: `Time limit of ${timeout} exceeded`, hint });
  }

  #computedSoFar(): number {
    return this.#computed + (this.#resumedAt === undefined ? 0 : this.memory.machine.elapsed() - this.#resumedAt);
  }

  #interrupt(reason: Cancellation): void {
    for (const holder of this.#holders) holder.interrupt(reason);
  }
}
