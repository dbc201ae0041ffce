/**
 * The one path that every effect takes: capability, the agent's own rules, policy, journal, act, trace. An effect says
 * what it is and how to do it. The order of the steps is fixed here, and the types leave none of them out.
 */

import { Failure } from "../base/diagnostic.ts";
import { cite } from "../base/text.ts";
import { CAPABILITIES_FOR, CLASS_NAMES, type EffectKind } from "../catalog/effects.ts";
import { settled } from "../eval/calls.ts";
import type { RunContext, Task } from "../eval/context.ts";
import { asFailure } from "../eval/failures.ts";
import type { Query } from "../eval/handler.ts";
import type { Bridge } from "./bridge.ts";
import { MockHandler } from "./handlers/mock.ts";
import type { Event } from "./journal/events.ts";
import type { Journal } from "./journal/journal.ts";
import type { PolicyAction } from "./policy/inline.ts";
import { beforeDying } from "./signals.ts";

/** What the journal says of an effect. `before` is on the disk before the effect begins. */
export interface JournalHooks<Permit, Outcome> {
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
    readonly needsNoCapability?: true;
    /**
     * For inline policy: more names than its own and its class's, what follows the target in a pattern, and its
     * `request`. With "own", `admit` checks the rules itself, once it knows its arguments.
     */
    readonly rules?:
      | Partial<Pick<PolicyAction, "description" | "names" | "deniedAs" | "operands" | "spell" | "request">> & {
        readonly target?: string;
      }
      | "own";
    /** Throws if policy forbids it. Otherwise gives what `act` cannot do without, such as a file's real path. */
    admit(): Permit | Task<Permit>;
    /** Done once its start is on the disk, in every world. */
    onStart?(): void;
    /** `cx` is the caller, or a branch of it. */
    act(permit: Permit, cx: RunContext): Outcome | Task<Outcome>;
  }
  & (
    // These are journaled only if a rule asks. A message to a model is, by the call that delivers it.
    | { readonly kind: "message"; readonly hooks?: JournalHooks<Permit, Outcome> }
    | Outward<Permit, Outcome> & { readonly kind: "read" | "write"; readonly hooks?: JournalHooks<Permit, Outcome> }
    | Outward<Permit, Outcome> & {
      readonly kind: "network" | "execute" | "model";
      readonly hooks: JournalHooks<Permit, Outcome>;
    }
  );

/** What an effect that leaves the process must say, so that it can be done without leaving. */
interface Outward<Permit, Outcome> {
  /** What a recording knows it by. Its outcome must be plain data. */
  query(permit: Permit): Query;
  /** Stands in for `act` in a test. */
  mock(permit: Permit, rehearsal: MockHandler, cx: RunContext): Outcome | Task<Outcome>;
}

/** An effect that has been allowed, and not yet done. */
export interface Admitted<Permit, Outcome> {
  readonly permit: Permit;
  run(cx: RunContext): Task<Outcome>;
}

export interface RunEvent {
  readonly event: string;
  /** Absent for the operator. */
  readonly agentId?: string;
  readonly milliseconds?: number;
  readonly detail: string;
}

export interface Tracer {
  trace(happening: RunEvent): void;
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

/**
 * The first half of the path. It stands alone for builtins that must have all their effects allowed before any begins.
 */
export function* admit<P, O>(caller: RunContext, effect: Effect<P, O>, bridge: Bridge): Task<Admitted<P, O>> {
  const { kind, name, target, hooks } = effect;
  let started = performance.now();

  function trace(event: string, note = ""): void {
    const milliseconds = performance.now() - started;
    bridge.tracer.trace({
      event,
      agentId: caller.agent?.handle.id,
      milliseconds,
      detail: `${name}(${cite(bridge.mask(target))})${note}`,
    });
  }

  function traced(thrown: unknown): Failure {
    const failure = asFailure(thrown);
    if (isDenial(failure)) caller.handler.denied(caller, failure.message);
    trace(isDenial(failure) ? "EffectDenied" : "EffectFailed", `: ${failure.message}`);
    return failure;
  }

  function lastWords(signal: string): void {
    const { path } = hooks!.journal.reference;
    bridge.print(
      `Ended by ${signal} during ${name}(${cite(target)}), whose outcome is unknown. Its journal is ${path}`,
    );
  }

  function* run(permit: P, cx: RunContext): Task<O> {
    // Nothing is done for a caller that has been cancelled or has run out of time.
    cx.check();
    started = performance.now();
    try {
      const isAnnounced = hooks && kind !== "message" && !cx.handler.offline && bridge.project.switches.foreground;
      using _lastWords = isAnnounced ? beforeDying(lastWords) : undefined;
      const act = () => actIn(cx, effect, permit);
      const outcome = yield* hooks ? underJournal(hooks, permit, act) : act();
      trace(EVENTS[kind]);
      return outcome;
    } catch (thrown) {
      throw traced(thrown);
    }
  }

  try {
    const capabilities = CAPABILITIES_FOR[kind];
    if (caller.isGuard) throw new Failure("policy", `A guard may not call ${name}(), which is an effect`);
    if (caller.agent && capabilities && !effect.needsNoCapability) caller.requireCapability(...capabilities);
    if (effect.rules !== "own") yield* bridge.checkRules(caller, actionOf(kind, name, target, effect.rules));
    const permit = yield* settled(effect.admit());
    return { permit, run: (cx) => run(permit, cx) };
  } catch (thrown) {
    throw traced(thrown);
  }
}

function actIn<P, O>(cx: RunContext, effect: Effect<P, O>, permit: P): Task<O> {
  const act = (cx: RunContext) => settled(effect.act(permit, cx));
  effect.onStart?.();
  // A message stays in the session. What its recipient does comes here in turn.
  if (effect.kind === "message") return act(cx);
  if (cx.handler instanceof MockHandler) return settled(effect.mock(permit, cx.handler, cx));
  return cx.handler.async(cx, effect.query(permit), act);
}

export function* underJournal<P, O>(
  { journal, before, after, failed }: JournalHooks<P, O>,
  permit: P,
  act: () => Task<O>,
): Task<O> {
  journal.record(before(permit));
  let outcome: O;
  try {
    yield journal.flush();
    outcome = yield* act();
  } catch (thrown) {
    journal.record(failed(asFailure(thrown)));
    throw thrown;
  }
  for (const event of after(outcome)) journal.record(event);
  return outcome;
}

function actionOf(
  kind: EffectKind,
  name: string,
  target: string,
  rules: Partial<PolicyAction> & { target?: string } = {},
): PolicyAction {
  const { names = [], operands = [], target: subject = target, ...others } = rules;
  return {
    description: `call ${name}(${cite(target)})`,
    ...others,
    names: [name, ...CLASS_NAMES[kind], ...names],
    operands: [subject, ...operands],
  };
}

export function isDenial({ code }: Failure): boolean {
  return code === "capability" || code === "policy";
}
