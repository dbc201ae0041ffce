/** Counts and traces of what has run. Its size does not grow with the number of executions. */

import { shorten } from "../base/text.ts";
import type { RunEvent, Tracer } from "../bridge/effect.ts";
import type { Machine } from "../eval/budget.ts";
import type { Observer } from "../eval/context.ts";
import { DateTime } from "../eval/values.ts";

export const MAX_TRACES = 1000;

/** Percentiles are taken over this many of a behavior's latest runs. */
const MAX_SAMPLES = 1000;

const LONGEST_DETAIL = 200;

export interface Trace extends RunEvent {
  readonly time: DateTime;
}

/** Keeps the latest of what it is given. */
class Ring<T> {
  readonly #items: T[] = [];
  #next = 0;

  constructor(readonly capacity: number) {}

  add(item: T): void {
    this.#items[this.#next] = item;
    this.#next = (this.#next + 1) % this.capacity;
  }

  /** Oldest first. */
  toArray(): T[] {
    return [...this.#items.slice(this.#next), ...this.#items.slice(0, this.#next)];
  }
}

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

export class Monitor implements Tracer {
  active = 0;
  total: Tally = new Tally();
  readonly behaviors: Map<string, Tally> = new Map();
  /** By the name of the caller. */
  readonly tokens: Map<string, number> = new Map();
  #traces = new Ring<Trace>(MAX_TRACES);

  constructor(readonly machine: Machine, readonly mask: (text: string) => string) {}

  readonly observe: Observer = (behavior, { agent }) => {
    const started = this.machine.elapsed();
    this.active++;
    return (failure) => {
      const milliseconds = this.machine.elapsed() - started;
      this.active--;
      if (!this.behaviors.has(behavior)) this.behaviors.set(behavior, new Tally());
      for (const tally of [this.total, this.behaviors.get(behavior)!]) tally.add(milliseconds, failure !== undefined);
      const [event, detail] = failure
        ? ["BehaviorFailed", `${behavior}: ${failure.message}`]
        : ["BehaviorExecuted", behavior];
      this.trace({ event, agentId: agent?.handle.id, milliseconds, detail });
    };
  };

  trace({ event, agentId, milliseconds, detail }: RunEvent): void {
    this.#traces.add({
      time: new DateTime(Date.now()),
      event,
      agentId,
      milliseconds,
      detail: shorten(this.mask(detail), LONGEST_DETAIL),
    });
  }

  countTokens(caller: string, tokens: number): void {
    this.tokens.set(caller, (this.tokens.get(caller) ?? 0) + tokens);
  }

  /** Oldest first. */
  latest(count: number): Trace[] {
    return this.#traces.toArray().slice(-count);
  }

  /** Runs that are under way stay active, and are counted when they end. */
  clear(): void {
    this.total = new Tally();
    this.behaviors.clear();
    this.tokens.clear();
    this.#traces = new Ring(MAX_TRACES);
  }
}
