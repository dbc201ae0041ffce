import type { Failure } from "../base/diagnostic.ts";
import type { Meter } from "../eval/meter.ts";
import type { Value } from "../eval/values.ts";
import type { Project } from "../project/project.ts";
import { AuditIndex } from "./audit_index.ts";
import { readEnvironment } from "./environment.ts";
import type { Mocks } from "./handlers/mocks.ts";
import { maskedValue } from "./masking.ts";
import type { Decision } from "./policy/decision.ts";

/** How soon an edit reaches a run that is under way, so that a right can be revoked. */
const FRESH_MS = 1000;

/** What the effects of one session share: the project as it stands, and what they remember between calls. */
export class Bridge {
  readonly audit: AuditIndex = new AuditIndex();
  /** The memory of agents that keep theirs off the disk. */
  readonly ephemeral: Map<string, string[]> = new Map();
  lastDecision?: Decision;
  readonly #current = new Map<(project: Project) => unknown, { value: unknown; readAt: number }>();
  readonly #kept = new Map<() => unknown, unknown>();

  /** Only a test has `mocks`. */
  constructor(readonly project: Project, readonly mocks?: Mocks) {}

  /** Something that is read from the project: the policy, the tools, the environment. */
  current<T>(read: (project: Project) => T): T {
    const known = this.#current.get(read);
    if (known && performance.now() - known.readAt < FRESH_MS) return known.value as T;
    const value = read(this.project);
    this.#current.set(read, { value, readAt: performance.now() });
    return value;
  }

  /** Something that a builtin keeps between its calls, made when it is first wanted. */
  kept<T>(make: () => T): T {
    return this.#kept.getOrInsertComputed(make, make) as T;
  }

  /** From here on, edited files apply. */
  refresh(): void {
    this.#current.clear();
  }

  /** Only `[secrets]` can put a secret in a script's hands. */
  mask(text: string): string {
    return this.project.config.secrets.size === 0 ? text : this.current(readEnvironment).mask(text);
  }

  maskFailure(failure: Failure): Failure {
    [failure.message, failure.hint] = [this.mask(failure.message), failure.hint && this.mask(failure.hint)];
    return failure;
  }

  maskValue(value: Value, meter: Meter): Value {
    return this.project.config.secrets.size === 0 ? value : maskedValue(value, (text) => this.mask(text), meter);
  }
}
