/**
 * The one path that every effect takes: capability, policy, journal, act, trace. An effect says what it is and how to do
 * it. The order of the steps is fixed here, and the types leave none of them out.
 */

import { CAPABILITIES_FOR, type EffectKind } from "../catalog/effects.ts";
import { settled } from "../eval/calls.ts";
import { asFailure } from "../eval/failures.ts";
import type { Invocation, Task } from "../eval/invocation.ts";
import type { Failure } from "../syntax/diagnostic.ts";
import { cite } from "../syntax/text.ts";
import type { Event } from "./journal/events.ts";
import type { Journal } from "./journal/journal.ts";

/** What the journal says of an effect. `before` is on the disk before the effect begins. */
export interface Witness<Permit, Outcome> {
  readonly journal: Journal;
  before(permit: Permit): Event;
  after(outcome: Outcome): Event[];
  failed(failure: Failure): Event;
}

export type Effect<Permit, Outcome> =
  & {
    /** The builtin that asks for it. */
    readonly name: string;
    /** What it acts on, as the script wrote it. */
    readonly target: string;
    /** Throws if policy forbids it. Otherwise gives what `act` cannot do without, such as a file's real path. */
    admit(): Permit | Task<Permit>;
    /** `cx` is the caller, or a branch of it. */
    act(permit: Permit, cx: Invocation): Outcome | Task<Outcome>;
  }
  & (
    // A message is journaled by the model call that delivers it.
    | { readonly kind: "read" | "write" | "message"; readonly witness?: undefined }
    | { readonly kind: "network" | "execute" | "model"; readonly witness: Witness<Permit, Outcome> }
  );

/** An effect that has been allowed, and not yet done. */
export interface Admitted<Permit, Outcome> {
  readonly permit: Permit;
  run(cx: Invocation): Task<Outcome>;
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
  countTokens(caller: string, tokens: number): void;
}

const EVENTS: Readonly<Record<EffectKind, string>> = {
  read: "FileRead",
  write: "FileWritten",
  network: "HttpRequested",
  execute: "ToolCalled",
  model: "ModelCalled",
  message: "MessageDelivered",
};

/** The first half of the path. It stands alone for builtins that must have all their effects allowed before any begins. */
export function* admit<P, O>(caller: Invocation, effect: Effect<P, O>, tracer: Tracer): Task<Admitted<P, O>> {
  const { kind, name, target, witness } = effect;
  let started = performance.now();

  function trace(event: string, note = ""): void {
    const milliseconds = performance.now() - started;
    tracer.trace({ event, agentId: caller.agent?.handle.id, milliseconds, detail: `${name}(${cite(target)})${note}` });
  }

  function traced(thrown: unknown): Failure {
    const failure = asFailure(thrown);
    trace(isDenial(failure) ? "EffectDenied" : "EffectFailed", `: ${failure.message}`);
    return failure;
  }

  function* run(permit: P, cx: Invocation): Task<O> {
    // Nothing is done for a caller that has been cancelled or has run out of time.
    cx.check();
    started = performance.now();
    witness?.journal.record(witness.before(permit));
    let outcome: O;
    try {
      if (witness) yield witness.journal.flush();
      outcome = yield* settled(effect.act(permit, cx));
    } catch (thrown) {
      const failure = traced(thrown);
      witness?.journal.record(witness.failed(failure));
      throw failure;
    }
    for (const event of witness?.after(outcome) ?? []) witness!.journal.record(event);
    trace(EVENTS[kind]);
    return outcome;
  }

  try {
    const capabilities = CAPABILITIES_FOR[kind];
    if (caller.agent && capabilities) caller.requireCapability(...capabilities);
    const permit = yield* settled(effect.admit());
    return { permit, run: (cx) => run(permit, cx) };
  } catch (thrown) {
    throw traced(thrown);
  }
}

export function isDenial({ code }: Failure): boolean {
  return code === "capability" || code === "policy";
}
