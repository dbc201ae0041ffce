/** Journals for effects that are neither model calls nor tool calls. */

import type { RunContext } from "../../eval/context.ts";
import type { Task } from "../../eval/tasks/task.ts";
import type { Value } from "../../eval/values.ts";
import type { Bridge } from "../bridge.ts";
import { authorize, type Effect } from "../effect.ts";
import { contentHash } from "./canonical.ts";
import { dispatchHooks } from "./dispatch.ts";
import { type JournalHooks, underJournal } from "./hooks.ts";
import { journaled } from "./journaled.ts";

/** Does an effect that has no journal of its own under one, as an `audit:` rule asks. A denial is recorded too. */
export function audited<Permit, Outcome>(
  bridge: Bridge,
  cx: RunContext,
  effect: Effect<Permit, Outcome>,
): Task<Outcome> {
  return withHooks<Outcome>(bridge, cx, effect.name, effect.target, function* (hooks) {
    return yield* (yield* authorize<Permit, Outcome>(bridge, cx, { ...effect, hooks })).run(cx);
  });
}

/** A message to a declared agent has no model call of its own to be journaled by. */
export function delivered(bridge: Bridge, cx: RunContext, name: string, recipient: string, deliver: () => Task): Task {
  return withHooks<Value>(bridge, cx, name, recipient, (hooks) => underJournal(cx, hooks, null, deliver));
}

/** Journals why an effect was not allowed, and throws that on. */
export function refused(bridge: Bridge, cx: RunContext, name: string, target: string, reason: unknown): Task<never> {
  return withHooks<never>(bridge, cx, name, target, () => {
    throw reason;
  });
}

function withHooks<Outcome>(
  bridge: Bridge,
  cx: RunContext,
  name: string,
  target: string,
  body: (hooks: JournalHooks<unknown, Outcome>) => Task<Outcome>,
): Task<Outcome> {
  return journaled(bridge, cx, { operation: name }, (journal) => {
    const call_id = bridge.mask(target);
    bridge.audit.add({ agent_id: journal.agentId, operation: name, call_id, audit: journal.reference });
    const dispatch = { call_id, tool_name: name, call_fingerprint: contentHash([name, call_id]) };
    // Only text is hashed. An agent's result may be anything, even circular.
    return body(
      dispatchHooks(
        journal,
        () => dispatch,
        (outcome) => ({ observation: typeof outcome === "string" ? outcome : null, failed: false }),
      ),
    );
  });
}
