/** An eval: every case, with every model, so many times. */

import { type Failure, isError, throwIfAny } from "../../base/diagnostic.ts";
import { ALLOWABLE } from "../../bridge/handlers/eval_mocks.ts";
import { requireProvider } from "../../bridge/models/infer.ts";
import { checkedPolicy } from "../../bridge/policy/in_force.ts";
import { StoreOnDemand } from "../../bridge/store/opening.ts";
import { oneOf } from "../../builtins/options.ts";
import type { RunContext } from "../../eval/context.ts";
import { asFailure } from "../../eval/tasks/faults.ts";
import { unwrap } from "../../eval/tasks/fiber.ts";
import type { Task } from "../../eval/tasks/task.ts";
import { indexTools } from "../../project/tool_index.ts";
import { findAgent } from "../../runtime/agents.ts";
import type { RuntimeOptions } from "../../runtime/runtime.ts";
import { declarationsOf } from "../declare.ts";
import { CaseSession, type EvalSpec } from "./case_session.ts";
import { type Case, type Cases, readCases } from "./cases.ts";
import { fieldsOf } from "./fields.ts";
import { runTrial, type Trial } from "./trial.ts";

export interface Candidate {
  /** As it was asked for. Without one, it is the configuration's choice. */
  readonly name?: string;
  /** As its provider knows it. */
  readonly model?: string;
  /** Only the cases that have been run. */
  readonly trials: Map<Case, Trial[]>;
}

interface Evaluation extends Cases {
  readonly spec: EvalSpec;
  readonly candidates: readonly Candidate[];
}

interface TrialOptions {
  readonly repeat: number;
  /** How many trials are under way at once. */
  readonly jobs: number;
  onTrial(trial: Trial): void;
}

/** Finds whatever can be found wrong without running a case. */
export async function prepare(
  spec: EvalSpec,
  path: string,
  models: readonly string[],
  options: RuntimeOptions,
): Promise<Evaluation> {
  const allowable = [...indexTools(options.project).map(({ name }) => name), ...ALLOWABLE];
  for (const name of spec.allowed) oneOf(name, allowable, "There is nothing to allow by the name");
  await using session = new CaseSession(spec, options);
  const { bridge } = session.workspace;

  function* task(cx: RunContext): Task<Evaluation> {
    yield* session.load(cx, spec.setup && declarationsOf(spec.setup));
    const { problems } = yield* checkedPolicy(bridge, cx.definitions);
    throwIfAny(problems.filter((problem) => isError(problem) && problem.surface !== "http-input"));
    const cases = yield* readCases(cx, path, fieldsOf(findAgent(cx.definitions, spec.agent), session.scorer(cx)));
    const named = models.map((name) => ({ name, model: requireProvider(bridge, cx, name).model }));
    const candidates = (named.length > 0 ? named : [{}]).map((each) => ({ ...each, trials: new Map() }));
    return { spec, ...cases, candidates };
  }

  return unwrap(await session.run(task));
}

/**
 * The models take turns, so that a provider's slow minute falls on all of them. Gives the fault that stopped it, if one
 * did. What had been run by then is kept.
 */
export async function runAll(
  { spec, cases, candidates }: Evaluation,
  { repeat, jobs, onTrial }: TrialOptions,
  options: RuntimeOptions,
): Promise<Failure | undefined> {
  // Or the first cases would be timed with the loading of these.
  await Promise.all([import("../../bridge/models/request.ts"), import("../../builtins/governed/llm_call.ts")]);
  const store = new StoreOnDemand(options.project);
  let fault: Failure | undefined;

  function* due(): Generator<[Case, Candidate]> {
    for (let round = 0; round < repeat; round++) {
      for (const each of cases) for (const candidate of candidates) if (!fault) yield [each, candidate];
    }
  }

  const queue = due();
  async function work(): Promise<void> {
    for (const [each, { name, trials }] of queue) {
      try {
        const trial = await runTrial(spec, { ...options, store }, each, name);
        trials.getOrInsert(each, []).push(trial);
        onTrial(trial);
      } catch (thrown) {
        const failure = asFailure(thrown);
        fault ??= Object.assign(failure, { message: `The eval stopped at ${each.place}. ${failure.message}` });
      }
    }
  }

  await Promise.all(Array.from({ length: jobs }, work));
  await store.close();
  return fault;
}
