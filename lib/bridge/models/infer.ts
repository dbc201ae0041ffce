/** Calling a model: within the budgets, again if the failure may pass, and then its fallback. */

import { Failure, messageOf } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import type { RunContext } from "../../eval/context.ts";
import { Interrupted } from "../../eval/tasks/cancellation.ts";
import type { Task } from "../../eval/tasks/task.ts";
import type { Demand, Rates } from "../../eval/tokens.ts";
import { sleep } from "../ambient.ts";
import type { Bridge } from "../bridge.ts";
import { readEnvironment } from "../environment.ts";
import type { Journal } from "../journal/journal.ts";
import { withMaskedResults } from "../leaks.ts";
import { attemptsAt, type Call, type Purpose } from "./attempt.ts";
import { fitted } from "./context_window.ts";
import { estimateOffers, estimateTokens, type ModelRequest, type Reply, USUAL_MAX_TOKENS } from "./conversation.ts";
import { Adapted, Overloaded } from "./failures.ts";
import { chooseProvider, nameOfScripted, select, type Selection } from "./provider.ts";

/** Few models that are still served have a smaller context. */
const USUAL_CONTEXT_TOKENS = 128_000;

const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 60_000;

/** Throws if there is none. `model` is as a script gives it. */
export function requireProvider(bridge: Bridge, cx: RunContext, model = bridge.usualModel): Call["provider"] {
  const { config, switches } = bridge.project;
  const { table, settings } = select(config, model);
  const scripted = settings.script && !switches.offline && nameOfScripted({ table, settings });
  const find = () => {
    if (switches.offline) return { name: "mock", model: "mock" };
    if (scripted) return scripted;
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
  for (let { model = bridge.usualModel } = request.options;;) {
    const selection = select(bridge.project.config, model);
    try {
      const provider = requireProvider(bridge, cx, model);
      return yield* ask(bridge, cx, {
        journal,
        purpose,
        request: withinContext(withMaskedResults(bridge.secrets, request), selection),
        selection,
        provider,
      });
    } catch (thrown) {
      model = selection.settings.fallback;
      if (!(thrown instanceof Failure) || thrown.code !== "provider" || model === undefined) throw thrown;
      cx.warn(`Falling back to the model ${cite(model)}. ${thrown.message}`);
    }
  }
}

function withinContext(request: ModelRequest, { settings }: Selection): ModelRequest {
  const { conversation, options } = request;
  // Nothing in a first message can be shortened, and its provider knows better than the usual figure whether it fits.
  if (!settings.context_tokens && !conversation.some(({ role }) => role === "assistant")) return request;
  const { context_tokens = USUAL_CONTEXT_TOKENS } = settings;
  const reply = Math.min(options.max_tokens ?? settings.max_tokens ?? USUAL_MAX_TOKENS, Math.ceil(context_tokens / 8));
  const room = Math.max(0, context_tokens - reply - estimateOffers(options.tools));
  return { options, conversation: fitted(conversation, room) };
}

function* ask(bridge: Bridge, cx: RunContext, call: Call): Task<Reply> {
  const { request: { conversation, options }, selection, selection: { settings }, provider: { model } } = call;
  const prompt = estimateTokens(conversation) + estimateOffers(options.tools);
  // Some servers refuse a limit that would not fit in the context beside the prompt.
  const usual = Math.min(USUAL_MAX_TOKENS, (settings.context_tokens ?? Infinity) - prompt);
  const wanted = Math.min(options.max_tokens ?? settings.max_tokens ?? usual, options.ceiling ?? Infinity);
  const attempt = attemptsAt(bridge, cx, call);
  const rates = cx.run.tokens.countsDollars ? yield* ratesFor(bridge, cx, selection, model, prompt) : null;
  return yield* persistently(
    cx,
    settings.retries,
    () => withinBudget(cx, call, { model, prompt, wanted, rates }, attempt),
  );
}

function* withinBudget(
  cx: RunContext,
  { journal, purpose, request }: Call,
  demand: Demand,
  attempt: (maxTokens: number) => Task<Reply>,
): Task<Reply> {
  const { prompt, wanted, rates } = demand;
  const priced = (input: number, output: number) => rates ? input * rates.input + output * rates.output : 0;
  const grant = yield* cx.run.tokens.reserve(cx.fiber, demand);
  let reply: Reply;
  try {
    reply = yield* attempt(grant.output);
  } catch (thrown) {
    // A provider charges for a reply that it has begun, though nobody hears the end of it.
    const partial = thrown instanceof Interrupted ? "" : thrown instanceof Failure ? thrown.fields?.partial : undefined;
    const dollars = typeof partial === "string"
      ? priced(prompt, estimateTokens([{ role: "assistant", content: partial }]))
      : 0;
    grant.settle({ tokens: 0, dollars });
    if (typeof partial === "string" && partial) {
      cx.emit({ type: "ModelReplied", detail: partial, error: messageOf(thrown) });
    }
    throw thrown;
  }
  const { usage, cost } = reply;
  // A server that reports no usage does not make calls free.
  const tokens = usage.total_tokens || estimateTokens([...request.conversation, { role: "assistant", ...reply }]);
  // A mock's reply costs nothing, and yet a test must be able to spend a budget.
  grant.settle({ tokens, dollars: cost || priced(usage.prompt_tokens, usage.completion_tokens) });
  journal.count(usage, tokens, cost);
  cx.emit({ type: "ModelReplied", detail: reply.content, toolCalls: reply.calls.length, finish: reply.finish });
  const parts = { input: usage.prompt_tokens, output: usage.completion_tokens };
  cx.emit({ type: "TokensUsed", detail: purpose.operation, tokens, usage: parts, cost });
  if (reply.finish === "max_tokens" && grant.output < wanted) {
    throw Object.assign(grant.exhausted(), { fields: { partial: reply.content } });
  }
  return reply;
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
      if (selection.settings.script) return { input: 0, output: 0 };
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
