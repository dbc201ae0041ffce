/** Writing a run's entries to the store, in order. */

import { Failure } from "../../../base/diagnostic.ts";
import { MAX_DATA_BYTES } from "../../../base/limits.ts";
import { showMegabytes } from "../../../base/text.ts";
import type { AsyncStep } from "../../../eval/handler.ts";
import type { Settlement } from "../../../eval/tasks/fiber.ts";
import { sha256 } from "../../journal/canonical.ts";
import type { KnownSecrets } from "../../known_secrets.ts";
import { withReferences } from "../../store/references.ts";
import { plainOutcome } from "../outcomes.ts";
import type { Entry, Identity, Intent, Outcome } from "./history.ts";

/** A larger request is known by its digest alone, and a larger file by its hash. */
const LARGEST_KEPT = 2 ** 20;

/** Once a run's steps take so much, so are all. */
const ROOMY = 64 * 2 ** 20;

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
      const message = `The run's steps are larger than the limit of ${showMegabytes(MAX_DATA_BYTES)}`;
      this.onStop(new Failure("limit", message, "Split the work into several runs, or set store = false under [runs]"));
    }
    if (this.#unwritten.push(text) % MOST_UNWRITTEN === 0) this.flush();
  }

  addIntent(identity: Identity, { request, ...more }: Pick<Intent, "request" | "unsafe" | "until">): void {
    this.add({ type: "intent", ...identity, at: Date.now(), ...this.#kept(request), ...more });
  }

  /** `request` is for a step that has no intent. */
  addOutcome<T>(
    identity: Identity,
    step: Omit<AsyncStep<T>, "perform">,
    settlement: Settlement<T>,
    { arrives, request }: Pick<Outcome, "arrives" | "request">,
  ): void {
    const plain = plainOutcome(settlement, step.codec);
    const isLarge = step.rereads && typeof plain.value === "string" && !this.#hasRoomFor(plain.value);
    const outcome = isLarge ? { hash: sha256(plain.value as string) } : plain;
    const setback = settlement.failure ? undefined : step.setback?.(settlement.value);
    this.add({
      type: "outcome",
      ...identity,
      at: Date.now(),
      ...this.#kept(request),
      ...outcome,
      setback,
      arrives,
    });
  }

  #kept(request?: object): Pick<Outcome, "request" | "isLarge"> {
    return !request || this.#hasRoomFor(JSON.stringify(request)) ? { request } : { isLarge: true };
  }

  #hasRoomFor({ length }: string): boolean {
    return length <= LARGEST_KEPT && this.length <= ROOMY;
  }

  /** It never rejects: `onStop` has heard by the time that it resolves. */
  flush(isDurable = false): Promise<void> {
    this.#mustBeDurable ||= isDurable;
    return this.#written = this.#written.then(() => this.#write()).catch((thrown) => this.onStop(thrown));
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
