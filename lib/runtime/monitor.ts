/** Counts and traces of what has run. Its size does not grow with the number of executions. */

import { percentile } from "../base/percentile.ts";
import { Ring } from "../base/ring.ts";
import { shorten } from "../base/text.ts";
import { OPERATOR } from "../bridge/principal.ts";
import type { RunEvent, RunEventType } from "../eval/events.ts";
import { Spending } from "./spending.ts";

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

  percentile(percent: number): number {
    return percentile(this.#samples.toArray(), percent);
  }
}

export class Monitor {
  active = 0;
  total: Tally = new Tally();
  readonly behaviors: Map<string, Tally> = new Map();
  /** By the name of the caller. */
  readonly spending: Map<string, Spending> = new Map();
  #traces = new Ring<RunEvent>(MAX_TRACES);

  readonly observe = (event: RunEvent): void => {
    const { type, agent, detail, error, milliseconds = 0 } = event;
    if (type === "BehaviorStarted") this.active++;
    if (type === "BehaviorExecuted" || type === "BehaviorFailed") {
      this.active--;
      const own = this.behaviors.getOrInsertComputed(detail, () => new Tally());
      for (const tally of [this.total, own]) tally.add(milliseconds, error !== undefined);
    }
    if (type === "TokensUsed") {
      this.spending.getOrInsert(agent?.name ?? OPERATOR.name, new Spending()).addCall(event);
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
