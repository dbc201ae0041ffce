/**
 * The reasoning loop: observe, reason, gate, act. However it ends is its result, unless its caller or its journal
 * fails.
 */

import { Failure } from "../../../base/diagnostic.ts";
import { cite, shorten } from "../../../base/text.ts";
import type { Bridge } from "../../../bridge/bridge.ts";
import {
  type Action,
  duration,
  type Reason,
  type Reference,
  type Settings,
  showReason,
  type ToolCall,
} from "../../../bridge/journal/events.ts";
import type { Journal } from "../../../bridge/journal/journal.ts";
import { journaled, reasonFor } from "../../../bridge/journal/journaled.ts";
import type { Purpose } from "../../../bridge/models/attempt.ts";
import type { Message, Reply } from "../../../bridge/models/conversation.ts";
import { infer, requireProvider } from "../../../bridge/models/infer.ts";
import { runBatch, type Settled } from "../../../bridge/tools/batch.ts";
import { within } from "../../../eval/concurrency.ts";
import type { RunContext } from "../../../eval/context.ts";
import { asFailure, isUncatchable } from "../../../eval/tasks/faults.ts";
import type { Task } from "../../../eval/tasks/task.ts";
import { TokensExhausted } from "../../../eval/tokens.ts";
import type { Value } from "../../../eval/values.ts";
import type { ExpectedAnswer } from "../answers.ts";
import { userMessage } from "../attachments.ts";
import { refuseUnlessWhole, turnOf, withAuditEntry, withSystem } from "../direct.ts";
import type { CallSpending } from "../spending.ts";
import { gateAnswer } from "./answer_gate.ts";
import { Offers } from "./offers.ts";
import { CALL_IN_TEXT, holdsCall, resultFor } from "./results.ts";

const LIMITS = { iterations: 25, usualIterations: 10, tokens: 100_000, milliseconds: 300_000 };

/** Of one text in the journal. */
const LONGEST_TEXT = 64 * 1024;

export interface Assignment {
  readonly purpose: Purpose;
  readonly system?: string;
  readonly user: string;
  readonly attach?: string | readonly Value[];
  readonly thread?: string;
  readonly model?: string;
  readonly temperature?: number;
  /** These can only lower the limits. */
  readonly maxIterations?: number;
  readonly maxTokens?: number;
  /** All that is offered: names of manifests, functions and agents. Without a list, every manifest. */
  readonly tools?: readonly Value[];
  readonly json?: boolean;
  readonly expected?: ExpectedAnswer;
}

interface Answer {
  response: string;
  /** Of the type that was expected. */
  value: Value;
  /** What there was of a reply that broke off. */
  partial?: string;
  /** The model was told of each, and went on. */
  readonly denials: Settled[];
}

interface Conclusion extends Readonly<Answer>, CallSpending {
  readonly iterations: number;
  readonly reason: Reason;
  readonly audit: Reference;
}

export function* runLoop(bridge: Bridge, cx: RunContext, assignment: Assignment): Task<Conclusion> {
  const { purpose: { operation }, tools, user, attach, thread, maxIterations, maxTokens } = assignment;
  const { contextTokens } = requireProvider(bridge, cx, assignment.model);
  const offers = new Offers(bridge, cx, tools);
  const task = yield* userMessage(bridge, cx, user, attach);
  const longestTool = Math.max(
    0,
    ...offers.toolbox.tools.values().map(({ manifest }) => manifest.tool.timeout_seconds),
  );
  const settings = {
    max_iterations: Math.min(maxIterations ?? LIMITS.usualIterations, LIMITS.iterations),
    max_total_tokens: Math.min(maxTokens ?? Infinity, LIMITS.tokens),
    timeout: duration(LIMITS.milliseconds),
    tool_timeout: duration(longestTool * 1000),
    context_token_budget: Math.min(contextTokens, 2 ** 32 - 1),
  };

  function* conclude(journal: Journal, history: Message[]): Task<Conclusion> {
    const loop = new Loop(bridge, journal, offers, assignment, history, [task]);
    const timedOut = new Failure("timeout", `${operation}() ran out of time`);
    try {
      journal.reason = yield* within(cx, LIMITS.milliseconds, () => timedOut, (branch) => loop.run(branch, settings));
    } catch (thrown) {
      const failure = asFailure(thrown);
      if (isUncatchable(failure) || failure.code === "audit") throw failure;
      // The result has no place to name a tool that was cut off.
      if (failure === timedOut) cx.warn(failure.message);
      loop.answer.partial = failure.fields?.partial as string | undefined;
      journal.reason = failure === timedOut
        ? "Timeout"
        : failure instanceof TokensExhausted
        ? "MaxTokens"
        : reasonFor(failure);
    }
    const { iterations, tokens, cost, reason, reference: audit } = journal;
    return { ...loop.answer, iterations, tokens, cost, reason, audit };
  }

  return yield* bridge.threads.carryOn(
    cx,
    thread,
    (history) => journaled(bridge, cx, { operation, settings }, (journal) => conclude(journal, history)),
  );
}

/** For a caller that wants an answer or an error. `name` is the agent's that answers. */
export function* answerBy(bridge: Bridge, cx: RunContext, name: string, assignment: Assignment): Task<string> {
  const purpose = withAuditEntry(bridge, assignment.purpose);
  const { response, reason, partial } = yield* runLoop(bridge, cx, { ...assignment, purpose });
  if (reason === "Completed") return response;
  if (typeof reason === "object" && "PolicyDenial" in reason) throw new Failure("policy", reason.PolicyDenial.reason);
  const failure = new Failure("provider", `Agent ${cite(name)} gave no answer: ${showReason(reason)}`);
  throw Object.assign(failure, { fields: partial ? { partial } : undefined });
}

type Bounds = Pick<Settings, "max_iterations" | "max_total_tokens">;

class Loop {
  readonly answer: Answer = { response: "", value: null, denials: [] };
  #isAskingAgain = false;

  /** `history` is what a thread keeps. `pending` joins it only with a call or an answer, so that it stays a dialogue. */
  constructor(
    readonly bridge: Bridge,
    readonly journal: Journal,
    readonly offers: Offers,
    readonly assignment: Assignment,
    readonly history: Message[],
    readonly pending: Message[],
  ) {}

  *run(cx: RunContext, bounds: Bounds): Task<Reason> {
    const { journal } = this;
    while (journal.iterations < bounds.max_iterations) {
      if (journal.tokens >= bounds.max_total_tokens) return "MaxTokens";
      const reply = yield* this.#ask(cx, bounds);
      const { content, calls, finish, usage } = reply;
      // Half an answer, or half a tool call, is none.
      if (finish === "max_tokens") return (this.answer.partial = content), "MaxTokens";
      refuseUnlessWhole(reply);

      const iteration = journal.iteration = ++journal.iterations;
      const respond: Action = { Respond: { content: shorten(content, LONGEST_TEXT) } };
      const actions = calls.length > 0 ? calls.map((ToolCall) => ({ ToolCall })) : [respond];
      journal.record({ ReasoningComplete: { iteration, actions, usage } });
      const ending = calls.length > 0 ? yield* this.#act(cx, reply) : yield* this.#respond(cx, reply, respond);
      if (ending) return ending;
    }
    return "MaxIterations";
  }

  #ask(cx: RunContext, { max_total_tokens }: Bounds): Task<Reply> {
    const { bridge, journal, assignment: { purpose, system, model, temperature, json, expected } } = this;
    const tools = this.offers.described;
    const conversation = withSystem(expected?.instruct(system) ?? system, [...this.history, ...this.pending]);
    const ceiling = max_total_tokens - journal.tokens;
    const options = {
      model,
      temperature,
      ceiling,
      tools,
      json,
      schema: expected?.schema,
      mustAnswer: this.#isAskingAgain,
    };
    return infer(bridge, cx, journal, { conversation, options }, purpose);
  }

  *#act(cx: RunContext, reply: Reply): Task<Reason | undefined> {
    const { bridge, journal, offers, history } = this;
    const told = ({ call_id }: ToolCall, content: string): Message => ({ role: "tool", call_id, content });
    // If the run is stopped now, its thread must still show that these calls were made.
    history.push(
      ...this.pending.splice(0),
      turnOf(reply),
      ...reply.calls.map((call) => told(call, "[Interrupted] It may have run")),
    );
    const results = yield* runBatch(bridge, cx, journal, offers.gate(cx, journal), reply.calls);
    const { mask } = bridge.secrets;
    const messages = results.map((each) =>
      told(each.call, resultFor(each, offers.toolbox.tools.has(each.call.name), mask, cx))
    );
    history.splice(-messages.length, messages.length, ...messages);
    this.#isAskingAgain = false;
    for (const denial of results.filter(({ status }) => status === "denied")) {
      this.answer.denials.push(denial);
      cx.warn(`In ${this.assignment.purpose.operation}(): ${denial.text}`);
    }

    const failed = results.findIndex(({ isUnconfirmed }) => isUnconfirmed);
    if (failed < 0) return undefined;
    // The tool may have done part of its work, and a model would try it again.
    const { call: { name }, text } = results[failed];
    cx.warn(`${this.assignment.purpose.operation}() stopped, as the tool ${cite(name)} failed: ${shorten(text, 1000)}`);
    return "UnconfirmedEffects";
  }

  *#respond(cx: RunContext, reply: Reply, action: Action): Task<Reason | undefined> {
    const { content } = reply;
    if (holdsCall(content, this.offers.described.map(({ name }) => name))) {
      return void this.pending.push(turnOf(reply), { role: "user", content: CALL_IN_TEXT });
    }
    const outcome = this.assignment.expected?.read(content, cx) ?? { value: null };
    if ("retort" in outcome) {
      this.#isAskingAgain = true;
      return void this.pending.push(turnOf(reply), outcome.retort);
    }
    yield* gateAnswer(this.bridge, cx, this.journal, action);
    this.history.push(...this.pending, turnOf(reply));
    Object.assign(this.answer, { response: content, value: outcome.value });
    return "Completed";
  }
}
