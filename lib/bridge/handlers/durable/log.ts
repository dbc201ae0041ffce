/** Writing a run's entries to the store, in order. */

import { Failure } from "../../../base/diagnostic.ts";
import { MAX_DATA_BYTES } from "../../../base/limits.ts";
import type { KnownSecrets } from "../../known_secrets.ts";
import { withReferences } from "../../store/references.ts";
import type { Entry } from "./history.ts";

/** Until so many have gathered, nothing but an effect is a reason to write. */
const MOST_UNWRITTEN = 100_000;

export interface LogOptions {
  /** Gives whether the run is still wanted. */
  append(entries: string, isDurable: boolean): Promise<boolean>;
  secrets(): KnownSecrets;
}

export class StepLog {
  /** Hears that the run must stop: of why, or of nothing if it was cancelled. */
  onStop: (failure?: Failure) => void = () => {};
  /** Why a write has failed, if one has. */
  fault?: Failure;
  /** Of all its entries, with those that the store had already. */
  length = 0;
  readonly #unwritten: string[] = [];
  #mustBeDurable = false;
  #written: Promise<void> = Promise.resolve();

  constructor(readonly options: LogOptions) {}

  add(entry: Entry): void {
    const text = withReferences(entry, this.options.secrets());
    // What has been done is written all the same.
    if ((this.length += text.length) > MAX_DATA_BYTES) {
      const message = `The run's steps are larger than the limit of ${MAX_DATA_BYTES / 2 ** 20}MB`;
      this.onStop(new Failure("limit", message, "Split the work into several runs, or set store = false under [runs]"));
    }
    if (this.#unwritten.push(text) % MOST_UNWRITTEN === 0) this.flush();
  }

  /** It never rejects: `onStop` has heard by the time that it resolves. */
  flush(isDurable = false): Promise<void> {
    this.#mustBeDurable ||= isDurable;
    return this.#written = this.#written.then(() => this.#write()).catch((thrown) => this.onStop(this.fault = thrown));
  }

  /** For the end of an execution. If it rejects, nothing is lost, and it can be called again. */
  async drain(): Promise<void> {
    await this.#written;
    await this.#write();
  }

  async #write(): Promise<void> {
    const [{ length }, isDurable] = [this.#unwritten, this.#mustBeDurable];
    if (length === 0) return;
    this.#mustBeDurable = false;
    const isWanted = await this.options.append(`[${this.#unwritten}]`, isDurable);
    this.#unwritten.splice(0, length);
    if (!isWanted) this.onStop();
  }
}
