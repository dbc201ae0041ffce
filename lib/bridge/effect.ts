/** The one path that every effect takes. An effect says what it is and how to do it; the order of steps is fixed here. */

import { CAPABILITIES_FOR, type EffectKind } from "../catalog/effects.ts";
import { asFailure } from "../eval/failures.ts";
import type { Invocation, Task } from "../eval/invocation.ts";
import type { Failure } from "../syntax/diagnostic.ts";
import { cite } from "../syntax/text.ts";

export interface Effect<Permit, Outcome> {
  readonly kind: EffectKind;
  /** The builtin that asks for it. */
  readonly name: string;
  /** What it acts on, as the script wrote it. */
  readonly target: string;
  /** Throws if policy forbids it. Otherwise gives what `act` cannot do without, such as a file's real path. */
  admit(): Permit;
  act(permit: Permit): Task<Outcome>;
}

export interface Happening {
  readonly event: string;
  /** Absent for the operator. */
  readonly agentId?: string;
  readonly milliseconds?: number;
  readonly detail: string;
}

export interface Tracer {
  trace(happening: Happening): void;
}

const EVENTS: Readonly<Record<EffectKind, string>> = { read: "FileRead", write: "FileWritten" };

export function* perform<Permit, Outcome>(
  cx: Invocation,
  effect: Effect<Permit, Outcome>,
  tracer: Tracer,
): Task<Outcome> {
  const started = performance.now();
  const trace = (event: string, failure?: Failure) =>
    tracer.trace({
      event,
      agentId: cx.agent?.handle.id,
      milliseconds: performance.now() - started,
      detail: `${effect.name}(${cite(effect.target)})${failure ? `: ${failure.message}` : ""}`,
    });

  // Nothing is done for a caller that has been cancelled or has run out of time.
  cx.check();
  try {
    if (cx.agent) cx.requireCapability(...CAPABILITIES_FOR[effect.kind]);
    const outcome = yield* effect.act(effect.admit());
    trace(EVENTS[effect.kind]);
    return outcome;
  } catch (thrown) {
    const failure = asFailure(thrown);
    trace(failure.code === "capability" || failure.code === "policy" ? "EffectDenied" : "EffectFailed", failure);
    throw failure;
  }
}
