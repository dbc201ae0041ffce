/**
 * A strand is a task path without the count of parallel calls: `3/2.0&1` is in the strand `3.0&1`. Adding or removing
 * a call shifts paths and leaves strands alone, so they are how edited code finds its recorded steps.
 */

export function strandOf(taskPath: string): string {
  return taskPath.replace(/\/\d+\./g, ".");
}

export function inputOf(taskPath: string): number {
  return parseInt(taskPath);
}

export function isBackground(taskPath: string): boolean {
  return taskPath.includes("&");
}

/** Whether the strand `inner` is `outer`, or was started by it. */
export function isWithin(outer: string, inner: string): boolean {
  return inner === outer || inner.startsWith(`${outer}.`) || inner.startsWith(`${outer}&`);
}

export class Counts {
  readonly #counts = new Map<string, number>();

  /** From 1. */
  next(key: string): number {
    const count = (this.#counts.get(key) ?? 0) + 1;
    this.#counts.set(key, count);
    return count;
  }
}

/** Only a time-out that fires is recorded, so its request says which of its kind it was. */
export class Timeouts {
  readonly #counts = new Counts();

  next(strand: string, milliseconds: number): Record<string, number> {
    return { milliseconds, count: this.#counts.next(`${strand} ${milliseconds}`) };
  }
}
