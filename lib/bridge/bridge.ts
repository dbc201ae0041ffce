import type { Failure } from "../base/diagnostic.ts";
import type { Meter } from "../eval/meter.ts";
import type { Value } from "../eval/values.ts";
import { offline, type Project } from "../project/project.ts";
import { AuditIndex } from "./audit_index.ts";
import { readEnvironment } from "./environment.ts";
import type { Mocks } from "./handlers/mocks.ts";
import type { KeptImports } from "./importing.ts";
import { KnownSecrets, type Secret } from "./known_secrets.ts";
import { maskedValue } from "./masking.ts";
import type { Concession } from "./models/concessions.ts";
import type { Pool } from "./network/pool.ts";
import type { Decision } from "./policy/decision.ts";
import { StoreOnDemand } from "./store/opening.ts";
import { Threads } from "./threads.ts";

/** How soon an edit reaches a run that is under way, so that a right can be revoked. */
const FRESH_MS = 1000;

/** What the effects of one session share: the project as it stands, and what they remember between calls. */
export class Bridge {
  readonly audit: AuditIndex = new AuditIndex();
  /** What each model has been found to refuse. */
  readonly concessions: Map<string, readonly Concession[]> = new Map();
  /** The memory of agents that keep theirs off the disk. */
  readonly ephemeral: Map<string, string[]> = new Map();
  readonly pool: Pool = new Map();
  readonly threads: Threads;
  /** For `state` and `once`. A test or an eval has one of its own, in memory. */
  readonly keys: StoreOnDemand;
  lastDecision?: Decision;
  /** What `:model` has chosen, for the calls that name none. */
  usualModel?: string;
  /** In the session of one stored run. */
  keptImports?: KeptImports;
  readonly #current = new Map<object, { value: unknown; readAt: number }>();
  readonly #kept = new Map<() => unknown, unknown>();
  /** By value. */
  readonly #held = new Map<string, Secret>();
  #inEnvironment: readonly Secret[] = [];

  /** Only a test or an eval has `mocks`. Sessions of one process can share a store. */
  constructor(
    readonly project: Project,
    readonly mocks?: Mocks,
    readonly store: StoreOnDemand = new StoreOnDemand(project),
  ) {
    this.threads = new Threads(store, () => this.secrets);
    this.keys = mocks ? new StoreOnDemand(offline(project)) : store;
  }

  /** Something that is read from the project: the policy, the tools, the environment. `earlier` is what it was. */
  current<T>(read: (project: Project, earlier?: T) => T): T {
    const known = this.#current.get(read);
    if (known && performance.now() - known.readAt < FRESH_MS) return known.value as T;
    const value = read(this.project, known?.value as T | undefined);
    this.#current.set(read, { value, readAt: performance.now() });
    return value;
  }

  /** Something that a builtin keeps between its calls, made when it is first wanted. */
  kept<T>(make: () => T): T {
    return this.#kept.getOrInsertComputed(make, make) as T;
  }

  /** From here on, edited files apply. */
  refresh(): void {
    for (const known of this.#current.values()) known.readAt = -Infinity;
  }

  /** Those of the environment, and those that the session has come to hold. */
  get secrets(): KnownSecrets {
    return this.current(this.#readSecrets);
  }

  readonly #readSecrets = (): KnownSecrets => {
    try {
      this.#inEnvironment = this.current(readEnvironment).known.all;
    } catch {
      // Whatever needs a variable reports a damaged `.env`, and that report must itself be masked and shown.
    }
    return new KnownSecrets([...this.#inEnvironment, ...this.#held.values()]);
  };

  /** It stays a secret for the session, whatever becomes of its variable. */
  hold(secret: Secret): void {
    if (this.#held.has(secret.value)) return;
    this.#held.set(secret.value, secret);
    this.#current.delete(this.#readSecrets);
  }

  mask(text: string): string {
    return this.secrets.mask(text);
  }

  maskFailure(failure: Failure): Failure {
    [failure.message, failure.hint] = [this.mask(failure.message), failure.hint && this.mask(failure.hint)];
    return failure;
  }

  maskValue(value: Value, meter: Meter): Value {
    return maskedValue(value, this.secrets, meter);
  }
}
