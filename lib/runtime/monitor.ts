/** Counts and traces of what has run. Its size does not grow with the number of executions. */

import { Ring } from "../base/ring.ts";
import { shorten } from "../base/text.ts";
import { OPERATOR } from "../bridge/principal.ts";
import type { RunEvent, RunEventType } from "../eval/events.ts";

export const MAX_TRACES = 1000;

/** Percentiles are taken over this many of a behavior's latest runs. */
const MAX_SAMPLES = 1000;

const LONGEST_DETAIL = 200;

/** These are counted or shown elsewhere. */
const UNTRACED: ReadonlySet<RunEventType> = new Set<RunEventType>([
  "RunStarted",
  "RunEnded",
  "BehaviorStarted",
  "Printed",
  "Warned",
  "ApprovalAsked",
  "ApprovalAnswered",
  "EffectStarted",
  "ToolStarted",
  "ToolSettled",
  "TextStreamed",
  "ModelReplied",
  "TokensUsed",
]);

export class Tally {
  runs = 0;
  failures = 0;
  milliseconds = 0;
  readonly #samples = new Ring<number>(MAX_SAMPLES);

  add(milliseconds: number, failed: boolean): void {
    this.runs++;
    this.failures += Number(failed);
    this.milliseconds += milliseconds;
    this.#samples.add(milliseconds);
  }

  /** By nearest rank. */
  percentile(percent: number): number {
    const sorted = this.#samples.toArray().sort((a, b) => a - b);
    return sorted[Math.ceil(percent * sorted.length / 100) - 1];
  }
}

export interface Spending {
  tokens: number;
  /** In US dollars, of the calls whose price is known. */
  cost?: number;
  hasUnpriced?: true;
}

export class Monitor {
  active = 0;
  total: Tally = new Tally();
  readonly behaviors: Map<string, Tally> = new Map();
  /** By the name of the caller. */
  readonly spending: Map<string, Spending> = new Map();
  #traces = new Ring<RunEvent>(MAX_TRACES);

  readonly observe = (event: RunEvent): void => {
    const { type, agent, detail, error, milliseconds = 0, tokens = 0, cost } = event;
    if (type === "BehaviorStarted") this.active++;
    if (type === "BehaviorExecuted" || type === "BehaviorFailed") {
      this.active--;
      if (!this.behaviors.has(detail)) this.behaviors.set(detail, new Tally());
      for (const tally of [this.total, this.behaviors.get(detail)!]) tally.add(milliseconds, error !== undefined);
    }
    if (type === "TokensUsed") {
      const caller = agent?.name ?? OPERATOR.name;
      const spent = this.spending.get(caller) ?? this.spending.set(caller, { tokens: 0 }).get(caller)!;
      spent.tokens += tokens;
      if (cost === undefined) spent.hasUnpriced = true;
      else spent.cost = (spent.cost ?? 0) + cost;
    }
    if (UNTRACED.has(type)) return;
    const told = shorten(error === undefined ? detail : `${detail}: ${error}`, LONGEST_DETAIL);
    this.#traces.add({ ...event, detail: told, error: undefined });
  };

  /** Oldest first. */
  latest(count: number): RunEvent[] {
    return this.#traces.toArray().slice(-count);
  }

  /** Runs that are under way stay active, and are counted when they end. */
  clear(): void {
    this.total = new Tally();
    this.behaviors.clear();
    this.spending.clear();
    this.#traces = new Ring(MAX_TRACES);
  }
}
