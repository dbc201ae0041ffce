import { Failure } from "../base/diagnostic.ts";
import { Quantity } from "../base/quantity.ts";
import { cite } from "../base/text.ts";
import type { Limits } from "../project/config.ts";
import { Budget, type Machine } from "./budget.ts";
import { CodePoints } from "./code_points.ts";
import { deepCopy } from "./copy.ts";
import { type AgentDefinition, Cell, type Definitions } from "./definitions.ts";
import { asFailure, depthExceeded } from "./failures.ts";
import type { EffectHandler } from "./handler.ts";
import type { Linker } from "./linker.ts";
import { TokenBudget } from "./tokens.ts";
import { describe, type Value, weight } from "./values.ts";

/** Code that may have to wait. It yields each promise that it waits for, and `RunContext.run` sends back the result. */
export type Task<T = Value> = Generator<Promise<unknown>, T, unknown>;

export function* wait<T>(promise: Promise<T>): Task<T> {
  return (yield promise) as T;
}

/** Waits for work that can be aborted, and aborts it if the caller is cancelled first. */
export function* abortable<T>(start: (signal: AbortSignal) => Promise<T>): Task<T> {
  const controller = new AbortController();
  try {
    return yield* wait(start(controller.signal));
  } catch (thrown) {
    controller.abort();
    throw thrown;
  }
}

/** Something that is loaded when a script first needs it, and costs no wait after that. */
export function onDemand<T>(load: () => Promise<T>): () => Task<T> {
  let loaded: T | undefined;
  return function* () {
    return loaded ??= yield* wait(load());
  };
}

/** Hears of each run of a behavior. The function that it returns hears how the run ended. */
export type Observer = (behavior: string, cx: RunContext) => (failure?: Failure) => void;

/** The person at a terminal, while an input of theirs runs. */
export interface UserInteraction {
  /** How far a long piece of work has come, from 0 to 1. */
  progress(activity: string, fraction: number): void;
  /** Lasts until it is disposed of. */
  waiting(forWhat: string): Disposable;
  /** Absent if nobody can answer. */
  readonly confirm?: (question: string, signal: AbortSignal) => Promise<boolean>;
}

export interface ContextOptions {
  readonly linker: Linker;
  readonly limits: Limits;
  readonly machine: Machine;
  readonly observe: Observer;
  readonly handler: EffectHandler;
  readonly strand: string;
  readonly signal?: AbortSignal;
  readonly user?: UserInteraction;
  /** Who is calling. Without an agent it is the operator. */
  readonly agent?: AgentDefinition;
  /** The arguments that the agent's run began with. */
  readonly inputs?: ReadonlyMap<string, Value>;
  /** While the caller is paused, gives a promise of its being resumed. */
  readonly hold?: () => Promise<void> | undefined;
  /** The earliest time at which an agent's own `timeout` runs out, and whose that is. */
  readonly deadline?: { readonly at: number; readonly agent: AgentDefinition };
  /** It is evaluating a guard, which may have no effect. */
  readonly isGuard?: boolean;
}

/** What an invocation has in common with the one that it comes from. */
interface Shared {
  readonly budget: Budget;
  readonly tokens: TokenBudget;
  /** An agent's copies of top-level values. */
  readonly copies: Map<object, Value | Cell>;
  /** How many runs each strand has sent into the background. */
  readonly forks: Map<string, number>;
}

const STEPS_PER_CHECK = 20_000;

/** How long cooperative code computes before it lets other work have a turn. */
const SLICE_MS = 8;

/** Smaller allocations are left to the next sample of the heap. */
const LARGE_ALLOCATION = 4 * 2 ** 20;

/** One run of some code: who calls, which definitions it sees, what it may use, and how it is stopped. Called `cx`. */
export class RunContext {
  /** Loops and calls count this down, and call `check` or `checkpoint` when it runs out. */
  steps = STEPS_PER_CHECK;
  /** The depth of the call that is entering a builtin, for the functions that the builtin calls back. */
  depth = 0;
  /** Which line of control this is. A worker changes its own for each task that it takes. */
  strand: string;
  readonly handler: EffectHandler;
  readonly maxDepth: number;
  readonly linker: Linker;
  readonly agent?: AgentDefinition;
  readonly signal?: AbortSignal;
  readonly user?: UserInteraction;
  readonly codePoints: CodePoints = new CodePoints((text) => this.charge(weight(text)));
  readonly machine: Machine;
  readonly tokens: TokenBudget;
  readonly #options: ContextOptions;
  readonly #budget: Budget;
  readonly #shared: Shared;
  #work = 0;

  constructor(options: ContextOptions, shared?: Shared) {
    const { linker, limits, machine, signal, user, agent } = this.#options = options;
    this.maxDepth = limits.depth;
    this.strand = options.strand;
    this.handler = options.handler;
    this.linker = linker;
    this.agent = agent;
    this.signal = signal;
    this.user = user;
    this.machine = machine;
    this.#shared = shared ??
      {
        budget: new Budget(limits, machine),
        tokens: new TokenBudget(limits.tokens),
        copies: new Map(),
        forks: new Map(),
      };
    this.#budget = this.#shared.budget;
    this.tokens = this.#shared.tokens;
  }

  #with(options: Partial<ContextOptions>, shared?: Partial<Shared>): RunContext {
    return new RunContext({ ...this.#options, strand: this.strand, ...options }, { ...this.#shared, ...shared });
  }

  /** The same caller, for work that can also be cancelled by itself. */
  branch(signal: AbortSignal): RunContext {
    return this.#with({ signal: this.signal ? AbortSignal.any([this.signal, signal]) : signal });
  }

  /** The same caller, for work that goes on unattended whatever becomes of this. */
  detached(signal: AbortSignal): RunContext {
    const { forks } = this.#shared;
    forks.set(this.strand, (forks.get(this.strand) ?? 0) + 1);
    const strand = `${this.strand}&${forks.get(this.strand)}`;
    return this.#with({ signal, strand, user: undefined, hold: undefined, deadline: undefined });
  }

  in(handler: EffectHandler): RunContext {
    return this.#with({ handler });
  }

  /** Another caller. Its own limits come on top of these. */
  as(agent: AgentDefinition, inputs: ContextOptions["inputs"], hold: ContextOptions["hold"]): RunContext {
    const { timeout = Infinity, tokens: limit } = agent.safeguards;
    const [outer, own] = [this.#options.deadline, { at: this.machine.elapsed() + timeout, agent }];
    const tokens = limit === undefined
      ? this.tokens
      : new TokenBudget(limit, `It is the budget_tokens of agent ${cite(agent.handle.name)}`, this.tokens);
    const deadline = outer && outer.at < own.at ? outer : own;
    return this.#with({ agent, inputs, hold, deadline }, { tokens, copies: new Map() });
  }

  forGuard(): RunContext {
    return this.#with({ isGuard: true }, { copies: new Map() });
  }

  get isGuard(): boolean {
    return this.#options.isGuard === true;
  }

  get inputs(): ContextOptions["inputs"] {
    return this.#options.inputs;
  }

  timedOut(): Failure {
    const { handle, safeguards } = this.#options.deadline!.agent;
    return new Failure(
      "timeout",
      `Agent ${cite(handle.name)} exceeded its timeout of ${Quantity.ofMilliseconds(safeguards.timeout!)}`,
    );
  }

  get definitions(): Definitions {
    return this.linker.definitions;
  }

  /** Drives a task to its end. It can be paused or cancelled at each wait, whatever it is waiting for. */
  async run<T>(task: Task<T>): Promise<T> {
    this.#throwIfCancelled();
    let step = task.next();
    while (!step.done) {
      step = await this.#budget.excluding(this.#settle(step.value))
        .then((value) => task.next(value), (thrown) => {
          if (this.signal?.aborted) this.handler.cancelled(this);
          return task.throw(thrown);
        });
    }
    return step.value;
  }

  async #settle(promise: Promise<unknown>): Promise<unknown> {
    const [outcome] = await this.#unlessCancelled(Promise.allSettled([promise]));
    for (let resumed = this.#options.hold?.(); resumed; resumed = this.#options.hold?.()) {
      await this.#unlessCancelled(resumed);
    }
    this.#throwIfCancelled();
    if (outcome.status === "rejected") throw outcome.reason;
    return outcome.value;
  }

  #unlessCancelled<T>(promise: Promise<T>): Promise<T> {
    const { signal } = this;
    if (!signal) return promise;
    this.#throwIfCancelled();
    return new Promise((resolve, reject) => {
      const cancel = () => reject(cancellation(signal));
      signal.addEventListener("abort", cancel, { once: true });
      promise.then(resolve, reject).finally(() => signal.removeEventListener("abort", cancel));
    });
  }

  #throwIfCancelled(): void {
    if (this.signal?.aborted) throw cancellation(this.signal);
  }

  /** One run of a behavior, which the observer hears of. */
  *execution(behavior: string, start: () => Task): Task {
    const ended = this.#options.observe(behavior, this);
    try {
      const value = yield* start();
      ended();
      return value;
    } catch (thrown) {
      const failure = asFailure(thrown);
      ended(failure);
      throw failure;
    }
  }

  check(): void {
    this.steps = STEPS_PER_CHECK;
    this.machine.poll();
    this.#throwIfCancelled();
    this.#budget.check();
    if (this.machine.elapsed() > (this.#options.deadline?.at ?? Infinity)) throw this.timedOut();
  }

  /** The step check of cooperative code. */
  *checkpoint(): Task<void> {
    this.check();
    if (this.#budget.slice >= SLICE_MS) yield this.machine.nextTurn();
  }

  /** Counts work that is done outside script code, so that one long builtin cannot overshoot the limits. */
  charge(steps: number): void {
    if ((this.#work += steps) < STEPS_PER_CHECK) return;
    this.#work = 0;
    this.check();
    // Only script code can give up its turn, so have it look again at once.
    this.steps = 0;
  }

  /** Asks before an allocation that could be far larger than its inputs. */
  reserve(bytes: number): void {
    if (bytes >= LARGE_ALLOCATION) this.#budget.checkMemory(bytes);
    this.charge(bytes / 8 | 0);
  }

  reserveItems(count: number): void {
    this.reserve(count * 8);
  }

  tooDeep(): Failure {
    return depthExceeded(
      `Calls may nest ${this.maxDepth} deep. Look for endless recursion, or raise depth under [limits]`,
    );
  }

  /** A top-level variable as this caller sees it: an agent has its own copy, made on first use. */
  own(variable: Cell): Cell {
    if (!this.agent) return variable;
    const { copies } = this.#shared;
    if (!copies.has(variable)) {
      const copy = new Cell(variable.value === undefined ? undefined : deepCopy(variable.value, this, copies));
      copy.type = variable.type;
      copies.set(variable, copy);
    }
    return copies.get(variable) as Cell;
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

/** A string given as the reason for aborting says why. */
export function cancellation({ reason }: AbortSignal): Failure {
  return new Failure("cancelled", typeof reason === "string" ? `Cancelled: ${reason}` : "Cancelled");
}
