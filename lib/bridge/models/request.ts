/** One request to a provider, with every way that it can fail put into words. */

import { Failure, messageOf } from "../../base/diagnostic.ts";
import { shorten } from "../../base/text.ts";
import type { Environment } from "../environment.ts";
import type { Pool } from "../network/pool.ts";
import { proxyFor } from "../network/proxy.ts";
import { compose } from "./ask.ts";
import { concede, type Concession, EARLIER_REASONING } from "./concessions.ts";
import { estimateTokens, type ModelRequest, type Reply } from "./conversation.ts";
import { Adapted, BrokenOff, Overloaded, ProviderError, Stale, Unreached } from "./failures.ts";
import { fieldsOf } from "./json.ts";
import { LiveText } from "./live_text.ts";
import { costOf } from "./prices.ts";
import { chooseProvider, type Provider, type Selection, tableOf } from "./provider.ts";
import { unwrapped } from "./schema.ts";
import { withoutThinking } from "./thinking.ts";
import { MAX_REPLY_BYTES, post, tooLarge } from "./transport.ts";
import { incoming } from "./turns.ts";
import { anthropic } from "./wires/anthropic.ts";
import { chat } from "./wires/chat.ts";
import { responses } from "./wires/responses.ts";

const WIRES = { chat, responses, anthropic };
const LONGEST_CAUSE = 1000;

interface Attempt {
  readonly selection: Selection;
  readonly environment: Environment;
  /** What the budgets allow the reply. */
  readonly maxTokens: number;
  /** The session's, for each model. Only those that have led to an answer are kept there. */
  readonly remembered: Map<string, readonly Concession[]>;
  /** Those of this call, which its attempts add to. */
  readonly trial: Concession[];
  /** Hears the text as it comes. Without it, the reply is not asked to stream. */
  readonly show?: (text: string) => void;
  readonly pool?: Pool;
  readonly signal: AbortSignal;
}

export async function sendRequest(request: ModelRequest, attempt: Attempt): Promise<Reply> {
  const { selection, selection: { settings }, environment, maxTokens, remembered, trial, show } = attempt;
  const provider = chooseProvider(selection, environment);
  const wire = WIRES[provider.wire];
  const endpoint = { wire, identity: [provider.wire, provider.baseUrl, provider.model].join(" ") };
  const concessions = [...remembered.get(endpoint.identity) ?? [], ...trial];
  const isWatched = show !== undefined;
  const { ask, body, chosen } = compose(request, { provider, settings, endpoint, concessions, maxTokens, isWatched });
  const url = new URL(provider.baseUrl);
  url.pathname = wire.path(url.pathname.replace(/\/+$/, ""));
  const way = { proxy: proxyFor(url, environment), pool: attempt.pool };
  const deadline = AbortSignal.timeout(Math.ceil(settings.timeout.amount));
  const live = new LiveText(environment.known, show);
  let hasBegun = false;
  try {
    const headers = { ...provider.headers, ...wire.headers(provider.key) };
    const answer = await post(url, way, headers, body, AbortSignal.any([attempt.signal, deadline]));
    hasBegun = true;
    const whole = "whole" in answer ? answer.whole : await wire.assemble(answer.events, live.hear);
    const reply = wire.read(whole, ask);
    if (reply.text.length > MAX_REPLY_BYTES) throw tooLarge(MAX_REPLY_BYTES);
    const text = withoutThinking(reply.text);
    if ("whole" in answer) live.hear(text);
    if (reply.error) throw new ProviderError(reply.error);
    live.end();

    const { schema } = request.options;
    const content = schema && ask.format?.type === "json_schema" ? unwrapped(text, schema) : text;
    const turn = incoming(
      reply,
      { content, isAfresh: ask.refused.has(EARLIER_REASONING) },
      request,
      endpoint,
    );
    if (trial.length > 0) remembered.set(endpoint.identity, concessions.filter(({ lasts }) => lasts));
    const { usage, cached, billed } = reply;
    // On the Responses wire, llama.cpp does not say that a reply has run into the end of the context.
    const finish = usage.total_tokens === settings.context_tokens ? "max_tokens" : reply.finish;
    // A server that reports no usage does not make calls free.
    const consumed = usage.total_tokens > 0
      ? { input: usage.prompt_tokens, output: usage.total_tokens - usage.prompt_tokens, ...cached }
      : { input: estimateTokens(request.conversation), output: estimateTokens([{ role: "assistant", ...turn }]) };
    const tier = whole.service_tier ?? fieldsOf(settings.options).service_tier;
    const cost = (provider.name === "openrouter" ? billed : undefined) ?? costOf({ ...provider, tier }, consumed);
    return { ...turn, finish, usage, cost };
  } catch (thrown) {
    const next = thrown instanceof ProviderError ? concede(thrown, chosen, concessions) : undefined;
    if (next) trial.push(next);
    const failure = deadline.aborted
      ? timedOut(url, selection)
      : failureOf(thrown, provider, attempt, next !== undefined);
    failure.fields = {
      ...thrown instanceof ProviderError && { status: thrown.status },
      ...(hasBegun || deadline.aborted) && { partial: live.shown },
    };
    throw failure;
  }
}

function timedOut({ host }: URL, selection: Selection): Failure {
  const message = `The provider at ${host} did not answer within ${selection.settings.timeout}`;
  const failure = new Failure("provider", message, `Raise timeout under ${tableOf(selection)}`);
  return Object.assign(failure, { isOutage: true });
}

function failureOf(
  thrown: unknown,
  provider: Provider,
  { environment, selection }: Attempt,
  isAdapted: boolean,
): Failure {
  const { host } = new URL(provider.baseUrl);
  const cause = shorten(environment.mask(messageOf(thrown)), LONGEST_CAUSE);
  if (!(thrown instanceof ProviderError)) {
    const message = `The call to the provider at ${host} failed: ${cause}`;
    if (thrown instanceof Stale) return new Adapted(message);
    if (thrown instanceof BrokenOff) return new Overloaded(message);
    const isDown = /ECONNREFUSED|connection refused/i.test(cause);
    const hint = isDown ? "Check that the server is running, and its port" : undefined;
    return Object.assign(new Failure("provider", message, hint), { isOutage: thrown instanceof Unreached });
  }
  const status = thrown.status === 200 ? "with an error:" : thrown.status;
  const message = `The provider at ${host} answered ${status} ${cause}`.trimEnd();
  if (isAdapted) return new Adapted(message);
  if (thrown.mayPass) return new Overloaded(message, thrown.retryAfter);
  return new Failure("provider", message, hintFor(thrown, provider, tableOf(selection)));
}

function hintFor({ status, isOutOfCredit }: ProviderError, { key }: Provider, table: string): string | undefined {
  if (isOutOfCredit) return "The account has no credit left, so waiting will not help";
  if (status === 401) {
    return key
      ? "Check the API key"
      : `No key was sent to this address. Name its variable in api_key_env under ${table}`;
  }
  if (status === 404) return `Check the base URL, the wire and the model, which may have been retired, under ${table}`;
}
