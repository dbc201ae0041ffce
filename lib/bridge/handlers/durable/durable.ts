/**
 * Keeps each step of a run in the store, and goes on from there when the run is resumed.
 *
 * To resume is to execute the run from its start. A step with an outcome gives that, and is not done again. One that
 * began and has none is held until the whole history has been played, since the rest may show that it was cancelled.
 * Then it is repeated if that is safe, and is in doubt if not.
 *
 * When all that a run still waits for may take days, it is parked: its tasks are cancelled with no step allowed, so
 * that it leaves no trace but its history.
 */

import { Failure } from "../../../base/diagnostic.ts";
import type { AsyncStep, EffectHandler, Step, StepSite } from "../../../eval/handler.ts";
import { type Cancellation, cancelledBecause, Interrupted } from "../../../eval/tasks/cancellation.ts";
import { Deadline } from "../../../eval/tasks/deadline.ts";
import { asFailure } from "../../../eval/tasks/faults.ts";
import { type Fiber, type Settlement, unwrap } from "../../../eval/tasks/fiber.ts";
import type { Scheduler } from "../../../eval/tasks/scheduler.ts";
import { type Task, wait } from "../../../eval/tasks/task.ts";
import { sha256 } from "../../journal/canonical.ts";
import { attempted, plainOutcome, settlementIn } from "../outcomes.ts";
import { digestOf, type History, type Outcome, type PastStep } from "./history.ts";
import type { StepLog } from "./log.ts";
import { NotYet } from "./not_yet.ts";
import { Turnstile } from "./turnstile.ts";

/** A larger request is known by its digest alone, and a larger file by its hash. */
const LARGEST_KEPT = 2 ** 20;

/** Once a run's steps take so much, so are all. */
const ROOMY = 64 * 2 ** 20;

/** How often a step that waits for someone else looks, while the run has other work. */
const POLL_MS = 500;

const PARKED: Cancellation = {
  code: "store",
  message: "The run was parked, and will go on in another journal",
  resumes: true,
};

/** What the operator says of the effects that are in doubt. */
export type Settling = "retry" | "fail";

/** Why the run was stopped before its end. */
export type Halt =
  | { readonly status: "waiting" | "in_doubt"; readonly waits: readonly NotYet[]; readonly due?: number }
  | { readonly status: "interrupted"; readonly reason: Cancellation };

export interface DurableOptions {
  /** The run's id. */
  readonly seed: string;
  readonly history: History;
  readonly log: StepLog;
  readonly scheduler: Scheduler;
  readonly settling?: Settling;
  /** A sleep of so many milliseconds is a reason to park. */
  readonly longSleep: number;
  /** Hears of the first task of the run, and of each of its messages. */
  onBegin(site: StepSite): void;
  /** Lasts while the run waits for something that may take long. */
  whileWaiting?(): Disposable;
  /** Cancels all of those. */
  stop(reason: Cancellation): void;
}

/** A step, as entries know it. */
type Identity = Pick<Outcome, "step" | "effect" | "digest">;

export class DurableHandler implements EffectHandler {
  halt?: Halt;
  #stoppedBy?: Cancellation;
  #turnstile!: Turnstile;
  /** The steps of the history that this execution has not come to. */
  readonly #unasked: Set<string>;
  /** What waits for the history to be played. */
  readonly #held = new Set<() => void>();
  readonly #untilCaughtUp = new DisposableStack();
  /** The steps under way, with what each waits for if the run may be parked meanwhile. */
  readonly #underWay = new Map<string, NotYet | undefined>();
  readonly #doubts = new Set<NotYet>();
  readonly #deadlines = new Map<string, Deadline>();

  constructor(readonly options: DurableOptions) {
    this.#unasked = new Set(options.history.steps.keys());
    options.log.onStop = (failure) => {
      const reason = failure ? reasonOf(failure) : cancelledBecause();
      this.stop({ ...reason, graceful: true, resumes: options.log.fault && true });
    };
  }

  get isReplaying(): boolean {
    return this.#unasked.size > 0 || this.#stoppedBy === PARKED;
  }

  /** From anywhere. No step begins after this, and the outcomes of those that are allowed to finish are still kept. */
  stop(reason: Cancellation): void {
    this.halt ??= { status: "interrupted", reason };
    this.#stoppedBy ??= reason;
    this.options.scheduler.arrive(() => {
      this.options.stop(reason);
      // What has yet to begin has nothing to finish.
      for (const release of this.#held) release();
    });
  }

  begin(site: StepSite): void {
    this.#turnstile ??= new Turnstile(site.fiber.host.lane.group, {
      isReplaying: () => this.isReplaying,
      onBusy: (step, work) => this.options.log.add({ type: "busy", step, work }),
      onStill: () => this.#onStill(),
    });
    this.options.onBegin(site);
  }

  interrupt(_site: StepSite, reason: Cancellation): void {
    this.stop(reason);
  }

  progress(): void {
    this.#turnstile.progress();
  }

  sync<T>(site: StepSite, step: Step<T>, live: () => T): T {
    if (step.unstored) return live();
    // There can be millions of these, and each can be worked out again.
    if (step.effect === "random") return randomFor(`${this.options.seed} ${site.taskPath.idOf()}`) as T;
    const identity = this.#identify(site.taskPath.idOf(), step.effect, step.request?.());
    const { outcome } = this.#recall(identity) ?? {};
    return unwrap(outcome ? settlementIn(outcome, step.codec) : this.#kept(identity, step, attempted(live)));
  }

  /** The past gets what it got, and the rest what holds today. */
  standing<T>({ effect, unrecorded }: Step, live: () => T): T {
    if (unrecorded) return live();
    const known = this.options.history.standing.get(effect);
    const value = this.#unasked.size > 0 && known !== undefined ? known as T : live();
    if (known === undefined) this.#note({ type: "standing", effect, value });
    return value;
  }

  #note(entry: Parameters<History["add"]>[0]): void {
    this.options.history.add(entry);
    this.options.log.add(entry);
  }

  *async<T>(site: StepSite, step: AsyncStep<T>): Task<T> {
    const { fiber } = site;
    if (step.unstored) return step.perform(new AbortController().signal) as T;
    const request = step.request?.();
    const identity = this.#identify(site.taskPath.idOf(), step.effect, request);
    const past = this.#recall(identity);
    if (past?.outcome) return yield* this.#again(fiber, step, past, past.outcome);

    const isHeld = past !== undefined || this.#unasked.size > 0;
    if (isHeld) yield* this.#awaitCatchingUp(fiber, past && step.unbroken);
    if (past && step.unsafe && this.options.settling !== "retry") return yield* this.#inDoubt(fiber, identity, step);
    const until = past?.intent?.until ?? (step.sleeps === undefined ? undefined : Date.now() + step.sleeps);
    const kept = request && this.#hasRoomFor(JSON.stringify(request)) ? request : undefined;
    this.options.log.add({ type: "intent", ...identity, at: Date.now(), request: kept, unsafe: step.unsafe, until });
    const isOutward = (step.unsafe ?? step.unbroken) !== undefined;
    if (isOutward || isNoteworthy(step)) yield* wait(this.options.log.flush(isOutward));
    if (this.#stoppedBy) {
      // It is not to be in doubt when it has not even begun.
      if (!past) this.options.log.add({ type: "reopened", steps: [identity.step] });
      throw new Interrupted(this.#stoppedBy);
    }
    return yield* this.#perform(fiber, identity, step, until, isHeld);
  }

  deadline(site: StepSite, milliseconds: number, expire: () => void): () => void {
    const { history, log, scheduler } = this.options;
    const identity = this.#identify(site.taskPath.idOf(), "timeout");
    const past = this.#recall(identity);
    if (past) return this.#turnstile.expect(identity.step, past, expire);
    let [isOver, withdraw] = [false, () => {}];
    const arrive = () =>
      scheduler.arrive(() => {
        if (isOver) return;
        log.add({ type: "outcome", ...identity, at: Date.now(), value: null, arrives: true });
        withdraw = this.#turnstile.offer(identity.step, expire);
        this.#turnstile.advance();
      });
    const left = history.timeLeft.get(identity.step) ?? milliseconds;
    const deadline = site.fiber.deadline = new Deadline(scheduler.machine, left, arrive, site.fiber.deadline);
    if (this.#unasked.size > 0) this.#untilCaughtUp.use(deadline.pause());
    this.#deadlines.set(identity.step, deadline);
    return () => {
      isOver = true;
      withdraw();
      deadline.callOff();
      this.#deadlines.delete(identity.step);
    };
  }

  #identify(step: string, effect: string, request?: object): Identity {
    if (this.#stoppedBy) throw new Interrupted(this.#stoppedBy);
    return { step, effect, digest: request && digestOf(effect, request, this.options.log.options.secrets().refer) };
  }

  #recall({ step, effect, digest }: Identity): PastStep | undefined {
    const past = this.options.history.steps.get(step);
    const then = past?.outcome ?? past?.intent;
    if (then && (then.effect !== effect || then.digest !== digest)) {
      this.#fail(
        this.#differenceAt(
          step,
          then.effect === effect ? "asks for something else now" : `is now of the kind "${effect}"`,
        ),
      );
    }
    if (this.#unasked.delete(step) && this.#unasked.size === 0) this.#untilCaughtUp.dispose();
    return past;
  }

  #differenceAt(step: string, how: string): Failure {
    const { outcome, intent } = this.options.history.steps.get(step)!;
    return new Failure(
      "store",
      `Cannot resume the run: its step ${step}, of the kind "${(outcome ?? intent)!.effect}", ${how}`,
      "Something that it had used has changed, such as a tool's manifest or a secret. Put that back, and resume it again",
    );
  }

  #fail(failure: Failure): never {
    this.stop({ ...reasonOf(failure), graceful: true });
    throw new Interrupted(this.#stoppedBy!);
  }

  *#again<T>(fiber: Fiber, step: AsyncStep<T>, past: PastStep, outcome: Outcome): Task<T> {
    const settlement = outcome.hash ? this.#reread(step, outcome.hash) : settlementIn(outcome, step.codec);
    if (!outcome.arrives) return unwrap(settlement);
    return yield* fiber.waitFor<T>(
      (settle) => this.#turnstile.expect(outcome.step, past, () => settle(settlement)),
      step.unbroken,
    );
  }

  #reread<T>(step: AsyncStep<T>, hash: string): Settlement<T> {
    const today = attempted(() => step.perform(new AbortController().signal) as T);
    if (!today.failure && sha256(today.value as string) === hash) return today;
    const { path } = step.request!() as { path: string };
    const message = `Cannot resume the run: the file ${JSON.stringify(path)} has changed since it was read`;
    this.#fail(
      new Failure("store", message, "A file of over 1MB is not stored. Put it back, and resume the run again"),
    );
  }

  *#awaitCatchingUp(fiber: Fiber, unbroken: string | undefined): Task<void> {
    yield* fiber.waitFor<void>((settle) => {
      const release = () => (this.#held.delete(release), settle({ value: undefined }));
      this.#held.add(release);
      return () => this.#held.delete(release);
    }, unbroken);
    if (this.#stoppedBy) throw new Interrupted(this.#stoppedBy);
  }

  *#inDoubt<T>(fiber: Fiber, identity: Identity, step: AsyncStep<T>): Task<T> {
    if (this.options.settling === "fail") {
      const message = `The run was stopped during ${step.unsafe}, and the operator has marked that as failed`;
      const failure = Object.assign(new Failure(step.effect === "tool" ? "tool" : "store", message), {
        wasNotDone: true,
      });
      return yield* this.#perform(
        fiber,
        identity,
        { ...step, perform: () => Promise.reject(failure) },
        undefined,
        true,
      );
    }
    const doubt = new NotYet(step.unsafe!);
    using _untimed = fiber.deadline?.pauseAll();
    this.#doubts.add(doubt);
    // Only the end of this execution calls it off. It must not be forgotten because a sibling has failed.
    while (!this.#stoppedBy) yield "suspend";
    throw new Interrupted(this.#stoppedBy);
  }

  *#perform<T>(
    fiber: Fiber,
    identity: Identity,
    step: AsyncStep<T>,
    until: number | undefined,
    mustArrive: boolean,
  ): Task<T> {
    const { scheduler, log, longSleep } = this.options;
    const controller = new AbortController();
    const { signal } = controller;
    const pause = (milliseconds: number) =>
      new Promise<void>((resolve) => {
        const callOff = scheduler.machine.after(Math.max(0, milliseconds), resolve);
        signal.addEventListener("abort", () => resolve(callOff()), { once: true });
      });
    const attempt = () => until === undefined ? step.perform(signal) : pause(until - Date.now()) as Promise<T>;
    const first = attempted(attempt);
    if (!mustArrive && (first.failure || !(first.value instanceof Promise))) {
      const settlement = this.#kept(identity, step, first as Settlement<T>);
      if (step.unsafe) yield* wait(log.flush());
      return unwrap(settlement);
    }

    const isLong = until !== undefined && until - Date.now() >= longSleep;
    this.#underWay.set(identity.step, isLong ? new NotYet("the end of a sleep", undefined, until) : undefined);
    const persist = async (next: () => T | Promise<T>): Promise<Settlement<T> | undefined> => {
      for (; !signal.aborted; next = attempt) {
        try {
          return { value: await next() };
        } catch (thrown) {
          if (!(thrown instanceof NotYet)) return { failure: asFailure(thrown) };
          if (!signal.aborted) this.#underWay.set(identity.step, thrown);
          scheduler.arrive(() => this.#turnstile.advance());
          await pause(POLL_MS);
        }
      }
    };
    using _waiting = isNoteworthy(step) ? this.options.whileWaiting?.() : undefined;
    return yield* fiber.waitFor<T>((settle) => {
      let withdraw = () => {};
      persist(() => unwrap(first)).then((settlement) =>
        scheduler.arrive(() => {
          if (signal.aborted) return;
          this.#underWay.delete(identity.step);
          this.#kept(identity, step, settlement!, true);
          if (isNoteworthy(step) || step.unsafe || step.unbroken) log.flush();
          withdraw = this.#turnstile.offer(identity.step, () => settle(settlement!));
          this.#turnstile.advance();
        })
      );
      return () => {
        controller.abort();
        withdraw();
        this.#underWay.delete(identity.step);
      };
    }, step.unbroken);
  }

  #hasRoomFor({ length }: string): boolean {
    return length <= LARGEST_KEPT && this.options.log.length <= ROOMY;
  }

  #kept<T>(
    identity: Identity,
    step: Omit<AsyncStep<T>, "perform">,
    settlement: Settlement<T>,
    arrives?: true,
  ): Settlement<T> {
    const plain = plainOutcome(settlement, step.codec);
    const isLarge = step.rereads && typeof plain.value === "string" && !this.#hasRoomFor(plain.value);
    const outcome = isLarge ? { hash: sha256(plain.value as string) } : plain;
    const setback = settlement.failure ? undefined : step.setback?.(settlement.value);
    this.options.log.add({ type: "outcome", ...identity, at: Date.now(), ...outcome, setback, arrives });
    return settlement;
  }

  #onStill(): void {
    if (this.#stoppedBy) return;
    if (this.#unasked.size > 0) {
      return this.stop(reasonOf(this.#differenceAt([...this.#unasked][0], "does not happen now")));
    }
    if (this.#held.size > 0) return this.#held.forEach((release) => release());
    const waits = [...this.#underWay.values()];
    if (waits.includes(undefined)) return;
    if (waits.length + this.#doubts.size > 0) this.#park(waits as NotYet[]);
  }

  #park(waits: readonly NotYet[]): void {
    const now = Date.now();
    const deadlines = Array.from(this.#deadlines, ([step, { left, isRunning }]) => ({ step, left, isRunning }));
    const times = [
      ...waits.flatMap(({ due }) => due ?? []),
      ...deadlines.filter(({ isRunning }) => isRunning).map(({ left }) => Math.ceil(now + left)),
    ];
    const due = times.length > 0 && this.#doubts.size === 0
      ? Math.ceil(times.reduce((a, b) => Math.min(a, b)))
      : undefined;
    this.options.log.add({ type: "parked", at: now, due, deadlines });
    this.halt = this.#doubts.size > 0
      ? { status: "in_doubt", waits: [...this.#doubts] }
      : { status: "waiting", waits, due };
    this.stop(PARKED);
  }
}

/** It is worth writing down at once, since to do it again would cost something. */
function isNoteworthy(
  { request, rereads, effect, sleeps = 0 }: Pick<AsyncStep<unknown>, "request" | "rereads" | "effect" | "sleeps">,
): boolean {
  return sleeps >= 1000 || (request !== undefined && !rereads && effect !== "list");
}

function reasonOf({ code, message, hint }: Failure): Cancellation {
  return { code, message, hint };
}

function randomFor(seed: string): number {
  return parseInt(sha256(seed).slice(0, 13), 16) / 2 ** 52;
}
