/**
 * Ties procedures to one set of definitions.
 *
 * Code is compiled for a set, when it is first called. The compiler therefore knows what every free name means, and a
 * call to a function or builtin costs no look-up. A declaration makes a new set, and so a new linker.
 *
 * The linker also decides which procedures suspend, which is to say that they may have to wait. One does if it can reach
 * a builtin that waits, or a call whose target is known only at run time. Only such code gives up its turn at a step
 * check, and that counts as work, so the decision is part of what recordings rely on. Under a cooperative linker
 * everything suspends, so that any loop can be paused.
 */

import { type Procedure, signatureOf } from "../analysis/bindings.ts";
import type { Failure } from "../base/diagnostic.ts";
import type { Span } from "../base/source.ts";
import type { Signature } from "../catalog/signature.ts";
import type * as tree from "../syntax/tree.ts";
import { type ArgumentNames, type Captures, Closure, Native, type Outcome } from "./callables.ts";
import type { RunContext } from "./context.ts";
import type { AgentDefinition, Cell, Definitions, FunctionDefinition } from "./definitions.ts";
import { importedKey, keyOf, namesIn } from "./namespaces.ts";
import type { SpawnedAgent } from "./spawned.ts";
import type { Task } from "./tasks/task.ts";
import type { Value } from "./values.ts";

/** Gives its value or, if the routine suspends, perhaps a task. An omitted argument is undefined. */
export type Code = (cx: RunContext, depth: number, captures: Captures, ...args: (Value | undefined)[]) => Outcome;

/** A procedure under one set of definitions. */
export class Routine {
  code: Code | undefined = undefined;
  #signature?: Signature;
  #withoutResult?: Routine;

  constructor(readonly procedure: Procedure, readonly linker: Linker, readonly dropsResult = false) {}

  /** For a caller that drops the result. A list that a final `+=` would give can then go on growing in place. */
  get withoutResult(): Routine {
    return this.#withoutResult ??= this.procedure.returns ? this : new Routine(this.procedure, this.linker, true);
  }

  get signature(): Signature {
    return this.#signature ??= signatureOf(this.procedure);
  }

  get arity(): number {
    return this.signature.positional;
  }

  /** Whether its code may give a task. A debugger must be able to hold any code. */
  get suspends(): boolean {
    return this.linker.probe !== undefined || this.linker.suspends(this.procedure);
  }

  compile(): Code {
    return this.code = this.linker.compile(this);
  }
}

export type Target = Routine | Native;

/** How a call finds its function. Each step is tried only if the ones before it find nothing to call. */
export interface CallPlan {
  /** The `x` of `x.f(y)`: its field `f` is tried first, and otherwise it becomes the first argument. */
  readonly receiver?: tree.Expression;
  /** Absent when the callee is some other expression, whose value is called. */
  readonly name?: tree.Name;
  /** Whether a variable has that name. One that holds no function does not hide the target. */
  readonly variable: boolean;
  readonly target?: Target;
}

/** What code asks of the runtime, beyond its definitions and the builtins. */
export interface Externals {
  /** Calls an agent or a tool. Gives undefined if nothing has that name. */
  call(cx: RunContext, name: string, args: Value[], names?: ArgumentNames): Task<Value | undefined>;
  /** Has an agent act on a message that has been allowed. */
  deliver(cx: RunContext, agent: AgentDefinition, message: Value): Task;
  /** Calls a function as an agent. Only a test may ask for that. */
  impersonate(cx: RunContext, agent: AgentDefinition, callee: Value, args: Value[]): Task;
  /** Starts a run that goes on whatever becomes of the sender. It waits if the sender has too many already. */
  send(cx: RunContext, task: (cx: RunContext) => Task<void>): Task<void>;
  /** Throws if the name is another's. */
  spawn(cx: RunContext, agent: SpawnedAgent): void;
  secret(cx: RunContext, reference: string): Task;
}

/**
 * What code that is being debugged tells the debugger. That holds it only with waits for plumbing, which are no step and
 * no unit of work, and during which no other task runs. So runs interleave, and recordings replay, as they do without it.
 */
export interface Probe {
  enter(cx: RunContext, routine: Routine, read: () => Reading): Activation;
  /** It has been allowed. `request` gives what a recording would know it by. */
  beforeEffect(cx: RunContext, name: string, target: string, request: () => object | undefined): Task<void>;
  /** Hears of a failure as it arises, and again wherever it passes. */
  failed(cx: RunContext, thrown: unknown): Task<void>;
  /** The failure ends a run that no other waits for. */
  uncaught(cx: RunContext, failure: Failure): Task<void>;
  /** Undefined if nobody was asked. */
  approves(cx: RunContext, question: string): Task<boolean | undefined>;
}

/** The operation that a call has come to, and the values of its procedure's captures and then of its locals. */
export type Reading = readonly [place: Span, ...values: (Value | undefined)[]];

/** One call of a routine, under a probe. */
export interface Activation {
  /** The statement is next, once what this gives has settled. */
  reach(statement: Span): Promise<void> | undefined;
  leave(): void;
}

export class Linker {
  readonly #routines = new WeakMap<Procedure, Routine>();
  readonly #suspends = new WeakMap<Procedure, boolean>();

  constructor(
    readonly definitions: Definitions,
    readonly natives: ReadonlyMap<string, Native>,
    readonly externals: Externals,
    readonly compile: (routine: Routine) => Code,
    readonly cooperative: boolean,
    readonly probe?: Probe,
  ) {}

  routine(procedure: Procedure): Routine {
    let routine = this.#routines.get(procedure);
    if (!routine) this.#routines.set(procedure, routine = new Routine(procedure, this));
    return routine;
  }

  /** A declared function as a value. */
  closure(procedure: Procedure): Closure {
    return new Closure(this.routine(procedure), []);
  }

  /** A closure from an earlier input sees today's definitions. */
  relink(routine: Routine): Routine {
    return routine.linker === this ? routine : this.routine(routine.procedure);
  }

  /** The top-level variable that a free name means in a procedure, or else at the prompt. */
  variable(name: string, from?: Procedure): Cell | undefined {
    return this.definitions.variables.get(keyOf(name, this.definitions, from?.namespace));
  }

  declaredFunction(name: string, from?: Procedure): FunctionDefinition | undefined {
    return this.definitions.functions.get(keyOf(name, this.definitions, from?.namespace));
  }

  /** An agent or a memory block may have been imported under another. */
  declaredName(name: string, from?: Procedure): string {
    return importedKey(name, this.definitions, from?.namespace) ?? name;
  }

  /** The enum that an expression names, unless something else of the script's has that name. */
  enumeration(node: tree.Expression, from: Procedure): tree.Enum | undefined {
    if (node.kind !== "name") return undefined;
    const declared = this.definitions.types.get(node.text)?.node;
    if (declared?.kind !== "enum" || this.#isVariable(node, from)) return undefined;
    return this.target(node.text, from) instanceof Routine || this.definitions.agents.get(node.text)
      ? undefined
      : declared;
  }

  /** The function that a free name means in a procedure. The script's own, and its agents, hide the builtins. */
  target(name: string, from?: Procedure): Target | undefined {
    const procedure = from?.siblings?.get(name) ?? this.declaredFunction(name, from)?.procedure;
    if (procedure) return this.routine(procedure);
    return this.definitions.agents.get(this.declaredName(name, from)) ? undefined : this.natives.get(name);
  }

  /** What a free name means where a value is wanted and no variable has it. */
  constant(name: string, from?: Procedure): Value | undefined {
    const target = this.target(name, from);
    if (target instanceof Routine) return this.closure(target.procedure);
    const { agents, types, memories } = this.definitions;
    // A type or a memory block stands for its name, which is how a builtin is told of it.
    const declared = this.declaredName(name, from);
    return agents.get(declared)?.handle ??
      (memories.get(declared) || (!target && types.get(declared)) ? declared : target);
  }

  /** Every free name that means something, for suggestions and completion. */
  names(from?: Procedure): string[] {
    return [
      ...from?.siblings?.keys() ?? [],
      ...namesIn(this.definitions, from?.namespace),
      ...this.definitions.agents.names(),
      ...this.natives.keys(),
    ];
  }

  plan({ callee }: tree.Call, from: Procedure): CallPlan {
    if (callee.kind === "name") {
      return { name: callee, variable: this.#isVariable(callee, from), target: this.target(callee.text, from) };
    }
    if (callee.kind !== "member") return { variable: false };
    const { object, field } = callee;
    if (object.kind === "name" && !this.#isVariable(object, from)) {
      const dotted = this.natives.get(`${object.text}.${field.text}`);
      if (dotted) return { name: field, variable: false, target: dotted };
    }
    return {
      receiver: object,
      name: field,
      variable: this.#isVariable(field, from),
      target: this.target(field.text, from),
    };
  }

  #isVariable(name: tree.Name, from: Procedure): boolean {
    return from.bindings.has(name) || this.variable(name.text, from) !== undefined;
  }

  suspends(procedure: Procedure): boolean {
    if (this.cooperative) return true;
    if (!this.#suspends.has(procedure)) this.#classifyFrom(procedure);
    return this.#suspends.get(procedure)!;
  }

  /** Settles everything that a procedure can reach: find those that suspend by themselves, then all their callers. */
  #classifyFrom(root: Procedure): void {
    const callers = new Map<Procedure, Procedure[]>([[root, []]]);
    const suspending = new Set<Procedure>();
    for (const procedure of callers.keys()) {
      const callees = this.#suspends.has(procedure) ? [] : this.#callees(procedure);
      if (!callees || this.#suspends.get(procedure)) suspending.add(procedure);
      for (const callee of callees ?? []) {
        if (!callers.has(callee)) callers.set(callee, []);
        callers.get(callee)!.push(procedure);
      }
    }
    for (const procedure of suspending) for (const caller of callers.get(procedure)!) suspending.add(caller);
    for (const procedure of callers.keys()) this.#suspends.set(procedure, suspending.has(procedure));
  }

  /** The procedures that one calls, or undefined if it suspends whatever they do. */
  #callees(procedure: Procedure): Procedure[] | undefined {
    if (procedure.kind === "behavior" || procedure.secrets.length > 0) return undefined;
    const callees: Procedure[] = [];
    for (const call of procedure.calls) {
      const { receiver, variable, target } = this.plan(call, procedure);
      if (receiver || variable || !target) return undefined;
      if (target instanceof Routine) callees.push(target.procedure);
      else if (target.traits.timing === "waits") return undefined;
      else if (target.traits.timing === "callbacks") {
        const callbacks = this.#callbacks(call, target, procedure);
        if (!callbacks) return undefined;
        callees.push(...callbacks);
      }
    }
    return callees;
  }

  /** The procedures that a call gives to a builtin such as `map`, or undefined if some function cannot be told. */
  #callbacks({ args }: tree.Call, { signature }: Native, from: Procedure): Procedure[] | undefined {
    if (args.some(({ name }) => name)) return undefined;
    const callbacks: Procedure[] = [];
    for (const [index, { value }] of args.entries()) {
      if (!signature.parameters[index]?.types?.includes("function") || value.kind === "literal") continue;
      const named = value.kind === "name" && !this.#isVariable(value, from) ? this.target(value.text, from) : undefined;
      if (value.kind === "lambda") callbacks.push(from.children.get(value)!);
      else if (named instanceof Routine) callbacks.push(named.procedure);
      else if (!(named instanceof Native && named.traits.timing === "immediate")) return undefined;
    }
    return callbacks;
  }
}
