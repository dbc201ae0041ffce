/** Calling a model: within the budgets, again if the failure may pass, and then its fallback. */

import { Failure } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import type { RunContext } from "../../eval/context.ts";
import { isUncatchable } from "../../eval/tasks/faults.ts";
import type { Task } from "../../eval/tasks/task.ts";
import type { Rates } from "../../eval/tokens.ts";
import { sleep } from "../ambient.ts";
import type { Bridge } from "../bridge.ts";
import { readEnvironment } from "../environment.ts";
import type { Journal } from "../journal/journal.ts";
import { attemptsAt, type Call, type Purpose } from "./attempt.ts";
import { estimateTokens, type ModelRequest, type Reply, USUAL_MAX_TOKENS } from "./conversation.ts";
import { Adapted, Overloaded } from "./failures.ts";
import { chooseProvider, select, type Selection } from "./provider.ts";

export type { Purpose };

/** Few models that are still served have a smaller context. */
const USUAL_CONTEXT_TOKENS = 128_000;

const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 60_000;

/** Throws if there is none. `model` is as a script gives it. */
export function requireProvider(bridge: Bridge, cx: RunContext, model?: string): Call["provider"] {
  const { config, switches } = bridge.project;
  const { table, settings } = select(config, model);
  const find = () => {
    if (switches.offline) return { name: "mock", model: "mock" };
    const { name, model } = chooseProvider(select(config, table), bridge.current(readEnvironment));
    return { name, model };
  };
  const found = table === undefined
    ? cx.run.handler.standing({ effect: "provider" }, find)
    : cx.step({ effect: "provider", request: () => ({ table }) }, find);
  const contextTokens = settings.context_tokens ?? USUAL_CONTEXT_TOKENS;
  return { name: found.name, model: settings.model ?? found.model, contextTokens };
}

export function* infer(
  bridge: Bridge,
  cx: RunContext,
  journal: Journal,
  request: ModelRequest,
  purpose: Purpose,
): Task<Reply> {
  const earlier: string[] = [];
  for (let { model } = request.options;;) {
    const selection = select(bridge.project.config, model);
    try {
      const provider = requireProvider(bridge, cx, model);
      return yield* withinBudget(bridge, cx, { journal, purpose, request, selection, provider });
    } catch (thrown) {
      if (!(thrown instanceof Failure)) throw thrown;
      model = selection.settings.fallback;
      if (thrown.code === "provider" && model !== undefined) {
        earlier.push(`It fell back to ${cite(model)} after this: ${thrown.message}`);
        continue;
      }
      if (earlier.length > 0 && !isUncatchable(thrown)) thrown.hint = [thrown.hint ?? [], earlier].flat().join("\n");
      throw thrown;
    }
  }
}

function* withinBudget(bridge: Bridge, cx: RunContext, call: Omit<Call, "maxTokens">): Task<Reply> {
  const { journal, purpose, request, selection, provider } = call;
  const prompt = estimateTokens(request.conversation);
  const wanted = wantedTokens(request, selection, prompt);
  const rates = cx.run.tokens.countsDollars ? yield* ratesFor(bridge, cx, selection, provider.model, prompt) : null;
  const grant = yield* cx.run.tokens.reserve(cx.fiber, { prompt, wanted, model: provider.model, rates });
  const spent = { tokens: 0, dollars: 0 };
  try {
    const attempt = attemptsAt(bridge, cx, { ...call, maxTokens: grant.output });
    const reply = yield* persistently(cx, selection.settings.retries, attempt);
    const { usage, cost } = reply;
    for (const count of ["prompt_tokens", "completion_tokens", "total_tokens"] as const) {
      journal.usage[count] += usage[count];
    }
    // A server that reports no usage does not make calls free.
    spent.tokens = usage.total_tokens || prompt + estimateTokens([{ role: "assistant", ...reply }]);
    // A mock's reply has no cost, and yet a test must be able to spend a budget.
    spent.dollars = cost ?? (rates ? usage.prompt_tokens * rates.input + usage.completion_tokens * rates.output : 0);
    journal.tokens += spent.tokens;
    journal.cost = cost === undefined || journal.cost === undefined ? undefined : journal.cost + cost;
    cx.emit({ type: "TokensUsed", detail: purpose.operation, tokens: spent.tokens, cost });
    if (reply.finish === "max_tokens" && grant.output < wanted) {
      throw Object.assign(grant.exhausted(), { fields: { partial: reply.content } });
    }
    return reply;
  } finally {
    grant.settle(spent);
  }
}

/** Some servers refuse a limit that would not fit in the context beside the prompt. */
function wantedTokens({ options }: ModelRequest, { settings }: Selection, prompt: number): number {
  const { context_tokens = Infinity } = settings;
  const usual = Math.min(USUAL_MAX_TOKENS, Math.max(context_tokens - prompt, Math.ceil(context_tokens / 16)));
  return Math.min(options.max_tokens ?? settings.max_tokens ?? usual, options.ceiling ?? Infinity);
}

/** Null if the price is not known. It is a step, since prices change. */
function ratesFor(
  bridge: Bridge,
  cx: RunContext,
  selection: Selection,
  model: string,
  prompt: number,
): Task<Rates | null> {
  const { kind: name = "openai", base_url: baseUrl = "", options } = selection.settings;
  return cx.awaitStep({
    effect: "price",
    request: () => ({ model }),
    async perform(): Promise<Rates | null> {
      const { ratesOf } = await import("./prices.ts");
      // A test has no provider, and its mock is free unless a model is named.
      if (bridge.project.switches.offline) return ratesOf({ name, baseUrl, model }, prompt) ?? { input: 0, output: 0 };
      const provider = chooseProvider(selection, bridge.current(readEnvironment));
      return ratesOf({ ...provider, tier: options?.service_tier }, prompt) ?? null;
    },
  });
}

function* persistently(cx: RunContext, retries: number, attempt: () => Task<Reply>): Task<Reply> {
  for (let failures = 0;;) {
    try {
      return yield* attempt();
    } catch (thrown) {
      if (thrown instanceof Adapted) continue;
      if (!(thrown instanceof Overloaded) || failures === retries) throw thrown;
      // The jitter keeps parallel calls from all coming back at once.
      const backOff = Math.min(LONGEST_PAUSE_MS, FIRST_PAUSE_MS * 2 ** failures++ * (1 - Math.random() / 4));
      const pause = thrown.retryAfter ?? backOff;
      if (pause > LONGEST_PAUSE_MS) {
        throw Object.assign(thrown, { hint: `It asks for a wait of ${Math.ceil(pause / 1000)}s` });
      }
      yield* sleep(cx, pause);
    }
  }
}
