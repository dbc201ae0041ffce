/** The figures of one model in an eval. */

import { percentile } from "../../base/percentile.ts";
import type { Case } from "./cases.ts";
import type { Candidate } from "./evaluation.ts";
import { type Miss, Usage } from "./trial.ts";

/** For 95%. */
const Z = 1.959964;

export interface Summary {
  /** As it was asked for, or else those that were called. */
  readonly name: string;
  readonly model?: string;
  readonly cases: number;
  readonly runs: number;
  readonly passed: number;
  /** The runs in which the agent or the score function failed. They score 0. */
  readonly errors: number;
  /** The mean of the cases' mean scores. */
  readonly rate: number;
  readonly interval: readonly [low: number, high: number];
  /** In milliseconds. */
  readonly latency: { readonly median: number; readonly p95: number };
  readonly usage: Usage;
  readonly scoring: Usage;
  /** In the order of the file. */
  readonly failures: readonly FailedCase[];
}

export interface FailedCase {
  readonly place: string;
  readonly runs: number;
  readonly misses: readonly (Miss & { readonly score: number })[];
}

/** It must have a trial. */
export function summarise({ name, model, trials }: Candidate, cases: readonly Case[]): Summary {
  const byCase = cases.filter((each) => trials.has(each)).map((each) => ({ ...each, own: trials.get(each)! }));
  const all = byCase.flatMap(({ own }) => own);
  const rate = mean(byCase.map(({ own }) => mean(own.map(({ score }) => score))));
  const times = all.map(({ milliseconds }) => milliseconds);
  const usage = all.reduce((sum, { usage }) => sum.add(usage), new Usage());
  return {
    name: name ?? ([...usage.calls.keys()].sort().join(", ") || "(none)"),
    model,
    cases: byCase.length,
    runs: all.length,
    passed: all.filter(({ miss }) => !miss).length,
    errors: all.filter(({ miss }) => miss?.error !== undefined).length,
    rate,
    interval: wilson(rate, byCase.length),
    latency: { median: percentile(times, 50), p95: percentile(times, 95) },
    usage,
    scoring: all.reduce((sum, { scoring }) => sum.add(scoring), new Usage()),
    failures: byCase.map(({ place, own }) => (
      { place, runs: own.length, misses: own.flatMap(({ miss, score }) => miss ? { ...miss, score } : []) }
    )).filter(({ misses }) => misses.length > 0),
  };
}

/**
 * Wilson's score interval. `count` is of cases and not of runs, since the repeats of a case tell nothing of the cases
 * that the file lacks. A mean score varies no more than a pass or a fail would, so for those it errs on the wide side.
 */
export function wilson(rate: number, count: number): [number, number] {
  const weight = Z ** 2 / count;
  const [middle, half] = [rate + weight / 2, Math.sqrt(weight * rate * (1 - rate) + weight ** 2 / 4)];
  return [rate === 0 ? 0 : (middle - half) / (1 + weight), rate === 1 ? 1 : (middle + half) / (1 + weight)];
}

function mean(numbers: readonly number[]): number {
  return numbers.reduce((sum, number) => sum + number, 0) / numbers.length;
}
