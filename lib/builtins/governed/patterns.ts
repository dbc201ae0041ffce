/** Fixed arrangements of model calls. They send no messages, so they need no permit. */

import { Failure } from "../../base/diagnostic.ts";
import type { Bridge } from "../../bridge/bridge.ts";
import { type ModelOptions, opening } from "../../bridge/models/conversation.ts";
import { inParallel } from "../../eval/concurrency.ts";
import type { RunContext } from "../../eval/context.ts";
import { textOrJson } from "../../eval/json_write.ts";
import { ScriptMap } from "../../eval/map.ts";
import { toDouble } from "../../eval/numbers.ts";
import { asFailure, isUncatchable } from "../../eval/tasks/faults.ts";
import type { Task } from "../../eval/tasks/task.ts";
import { describe, type Numeric, type Value } from "../../eval/values.ts";
import { atLeast } from "../options.ts";
import { jsonIn } from "./answers.ts";
import { complete } from "./direct.ts";
import { readFields, readItem } from "./fields.ts";
import { type CallSpending, spendingFields } from "./spending.ts";

const ASSISTANT = "You are a helpful assistant.";
const MOST_ROUNDS = 20;
const MAPPERS_AT_ONCE = 8;
const MOST_ASSIGNMENTS = 20;
const LONGEST_ASSIGNMENT = 4000;

type Call = (cx: RunContext, system: string, user: string, options?: ModelOptions) => Task<string>;

/** `spent` grows with each call. */
function caller(bridge: Bridge, operation: string): { call: Call; spent: readonly CallSpending[] } {
  const spent: CallSpending[] = [];
  return {
    spent,
    *call(cx, system, user, options): Task<string> {
      const reply = yield* complete(bridge, cx, { operation }, opening(system, user), options);
      spent.push(reply.spent);
      return reply.content;
    },
  };
}

function paragraphs(...parts: string[]): string {
  return parts.join("\n\n");
}

export function* chain(bridge: Bridge, cx: RunContext, given: Value): Task {
  const { steps } = readFields("chain", [given], ["steps"]);
  if (steps.length === 0) throw new Failure("value", "chain() needs at least one step");
  const links = steps.map((step, i) => {
    if (typeof step !== "string" && !(step instanceof ScriptMap)) {
      throw new Failure("type", `Step ${i} of chain() must be a string or a map, but is ${describe(step)}`);
    }
    return readItem("chain", step);
  });
  const { call, spent } = caller(bridge, "chain");
  const replies: string[] = [];
  for (const [i, { prompt = "Work on this input.", system = ASSISTANT }] of links.entries()) {
    const previous = replies.at(-1);
    try {
      replies.push(
        yield* call(
          cx,
          system,
          previous ? paragraphs(prompt, `Result of the previous step:\n${previous}`) : prompt,
        ),
      );
    } catch (thrown) {
      const failure = asFailure(thrown);
      if (isUncatchable(failure)) throw failure;
      const { code, message, hint, fields } = failure;
      throw Object.assign(new Failure(code, `${message} (in step ${i} of chain())`, hint), { fields });
    }
  }
  return ScriptMap.of({ output: replies.at(-1)!, steps: replies, ...spendingFields(cx, spent) });
}

export function* debate(bridge: Bridge, cx: RunContext, given: ScriptMap): Task {
  const { writer_prompt, critic_prompt, topic, rounds = 3, writer_model, critic_model, convergence } = readFields(
    "debate",
    [given],
    ["writer_prompt", "critic_prompt", "topic"],
  );
  if (atLeast(0, rounds, "rounds") > MOST_ROUNDS) {
    throw new Failure("limit", `debate() takes at most ${MOST_ROUNDS} rounds`);
  }
  const { call, spent } = caller(bridge, "debate");
  const history: Round[] = [];
  function write(instruction: string): Task<string> {
    const last = history.at(-1);
    const user = last
      ? paragraphs(
        `Topic: ${topic}`,
        `Your last draft:\n${last.writer}`,
        `The critique of it:\n${last.critic}`,
        instruction,
      )
      : topic;
    return call(cx, writer_prompt, user, { model: writer_model });
  }
  while (history.length < rounds && !hasConverged(history, convergence)) {
    const writer = yield* write("Write a better draft.");
    history.push({
      round: history.length + 1,
      writer,
      critic: yield* call(cx, critic_prompt, writer, { model: critic_model }),
    });
  }
  const final_answer = yield* write("Write the final answer.");
  return ScriptMap.of({
    final_answer,
    rounds_completed: history.length,
    history: history.map(ScriptMap.of),
    ...spendingFields(cx, spent),
  });
}

type Round = { round: number; writer: string; critic: string };

/**
 * A phrase that the critic says when satisfied, or the share of their words that two drafts in a row must have in
 * common.
 */
function hasConverged(history: readonly Round[], convergence?: string | Numeric): boolean {
  if (typeof convergence === "string") return history.at(-1)?.critic.includes(convergence) === true;
  if (convergence === undefined || history.length < 2) return false;
  const words = (text: string) => new Intl.Segmenter("en", { granularity: "word" }).segment(text.toLowerCase());
  const [earlier, later] = history.slice(-2)
    .map(({ writer }) =>
      new Set([...words(writer)].filter(({ isWordLike }) => isWordLike).map(({ segment }) => segment))
    );
  return earlier.intersection(later).size >= toDouble(convergence) * earlier.union(later).size;
}

export function* mapReduce(bridge: Bridge, cx: RunContext, given: ScriptMap): Task {
  const { inputs, mapper, reducer } = readFields("map_reduce", [given], [
    "inputs",
    "mapper",
    "reducer",
  ]);
  const { call, spent } = caller(bridge, "map_reduce");
  const texts = inputs.map((input) => textOrJson(input, cx));
  const mapped_results = yield* inParallel(cx, texts, MAPPERS_AT_ONCE, (branch, text) => call(branch, mapper, text));
  const result = yield* call(
    cx,
    reducer,
    paragraphs("Combine these results.", ...mapped_results.map((text, i) => `${i + 1}. ${text}`)),
  );
  return ScriptMap.of({ result, mapped_results, ...spendingFields(cx, spent) });
}

export function* director(bridge: Bridge, cx: RunContext, given: ScriptMap): Task {
  const { orchestrator_prompt, task, workers } = readFields("director", [given], [
    "orchestrator_prompt",
    "task",
    "workers",
  ]);
  const systems = new Map(workers.map((worker) => {
    const { name = "worker", system = ASSISTANT } = readItem("director", worker);
    return [name, system];
  }));
  if (systems.size < workers.length) throw new Failure("value", "Each worker of director() needs a name of its own");
  const { call, spent } = caller(bridge, "director");
  const request =
    'Divide the task among the workers. Answer in JSON: {"assignments":[{"worker":"name","subtask":"what to do"}]}';
  const plan = yield* call(
    cx,
    orchestrator_prompt,
    paragraphs(`Task: ${task}`, `Workers: ${[...systems.keys()].join(", ")}`, request),
    { json: true },
  );

  const assignments = readPlan(plan, cx) ?? [...systems.keys()].map((worker) => ({ worker, subtask: task }));
  const results: { worker: string; subtask: string; result: string }[] = [];
  for (const { worker, subtask } of assignments) {
    results.push({ worker, subtask, result: yield* call(cx, systems.get(worker) ?? ASSISTANT, subtask) });
  }
  const reports = results.map(({ worker, subtask, result }) => `${worker}, on "${subtask}":\n${result}`);
  const result = yield* call(
    cx,
    orchestrator_prompt,
    paragraphs(...reports, `From these results, answer the task: ${task}`),
  );
  return ScriptMap.of({ result, plan, worker_results: results.map(ScriptMap.of), ...spendingFields(cx, spent) });
}

/** Undefined if it is no plan. Malformed assignments are skipped. */
function readPlan(plan: string, cx: RunContext): { worker: string; subtask: string }[] | undefined {
  const items = jsonIn(plan, cx).map((each) => each instanceof ScriptMap && each.get("assignments")).findLast(
    Array.isArray,
  ) as Value[] | undefined;
  if (!Array.isArray(items)) return undefined;
  if (items.length > MOST_ASSIGNMENTS) {
    throw new Failure("limit", `The plan has more than ${MOST_ASSIGNMENTS} assignments`);
  }
  return items.flatMap((item) => {
    const [worker, subtask] = ["worker", "subtask"].map((key) => item instanceof ScriptMap && item.get(key));
    if (typeof worker !== "string" || typeof subtask !== "string") return [];
    if ([worker, subtask].some((text) => new TextEncoder().encode(text).length > LONGEST_ASSIGNMENT)) {
      throw new Failure("limit", `The plan has an assignment of more than ${LONGEST_ASSIGNMENT} bytes`);
    }
    return { worker, subtask };
  });
}
