/** One attempt at a model, as an effect: journaled before it is made, and a step of its own in a recording. */

import { Failure } from "../../base/diagnostic.ts";
import type { RunContext } from "../../eval/context.ts";
import type { PromptMessage } from "../../eval/events.ts";
import type { SpawnedAgent } from "../../eval/spawned.ts";
import type { Task } from "../../eval/tasks/task.ts";
import type { Bridge } from "../bridge.ts";
import { readEnvironment } from "../environment.ts";
import { contentHash, measure, sha256 } from "../journal/canonical.ts";
import { NO_USAGE } from "../journal/events.ts";
import type { JournalHooks } from "../journal/hooks.ts";
import type { Journal } from "../journal/journal.ts";
import { reasonFor } from "../journal/journaled.ts";
import type { Pool } from "../network/pool.ts";
import { perform } from "../perform.ts";
import type { Concession } from "./concessions.ts";
import type { Message, ModelRequest, Reply } from "./conversation.ts";
import { type Fields, without } from "./json.ts";
import type { Selection } from "./provider.ts";

const MB = 2 ** 20;

/** In Base64, as they are sent. */
const MAX_ATTACHED_BYTES = 32 * MB;

/** A request may have 1MB of text, or this much for each token of a larger context. */
const BYTES_PER_TOKEN = 8;

/** Why a model is called. */
export interface Purpose {
  readonly operation: string;
  /** If that is not what the operation is called. */
  readonly builtin?: string;
  /** Of a message. */
  readonly recipient?: SpawnedAgent;
  /** The model takes the place of an agent's body, which no `allow` has to name. */
  readonly isBody?: true;
  /** Hears of each attempt, once its start is on the disk. */
  readonly onAttempt?: (callId: string, journal: Journal) => void;
}

/** A request to one model. All its attempts share this. */
export interface Call {
  readonly journal: Journal;
  readonly purpose: Purpose;
  readonly request: ModelRequest;
  readonly selection: Selection;
  readonly provider: { readonly name: string; readonly model: string; readonly contextTokens: number };
}

/** Gives the function that makes one more attempt, with what the budgets allow its reply. */
export function attemptsAt(bridge: Bridge, cx: RunContext, call: Call): (maxTokens: number) => Task<Reply> {
  const { request: { conversation, options }, provider: { contextTokens } } = call;
  const described = conversation.map(withoutBytes);
  const attached = conversation.flatMap((message) => message.role === "user" ? message.attachments ?? [] : []);
  requireWithin(
    "The attachments are, in Base64,",
    attached.reduce((bytes, { base64 }) => bytes + base64.length, 0),
    MAX_ATTACHED_BYTES,
  );
  const trial: Concession[] = [];
  let attempts = 0;
  return (maxTokens) => {
    const measured = measure({ conversation: described, options: { ...options, max_tokens: maxTokens } });
    requireWithin("The request to the model is", measured.bytes, Math.ceil(contextTokens * BYTES_PER_TOKEN / MB) * MB);
    // A kept connection may have been closed. That costs an attempt, and must not do so twice.
    const pool = attempts++ === 0 ? bridge.pool : undefined;
    return attempt(bridge, cx, call, { described, measured, trial, maxTokens, pool });
  };
}

interface Prepared {
  readonly described: readonly object[];
  readonly measured: { readonly hash: string; readonly bytes: number };
  readonly trial: Concession[];
  readonly maxTokens: number;
  readonly pool?: Pool;
}

function attempt(bridge: Bridge, cx: RunContext, call: Call, prepared: Prepared): Task<Reply> {
  const { described, measured, trial, maxTokens, pool } = prepared;
  const { journal, purpose, request, selection, provider, provider: { model } } = call;
  const { operation, recipient, onAttempt } = purpose;
  const { hash: request_hash, bytes: request_bytes } = measured;
  const call_id = crypto.randomUUID();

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
      needsNoAllow: purpose.isBody,
    },
    // Cedar has no say in model calls: the operator chose the provider.
    admit: () => null,
    sends: () => request,
    report: () => ({ provider: provider.name, messages: newMessages(request.conversation) }),
    onStart: () => onAttempt?.(call_id, journal),
    step: () => ({ effect: "model", request: () => recordedForm(described, request, model), waitsFor: model }),
    mock: (_permit, mocks, cx) => mocks.reply(cx, request),
    async act(_permit, signal): Promise<Reply> {
      const environment = bridge.current(readEnvironment);
      const show = cx.run.isWatched
        ? (detail: string) => signal.aborted || cx.emit({ type: "TextStreamed", detail })
        : undefined;
      const { script } = selection.settings;
      if (script) return (await import("./scripted.ts")).recite(bridge, cx, script, request, show);
      const { sendRequest } = await import("./request.ts");
      const remembered = bridge.concessions;
      return await sendRequest(request, { selection, environment, maxTokens, remembered, trial, show, pool, signal });
    },
  });
}

function requireWithin(subject: string, bytes: number, limit: number): void {
  if (bytes > limit) throw new Failure("limit", `${subject} larger than the limit of ${limit / MB}MB`);
}

/** A loop sends all that it has sent before, and so does a thread. Only a thread may have changed its system prompt. */
function newMessages(conversation: readonly Message[]): PromptMessage[] {
  const answered = conversation.findLastIndex(({ role }) => role === "assistant");
  const isInLoop = conversation[answered + 1]?.role === "tool";
  return conversation.flatMap((message, i) => {
    const { role, content } = message;
    if (role === "assistant" || (i < answered && (isInLoop || role !== "system"))) return [];
    const attached = role === "user" ? message.attachments ?? [] : [];
    return { role, content: [content, ...attached.map(({ name }) => `[Attached: ${name}]`)].join("\n") };
  });
}

/** An attachment is known by its hash. */
function withoutBytes(message: Message): object {
  if (message.role !== "user" || !message.attachments) return message;
  const attachments = message.attachments.map(({ base64, ...file }) => (
    { ...file, sha256: sha256(Uint8Array.fromBase64(base64)) }
  ));
  return { ...message, attachments };
}

/**
 * Without `max_tokens`, which depends on what other calls hold of the budget at that moment. The system prompt has the
 * schema, and an earlier reply has a turn's native parts.
 */
function recordedForm(messages: readonly object[], { options }: ModelRequest, model: string): object {
  const { temperature, json, tools } = options;
  const conversation = messages.map((message) => without(message as Fields, "native"));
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
