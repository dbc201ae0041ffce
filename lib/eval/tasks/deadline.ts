import type { Machine } from "./machine.ts";

/** A span of wall time, which can be paused. */
export class Deadline {
  #left: number;
  /** When it last began to run, unless it is paused. */
  #since?: number;
  #clearTimer?: () => void;
  #pauses = 0;
  #isOver = false;

  /** `outer` is the next one around it. `expire` may be called from inside a task. */
  constructor(readonly machine: Machine, milliseconds: number, readonly expire: () => void, readonly outer?: Deadline) {
    this.#left = milliseconds;
    this.#run();
  }

  get left(): number {
    return this.#left - (this.#since === undefined ? 0 : this.machine.elapsed() - this.#since);
  }

  get isRunning(): boolean {
    return this.#since !== undefined;
  }

  /** A timer cannot fire while a task computes, so step checks call this. */
  poll(): void {
    if (this.isRunning && this.left < 0) this.#fire();
  }

  callOff(): void {
    this.#stop();
    this.#isOver = true;
  }

  pause(): Disposable {
    if (this.#pauses++ === 0) this.#stop();
    return { [Symbol.dispose]: () => --this.#pauses === 0 && !this.#isOver && this.#run() };
  }

  /** With those around it. */
  pauseAll(): Disposable {
    const pauses = new DisposableStack();
    for (const each of this.chain()) pauses.use(each.pause());
    return pauses;
  }

  chain(): Deadline[] {
    const chain: Deadline[] = [this];
    for (const { outer } of chain) if (outer) chain.push(outer);
    return chain;
  }

  #run(): void {
    this.#since = this.machine.elapsed();
    this.#clearTimer = this.machine.after(Math.max(0, this.#left), () => this.#fire());
  }

  #stop(): void {
    this.#clearTimer?.();
    [this.#left, this.#since] = [this.left, undefined];
  }

  #fire(): void {
    this.callOff();
    this.expire();
  }
}
