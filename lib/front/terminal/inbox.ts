/** Lines that follow each other within this time were pasted or piped together, not typed. */
const TOGETHER_MS = 15;

/** A whole line with code on it, after any that are blank or comments. */
const NEXT_CODE = /^(?![^\S\n]*(?:#|\/\/|$))[^\n]+/m;

/** Text that has arrived and has not been used yet. */
export class Inbox {
  #text = "";
  #ended = false;
  #wake?: () => void;

  /** `onEmpty` is called when more is wanted, for a source that should not be read ahead without bound. */
  constructor(readonly onEmpty?: () => void) {}

  add(text: string | null): void {
    if (text === null) this.#ended = true;
    else this.#text += text;
    this.#wake?.();
  }

  get text(): string {
    return this.#text;
  }

  get ended(): boolean {
    return this.#ended;
  }

  /** Takes so many characters from the front. */
  shift(length: number): string {
    const taken = this.#text.slice(0, length);
    this.#text = this.#text.slice(length);
    return taken;
  }

  clear(): void {
    this.#text = "";
  }

  /** Up to and including the next line break, or all that there is if none has come. Undefined at the end. */
  async take(): Promise<string | undefined> {
    while (this.#text === "" && !this.#ended) await this.more();
    return this.shift(this.#text.indexOf("\n") + 1 || Infinity) || undefined;
  }

  /** The next line of code, if it has come together with those before it. */
  async peek(): Promise<string | undefined> {
    for (let waited = false;; waited = !await this.more(TOGETHER_MS)) {
      const match = NEXT_CODE.exec(this.#text);
      // The start of a line is enough to tell what it continues.
      const isKnown = match && (match.index + match[0].length < this.#text.length || match[0].trim().length > 8);
      if (isKnown || waited || this.#ended) return match?.[0];
    }
  }

  /** Resolves to whether anything came in time. */
  more(milliseconds?: number): Promise<boolean> {
    return new Promise((resolve) => {
      const timer = milliseconds === undefined ? undefined : setTimeout(() => resolve(false), milliseconds);
      this.#wake = () => {
        clearTimeout(timer);
        resolve(true);
      };
      this.onEmpty?.();
    });
  }
}
