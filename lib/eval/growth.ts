import type { CodePoints, Scan } from "./code_points.ts";

/**
 * What a variable or field knows of the long list or text that `+=` has put in it. Any other write drops it.
 *
 * `list += more` means a new list, which no other reference sees. While there is no other reference, the old list can
 * serve as the new one, and a loop of them is linear. So each read that might keep the list is counted here.
 */
export class Growth {
  references = 0;
  scan: Scan | undefined = undefined;

  constructor(public value: string | unknown[]) {}

  /** A read that only borrows the value is done with it before any other code runs. */
  read(codePoints: CodePoints, isBorrowed: boolean): void {
    if (typeof this.value === "string") codePoints.growing = this;
    else if (!isBorrowed) this.references++;
  }

  /** The `+=` that read this value has failed, and holds it no longer. */
  release(value: unknown): void {
    if (Array.isArray(value) && this.value === value) this.references--;
  }
}
