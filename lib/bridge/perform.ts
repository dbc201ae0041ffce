/** How builtins ask for an effect. An agent with an `audit:` rule gets a journal for those that have none. */

import type { RunContext } from "../eval/context.ts";
import { type Task, wait } from "../eval/tasks/task.ts";
import type { Bridge } from "./bridge.ts";
import { type Admitted, authorize, type Effect } from "./effect.ts";

export function* perform<Permit, Outcome>(
  bridge: Bridge,
  cx: RunContext,
  effect: Effect<Permit, Outcome>,
): Task<Outcome> {
  if (isAudited(cx) && !effect.hooks) return yield* (yield* auditing()).audited(bridge, cx, effect);
  return yield* (yield* admit(bridge, cx, effect)).run(cx);
}

/** For builtins that must have all their effects allowed before any begins. */
export function* admit<Permit, Outcome>(
  bridge: Bridge,
  cx: RunContext,
  effect: Effect<Permit, Outcome>,
): Task<Admitted<Permit, Outcome>> {
  try {
    return yield* authorize(bridge, cx, effect);
  } catch (thrown) {
    // A message that is allowed is journaled by its delivery.
    if (effect.kind !== "message" || !isAudited(cx)) throw thrown;
    return yield* (yield* auditing()).refused(bridge, cx, effect.name, effect.target, thrown);
  }
}

function auditing(): Task<typeof import("./journal/audited.ts")> {
  return wait(import("./journal/audited.ts"));
}

function isAudited({ agent, isGuard }: RunContext): boolean {
  return !isGuard && agent?.policies.some(({ rules }) => rules.some(({ effect }) => effect === "audit")) === true;
}
