/** One case, run once with one model, and scored. */

import { takesAnything } from "../../analysis/agents.ts";
import { Failure } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import { policyFaultIn } from "../../bridge/policy/decision.ts";
import { startCall } from "../../eval/calls.ts";
import { equals } from "../../eval/compare.ts";
import type { RunContext } from "../../eval/context.ts";
import { deepCopy } from "../../eval/copy.ts";
import type { RunEvent } from "../../eval/events.ts";
import { throwIfErrorValue } from "../../eval/failures.ts";
import { toDouble } from "../../eval/numbers.ts";
import { show } from "../../eval/show.ts";
import { settled, type Task } from "../../eval/tasks/task.ts";
import { describe, isNumeric, type Value } from "../../eval/values.ts";
import { argumentsFor, callAgent, findAgent } from "../../runtime/agents.ts";
import type { RuntimeOptions } from "../../runtime/runtime.ts";
import { Spending } from "../../runtime/spending.ts";
import { CaseSession, type EvalSpec } from "./case_session.ts";
import type { Case } from "./cases.ts";
import { INPUT } from "./fields.ts";

/** Of a value that a report shows. */
const LONGEST_VALUE = 4000;

const LINES_KEPT = 20;

export interface Trial {
  /** From 0 to 1. */
  readonly score: number;
  /** Until the agent answered or failed. */
  readonly milliseconds: number;
  readonly usage: Usage;
  /** The score function's own. */
  readonly scoring: Usage;
  /** Present if the score is under 1. */
  readonly miss?: Miss;
}

/** Its values are as a script shows them, with secrets masked. */
export interface Miss {
  readonly input: string;
  readonly expected?: string;
  /** Absent if the agent failed. */
  readonly actual?: string;
  /** The agent's, or else the score function's. */
  readonly error?: string;
  /** The last lines. */
  readonly printed: readonly string[];
}

export class Usage extends Spending {
  /** By model. */
  readonly calls: Map<string, number> = new Map();

  readonly observe = (event: RunEvent): void => {
    if (event.type === "ModelCalled") this.#count(event.target!, 1);
    if (event.type === "TokensUsed") this.addCall(event);
  };

  override add(other: Usage): this {
    for (const [model, count] of other.calls) this.#count(model, count);
    return super.add(other);
  }

  #count(model: string, calls: number): void {
    this.calls.set(model, (this.calls.get(model) ?? 0) + calls);
  }
}

/** Throws if it is the eval that is at fault, and not the agent. No score would then mean anything. */
export async function runTrial(spec: EvalSpec, options: RuntimeOptions, each: Case, model?: string): Promise<Trial> {
  await using session = new CaseSession(spec, options);
  const { mocks, workspace: { runtime, bridge } } = session;
  const [usage, scoring] = [new Usage(), new Usage()];
  let elapsed: (() => number) | undefined;
  let [milliseconds, hasTriedModel] = [0, false];
  runtime.subscribers.add(({ effect }) => hasTriedModel ||= effect === "model");

  function requireSound(): void {
    const fault = policyFaultIn(bridge.lastDecision);
    if (fault) throw fault;
    const unmocked = mocks.faults.values().find(({ code }) => code === "offline");
    if (unmocked) throw bridge.maskFailure(unmocked);
  }

  const answer = await session.run(function* (cx): Task {
    yield* session.load(cx, spec.setup);
    cx.run.ledger.see(spec.labels ?? []);
    const agent = findAgent(cx.definitions, spec.agent);
    const given = takesAnything(agent)
      ? { args: [each.input.get(INPUT)!] }
      : argumentsFor(agent, cx.definitions, each.input, "names");
    bridge.usualModel = model;
    runtime.subscribers.add(usage.observe);
    elapsed = cx.stopwatch();
    try {
      const value = yield* callAgent(runtime, cx, agent, given);
      throwIfErrorValue(value, cx);
      return value;
    } finally {
      milliseconds = elapsed();
    }
  });
  requireSound();
  const { code } = answer.failure ?? {};
  if (!elapsed || code === "audit" || (code === "provider" && !hasTriedModel)) throw answer.failure;
  const failure = answer.failure ?? [...mocks.faults][0];

  // A model that judges must be the same for all that it judges.
  bridge.usualModel = undefined;
  runtime.subscribers.delete(usage.observe);
  runtime.subscribers.add(scoring.observe);
  const actual = answer.failure ? null : answer.value;
  const expected = typeof actual === "string" ? each.expectedText ?? each.expected : each.expected;
  const verdict = failure
    ? undefined
    : await session.run((cx) => verdictOn(session, cx, actual, expected ?? null, each));
  requireSound();
  const score = !verdict || verdict.failure ? 0 : scoreIn(verdict.value, spec);
  if (score === 1) return { score, milliseconds, usage, scoring };

  const error = failure?.message ?? (verdict?.failure && `In ${spec.score}(): ${verdict.failure.message}`);
  const described = await session.run(function* (cx): Task<Miss> {
    yield* cx.checkpoint();
    const shown = (value: Value) => show(bridge.maskValue(value, cx), cx, { budget: LONGEST_VALUE });
    return {
      input: shown(each.input),
      expected: expected === undefined ? undefined : shown(expected),
      actual: failure ? undefined : shown(actual),
      error: error && bridge.mask(error),
      printed: session.output.slice(-LINES_KEPT),
    };
  });
  if (described.failure) throw described.failure;
  return { score, milliseconds, usage, scoring, miss: described.value };
}

/** The function gets copies, since other trials have the same case. */
function* verdictOn(session: CaseSession, cx: RunContext, actual: Value, expected: Value, { all }: Case): Task {
  const scorer = session.scorer(cx);
  if (!scorer) return equals(actual, expected, cx);
  const args = [actual, expected, all].slice(0, scorer.signature.parameters.length);
  return yield* settled(startCall(cx, 1, scorer, deepCopy(args, cx) as Value[]));
}

function scoreIn(verdict: Value, { score: name = "" }: EvalSpec): number {
  const score = typeof verdict === "boolean" ? Number(verdict) : isNumeric(verdict) ? toDouble(verdict) : NaN;
  if (score >= 0 && score <= 1) return score;
  const given = Number.isNaN(score) ? describe(verdict) : score;
  throw new Failure(
    "type",
    `The function ${cite(name)} must give true, false or a number from 0 to 1, but gave ${given}`,
  );
}
