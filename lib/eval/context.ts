import { Failure } from "../base/diagnostic.ts";
import { cite } from "../base/text.ts";
import type { Limits } from "../project/config.ts";
import type { Scan } from "./code_points.ts";
import type { Connections } from "./connections.ts";
import type { AgentDefinition, Cell, Definitions } from "./definitions.ts";
import type { EventReport, RunEvent } from "./events.ts";
import { Globals } from "./globals.ts";
import type { AsyncStep, EffectHandler, Step, StepSite } from "./handler.ts";
import type { Ledger } from "./ledger.ts";
import type { Linker } from "./linker.ts";
import { Meter } from "./meter.ts";
import { SpawnScope } from "./spawned.ts";
import { asFailure, depthExceeded } from "./tasks/faults.ts";
import { Fiber, type FiberHost, type Settlement } from "./tasks/fiber.ts";
import type { Task } from "./tasks/task.ts";
import type { TaskPath } from "./tasks/task_path.ts";
import type { TokenBudget } from "./tokens.ts";
import { describe, type Value } from "./values.ts";

/** The person at a terminal, while an input of theirs runs. */
export interface UserInteraction {
  /** How far a long piece of work has come, from 0 to 1. */
  progress(activity: string, fraction: number): void;
  /** Lasts until it is disposed of. */
  waiting(forWhat: string): Disposable;
  /** Hears the events of the run. Absent if nobody would see them. */
  readonly watch?: (event: RunEvent) => void;
  /** Absent if nobody can answer. `choice` follows the question, and by default asks to allow a call. */
  readonly confirm?: (question: string, signal: AbortSignal, choice?: string) => Promise<boolean>;
  /** Shows a change to the project's files, and asks whether to make it. Only a terminal may have this. */
  readonly review?: (change: string, question: string, signal: AbortSignal) => Promise<boolean>;
  /** Of the screen, in cells. */
  readonly width?: () => number;
  /** Present at the REPL. */
  readonly prompt?: Prompt;
}

/** What a command can ask of the prompt at which it was typed. */
export interface Prompt {
  /** Opens a file in the user's editor, and waits until that has ended. */
  editFile(path: string, line: number): Promise<void>;
  /** The same, for a text. Gives what was saved. */
  editText(text: string): Promise<string>;
  /** Has a text be the next input, as if it were typed. */
  enter(input: string): void;
  /** Has what is typed from now on go to an agent. */
  chatWith(agent: string): void;
}

/** A run, as the code inside it sees it. `runtime/run.ts` has the run itself. */
export interface RunScope extends FiberHost {
  readonly id: string;
  readonly parentId?: string;
  /** The input or delivery that it all began with. */
  readonly rootId: string;
  /** Its steps are kept, so it can be parked and resumed. */
  readonly isStored: boolean;
  /** Who is calling. Without an agent it is the operator. */
  readonly agent?: AgentDefinition;
  /** The arguments that the agent's run began with. */
  readonly inputs?: ReadonlyMap<string, Value>;
  readonly limits: Limits;
  readonly tokens: TokenBudget;
  /** One for all the runs that have the same root. */
  readonly ledger: Ledger;
  readonly handler: EffectHandler;
  readonly connections: Connections;
  readonly user?: UserInteraction;
  /** Someone is reading its events as they come. */
  readonly isWatched: boolean;
  emit(report: EventReport, task: string): void;
  /** The run's result waits for this, as for a process that has been killed. Its failure is ignored. */
  defer(cleanUp: Promise<unknown>): void;
}

export interface ContextParts {
  readonly run: RunScope;
  readonly fiber: Fiber;
  readonly taskPath: TaskPath;
  readonly linker: Linker;
  readonly spawned: SpawnScope;
  /** An agent's copies of top-level values. */
  readonly globals?: Globals;
  readonly scans?: Scan[];
  /** Other tasks of its caller's go on beside it. */
  readonly isConcurrent?: boolean;
  /** It is evaluating a guard, which may have no effect. */
  readonly isGuard?: boolean;
  /** What it is inside of, if that may run several times and so may have no effect. */
  readonly pureIn?: string;
  /** The `once` calls around it. */
  readonly claims?: readonly Claim[];
}

/** A key that must know whether anything unsafe has been done under it. */
export interface Claim {
  readonly agent: string;
  readonly key: string;
  /** How often each call has been made under it. */
  readonly calls: Map<string, number>;
  beforeUnsafe(cx: RunContext): Task<void>;
  /** One such effect has failed, and changed nothing. */
  wasNotDone(): void;
}

/** What one task of a run carries through compiled code and builtins. Called `cx`. */
export class RunContext extends Meter implements StepSite {
  /** The depth of the call that is entering a builtin, for the functions that the builtin calls back. */
  depth = 0;
  readonly maxDepth: number;
  /** An input changes its own, to see what it declares. */
  linker: Linker;
  readonly run: RunScope;
  readonly taskPath: TaskPath;
  readonly spawned: SpawnScope;
  readonly globals?: Globals;
  readonly isConcurrent: boolean;
  readonly isGuard: boolean;
  readonly pureIn?: string;
  readonly claims: readonly Claim[];

  constructor(parts: ContextParts) {
    super(parts.fiber, parts.scans);
    this.maxDepth = parts.run.limits.depth;
    this.linker = parts.linker;
    this.run = parts.run;
    this.taskPath = parts.taskPath;
    this.spawned = parts.spawned;
    this.globals = parts.globals;
    this.isConcurrent = parts.isConcurrent ?? false;
    this.isGuard = parts.isGuard ?? false;
    this.pureIn = parts.pureIn;
    this.claims = parts.claims ?? [];
  }

  get agent(): AgentDefinition | undefined {
    return this.run.agent;
  }

  get definitions(): Definitions {
    return this.linker.definitions;
  }

  #with(changes: Partial<ContextParts>): RunContext {
    const { run, fiber, taskPath, linker, spawned, globals, isConcurrent, isGuard, pureIn, claims } = this;
    const scans = this.codePoints.recent;
    return new RunContext({
      run,
      fiber,
      taskPath,
      linker,
      spawned,
      globals,
      scans,
      isConcurrent,
      isGuard,
      pureIn,
      claims,
      ...changes,
    });
  }

  /** For a task below this one. It must be started, and then joined. */
  child(changes: Partial<ContextParts> = {}): RunContext {
    const { run = this.run } = changes;
    const spawned = new SpawnScope(this.spawned.visible, run.id, this.spawned);
    return this.#with({ ...changes, fiber: new Fiber(run, this.fiber), spawned });
  }

  /** On copies of its own, so that neither the body nor another guard can change what it sees. */
  forGuard(): RunContext {
    return this.#with({ isGuard: true, globals: new Globals() });
  }

  pure(inside: string): RunContext {
    return this.#with({ pureIn: inside });
  }

  claiming(claim: Claim): RunContext {
    return this.#with({ claims: [...this.claims, claim] });
  }

  /** The same caller, for its code that another task calls, as a test's mock is. */
  lentTo({ fiber, taskPath }: StepSite): RunContext {
    return this.#with({ fiber, taskPath });
  }

  /** For work that a replay does not do, or does differently, and that must therefore not count as the run's. */
  aside(): Meter {
    return new Meter(this.fiber);
  }

  start<T>(task: (cx: RunContext) => Task<T>, onEnd: (settlement: Settlement<T>) => void): void {
    this.fiber.start(task(this), (settlement) => {
      this.spawned.handUp();
      onEnd(settlement);
    });
  }

  override check(): void {
    this.run.progress();
    super.check();
  }

  /** The step check of code that can wait. */
  *checkpoint(): Task<void> {
    this.check();
    yield "preempt";
    this.fiber.throwIfCancelled();
  }

  step<T>(step: Step<T>, live: () => T): T {
    this.taskPath.steps++;
    return this.run.handler.sync(this, step, live);
  }

  /** An unbroken step gives its outcome even if the task was cancelled meanwhile, so that it can be journaled. */
  *awaitStep<T>(step: AsyncStep<T>): Task<T> {
    this.fiber.throwIfCancelled();
    this.taskPath.steps++;
    using _shown = step.waitsFor === undefined ? undefined : this.run.user?.waiting(step.waitsFor);
    using _untimed = step.isUntimed ? this.fiber.deadline?.pauseAll() : undefined;
    const outcome = yield* this.run.handler.async(this, step);
    if (!step.unbroken) this.fiber.throwIfCancelled();
    return outcome;
  }

  /** Names the step that is about to be taken, alike in every execution of a stored run. */
  get nextStep(): { readonly run: string; readonly step: string } {
    return { run: this.run.rootId, step: this.taskPath.idOf(this.taskPath.steps + 1) };
  }

  emit(report: EventReport): void {
    this.run.emit(report, this.taskPath.text);
  }

  warn(detail: string): void {
    this.emit({ type: "Warned", detail });
  }

  /** Gives a function that tells the milliseconds since now. */
  stopwatch(): () => number {
    const { machine } = this.run.scheduler;
    const started = machine.elapsed();
    return () => machine.elapsed() - started;
  }

  /** One execution of a behavior, which the monitor counts. */
  *execution(detail: string, start: () => Task): Task {
    const elapsed = this.stopwatch();
    this.emit({ type: "BehaviorStarted", detail });
    try {
      const value = yield* start();
      this.emit({ type: "BehaviorExecuted", detail, milliseconds: elapsed() });
      return value;
    } catch (thrown) {
      const failure = asFailure(thrown);
      this.emit({ type: "BehaviorFailed", detail, error: failure.message, milliseconds: elapsed() });
      throw failure;
    }
  }

  tooDeep(): Failure {
    return depthExceeded(
      `Calls may nest ${this.maxDepth} deep. Look for endless recursion, or raise depth under [limits]`,
    );
  }

  /** A top-level variable as this caller sees it. */
  own(variable: Cell): Cell {
    return this.globals ? this.globals.copyOf(variable, this) : variable;
  }

  /** Any of the alternatives will do as well. */
  requireCapability(name: Value, ...alternatives: string[]): void {
    if (typeof name !== "string") throw new Failure("type", `A capability is a string, not ${describe(name)}`);
    if ([name, ...alternatives].some((each) => this.agent?.capabilities.has(each))) return;
    const hint = this.agent
      ? `Add ${cite(name)} to the capabilities of agent ${cite(this.agent.handle.name)}`
      : "Only an agent has capabilities. Run this with :agent execute <id> <behavior>";
    const others = alternatives.map((each) => ` (or ${each})`).join("");
    throw new Failure("capability", `Missing capability: ${name}${others}`, hint);
  }
}
