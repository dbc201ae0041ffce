/** A model call outside a reasoning loop. It has a journal of its own, which `:audit` lists. */

import { Failure } from "../../base/diagnostic.ts";
import { cite, shorten } from "../../base/text.ts";
import type { Bridge } from "../../bridge/bridge.ts";
import { journaled } from "../../bridge/journal/journaled.ts";
import type { Purpose } from "../../bridge/models/attempt.ts";
import {
  type Message,
  type ModelOptions,
  type Reply,
  USUAL_MAX_TOKENS,
  USUAL_TEMPERATURE,
} from "../../bridge/models/conversation.ts";
import { infer, requireProvider } from "../../bridge/models/infer.ts";
import type { RunContext } from "../../eval/context.ts";
import type { Task } from "../../eval/tasks/task.ts";
import type { CallSpending } from "./spending.ts";

export function* complete(
  bridge: Bridge,
  cx: RunContext,
  purpose: Purpose,
  conversation: readonly Message[],
  options: ModelOptions = {},
): Task<Reply & { readonly spent: CallSpending }> {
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
    refuseUnlessWhole(reply);
    return { ...reply, spent: { tokens: journal.tokens, cost: journal.cost } };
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

/** Half an answer can look like a whole one, as the "12" of "1250" does. */
export function refuseUnlessWhole({ content, calls, finish }: Reply): void {
  if (finish === "refusal" || finish === "content_filter") {
    throw new Failure("provider", `The model refused to answer${content && `: ${shorten(content, 500)}`}`);
  }
  if (finish !== "max_tokens" && (calls.length > 0 || content.trim() !== "")) return;
  const failure = finish === "max_tokens"
    ? new Failure(
      "provider",
      content
        ? `The reply was cut off after ${cite([...content.slice(-200)].slice(-50).join(""))}`
        : "The reply was cut off before its answer began",
      "Raise max_tokens. A model that thinks spends it on thinking too",
    )
    : new Failure("provider", "The model replied with neither text nor tool calls");
  throw Object.assign(failure, { fields: { partial: content } });
}

/** As it goes back to the model. */
export function turnOf({ content, calls, native }: Reply): Message {
  return { role: "assistant", content, ...calls.length > 0 && { calls }, ...native !== undefined && { native } };
}

export function withSystem(system: string | undefined, messages: readonly Message[]): Message[] {
  return system ? [{ role: "system", content: system }, ...messages] : [...messages];
}
