import type { ProgressListener } from "../eval/invocation.ts";
import { truncate } from "../syntax/style.ts";
import type { Output } from "./output.ts";

/** Work that ends sooner shows nothing. */
const PATIENCE_MS = 250;

const ERASE_LINE = "\r\x1b[K";

/** One line on a terminal that says how far a long read has come, and is gone when the read ends. */
export class ProgressLine {
  #startedAt?: number;
  #shown = "";

  constructor(readonly output: Output, readonly clock: () => number = () => performance.now()) {}

  readonly update: ProgressListener = (activity, fraction) => {
    if (fraction >= 1) return this.#clear();
    if (this.clock() - (this.#startedAt ??= this.clock()) < PATIENCE_MS) return;
    if (!this.output.stream.isTerminal()) return;
    const text = `${truncate(activity, this.output.width - 6)} ${Math.floor(fraction * 100)}%`;
    if (text !== this.#shown) this.output.write(ERASE_LINE + this.output.paint("dim", this.#shown = text));
  };

  /** Writes in the line's place. */
  readonly writeLine = (line: string): void => {
    this.#clear();
    this.output.writeLine(line);
  };

  #clear(): void {
    if (this.#shown) this.output.write(ERASE_LINE);
    [this.#startedAt, this.#shown] = [undefined, ""];
  }
}
