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

/** Only a time-out that fires is recorded, so its request says which of its kind it was. */
export class Timeouts {
  readonly #counts = new Map<string, number>();

  next(strand: string, milliseconds: number): Record<string, number> {
    const key = `${strand} ${milliseconds}`;
    this.#counts.set(key, (this.#counts.get(key) ?? 0) + 1);
    return { milliseconds, count: this.#counts.get(key)! };
  }
}
