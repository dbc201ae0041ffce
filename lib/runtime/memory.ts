/**
 * The memory limit. All runs share one heap, so when it is full, this decides which of them has filled it.
 *
 * The heap's growth is charged to the run whose turn it was. Only a run that has allocated much can hold much, and
 * usually there is just one. If there are several, some may only be making garbage. They go on for a few steps, with a
 * collection after each, to show what share of its allocations each one keeps.
 */

import type { Machine } from "../eval/tasks/machine.ts";

/** Measuring the heap costs as much as ten thousand steps. */
const SAMPLE_EVERY_MS = 2;

/** What an input may still use when the session is already full, so that one can look around and free something. */
const HEADROOM = 64 * 2 ** 20;

/** Less growth than this is not worth a collection. */
const NOISE = 64 * 1024;

/** Each of them stops the process for about a second for each gigabyte. */
const MOST_PROBES = 8;

export class MemoryAccount {
  /** In bytes, garbage included. */
  allocated = 0;
  /** How full the heap may get before this is stopped. It is settled at the first look. */
  ceiling?: number;
  isStopped = false;

  constructor(public sampledAt: number, readonly stop: () => void) {}
}

/** What a run allocated between two collections, and how much of that the second one left. */
interface Probe {
  readonly account: MemoryAccount;
  readonly allocated: number;
  readonly kept: number;
}

export class MemoryGuard {
  readonly #accounts = new Set<MemoryAccount>();
  #current?: MemoryAccount;
  /** The size of the heap up to which growth has been charged. */
  #charged = Infinity;
  #collectAbove = 0;
  #excused = 0;
  /** While the heap is full and the blame is not settled. */
  #probes?: Probe[];

  constructor(readonly limit: number, readonly machine: Machine) {}

  open(stop: () => void): MemoryAccount {
    // A run that is alone pays for no sample until it has computed for a while.
    if (this.#accounts.size === 0) [this.#charged, this.#probes] = [Infinity, undefined];
    const account = new MemoryAccount(this.machine.elapsed(), stop);
    this.#accounts.add(account);
    return account;
  }

  close(account: MemoryAccount): void {
    this.#accounts.delete(account);
    if (this.#current === account) this.#current = undefined;
  }

  /** It is this account's turn. */
  enter(account: MemoryAccount): void {
    if (this.#current !== account && this.#accounts.size > 1 && !this.#probes) this.#sample();
    this.#current = account;
  }

  /** Stops the run that is to blame, if the heap is over the limit or would be with `wanted` more bytes. */
  check(account: MemoryAccount, wanted: number): void {
    const { machine, limit } = this;
    if (this.#probes) {
      if (wanted > 0 || this.#used() > this.#charged + NOISE) this.#collectAndJudge(account, wanted);
    } else if (wanted > 0 || machine.elapsed() - account.sampledAt >= SAMPLE_EVERY_MS) {
      if (this.#sample() + wanted <= Math.max(limit, this.#collectAbove)) account.ceiling ??= limit;
      else this.#collectAndJudge(account, wanted);
      account.sampledAt = machine.elapsed();
    }
  }

  /** By the limit itself, with none of the margins that a running script gets. */
  isExceeded(): boolean {
    if (this.#used() > this.limit) this.machine.collectGarbage();
    return this.#used() > this.limit;
  }

  /** Leaves out of the count all that the heap holds now, until it is disposed of. */
  excuse(): Disposable {
    this.#excused = this.machine.heapUsed();
    this.#charged = Infinity;
    return { [Symbol.dispose]: () => void ([this.#excused, this.#charged] = [0, Infinity]) };
  }

  #used(): number {
    return this.machine.heapUsed() - this.#excused;
  }

  #sample(): number {
    const used = this.#used();
    if (this.#current) this.#current.allocated += Math.max(0, used - this.#charged);
    return this.#charged = used;
  }

  /** The heap's size includes garbage, so a collection has to confirm that the limit is passed. */
  #collectAndJudge(asking: MemoryAccount, wanted: number): void {
    const { machine, limit } = this;
    const [before, used, probes] = [this.#charged, this.#sample(), this.#probes ?? []];
    machine.collectGarbage();
    const live = this.#charged = this.#used();
    if (this.#probes) probes.push({ account: asking, allocated: used - before, kept: live - before });
    this.#probes = undefined;
    // Without this margin, a script just under the limit would collect at every sample.
    this.#collectAbove = live + limit / 8;
    asking.ceiling ??= live > limit - HEADROOM / 2 ? Math.min(live, 1.5 * limit) + HEADROOM : limit;
    if (live + wanted <= asking.ceiling) return;
    if (wanted > limit / 4) return this.#stop(asking);

    const accounts = [...this.#accounts];
    // What a stopped run holds is freed at its next turn.
    if (accounts.some(({ isStopped }) => isStopped) && live < 1.25 * limit) return;
    const candidates = accounts.filter(({ isStopped }) => !isStopped);
    const suspects = candidates.filter(({ allocated }) => allocated > limit / 8).length;
    if (suspects > 1 && probes.length < Math.min(MOST_PROBES, 3 * suspects)) return void (this.#probes = probes);
    // One that seems to hold far more than there is has been letting go of it.
    const misfit = (account: MemoryAccount) =>
      suspects > 1 ? Math.abs(Math.log(estimateHeld(account, probes) / live)) : -account.allocated;
    this.#stop(candidates.reduce((a, b) => misfit(b) < misfit(a) ? b : a, asking));
  }

  #stop(account: MemoryAccount): void {
    account.isStopped = true;
    account.stop();
  }
}

/** A run that did nothing meanwhile may hold all that it has allocated. */
function estimateHeld(account: MemoryAccount, probes: readonly Probe[]): number {
  const total = (field: "allocated" | "kept") =>
    probes.reduce((sum, probe) => sum + (probe.account === account ? probe[field] : 0), 0);
  const share = total("allocated") > 0 ? total("kept") / total("allocated") : 1;
  // Noise must not make a holder of a run that has allocated a hundred heaps.
  return share < 0.1 ? 0 : account.allocated * Math.min(1, share);
}
