/**
 * The memory limit. All runs share one heap, so when it is full, this decides which of them has filled it.
 *
 * Growth is charged to the run whose turn it was. Once the heap is half full, a minor collection at each change of turn
 * takes short-lived garbage out of that figure. What a major collection frees later is taken off the accounts whose
 * recent growth best explains it. The run that is left holding the most is stopped.
 */

import type { Machine } from "../eval/tasks/machine.ts";

/** Measuring the heap costs as much as ten thousand steps. */
const SAMPLE_EVERY_MS = 2;

/** What an input may still use when the session is already full, so that one can look around and free something. */
const HEADROOM = 64 * 2 ** 20;

/** Less growth than this is left for the next turn to answer for. */
const NOISE = 16 * 1024;

export class MemoryAccount {
  /** In bytes, by estimate. */
  held = 0;
  /** The part of it that no major collection has seen. */
  recent = 0;
  /** How full the heap may get before this is stopped. It is settled at the first look. */
  ceiling?: number;
  isStopped = false;

  constructor(public sampledAt: number, readonly stop: () => void) {}
}

export class MemoryGuard {
  readonly #accounts = new Set<MemoryAccount>();
  #current?: MemoryAccount;
  /** The size of the heap up to which growth has been charged. */
  #charged = 0;
  /** What runs that have ended were charged since the last major collection. */
  #left = 0;
  #collectAbove = 0;

  constructor(readonly limit: number, readonly machine: Machine) {}

  open(stop: () => void): MemoryAccount {
    // A run that has been alone answers for all the growth since it began.
    if (this.#accounts.size === 1 && this.#current) this.#charge(this.machine.heapUsed());
    const account = new MemoryAccount(this.machine.elapsed(), stop);
    this.#accounts.add(account);
    return account;
  }

  close(account: MemoryAccount): void {
    this.#accounts.delete(account);
    this.#left += account.held;
    if (this.#current === account) this.#current = undefined;
  }

  /** It is this account's turn. */
  enter(account: MemoryAccount): void {
    if (this.#current !== account && this.#accounts.size > 1) this.#settle();
    this.#current = account;
  }

  /** Stops the run that is to blame, if the heap is over the limit or would be with `wanted` more bytes. */
  check(account: MemoryAccount, wanted: number): void {
    const { machine, limit } = this;
    if (wanted === 0 && machine.elapsed() - account.sampledAt < SAMPLE_EVERY_MS) return;
    const used = machine.heapUsed();
    // A run that is alone begins from the first sample that it sees.
    if (account.ceiling === undefined && this.#accounts.size === 1) this.#charged = used;
    if (used + wanted <= Math.max(limit, this.#collectAbove)) account.ceiling ??= limit;
    else this.#collectAndJudge(account, wanted);
    account.sampledAt = machine.elapsed();
  }

  /** The heap's size includes garbage, so a collection has to confirm that the limit is passed. */
  #collectAndJudge(asking: MemoryAccount, wanted: number): void {
    const { machine, limit } = this;
    this.#settle();
    machine.collectGarbage("major");
    const live = machine.heapUsed();
    this.#charge(live);
    const ceiling = live > limit - HEADROOM / 2 ? Math.min(live, 1.5 * limit) + HEADROOM : limit;
    asking.ceiling ??= ceiling;
    // Without this margin, a script just under the limit would collect at every sample.
    this.#collectAbove = live + limit / 8;
    const { going = [], staying = [] } = Object.groupBy(
      this.#accounts,
      ({ isStopped }) => isStopped ? "going" : "staying",
    );
    // What a stopped run holds is freed at its next turn.
    const awaited = Math.min(limit / 4, going.reduce((sum, { held }) => sum + held, 0));
    const claim = (account: MemoryAccount) => account.held + (account === asking ? wanted : 0);
    const largest = staying.reduce((a, b) => claim(b) > claim(a) ? b : a, asking);
    if (live + wanted - awaited <= Math.max(limit, largest.ceiling ?? ceiling)) return;
    largest.isStopped = true;
    largest.stop();
  }

  #settle(): void {
    const { machine } = this;
    const used = machine.heapUsed();
    if (used < this.limit / 2) return void (used < this.#charged ? this.#charge(used) : this.#charged = used);
    if (used >= this.#charged && used < this.#charged + NOISE) return;
    machine.collectGarbage("minor");
    this.#charge(machine.heapUsed());
  }

  #charge(used: number): void {
    const growth = used - this.#charged;
    this.#charged = used;
    if (growth < 0) return this.#release(-growth);
    if (!this.#current) return void (this.#left += growth);
    this.#current.held += growth;
    this.#current.recent += growth;
  }

  #release(freed: number): void {
    let unexplained = freed - Math.min(freed, this.#left);
    this.#left -= freed - unexplained;
    if (unexplained < this.limit / 64) return;
    for (const field of ["recent", "held"] as const) {
      const misfit = (account: MemoryAccount, wanted = unexplained) => Math.abs(account[field] - wanted);
      for (const account of [...this.#accounts].sort((a, b) => misfit(a) - misfit(b))) {
        const share = Math.min(unexplained, account[field]);
        [account.held, account.recent, unexplained] = [account.held - share, 0, unexplained - share];
      }
    }
  }
}
