/**
 * The one path that every effect takes: capability, the agent's own rules, policy, journal, act, trace. An effect says
 * what it is and how to do it. The order of the steps is fixed here, and the types leave none of them out.
 */

import { Failure } from "../base/diagnostic.ts";
import { cite } from "../base/text.ts";
import { CAPABILITIES_FOR, CLASS_NAMES, type EffectKind } from "../catalog/effects.ts";
import type { RunContext } from "../eval/context.ts";
import type { EventReport, RunEventType } from "../eval/events.ts";
import type { AsyncStep } from "../eval/handler.ts";
import { asFailure } from "../eval/tasks/faults.ts";
import { settled, type Task } from "../eval/tasks/task.ts";
import type { Bridge } from "./bridge.ts";
import type { Mocks } from "./handlers/mocks.ts";
import { type JournalHooks, stepUnderJournal, underJournal } from "./journal/hooks.ts";
import type { Bracket } from "./journal/journal.ts";
import { refuseLeak } from "./leaks.ts";
import { type Decision, Denial, isDenial, reportOn } from "./policy/decision.ts";
import { checkRules } from "./policy/inline.ts";
import type { PolicyAction } from "./policy/operands.ts";
import { beforeDying } from "./signals.ts";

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
    readonly rules?: Rules | "own";
    /** Throws if policy forbids it. Otherwise gives what `act` cannot do without, such as a file's real path. */
    admit(): Permit | Task<Permit>;
    /** What allowed it, if Cedar had a say. */
    decision?(permit: Permit): Decision | undefined;
    /** What else the event of its start says. */
    report?(): Partial<EventReport>;
    /** Done once its start is on the disk, under every handler. */
    onStart?(): void;
    readonly hooks?: JournalHooks<Permit, Outcome>;
  }
  & (
    // A message stays in the session. What its recipient does comes here in turn.
    | { readonly kind: "message"; deliver(cx: RunContext): Task<Outcome> }
    // These are journaled only if a rule asks.
    | Outward<Permit, Outcome> & { readonly kind: "read" | "secret" | "host" }
    | Outward<Permit, Outcome> & Sending<Permit> & { readonly kind: "write" }
    | Outward<Permit, Outcome> & Sending<Permit> & {
      readonly kind: "network" | "execute" | "model";
      readonly hooks: JournalHooks<Permit, Outcome>;
    }
  );

type Rules = Partial<Omit<PolicyAction, "trusted">> & { readonly target?: string };

/** What an effect that leaves the process must say, so that it can be done without leaving. */
interface Outward<Permit, Outcome> {
  /** What a recording knows it by, and whether it must be allowed to finish. */
  step(permit: Permit): Omit<AsyncStep<Outcome>, "perform" | "mock">;
  /** It takes no step of its own. */
  act(permit: Permit, signal: AbortSignal): Outcome | Promise<Outcome>;
  /** Stands in for `act` in a test. With "real", a test does it too. */
  readonly mock: ((permit: Permit, mocks: Mocks, cx: RunContext) => Outcome | Task<Outcome>) | "real";
}

interface Sending<Permit> {
  /** All that it gives away, as JSON. It is refused if a secret is among that. */
  sends(permit: Permit): unknown;
}

/** An effect that has been allowed, and not yet done. */
export interface Admitted<Permit, Outcome> {
  readonly permit: Permit;
  /** `cx` is the caller's, or that of another of its tasks. */
  run(cx: RunContext): Task<Outcome>;
}

const EVENTS: Readonly<Record<EffectKind | "host", RunEventType>> = {
  read: "FileRead",
  write: "FileWritten",
  network: "HttpRequested",
  execute: "ToolCalled",
  model: "ModelCalled",
  message: "MessageDelivered",
  secret: "SecretRead",
  host: "HostCalled",
};

/** These may take long. A tool's start is told with its arguments, by the batch that it is in. */
const ANNOUNCED: ReadonlySet<EffectKind | "host"> = new Set(["network", "model", "message", "host"] as const);

/** The first half of the path, which gives the second. */
export function* authorize<P, O>(bridge: Bridge, caller: RunContext, effect: Effect<P, O>): Task<Admitted<P, O>> {
  const { kind, name, target, hooks } = effect;
  const detail = `${name}(${target && cite(bridge.mask(target))})`;
  const subject = { detail, effect: kind, target };

  function reported(cx: RunContext, thrown: unknown, milliseconds: number): Failure {
    const failure = asFailure(thrown);
    cx.emit({
      type: isDenial(failure) ? "EffectDenied" : "EffectFailed",
      ...subject,
      error: failure.message,
      milliseconds,
      ...Denial.reportOn(failure),
    });
    return failure;
  }

  function* run(permit: P, cx: RunContext): Task<O> {
    // Nothing is done for a caller that has been cancelled or has run out of time.
    cx.check();
    const elapsed = cx.stopwatch();
    const { offline, foreground } = bridge.project.switches;
    const lastWords = (signal: string) => {
      const journal = hooks!.journal.reference.path;
      cx.emit({
        type: "Printed",
        detail: `Ended by ${signal} during ${detail}, whose outcome is unknown. Its journal is ${journal}`,
      });
    };
    const allowed = { ...subject, ...reportOn(effect.decision?.(permit)) };
    if (ANNOUNCED.has(kind)) cx.emit({ type: "EffectStarted", ...allowed, ...effect.report?.() });
    let outcome: O;
    try {
      using _lastWords = hooks && kind !== "message" && foreground && !offline ? beforeDying(lastWords) : undefined;
      const act = (bracket?: Bracket) => actOn(bridge, cx, effect, permit, bracket);
      outcome = yield* hooks ? (kind === "message" ? underJournal : stepUnderJournal)(cx, hooks, permit, act) : act();
    } catch (thrown) {
      throw reported(cx, thrown, elapsed());
    }
    cx.emit({ type: EVENTS[kind], ...allowed, milliseconds: elapsed() });
    // It may have been allowed to finish. A journal is to say that it did, and throws once it is closed.
    if (!hooks) cx.fiber.throwIfCancelled();
    return outcome;
  }

  const elapsed = caller.stopwatch();
  try {
    if (kind !== "secret") refuseIfPure(caller, name);
    // A host's function is the operator's own code. Only its `admit` has a say.
    if (kind !== "host") {
      const capabilities = CAPABILITIES_FOR[kind];
      // A guard may compare with a secret, since all that it gives is a verdict.
      if (caller.isGuard && kind !== "secret") {
        throw new Failure("policy", `A guard may not call ${name}(), which is an effect`);
      }
      if (caller.agent && capabilities && !effect.needsNoCapability) caller.requireCapability(...capabilities);
      if (effect.rules !== "own") {
        yield* checkRules(bridge, caller, () => actionOf(kind, name, target, effect.rules as Rules));
      }
    }
    const permit = yield* settled(effect.admit());
    return { permit, run: (cx) => run(permit, cx) };
  } catch (thrown) {
    throw reported(caller, thrown, elapsed());
  }
}

export function refuseIfPure({ pureIn }: RunContext, name: string): void {
  if (pureIn === undefined) return;
  const hint = "It is called again if another run changes the value first. Do this before it, or after";
  throw new Failure("value", `The function given to ${pureIn} may not call ${name}(), which is an effect`, hint);
}

function* actOn<P, O>(bridge: Bridge, cx: RunContext, effect: Effect<P, O>, permit: P, bracket?: Bracket): Task<O> {
  effect.onStart?.();
  if (effect.kind === "message") return yield* effect.deliver(cx);
  const { mock } = effect;
  const step = effect.step(permit);
  // This is part of the step, so that a replay ends as the run did, whether or not it knows the secret.
  const cleared = (): P => {
    try {
      effect.decision?.(permit)?.confirm?.();
      if ("sends" in effect) {
        refuseLeak(bridge.secrets, effect.kind, cite(bridge.mask(effect.target)), effect.sends(permit));
      }
    } catch (thrown) {
      throw Object.assign(asFailure(thrown), { wasNotDone: true });
    }
    return permit;
  };
  const act = (signal: AbortSignal) => effect.act(cleared(), signal);
  const isReal = mock === "real" || bridge.mocks?.letsThrough({
    effect: step.effect,
    name: effect.kind === "execute" ? effect.target : effect.name,
    isReadOnly: step.unbroken === undefined,
  });
  const claims = step.unsafe === undefined ? [] : cx.claims;
  for (const claim of claims) yield* claim.beforeUnsafe(cx);
  try {
    return yield* cx.awaitStep<O>({
      ...step,
      perform: (signal) => bracket?.catchUp && !step.unstored ? bracket.catchUp().then(() => act(signal)) : act(signal),
      mock: isReal ? undefined : () => mock(cleared(), bridge.mocks!, cx),
    });
  } catch (thrown) {
    if (thrown instanceof Failure && thrown.wasNotDone) { for (const claim of claims) claim.wasNotDone(); }
    throw thrown;
  }
}

function actionOf(kind: EffectKind, name: string, target: string, rules: Rules = {}): PolicyAction {
  const { names = [], operands = [], target: subject = target, ...others } = rules;
  return {
    description: `call ${name}(${cite(target)})`,
    ...others,
    names: [name, ...CLASS_NAMES[kind], ...names],
    operands: [subject, ...operands],
  };
}
