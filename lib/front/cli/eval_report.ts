/** What `symbi eval` prints. */

import { alignColumns, type Paint } from "../../base/style.ts";
import { counted, listed, printable, shorten, showMilliseconds } from "../../base/text.ts";
import { showCost } from "../../runtime/spending.ts";
import type { FailedCase, Summary } from "../../session/evals/summary.ts";
import { Usage } from "../../session/evals/trial.ts";
import type { Output } from "../terminal/output.ts";

/** For each model, and then for each case. */
const [MOST_CASES, MOST_OUTCOMES] = [10, 3];

const LONGEST_VALUE = 300;

interface Outcome {
  readonly agent: string;
  readonly cases: number;
  readonly repeat: number;
  readonly min?: number;
  readonly summaries: readonly Summary[];
  readonly isComplete: boolean;
}

/** Rounded down, so that only a clean sheet reads 100%, and no rate under `--min` reads as that. */
export function percent(rate: number): string {
  return `${Math.floor(rate * 1000 + 1e-6) / 10}%`;
}

/** The table comes last, where a terminal leaves it in sight. */
export function report({ agent, cases, repeat, summaries, isComplete }: Outcome, { paint }: Output): string[] {
  const [head, ...rows] = alignColumns([
    ["Model", "Pass rate", "95% interval", "Passed", "Errors", "Cost", "Tokens", "Median", "p95"],
    ...summaries.map(({ name, rate, interval: [low, high], passed, runs, errors, usage, latency }) => [
      printable(name),
      percent(rate),
      `${Math.floor(low * 100)}–${Math.ceil(high * 100)}%`,
      `${passed}/${runs}`,
      String(errors),
      showCost(usage),
      usage.tokens.toLocaleString("en-US"),
      showMilliseconds(latency.median),
      showMilliseconds(latency.p95),
    ]),
  ]);
  const scoring = summaries.reduce((sum, { scoring }) => sum.add(scoring), new Usage());
  const extent = `${counted(cases, "case")}${repeat > 1 ? `, ${repeat} times each` : ""}`;
  return [
    ...summaries.flatMap((summary) => failuresOf(summary, summaries.length > 1, paint)),
    paint("bold", printable(`${agent}: ${extent}${isComplete ? "" : ". Only these were run before it stopped"}`)),
    paint("dim", head),
    ...rows,
    ...summaries.flatMap(strayCalls).map((note) => paint("yellow", printable(note))),
    ...scoring.tokens > 0 ? [`Scoring used ${counted(scoring.tokens, "more token")}. Cost: ${showCost(scoring)}`] : [],
  ];
}

/** An agent may name a model of its own, and a model may have a fallback. The row is then not all that model's. */
function strayCalls({ name, model, usage: { calls } }: Summary): string[] {
  const others = [...calls].filter(([called]) => called !== model);
  if (model === undefined || others.length === 0) return [];
  const stray = listed(others.map(([called, count]) => `${counted(count, "call")} went to ${called}`), "and");
  return [`In the row of ${name}, ${stray}, and ${calls.get(model) ?? "none"} to ${model}`];
}

function failuresOf({ name, failures }: Summary, isOneOfSeveral: boolean, paint: Paint): string[] {
  const left = failures.length - MOST_CASES;
  const suffix = isOneOfSeveral ? `, with ${name}` : "";
  return [
    ...failures.slice(0, MOST_CASES).flatMap((failure) => [...describe(failure, suffix, paint), ""]),
    ...left > 0 ? [printable(`… and ${counted(left, "more case")}${suffix}. --json has them all`), ""] : [],
  ];
}

function describe({ place, runs, misses }: FailedCase, suffix: string, paint: Paint): string[] {
  const line = (label: string, text: string) =>
    `  ${paint("dim", label.padEnd(8))}  ${
      printable(shorten(text, LONGEST_VALUE)).replaceAll("\n", `\n${" ".repeat(12)}`)
    }`;
  const outcomes = Map.groupBy(misses, ({ actual, error, score }) => JSON.stringify([actual, error, score]));
  const [{ input, expected }] = misses;
  return [
    `${paint("red", "FAILED")} ${printable(place + suffix)}${runs > 1 ? ` (${misses.length} of ${runs} runs)` : ""}`,
    line("input", input),
    ...expected === undefined ? [] : [line("expected", expected)],
    ...outcomes.values().take(MOST_OUTCOMES).flatMap(([{ actual, error, score }]) => [
      ...actual === undefined ? [] : [line("actual", actual)],
      ...error === undefined ? [] : [line("error", error)],
      ...score > 0 ? [line("score", String(score))] : [],
    ]),
  ];
}

export function dataOf({ agent, cases, repeat, min, summaries, isComplete }: Outcome, ok: boolean): object {
  const spending = ({ tokens, cost = 0, hasUnpriced, calls }: Usage) => (
    { tokens, cost: hasUnpriced ? null : cost, calls: Object.fromEntries(calls) }
  );
  const models = summaries.map(({ name, cases, runs, passed, errors, rate, interval, latency, ...rest }) => ({
    model: name,
    cases,
    runs,
    passed,
    errors,
    pass_rate: rate,
    interval,
    latency_ms: latency,
    ...spending(rest.usage),
    scoring: spending(rest.scoring),
    failures: rest.failures.flatMap(({ place, misses }) => misses.map((miss) => ({ place, ...miss }))),
  }));
  return { agent, cases, repeat, min: min ?? null, complete: isComplete, ok, models };
}
