/**
 * The reasoning loop: observe, reason, gate, act. However it ends is its result, unless its caller or its journal
 * fails.
 */

import { Failure } from "../../base/diagnostic.ts";
import { cite, shorten } from "../../base/text.ts";
import type { Bridge } from "../../bridge/bridge.ts";
import { contentHash } from "../../bridge/journal/canonical.ts";
import { type Action, duration, type Reason, type Reference, showReason } from "../../bridge/journal/events.ts";
import type { Journal } from "../../bridge/journal/journal.ts";
import { journaled, reasonFor, SINGLE_STEP } from "../../bridge/journal/journaled.ts";
import { estimateTokens, type Message, opening } from "../../bridge/models/conversation.ts";
import { infer, type Purpose, requireProvider } from "../../bridge/models/infer.ts";
import { isDenial } from "../../bridge/policy/decision.ts";
import { DEFAULT_RESOURCE, enforce } from "../../bridge/policy/gate.ts";
import { callerOf } from "../../bridge/principal.ts";
import { runBatch, type Settled } from "../../bridge/tools/batch.ts";
import { offerOf, readToolbox, type Toolbox } from "../../bridge/tools/toolbox.ts";
import { within } from "../../eval/concurrency.ts";
import type { RunContext } from "../../eval/context.ts";
import { asFailure, isUncatchable } from "../../eval/tasks/faults.ts";
import type { Task } from "../../eval/tasks/task.ts";
import { TokensExhausted } from "../../eval/tokens.ts";
import { oneOf } from "../options.ts";
import { refusal, withAuditEntry } from "./direct.ts";

const LIMITS = { iterations: 25, usualIterations: 10, tokens: 100_000, milliseconds: 300_000 };

/** Of one text in the journal, and of one tool result in the conversation. */
const LONGEST_TEXT = 64 * 1024;

const LABELS: Readonly<Partial<Record<Settled["status"], string>>> = {
  denied: "[Policy denied] ",
  invalid: "[Schema validation failed] ",
};

export interface Assignment {
  readonly purpose: Purpose;
  readonly system: string;
  readonly user: string;
  /** These can only lower the limits. */
  readonly maxIterations?: number;
  readonly maxTokens?: number;
  /** The only tools to offer. Without a list, all. */
  readonly tools?: readonly string[];
  readonly json?: boolean;
}

export interface Conclusion {
  readonly response: string;
  readonly iterations: number;
  readonly tokens: number;
  readonly reason: Reason;
  readonly audit: Reference;
}

export function* runLoop(bridge: Bridge, cx: RunContext, assignment: Assignment): Task<Conclusion> {
  requireProvider(bridge, cx);
  const toolbox = offered(bridge, cx, assignment.tools);
  const longestTool = Math.max(0, ...toolbox.tools.values().map(({ manifest }) => manifest.tool.timeout_seconds));
  const settings = {
    max_iterations: Math.min(assignment.maxIterations ?? LIMITS.usualIterations, LIMITS.iterations),
    max_total_tokens: Math.min(assignment.maxTokens ?? Infinity, LIMITS.tokens),
    timeout: duration(LIMITS.milliseconds),
    tool_timeout: duration(longestTool * 1000),
  };
  return yield* journaled(bridge, cx, { operation: assignment.purpose.operation, settings }, function* (journal) {
    const loop = new Loop(bridge, journal, toolbox, assignment);
    const timedOut = new Failure("timeout", `${assignment.purpose.operation}() ran out of time`);
    try {
      const { max_iterations, max_total_tokens } = settings;
      const run = (branch: RunContext) => loop.run(branch, max_iterations, max_total_tokens);
      journal.reason = yield* within(cx, LIMITS.milliseconds, () => timedOut, run);
    } catch (thrown) {
      const failure = asFailure(thrown);
      if (isUncatchable(failure) || failure.code === "audit") throw failure;
      // The result has no place to name a tool that was cut off.
      if (failure === timedOut) cx.warn(failure.message);
      journal.reason = failure === timedOut
        ? "Timeout"
        : failure instanceof TokensExhausted
        ? "MaxTokens"
        : reasonFor(failure);
    }
    const { iterations, tokens, reason, reference: audit } = journal;
    return { response: loop.response, iterations, tokens, reason, audit };
  });
}

/** For a caller that wants an answer or an error. `name` is the agent's that answers. */
export function* answerBy(bridge: Bridge, cx: RunContext, name: string, assignment: Assignment): Task<string> {
  const { response, reason } = yield* runLoop(bridge, cx, {
    ...assignment,
    purpose: withAuditEntry(bridge, assignment.purpose),
  });
  if (reason === "Completed") return response;
  if (typeof reason === "object" && "PolicyDenial" in reason) throw new Failure("policy", reason.PolicyDenial.reason);
  throw new Failure("provider", `Agent ${cite(name)} gave no answer: ${showReason(reason)}`);
}

function offered(bridge: Bridge, cx: RunContext, names: readonly string[] | undefined): Toolbox {
  const { tools, broken } = bridge.current(readToolbox);
  for (const { file, fault } of broken) cx.warn(`${file} is not offered. ${fault}`);
  if (!names) return { tools, broken };
  return {
    tools: new Map(names.map((name) => [name, tools.get(oneOf(name, [...tools.keys()], "There is no tool"))!])),
    broken: [],
  };
}

class Loop {
  response = "";
  /** Each is a reply with the results of its tool calls, which must be kept or dropped together. */
  readonly #turns: Message[][] = [];

  constructor(
    readonly bridge: Bridge,
    readonly journal: Journal,
    readonly toolbox: Toolbox,
    readonly assignment: Assignment,
  ) {}

  *run(cx: RunContext, maxIterations: number, maxTokens: number): Task<Reason> {
    const { bridge, journal, toolbox, assignment: { purpose, json } } = this;
    const tools = [...toolbox.tools.values().map(offerOf)];
    while (journal.iterations < maxIterations) {
      const left = maxTokens - journal.tokens;
      if (left <= 0) return "MaxTokens";
      const options = { max_tokens: Math.min(left, SINGLE_STEP.max_output_tokens), tools, json };
      const { content, calls, finish, usage } = yield* infer(bridge, cx, journal, {
        conversation: this.#observe(),
        options,
      }, purpose);
      if (finish === "refusal" || finish === "content_filter") throw refusal(content);
      // Half an answer, or half a tool call, is none.
      if (finish === "max_tokens") return "MaxTokens";
      if (calls.length === 0 && content.trim() === "") {
        throw new Failure("provider", "The model replied with neither text nor tool calls");
      }

      const iteration = journal.iteration = ++journal.iterations;
      const respond: Action = { Respond: { content: shorten(content, LONGEST_TEXT) } };
      const actions = calls.length > 0 ? calls.map((ToolCall) => ({ ToolCall })) : [respond];
      journal.record({ ReasoningComplete: { iteration, actions, usage } });
      if (calls.length === 0) {
        yield* this.#gateAnswer(cx, respond);
        this.response = content;
        return "Completed";
      }

      const results = yield* runBatch(bridge, cx, journal, toolbox, calls);
      const failed = results.find(({ status }) => status === "error");
      // The tool may have done part of its work, and a model would try it again.
      if (failed) {
        cx.warn(
          `${purpose.operation}() stopped, as the tool ${cite(failed.call.name)} failed: ${shorten(failed.text, 1000)}`,
        );
        return "UnconfirmedEffects";
      }
      this.#turns.push([{ role: "assistant", content: "", calls }, ...results.map(toolMessage)]);
    }
    return "MaxIterations";
  }

  /** The task, and as many of the newest turns as fit. */
  #observe(): Message[] {
    const task = opening(this.assignment.system, this.assignment.user);
    const conversation = () => [...task, ...this.#turns.flat()];
    while (this.#turns.length > 1 && estimateTokens(conversation()) > SINGLE_STEP.context_token_budget) {
      this.#turns.shift();
    }
    return conversation();
  }

  /** An answer also ends the loop, so a forbid on either action stops it. */
  *#gateAnswer(cx: RunContext, action: Action): Task<void> {
    const encodings = ["respond", "terminate"].map((id) => ({
      action: { type: "Action", id },
      resource: DEFAULT_RESOURCE,
      attributes: {},
    }));
    const verdict = {
      iteration: this.journal.iteration,
      action_count: 1,
      denied_count: 0,
      approved_calls: [],
      denied_calls: [],
    };
    try {
      const { rules } = yield* enforce(this.bridge, cx, {
        principal: callerOf(cx),
        description: "respond",
        encodings,
        context: {},
        free: true,
      });
      const approval = {
        action,
        fingerprint: contentHash(action),
        rules: rules.map(({ place }) => place),
        human_approval: false,
      };
      this.journal.record({ PolicyEvaluated: { ...verdict, approved_calls: [approval] } });
    } catch (thrown) {
      if (thrown instanceof Failure && isDenial(thrown)) {
        this.journal.record({
          PolicyEvaluated: { ...verdict, denied_count: 1, denied_calls: [{ action, reason: thrown.message }] },
        });
      }
      throw thrown;
    }
  }
}

function toolMessage({ call: { call_id }, status, text }: Settled): Message {
  const note = text.length > LONGEST_TEXT ? `\n[Cut off: the result has ${text.length} characters]` : "";
  return { role: "tool", call_id, content: (LABELS[status] ?? "") + shorten(text, LONGEST_TEXT) + note };
}
