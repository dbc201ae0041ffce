/** How builtins ask for an effect. An agent with an `audit:` rule gets a journal for those that have none. */

import type { RunContext } from "../eval/context.ts";
import type { Probe } from "../eval/linker.ts";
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
  const { probe } = cx.linker;
  try {
    const admitted = yield* authorize(bridge, cx, effect);
    return probe ? probed(probe, effect, admitted) : admitted;
  } catch (thrown) {
    if (probe) yield* probe.failed(cx, thrown);
    // A message that is allowed is journaled by its delivery.
    if (effect.kind !== "message" || !isAudited(cx)) throw thrown;
    return yield* (yield* auditing()).refused(bridge, cx, effect.name, effect.target, thrown);
  }
}

/** A debugger hears of an effect before its intent is journaled, and of a failure that a builtin will make a value of. */
function probed<P, O>(probe: Probe, effect: Effect<P, O>, { permit, run }: Admitted<P, O>): Admitted<P, O> {
  return {
    permit,
    *run(cx): Task<O> {
      const request = () => effect.kind === "message" ? undefined : effect.step(permit).request?.();
      yield* probe.beforeEffect(cx, effect.name, effect.target, request);
      try {
        return yield* run(cx);
      } catch (thrown) {
        yield* probe.failed(cx, thrown);
        throw thrown;
      }
    },
  };
}

function auditing(): Task<typeof import("./journal/audited.ts")> {
  return wait(import("./journal/audited.ts"));
}

function isAudited({ agent, isGuard }: RunContext): boolean {
  return !isGuard && agent?.policies.some(({ rules }) => rules.some(({ effect }) => effect === "audit")) === true;
}
