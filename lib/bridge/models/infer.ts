/** Calling a model: within the token budget, with each attempt an effect of its own. */

import { Failure } from "../../base/diagnostic.ts";
import type { RunContext } from "../../eval/context.ts";
import type { SpawnedAgent } from "../../eval/spawned.ts";
import type { Task } from "../../eval/tasks/task.ts";
import { sleep } from "../ambient.ts";
import type { Bridge } from "../bridge.ts";
import { readEnvironment } from "../environment.ts";
import { contentHash, measure } from "../journal/canonical.ts";
import { NO_USAGE } from "../journal/events.ts";
import type { JournalHooks } from "../journal/hooks.ts";
import type { Journal } from "../journal/journal.ts";
import { reasonFor } from "../journal/journaled.ts";
import { withMaskedResults } from "../leaks.ts";
import { perform } from "../perform.ts";
import { estimateTokens, type ModelRequest, type Reply } from "./conversation.ts";
import { chooseProvider, type Provider } from "./provider.ts";
import { Overloaded, sendRequest } from "./request.ts";

const MAX_REQUEST_BYTES = 2 ** 20;
const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 60_000;

/** Why a model is called. */
export interface Purpose {
  readonly operation: string;
  /** If that is not what the operation is called. */
  readonly builtin?: string;
  /** Of a message. */
  readonly recipient?: SpawnedAgent;
  /** Hears of each attempt, once its start is on the disk. */
  readonly onAttempt?: (callId: string, journal: Journal) => void;
}

function currentProvider(bridge: Bridge): Provider {
  return chooseProvider(bridge.project.config, bridge.current(readEnvironment));
}

/** Throws if there is none. */
export function requireProvider(bridge: Bridge, { run }: RunContext): Pick<Provider, "name" | "model"> {
  const found = run.handler.standing({ effect: "provider" }, () => {
    if (bridge.project.switches.offline) return { name: "mock", model: "mock" };
    const { name, model } = currentProvider(bridge);
    return { name, model };
  });
  return { ...found, model: bridge.project.config.provider.model ?? found.model };
}

export function* infer(
  bridge: Bridge,
  cx: RunContext,
  journal: Journal,
  wanted: ModelRequest,
  purpose: Purpose,
): Task<Reply> {
  const prompt = estimateTokens(wanted.conversation);
  const grant = yield* cx.run.tokens.reserve(cx.fiber, prompt, wanted.options.max_tokens);
  let spent = 0;
  try {
    const request = {
      ...withMaskedResults(bridge.secrets, wanted),
      options: { ...wanted.options, max_tokens: grant.output },
    };
    const reply = yield* persistently(bridge, cx, () => attempt(bridge, cx, journal, request, purpose));
    for (const count of ["prompt_tokens", "completion_tokens", "total_tokens"] as const) {
      journal.usage[count] += reply.usage[count];
    }
    // A server that reports no usage does not make calls free.
    spent = reply.usage.total_tokens || prompt + estimateTokens([{ role: "assistant", ...reply }]);
    journal.tokens += spent;
    cx.emit({ type: "TokensUsed", detail: purpose.operation, tokens: spent });
    if (reply.finish === "max_tokens" && grant.output < wanted.options.max_tokens) throw grant.budget.exhausted();
    return reply;
  } finally {
    grant.settle(spent);
  }
}

function* persistently(bridge: Bridge, cx: RunContext, attempt: () => Task<Reply>): Task<Reply> {
  const { retries } = bridge.project.config.provider;
  for (let failures = 0;; failures++) {
    try {
      return yield* attempt();
    } catch (thrown) {
      if (!(thrown instanceof Overloaded) || failures === retries) throw thrown;
      // The jitter keeps parallel calls from all coming back at once.
      const backOff = Math.min(LONGEST_PAUSE_MS, FIRST_PAUSE_MS * 2 ** failures * (1 - Math.random() / 4));
      const pause = thrown.retryAfter ?? backOff;
      if (pause > LONGEST_PAUSE_MS) {
        throw new Failure("provider", thrown.message, `It asks for a wait of ${Math.ceil(pause / 1000)}s`);
      }
      yield* sleep(cx, pause);
    }
  }
}

function attempt(
  bridge: Bridge,
  cx: RunContext,
  journal: Journal,
  request: ModelRequest,
  purpose: Purpose,
): Task<Reply> {
  const provider = requireProvider(bridge, cx);
  const model = request.options.model ?? provider.model;
  const { operation, recipient, onAttempt } = purpose;
  const call_id = crypto.randomUUID();
  const { hash: request_hash, bytes: request_bytes } = measure(request);
  if (request_bytes > MAX_REQUEST_BYTES) {
    throw new Failure("limit", `The request to the model is larger than the limit of ${MAX_REQUEST_BYTES / 2 ** 20}MB`);
  }

  const hooks: JournalHooks<null, Reply> = {
    journal,
    before: () => ({
      DirectInferenceRequested: {
        call_id,
        operation,
        provider: provider.name,
        model,
        request_hash,
        request_bytes,
        recipient: recipient?.id ?? null,
        recipient_definition_hash: recipient ? contentHash(recipient) : null,
        communication: recipient ? communication(operation, request) : null,
      },
    }),
    after(reply) {
      const { hash: response_hash, bytes: response_bytes } = measure(reply);
      const response = { call_id, response_hash, response_bytes };
      return [
        { DirectInferenceResponseReceived: response },
        {
          DirectInferenceFinished: {
            ...response,
            reason: "Completed",
            finish_reason: reply.finish,
            usage: reply.usage,
          },
        },
      ];
    },
    failed: (failure) => [{
      DirectInferenceFinished: {
        call_id,
        reason: reasonFor(failure),
        response_hash: null,
        response_bytes: 0,
        finish_reason: null,
        usage: NO_USAGE,
      },
    }],
  };

  return perform(bridge, cx, {
    kind: "model",
    name: operation,
    target: model,
    hooks,
    // A rule that allows a message allows the call that answers it.
    rules: {
      description: `call the model in ${operation}()`,
      target: recipient?.name,
      names: recipient ? ["message", purpose.builtin ?? operation] : [],
      deniedAs: recipient?.name,
    },
    // Cedar has no say in model calls: the operator chose the provider.
    admit: () => null,
    sends: () => request,
    onStart: () => onAttempt?.(call_id, journal),
    step: () => ({ effect: "model", request: () => recordedForm(request, model), waitsFor: model }),
    mock: (_permit, mocks, cx) => mocks.reply(cx, request),
    act(_permit, signal): Promise<Reply> {
      const provider = currentProvider(bridge);
      const { mask } = bridge.current(readEnvironment);
      const { timeout } = bridge.project.config.provider;
      return sendRequest(request, { provider, timeout, mask, signal });
    },
  });
}

/** Without `max_tokens`, which depends on what other calls hold of the budget at that moment. */
function recordedForm({ conversation, options: { temperature, json, tools } }: ModelRequest, model: string): object {
  return { conversation, model, temperature, json: json || undefined, tools };
}

function communication(operation: string, { conversation }: ModelRequest): object {
  return {
    request_type: operation === "send_to" ? "Direct" : "Request",
    response_type: operation === "send_to" ? null : "Response",
    // There is no message bus.
    enqueue_request: false,
    message_hash: contentHash(conversation.find(({ role }) => role === "user")?.content),
  };
}
