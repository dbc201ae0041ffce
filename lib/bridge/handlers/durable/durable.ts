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
import { type Fiber, type Settlement, unwrap } from "../../../eval/tasks/fiber.ts";
import { pause } from "../../../eval/tasks/machine.ts";
import type { Scheduler } from "../../../eval/tasks/scheduler.ts";
import { type Task, wait } from "../../../eval/tasks/task.ts";
import { DiskFault, reasonToStop } from "../../disk_fault.ts";
import type { Clock } from "../../store/store.ts";
import { attempted, plainOutcome, settlementIn } from "../outcomes.ts";
import { Counts, strandOf, Timeouts } from "../strands.ts";
import { Chance, newSeed } from "./chance.ts";
import { digestOf, type History, type Identity, type PastStep } from "./history.ts";
import type { StepLog } from "./log.ts";
import { NotYet, persist } from "./not_yet.ts";
import { changedFile, Playback, replayed } from "./playback.ts";
import { Turnstile } from "./turnstile.ts";
import { type Parking, Waits } from "./waits.ts";

const PARKED: Cancellation = {
  code: "store",
  message: "The run was parked, and will go on in another journal",
  resumes: true,
};

/** What the operator says of the effects that are in doubt. */
export type Settling = "retry" | "fail";

/** Why the run was stopped before its end. */
export type Halt = Parking | { readonly status: "interrupted"; readonly reason: Cancellation };

export interface DurableOptions {
  readonly history: History;
  readonly log: StepLog;
  readonly scheduler: Scheduler;
  /** One that every machine which may resume the run agrees with. */
  readonly clock: Clock;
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

/** A step that is being taken now. */
interface Attempt<T> {
  readonly identity: Identity;
  readonly step: AsyncStep<T>;
  /** If an earlier execution began it. */
  readonly past?: PastStep;
  /** Of a sleep. */
  readonly until?: number;
  /** Other tasks have had a turn since it was asked for, so its outcome must give them one in a playback too. */
  readonly wasHeld: boolean;
}

export class DurableHandler implements EffectHandler {
  halt?: Halt;
  #stoppedBy?: Cancellation;
  #turnstile!: Turnstile;
  readonly #playback: Playback;
  readonly #waits = new Waits();
  readonly #chance = new Chance(() => this.#first("seed", newSeed));
  /** Each task's latest reading of the clock, unless it has waited since. */
  readonly #readings = new WeakMap<object, unknown>();
  /** By these counts, a replay of edited code finds the readings and the time-outs that are stored. */
  readonly #clocks = new Counts();
  readonly #timeouts = new Timeouts();

  constructor(readonly options: DurableOptions) {
    this.#playback = new Playback(options.history);
    options.log.onStop = (failure) => this.stop(reasonToStop(failure ?? cancelledBecause()));
  }

  get isReplaying(): boolean {
    return !this.#playback.isOver || this.#stoppedBy === PARKED;
  }

  /** From anywhere. No step begins after this, and the outcomes of those that are allowed to finish are still kept. */
  stop(reason: Cancellation): void {
    this.halt ??= { status: "interrupted", reason };
    this.#stoppedBy ??= reason;
    this.options.scheduler.arrive(() => {
      this.options.stop(reason);
      // What has yet to begin has nothing to finish.
      this.#playback.release();
      for (const fiber of this.#waits.doubts.keys()) fiber.wake();
    });
  }

  begin(site: StepSite): void {
    this.#turnstile ??= new Turnstile(site.fiber.host.lane.group, {
      isReplaying: () => this.isReplaying,
      onBusy: (step, moment) => this.options.log.add({ type: "busy", step, ...moment }),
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
    // A script may take millions of these three.
    if (step.effect === "random") return this.#chance.random(site.taskPath) as T;
    if (step.effect === "id") return this.#chance.uuid(site.taskPath) as T;
    return step.effect === "clock" ? this.#readClock(site, step, live) : this.#take(site, step, live);
  }

  #take<T>(site: StepSite, step: Step<T>, live: () => T): T {
    const request = step.request?.();
    const identity = this.#identify(site, step.effect, request);
    const outcome = this.#recall(identity)?.outcome;
    if (outcome) return unwrap(settlementIn(outcome, step.codec));
    const settlement = attempted(live);
    if (settlement.failure instanceof DiskFault) this.#fail(settlement.failure);
    this.options.log.addOutcome(identity, step, settlement, { request });
    return unwrap(settlement);
  }

  /** A reading is stored only if it differs from the task's last. */
  #readClock<T>(site: StepSite, step: Step<T>, live: () => T): T {
    const { taskPath } = site;
    const count = this.#clocks.next(strandOf(taskPath.text));
    const last = this.#readings.get(taskPath) as T | undefined;
    const isKept = !this.#playback.isOver && this.options.history.steps.has(taskPath.idOf());
    const now = this.#playback.isOver ? live() : last ?? live();
    if (!isKept && now === last) return now;
    const reading = this.#take(site, { ...step, request: () => ({ count }) }, () => now);
    this.#readings.set(taskPath, reading);
    return reading;
  }

  /** The past gets what it got, and the rest what holds today. */
  standing<T>({ effect, unrecorded }: Step, live: () => T): T {
    const isKnown = this.options.history.standing.has(effect);
    return unrecorded || (isKnown && this.#playback.isOver) ? live() : this.#first(effect, live);
  }

  #first<T>(effect: string, live: () => T): T {
    return this.options.history.standing.getOrInsertComputed(effect, () => {
      const settlement = attempted(live);
      const { value, error } = plainOutcome(settlement);
      this.options.log.add(error ? { type: "unavailable", effect, error } : { type: "standing", effect, value });
      return unwrap(settlement);
    }) as T;
  }

  *async<T>(site: StepSite, step: AsyncStep<T>): Task<T> {
    const { fiber, taskPath } = site;
    if (step.unstored) return step.perform(new AbortController().signal) as T;
    this.#readings.delete(taskPath);
    const request = step.request?.();
    const identity = this.#identify(site, step.effect, request);
    const past = this.#recall(identity);
    if (past?.outcome) return yield* this.#again(fiber, step, past);

    const until = past?.intent?.until ??
      (step.sleeps === undefined ? undefined : this.options.clock.now() + step.sleeps);
    const attempt = { identity, step, past, until, wasHeld: past !== undefined || !this.#playback.isOver };
    if (attempt.wasHeld) {
      yield* this.#playback.hold(fiber, until, past && step.unbroken);
      this.#throwIfStopped();
    }
    if (past && step.unsafe && this.options.settling !== "retry") return yield* this.#inDoubt(fiber, attempt);

    this.options.log.addIntent(identity, { request, unsafe: step.unsafe, until });
    if (isOutward(step) || isNoteworthy(step)) yield* wait(this.options.log.flush(isOutward(step)));
    if (this.#stoppedBy) this.#takeBack(attempt);
    this.#throwIfStopped();
    return yield* this.#perform(fiber, attempt);
  }

  deadline(site: StepSite, milliseconds: number, expire: () => void): () => void {
    const { history, log, scheduler } = this.options;
    const identity = this.#identify(site, "timeout");
    const request = this.#timeouts.next(strandOf(site.taskPath.text), milliseconds);
    const past = this.#recall(identity);
    if (past) return this.#turnstile.expect(identity.step, past, expire);
    let [isOver, withdraw] = [false, () => {}];
    const arrive = () =>
      scheduler.arrive(() => {
        if (isOver) return;
        log.addOutcome(identity, { effect: "timeout" }, { value: null }, { arrives: true, request });
        withdraw = this.#turnstile.offer(identity.step, expire);
        this.#turnstile.advance();
      });
    const left = history.timeLeft.get(identity.step) ?? milliseconds;
    const deadline = site.fiber.deadline = new Deadline(scheduler.machine, left, arrive, site.fiber.deadline);
    this.#playback.pauseMeanwhile(deadline);
    this.#waits.deadlines.set(identity.step, deadline);
    return () => {
      isOver = true;
      withdraw();
      deadline.callOff();
      this.#waits.deadlines.delete(identity.step);
    };
  }

  #identify({ taskPath }: StepSite, effect: string, request?: object): Identity {
    this.#throwIfStopped();
    const digest = request && digestOf(effect, request, this.options.log.options.secrets().refer);
    return { step: taskPath.idOf(), effect, digest };
  }

  #recall(identity: Identity): PastStep | undefined {
    const difference = this.#playback.differenceFrom(identity);
    return difference ? this.#fail(difference) : this.#playback.recall(identity.step);
  }

  #throwIfStopped(): void {
    if (this.#stoppedBy) throw new Interrupted(this.#stoppedBy);
  }

  #fail(failure: Failure): never {
    this.stop(reasonToStop(failure));
    throw new Interrupted(this.#stoppedBy!);
  }

  /** A step is not to be in doubt when it has not even begun. */
  #takeBack({ identity, past }: Attempt<unknown>): void {
    if (!past) this.options.log.add({ type: "reopened", steps: [identity.step] });
  }

  *#again<T>(fiber: Fiber, step: AsyncStep<T>, past: PastStep): Task<T> {
    const outcome = past.outcome!;
    const settlement = replayed(step, outcome) ?? this.#fail(changedFile(step));
    if (!outcome.arrives) return unwrap(settlement);
    return yield* fiber.waitFor<T>(
      (settle) => this.#turnstile.expect(outcome.step, past, () => settle(settlement)),
      step.unbroken,
    );
  }

  *#inDoubt<T>(fiber: Fiber, attempt: Attempt<T>): Task<T> {
    const { step } = attempt;
    if (this.options.settling === "fail") {
      const message = `The run was stopped during ${step.unsafe}, and the operator has marked that as failed`;
      const failure = new Failure(step.effect === "tool" ? "tool" : "store", message);
      failure.wasNotDone = true;
      return yield* this.#perform(fiber, { ...attempt, step: { ...step, perform: () => Promise.reject(failure) } });
    }
    using _untimed = fiber.deadline?.pauseAll();
    this.#waits.doubts.set(fiber, new NotYet(step.unsafe!));
    // Only the end of this execution calls it off. It must not be forgotten because a sibling has failed.
    while (!this.#stoppedBy) yield "suspend";
    throw new Interrupted(this.#stoppedBy);
  }

  *#perform<T>(fiber: Fiber, attempt: Attempt<T>): Task<T> {
    const { scheduler, log, longSleep, whileWaiting } = this.options;
    const { identity, step, until, wasHeld } = attempt;
    const controller = new AbortController();
    const { signal } = controller;
    const act = () =>
      until === undefined
        ? step.perform(signal)
        : pause(scheduler.machine, until - this.options.clock.now(), signal) as Promise<T>;
    const first = attempted(act);
    if (!wasHeld && (first.failure || !(first.value instanceof Promise))) {
      const settlement = this.#conclude(attempt, first as Settlement<T>);
      if (step.unsafe) yield* wait(log.flush());
      return unwrap(settlement);
    }

    const isLong = until !== undefined && until - this.options.clock.now() >= longSleep;
    this.#waits.set(identity.step, isLong ? new NotYet("the end of a sleep", undefined, until) : undefined);
    const onNotYet = (notYet: NotYet) => {
      this.#waits.set(identity.step, notYet);
      scheduler.arrive(() => this.#turnstile.advance());
    };
    using _waiting = isNoteworthy(step) ? whileWaiting?.() : undefined;
    return yield* fiber.waitFor<T>((settle) => {
      let withdraw = () => {};
      persist(first, act, { machine: scheduler.machine, signal, onNotYet }).then((outcome) =>
        scheduler.arrive(() => {
          if (signal.aborted) return;
          this.#waits.delete(identity.step);
          const settlement = this.#conclude(attempt, outcome!, true);
          if (isOutward(step) || isNoteworthy(step)) log.flush();
          withdraw = this.#turnstile.offer(identity.step, () => settle(settlement));
          this.#turnstile.advance();
        })
      );
      return () => {
        controller.abort();
        withdraw();
        this.#waits.delete(identity.step);
      };
    }, step.unbroken);
  }

  /** A fault of the store or of a journal is no outcome. The run stops, and will take the step again. */
  #conclude<T>(attempt: Attempt<T>, settlement: Settlement<T>, arrives?: true): Settlement<T> {
    if (!(settlement.failure instanceof DiskFault)) {
      this.options.log.addOutcome(attempt.identity, attempt.step, settlement, { arrives });
      return settlement;
    }
    this.#takeBack(attempt);
    this.stop(reasonToStop(settlement.failure));
    return { failure: new Interrupted(this.#stoppedBy!) };
  }

  #onStill(): void {
    if (this.#stoppedBy) return;
    if (!this.#playback.isOver) return this.stop(reasonToStop(this.#playback.shortfall()));
    if (this.#playback.release()) return;
    const parked = this.#waits.park(this.options.clock.now());
    if (!parked) return;
    this.options.log.add(parked.entry);
    this.halt = parked.parking;
    this.stop(PARKED);
  }
}

/** It changes the world, so not even a power cut may lose its intent. */
function isOutward({ unsafe, unbroken }: AsyncStep<unknown>): boolean {
  return (unsafe ?? unbroken) !== undefined;
}

/** It is worth writing down at once, since to do it again would cost something. */
function isNoteworthy({ request, rereads, effect, sleeps = 0 }: AsyncStep<unknown>): boolean {
  return sleeps >= 1000 || (request !== undefined && !rereads && effect !== "list");
}
