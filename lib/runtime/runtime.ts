/** Starts every run of a session, and knows which are live. */

import { printable } from "../base/text.ts";
import { Bridge } from "../bridge/bridge.ts";
import { LiveHandler } from "../bridge/handlers/live.ts";
import { MockHandler } from "../bridge/handlers/mock.ts";
import type { Mocks } from "../bridge/handlers/mocks.ts";
import { uuidFrom } from "../bridge/journal/canonical.ts";
import { hostNative } from "../bridge/host.ts";
import type { StoreOnDemand } from "../bridge/store/opening.ts";
import { createBuiltins } from "../builtins/builtins.ts";
import type { Native } from "../eval/callables.ts";
import { compile } from "../eval/compiler/compile.ts";
import { RunContext } from "../eval/context.ts";
import { type Definitions, emptyDefinitions } from "../eval/definitions.ts";
import type { RunEvent } from "../eval/events.ts";
import type { EffectHandler } from "../eval/handler.ts";
import { type Externals, Linker, type Probe } from "../eval/linker.ts";
import { type Spawn, SpawnScope } from "../eval/spawned.ts";
import { Table } from "../eval/table.ts";
import { Fiber } from "../eval/tasks/fiber.ts";
import type { Machine } from "../eval/tasks/machine.ts";
import { Scheduler } from "../eval/tasks/scheduler.ts";
import { TaskPath } from "../eval/tasks/task_path.ts";
import { TokenBudget } from "../eval/tokens.ts";
import type { Project } from "../project/project.ts";
import { Budget } from "./budget.ts";
import { externalsOf } from "./externals.ts";
import { Lifecycle } from "./lifecycle.ts";
import { MemoryGuard } from "./memory.ts";
import { Run, runOf, type RunParts, type RunServices } from "./run.ts";
import type { ChildCall, Execution, FromOutside, Message, RunSpec, RunStarter } from "./spec.ts";
import type { Telemetry } from "./telemetry/telemetry.ts";

export interface RuntimeOptions {
  readonly project: Project;
  readonly machine: Machine;
  /** Takes what belongs on stderr. */
  readonly writeLine: (line: string) => void;
  readonly hostFunctions?: Readonly<Record<string, (...args: never[]) => unknown>>;
  /** For a test. */
  readonly mocks?: Mocks;
  /** Another session's, which stays open when this one ends. */
  readonly store?: StoreOnDemand;
  /** That of the process. Tests and replays are not exported. */
  readonly telemetry?: Telemetry;
  /** A debugger's. */
  readonly probe?: Probe;
}

export class Runtime implements RunServices, RunStarter {
  readonly bridge: Bridge;
  readonly scheduler: Scheduler;
  readonly lifecycle: Lifecycle = new Lifecycle();
  readonly natives: ReadonlyMap<string, Native>;
  /** What a run that begins now would see. */
  definitions: Definitions = emptyDefinitions();
  spawned: Table<Spawn> = new Table();
  /** Those that no other run waits for. */
  readonly live: Set<Run> = new Set();
  /** They hear every event of every run. */
  readonly subscribers: Set<(event: RunEvent) => void> = new Set();
  /** They hear of each of the live runs as it ends. */
  readonly onEnd: Set<(run: Run) => void> = new Set();
  readonly #unsettled = new Set<Promise<unknown>>();
  readonly #handler: EffectHandler;
  readonly #memory: MemoryGuard;
  readonly #externals: Externals;
  readonly #plainLinkers = new WeakMap<Definitions, Linker>();
  readonly #cooperativeLinkers = new WeakMap<Definitions, Linker>();
  #started = 0;

  constructor(readonly options: RuntimeOptions) {
    const { project, machine, hostFunctions = {}, mocks, store } = options;
    const bridge = this.bridge = new Bridge(project, mocks, store);
    const natives = this.natives = createBuiltins(bridge);
    for (const [name, host] of Object.entries(hostFunctions)) natives.set(name, hostNative(name, host, bridge));
    this.scheduler = new Scheduler(machine, () => this.live.size > 1 || [...this.live][0]?.kind === "delivery");
    this.#handler = mocks ? new MockHandler() : new LiveHandler();
    this.#memory = new MemoryGuard(project.config.limits.memory.amount, machine);
    this.#externals = externalsOf(this);
    this.subscribers.add(({ type, detail }) => {
      if (type === "Printed" || type === "Warned") {
        options.writeLine(printable(type === "Warned" ? `Warning: ${detail}` : detail));
      }
    });
    if (options.telemetry && !project.switches.offline) this.#report(options.telemetry);
  }

  #report(telemetry: Telemetry): void {
    this.subscribers.add(telemetry.add);
    this.onEnd.add(({ rootId }) => {
      if (telemetry.isOn && !this.live.values().some((run) => run.rootId === rootId)) telemetry.forget(rootId);
    });
  }

  /** The only way to execute anything. */
  start<T>({ origin, task }: RunSpec<T>): Run<T> {
    if (origin.kind === "call") return this.#call(origin, task);
    const run = "caller" in origin ? this.#detach(origin, task) : this.#admit(origin, task);
    this.live.add(run);
    run.onEnd(() => {
      this.live.delete(run);
      for (const watcher of this.onEnd) watcher(run);
    });
    const forget = () => this.#unsettled.delete(settled);
    const settled: Promise<unknown> = run.result.then(forget, forget);
    this.#unsettled.add(settled);
    return run;
  }

  /** Resolves when nothing is left of any run. */
  async idle(): Promise<void> {
    while (this.#unsettled.size > 0) await Promise.all(this.#unsettled);
  }

  linker(definitions: Definitions = this.definitions, cooperative = false): Linker {
    const linkers = cooperative ? this.#cooperativeLinkers : this.#plainLinkers;
    if (!linkers.has(definitions)) {
      const { probe } = this.options;
      linkers.set(definitions, new Linker(definitions, this.natives, this.#externals, compile, cooperative, probe));
    }
    return linkers.get(definitions)!;
  }

  publish(event: RunEvent): void {
    for (const subscriber of this.subscribers) subscriber(event);
  }

  /** For what belongs to no run. */
  print(text: string): void {
    this.options.writeLine(printable(this.bridge.mask(text)));
  }

  #admit<T>(origin: FromOutside, task: RunSpec<T>["task"]): Run<T> {
    const { kind, signal, cooperative = this.live.size > 0, user, handler = this.#handler, onArrival } = origin;
    const run = new Run<T>(this, {
      kind,
      handler,
      user,
      connections: origin.connections,
      storedAs: origin.storedAs,
      ...this.#newLimits(),
    });
    if (user?.watch) run.events.watch(user.watch);
    const cx = new RunContext({
      run,
      fiber: new Fiber(run),
      taskPath: new TaskPath(origin.taskPath ?? `r${++this.#started}`),
      linker: this.linker(this.definitions, cooperative),
      spawned: new SpawnScope(this.spawned, run.id),
    });
    const begin = run.prepare(cx, task);
    this.scheduler.arrive(() => {
      // It begins here, and must see what any run has declared since it was asked for.
      [cx.linker, cx.spawned.visible] = [this.linker(this.definitions, cooperative), this.spawned];
      onArrival?.(cx);
      begin();
    });
    if (signal) {
      const cancel = () => run.cancel(signal.reason);
      if (signal.aborted) cancel();
      signal.addEventListener("abort", cancel);
      run.onEnd(() => signal.removeEventListener("abort", cancel));
    }
    return run;
  }

  #detach<T>(origin: Execution | Message, task: RunSpec<T>["task"]): Run<T> {
    const { kind, caller } = origin;
    const parent = runOf(caller);
    const { agent, inputs, budget, tokens, handler } = parent;
    const parts = kind === "message"
      ? { agent, inputs, budget, tokens }
      : { subject: origin.subject, ...this.#newLimits() };
    const run = new Run<T>(this, { kind, parent, handler, storedAs: storedIdBelow(caller), ...parts });
    const cx = new RunContext({
      run,
      fiber: new Fiber(run),
      taskPath: caller.taskPath.background(),
      linker: this.linker(caller.definitions, true),
      spawned: new SpawnScope(caller.spawned.visible, run.id),
      globals: caller.globals,
    });
    run.prepare(cx, task)();
    return run;
  }

  #call<T>({ caller, agent, inputs, globals, isPausable }: ChildCall, task: RunSpec<T>["task"]): Run<T> {
    const parent = runOf(caller);
    const { budget, handler, user } = parent;
    const { handle, safeguards } = agent;
    const tokens = parent.tokens.narrowed(handle.name, safeguards);
    const subject = isPausable ? handle : undefined;
    const storedAs = storedIdBelow(caller);
    const run = new Run<T>(this, {
      kind: "call",
      parent,
      storedAs,
      agent,
      inputs,
      subject,
      budget,
      tokens,
      handler,
      user,
    });
    const linker = this.linker(caller.definitions, caller.linker.cooperative || caller.isConcurrent);
    run.prepare(caller.child({ run, linker, globals }), task)();
    return run;
  }

  #newLimits(): Pick<RunParts, "budget" | "tokens"> {
    const { limits } = this.bridge.project.config;
    return { budget: new Budget(limits, this.#memory), tokens: TokenBudget.of(limits.tokens) };
  }
}

/** The same in each execution of a stored run, so that its events and journals make one tree. */
function storedIdBelow({ run, taskPath }: RunContext): string | undefined {
  return run.isStored ? uuidFrom(`${run.rootId} ${taskPath.nextRun()}`) : undefined;
}
