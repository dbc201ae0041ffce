/** Writing a run's entries to the store, in order. */

import { Failure } from "../../../base/diagnostic.ts";
import { MAX_DATA_BYTES } from "../../../base/limits.ts";
import type { KnownSecrets } from "../../known_secrets.ts";
import type { Entry } from "./history.ts";

/** Until so many have gathered, nothing but an effect is a reason to write. */
const MOST_UNWRITTEN = 100_000;

export interface LogOptions {
  /** Gives whether the run is still wanted. */
  append(entries: string, isDurable: boolean): Promise<boolean>;
  secrets(): KnownSecrets;
  /** Of what the store has already. */
  readonly length: number;
}

export class StepLog {
  /** Hears that the run must stop: of why, or of nothing if it was cancelled. */
  onStop: (failure?: Failure) => void = () => {};
  #unwritten: string[] = [];
  #length: number;
  #written: Promise<void> = Promise.resolve();
  #isBroken = false;

  constructor(readonly options: LogOptions) {
    this.#length = options.length;
  }

  add(entry: Entry): void {
    const text = withReferences(entry, this.options.secrets());
    // What has been done is written all the same.
    if ((this.#length += text.length) > MAX_DATA_BYTES) {
      const message = `The run's steps are larger than the limit of ${MAX_DATA_BYTES / 2 ** 20}MB`;
      this.onStop(new Failure("limit", message, "Split the work into several runs, or set store = false under [runs]"));
    }
    if (this.#unwritten.push(text) >= MOST_UNWRITTEN) this.flush();
  }

  /** It never rejects: `onStop` has heard by the time that it resolves. */
  flush(isDurable = false): Promise<void> {
    if (this.#unwritten.length === 0) return this.#written;
    const entries = `[${this.#unwritten.splice(0)}]`;
    return this.#written = this.#written.then(async () => {
      // After a gap, the store would no longer have a whole beginning.
      if (!this.#isBroken && !await this.options.append(entries, isDurable)) this.onStop();
    }).catch((thrown) => {
      this.#isBroken = true;
      this.onStop(thrown);
    });
  }
}

/** As JSON, with a reference in the place of each secret. */
export function withReferences(data: unknown, { refer }: KnownSecrets): string {
  return JSON.stringify(data, (_key, value) => typeof value === "string" ? refer(value) : value);
}

/** Throws if one of the secrets is no longer set. */
export function withSecrets<T>(json: string, { resolve }: KnownSecrets): T {
  return JSON.parse(json, (_key, value) => typeof value === "string" ? resolve(value) : value);
}
