/**
 * What a stored run has done, as entries in the order that they were made. The store always has a whole beginning of
 * that order. Its shape is part of the store's format.
 */

import { canonicalJson, sha256 } from "../../journal/canonical.ts";
import type { KnownSecrets } from "../../known_secrets.ts";
import { withSecrets } from "../../store/references.ts";
import type { PlainOutcome } from "../outcomes.ts";

/** A step, as entries know it. */
export interface Identity {
  /** A task path, `#` and a number. */
  readonly step: string;
  readonly effect: string;
  /** Of what was asked. */
  readonly digest?: string;
}

interface OfStep extends Identity {
  /** In milliseconds since 1970. */
  readonly at: number;
  /** In the step's first entry, unless it is large. A resumed run does not read it. */
  readonly request?: object;
  /** It had a request, which was too large. */
  readonly isLarge?: true;
}

export interface Intent extends OfStep {
  readonly type: "intent";
  readonly unsafe?: string;
  /** Of a sleep. */
  readonly until?: number;
}

export interface Outcome extends OfStep, PlainOutcome {
  readonly type: "outcome";
  /** It gave other tasks a turn. Such outcomes were let in in the order of their entries. */
  readonly arrives?: true;
  /** The value tells of a failure. */
  readonly setback?: "outage" | "failure";
  /** In place of the value, of a large file. */
  readonly hash?: string;
}

export type Entry =
  | Intent
  | Outcome
  // An outcome was let in while the run computed.
  | Moment & { readonly type: "busy"; readonly step: string }
  // The run was parked, with this much left of each deadline.
  | { readonly type: "parked"; readonly at: number; readonly due?: number; readonly deadlines: readonly TimeLeft[] }
  // What is asked often and seldom changes, such as the provider, as it first was.
  | { readonly type: "standing"; readonly effect: string; readonly value: unknown }
  // It could not be found out. A resumed run asks again.
  | { readonly type: "unavailable"; readonly effect: string; readonly error: PlainOutcome["error"] }
  // These steps are to be taken again, as if they never had been.
  | { readonly type: "reopened"; readonly steps: readonly string[] };

/** So many units of work after the outcome of that step was let in, or else after the start. */
export interface Moment {
  readonly work: number;
  readonly after?: string;
}

export interface TimeLeft {
  readonly step: string;
  readonly left: number;
  /** Time that the run slept counts, and time that it waited for a person does not. */
  readonly isRunning: boolean;
}

export interface PastStep {
  intent?: Intent;
  outcome?: Outcome;
  /** The places of its first entry and of its last. */
  readonly from: number;
  to: number;
  busy?: Moment;
}

export class History {
  readonly steps: Map<string, PastStep> = new Map();
  /** In milliseconds. */
  readonly timeLeft: Map<string, number> = new Map();
  readonly standing: Map<string, unknown> = new Map();
  readonly unavailable: Map<string, PlainOutcome["error"]> = new Map();
  #count = 0;

  constructor(entries: Iterable<Entry> = [], readonly now: number = Date.now()) {
    for (const entry of entries) this.add(entry);
  }

  add(entry: Entry): void {
    const place = this.#count++;
    if (entry.type === "reopened") return entry.steps.forEach((step) => this.steps.delete(step));
    if (entry.type === "standing") return void this.standing.set(entry.effect, entry.value);
    if (entry.type === "unavailable") return void this.unavailable.set(entry.effect, entry.error);
    if (entry.type === "parked") {
      const slept = Math.max(0, Math.min(this.now, entry.due ?? entry.at) - entry.at);
      return entry.deadlines.forEach(({ step, left, isRunning }) =>
        this.timeLeft.set(step, left - (isRunning ? slept : 0))
      );
    }
    const past = this.steps.getOrInsert(entry.step, { from: place, to: place });
    if (entry.type === "busy") past.busy = entry;
    else Object.assign(past, { [entry.type]: entry, to: place });
  }
}

/** `batches` are as the store has them. */
export function historyIn(batches: readonly string[], secrets: KnownSecrets, now?: number): History {
  return new History(batches.flatMap((batch) => withSecrets<Entry[]>(batch, secrets)), now);
}

export function pathOf(step: string): string {
  return step.slice(0, step.lastIndexOf("#"));
}

type Request = Readonly<Record<string, unknown>>;

/** The part of a request that the script decides, where today's manifests and settings decide the rest. */
const ESSENCES: Readonly<Record<string, (request: Request) => unknown>> = {
  tool: ({ name, arguments: args }) => [name, args],
  model: ({ conversation }) => (conversation as Request[]).filter(({ role }) => role === "user")[0]?.content,
  price: () => null,
};

/** Their requests are kept only for a replay and for `policy diff`. Earlier releases stored these steps without one. */
const UNCOMPARED: ReadonlySet<string> = new Set(["decision", "clock", "recall"]);

/** `refer` takes the secrets out of a text. */
export function digestOf(effect: string, request: object, refer: (text: string) => string): string | undefined {
  if (UNCOMPARED.has(effect)) return undefined;
  const essence = ESSENCES[effect]?.(request as Request) ?? (Object.hasOwn(ESSENCES, effect) ? null : request);
  return sha256(canonicalJson([essence], refer)).slice(0, 32);
}
