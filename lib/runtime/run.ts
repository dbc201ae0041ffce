/** Everything that executes is a run. It owns all that must not leak to another. */

import type { Failure } from "../base/diagnostic.ts";
import type { Bridge } from "../bridge/bridge.ts";
import { Connections } from "../eval/connections.ts";
import type { RunContext, RunScope, UserInteraction } from "../eval/context.ts";
import type { AgentDefinition } from "../eval/definitions.ts";
import type { EventReport, RunEvent } from "../eval/events.ts";
import type { EffectHandler } from "../eval/handler.ts";
import { Ledger } from "../eval/ledger.ts";
import { ScriptMap } from "../eval/map.ts";
import { show } from "../eval/show.ts";
import { type Cancellation, cancelledBecause, Interrupted } from "../eval/tasks/cancellation.ts";
import { asFailure } from "../eval/tasks/faults.ts";
import { type Settlement, unwrap } from "../eval/tasks/fiber.ts";
import { Lane, type Scheduler } from "../eval/tasks/scheduler.ts";
import { Semaphore } from "../eval/tasks/semaphore.ts";
import type { Task } from "../eval/tasks/task.ts";
import type { TokenBudget } from "../eval/tokens.ts";
import type { AgentHandle, Value } from "../eval/values.ts";
import type { Limits } from "../project/config.ts";
import type { Budget } from "./budget.ts";
import { EventStream } from "./events.ts";
import type { Lifecycle } from "./lifecycle.ts";
import { maskedReport } from "./reports.ts";

/** Of what an event shows of an agent's arguments or result. */
const LONGEST_VALUE = 4000;

/** Later releases may add more. */
type RunStatus = "running" | "completed" | "failed" | "cancelled";

/** What started it. Only a `call` is waited for by another run. */
type RunKind = "input" | "delivery" | "execution" | "message" | "call";

/** What all the runs of a session share. */
export interface RunServices {
  readonly scheduler: Scheduler;
  readonly bridge: Bridge;
  readonly lifecycle: Lifecycle;
  publish(event: RunEvent): void;
}

export interface RunParts {
  readonly kind: RunKind;
  readonly parent?: Run;
  readonly storedAs?: string;
  readonly agent?: AgentDefinition;
  readonly inputs?: ReadonlyMap<string, Value>;
  /** The agent whose being paused holds it, or whose being stopped ends it. */
  readonly subject?: AgentHandle;
  readonly budget: Budget;
  readonly tokens: TokenBudget;
  readonly handler: EffectHandler;
  readonly user?: UserInteraction;
  /** By default its parent's, or else its own. */
  readonly connections?: Connections;
}

export class Run<T = unknown> implements RunScope {
  readonly id: string;
  readonly isStored: boolean;
  readonly kind: RunKind;
  readonly parentId?: string;
  readonly rootId: string;
  readonly agent?: AgentDefinition;
  readonly inputs?: ReadonlyMap<string, Value>;
  readonly subject?: AgentHandle;
  readonly budget: Budget;
  readonly tokens: TokenBudget;
  readonly handler: EffectHandler;
  readonly user?: UserInteraction;
  readonly ledger: Ledger;
  readonly connections: Connections;
  readonly lane: Lane;
  /** A call shares its caller's. */
  readonly events: EventStream;
  status: RunStatus = "running";
  settlement?: Settlement<T>;
  /** The run that waits for this one, and the outermost of those. */
  readonly #caller?: Run;
  readonly #top: Run;
  readonly #cleanUps: Set<Promise<unknown>>;
  /** The live calls below the outermost. */
  readonly #calls: Set<Run>;
  #cx!: RunContext;
  #outbox?: Semaphore;
  #watchers?: Set<() => void>;
  #result?: Promise<T>;

  constructor(readonly services: RunServices, parts: RunParts) {
    const { kind, parent } = parts;
    const caller = this.#caller = kind === "call" ? parent : undefined;
    this.id = parts.storedAs ?? crypto.randomUUID();
    this.isStored = parent?.isStored ?? parts.storedAs !== undefined;
    this.lane = new Lane(parent?.lane.group);
    this.kind = kind;
    this.parentId = parent?.id;
    this.rootId = parent?.rootId ?? this.id;
    this.ledger = parent?.ledger ?? new Ledger(kind === "delivery");
    this.agent = parts.agent;
    this.inputs = parts.inputs;
    this.subject = parts.subject;
    this.budget = parts.budget;
    this.tokens = parts.tokens;
    this.handler = parts.handler;
    this.user = parts.user;
    this.connections = (parts.connections ?? parent?.connections ?? new Connections()).hold();
    this.events = caller?.events ?? new EventStream();
    this.#top = caller ? caller.#top : this;
    this.#cleanUps = caller ? caller.#cleanUps : new Set();
    this.#calls = caller ? caller.#calls : new Set();
    if (caller) this.#calls.add(this);
    else this.budget.add(this);
  }

  get scheduler(): Scheduler {
    return this.services.scheduler;
  }

  get limits(): Limits {
    return this.budget.limits;
  }

  /**
   * A place for each message that it, or an agent that it calls, has on its way. A sender that is faster than its
   * recipients waits for one, so that a loop over many customers is not taken for a runaway.
   */
  get outbox(): Semaphore {
    return this.#top.#outbox ??= new Semaphore(Math.ceil(this.limits.runs / 10));
  }

  /** Settles once nothing of the run is left: no task, no process and no open journal. It need not be awaited. */
  get result(): Promise<T> {
    if (!this.#result) (this.#result = this.#settle()).catch(() => {});
    return this.#result;
  }

  get isWatched(): boolean {
    return this.events.watchers > 0;
  }

  /** Whether it cannot end until some agent is resumed. */
  get isHeld(): boolean {
    return this.#calls.values().some(({ subject }) => subject?.state === "Paused");
  }

  /** Whether it is at work as that agent, or is waiting for it. */
  involves(agent: AgentHandle): boolean {
    return this.subject === agent || this.#calls.values().some(({ subject }) => subject === agent);
  }

  /** Gives the function that sets it going, for a task or an arrival to call. */
  prepare(cx: RunContext, task: (cx: RunContext) => Task<T>): () => void {
    this.#cx = cx;
    if (!this.#caller) this.handler.begin(cx);
    return () => {
      cx.start((cx) => this.#main(cx, task), (settlement) => this.#end(settlement));
      if (this.parentId) this.budget.count("runs", 1);
    };
  }

  /** For whoever is outside. Effects that are under way are cut off. */
  cancel(reason?: unknown): void {
    this.interrupt(cancelledBecause(reason));
  }

  interrupt(reason: Cancellation): void {
    if (this.status === "running") this.handler.interrupt(this.#cx, reason);
  }

  /** For a task of another run. */
  stop(reason: Cancellation): void {
    this.#cx.fiber.cancel(reason);
  }

  /** Waits, in the caller's task, for a call. */
  *joinFrom({ fiber }: RunContext): Task<T> {
    yield* fiber.join();
    fiber.throwIfCancelled(this.settlement!.failure);
    return unwrap(this.settlement!);
  }

  /** Waits, in any task, for its end. */
  *endFrom({ fiber }: RunContext): Task<void> {
    if (!this.settlement) yield* fiber.waitFor<void>((settle) => this.onEnd(() => settle({ value: undefined })));
  }

  /** Gives the function that withdraws the watcher. */
  onEnd(watcher: () => void): () => void {
    (this.#watchers ??= new Set()).add(watcher);
    return () => this.#watchers?.delete(watcher);
  }

  emit(report: EventReport, task: string): void {
    if (this.handler.isReplaying) return;
    const { bridge } = this.services;
    const handle = report.agent ?? this.agent?.handle;
    const { seen } = this.ledger;
    const event: RunEvent = {
      ...seen.size > 0 && { labels: [...seen] },
      ...maskedReport(report, (text) => bridge.mask(text)),
      sequence: this.events.count,
      time: Date.now(),
      run: this.id,
      parent: this.parentId,
      root: this.rootId,
      task,
      agent: handle && { id: handle.id, name: handle.name },
    };
    this.events.add(event);
    this.services.publish(event);
  }

  defer(cleanUp: Promise<unknown>): void {
    const done: Promise<unknown> = cleanUp.catch(() => {}).finally(() => this.#cleanUps.delete(done));
    this.#cleanUps.add(done);
  }

  holdIfPaused(wake: () => void): boolean {
    if (!this.#caller) return false;
    if (this.subject?.state !== "Paused") return this.#caller.holdIfPaused(wake);
    this.services.lifecycle.hold(this.subject, wake);
    return true;
  }

  countTask(change: 1 | -1): void {
    this.budget.count("tasks", change);
  }

  startClock(): void {
    this.budget.startClock();
  }

  stopClock(): void {
    this.budget.stopClock();
  }

  progress(): void {
    this.handler.progress(this.#top.#cx);
  }

  enforceLimits(bytes: number): void {
    this.budget.enforce(bytes);
  }

  *#main(cx: RunContext, task: (cx: RunContext) => Task<T>): Task<T> {
    const elapsed = cx.stopwatch();
    const isCall = this.kind === "call";
    try {
      const given = isCall && !!this.inputs?.size && { arguments: this.#shown(ScriptMap.from(this.inputs)) };
      cx.emit({ type: "RunStarted", detail: this.kind, ...given });
      const value = yield* task(cx);
      const told = isCall && { result: this.#shown(value as Value) };
      cx.emit({ type: "RunEnded", detail: "completed", milliseconds: elapsed(), ...told });
      return value;
    } catch (thrown) {
      const failure = asFailure(thrown);
      if (!this.#caller) this.services.bridge.maskFailure(cx.fiber.withCutOffs(failure));
      if (!this.#caller && cx.linker.probe) yield* cx.linker.probe.uncaught(cx, failure);
      cx.emit({
        type: "RunEnded",
        detail: this.#statusAfter(failure),
        error: failure.message,
        milliseconds: elapsed(),
      });
      throw failure;
    }
  }

  /** Masking takes no longer than the copy that a call makes anyway. */
  #shown(value: Value): string {
    const meter = this.#cx.aside();
    return show(this.services.bridge.maskValue(value, meter), meter, { budget: LONGEST_VALUE });
  }

  /** A call that its caller's limit has stopped did not itself fail. */
  #statusAfter(failure: Failure | undefined): RunStatus {
    if (!failure) return "completed";
    return failure.code === "cancelled" || (this.#caller && failure instanceof Interrupted) ? "cancelled" : "failed";
  }

  #end(settlement: Settlement<T>): void {
    [this.settlement, this.status] = [settlement, this.#statusAfter(settlement.failure)];
    if (this.parentId) this.budget.count("runs", -1);
    if (this.#caller) this.#calls.delete(this);
    else {
      this.budget.remove(this);
      this.events.close();
    }
    const closing = this.connections.release();
    if (closing) this.defer(closing);
    for (const watcher of this.#watchers ?? []) watcher();
    this.#watchers = undefined;
  }

  async #settle(): Promise<T> {
    if (!this.settlement) await new Promise<void>((resolve) => this.onEnd(resolve));
    if (this.#cleanUps.size > 0) await Promise.all(this.#cleanUps);
    return unwrap(this.settlement!);
  }
}

/** The runtime makes every context, and always for a `Run`. */
export function runOf({ run }: RunContext): Run {
  return run as Run;
}
