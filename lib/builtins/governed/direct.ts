/** A model call outside a reasoning loop. It has a journal of its own, which `:audit` lists. */

import { Failure } from "../../base/diagnostic.ts";
import { shorten } from "../../base/text.ts";
import type { Bridge } from "../../bridge/bridge.ts";
import { journaled } from "../../bridge/journal/journaled.ts";
import {
  type Message,
  type ModelOptions,
  USUAL_MAX_TOKENS,
  USUAL_TEMPERATURE,
} from "../../bridge/models/conversation.ts";
import { infer, type Purpose, requireProvider } from "../../bridge/models/infer.ts";
import type { RunContext } from "../../eval/context.ts";
import type { Task } from "../../eval/tasks/task.ts";

export function* complete(
  bridge: Bridge,
  cx: RunContext,
  purpose: Purpose,
  conversation: readonly Message[],
  options: ModelOptions = {},
): Task<string> {
  // Without a provider there is nothing to journal.
  requireProvider(bridge, cx, options.model);
  const { operation } = purpose;
  const settings = {
    max_total_tokens: Math.min(cx.run.tokens.limit, 2 ** 32 - 1),
    max_output_tokens: options.max_tokens ?? USUAL_MAX_TOKENS,
    temperature: options.temperature ?? USUAL_TEMPERATURE,
  };
  return yield* journaled(bridge, cx, { operation, settings }, function* (journal) {
    journal.iterations = 1;
    const reply = yield* infer(bridge, cx, journal, { conversation, options }, withAuditEntry(bridge, purpose));
    if (reply.finish === "refusal" || reply.finish === "content_filter") throw refusal(reply.content);
    if (reply.finish === "max_tokens") {
      cx.warn(`The reply to ${operation}() was cut off at ${settings.max_output_tokens} tokens`);
    }
    return reply.content;
  });
}

/** The same purpose, with each attempt listed by `:audit`. */
export function withAuditEntry(bridge: Bridge, purpose: Purpose): Purpose {
  return {
    ...purpose,
    onAttempt(call_id, journal): void {
      bridge.audit.add({ agent_id: journal.agentId, operation: purpose.operation, call_id, audit: journal.reference });
      purpose.onAttempt?.(call_id, journal);
    },
  };
}

export function refusal(words: string): Failure {
  return new Failure("provider", `The model refused to answer${words && `: ${shorten(words, 500)}`}`);
}

/** Models put JSON in a Markdown fence whatever they are told. */
export function unfenced(reply: string): string {
  const text = reply.trim();
  return /^["[{]/.test(text) ? text : /```\w*\n?(.*)```/s.exec(text)?.[1] ?? text;
}
