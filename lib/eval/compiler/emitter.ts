import type { Procedure } from "../../analysis/bindings.ts";
import { keptLogicIn } from "../../analysis/positions.ts";
import type { Failure } from "../../base/diagnostic.ts";
import type { Span } from "../../base/source.ts";
import type * as tree from "../../syntax/tree.ts";
import { basicTypeOf, checkType } from "../annotations.ts";
import type { Linker, Routine } from "../linker.ts";
import { isTask } from "../tasks/task.ts";
import { Float, IS_OF_TYPE, truthy } from "../values.ts";
import { Borrowing } from "./borrowing.ts";
import { isIntegerKind, type Kind } from "./kinds.ts";
import { Variables } from "./variables.ts";
import { Writer } from "./writer.ts";

/** A value in generated code: a variable, constant or numeral, so using it twice costs nothing and changes nothing. */
export interface Operand {
  readonly code: string;
  readonly kind: Kind;
}

/** Where a block's value goes. */
export type Sink = (value: Operand) => void;

const FEW_CONSTANTS = 32;

export const NULL: Operand = { code: "null", kind: "unknown" };

export function unknown(code: string): Operand {
  return { code, kind: "unknown" };
}

/** The state of compiling one routine, and the pieces of code that every part of the compiler needs. */
export class Emitter extends Writer {
  readonly procedure: Procedure;
  readonly linker: Linker;
  /** Whether the code may have to wait. */
  readonly suspends: boolean;
  readonly borrowing: Borrowing;
  readonly variables: Variables;
  /** Whether the code so far runs only once. */
  isOneOff: boolean;
  /** The statement that makes the chain of `?.` that is being compiled null, and leaves it. */
  leaveChain = "";
  #keptLogic?: ReadonlySet<tree.Binary>;

  constructor({ procedure, linker, suspends }: Routine) {
    super();
    this.procedure = procedure;
    this.linker = linker;
    this.suspends = suspends;
    this.isOneOff = procedure.kind === "script";
    this.borrowing = new Borrowing(procedure, linker);
    this.variables = new Variables(this);
  }

  get keptLogic(): ReadonlySet<tree.Binary> {
    return this.#keptLogic ??= keptLogicIn(this.procedure);
  }

  /**
   * In code that runs once, compiling is the cost. With their numbers among the constants, inputs of one shape have the
   * same JavaScript, which V8 compiles only the first time.
   */
  integer(value: number | bigint): string {
    const isShared = this.isOneOff && this.constants.length < FEW_CONSTANTS;
    return typeof value === "number" && !isShared ? String(value) : this.constant(value);
  }

  /** The operand as an ordinary value. */
  boxed({ code, kind }: Operand): string {
    return kind === "float" ? this.temporary(`new ${this.constant(Float)}(${code})`) : code;
  }

  /** A JavaScript condition for the operand's truth. */
  test({ code, kind }: Operand): string {
    if (kind === "boolean") return code;
    if (kind === "float" || isIntegerKind(kind)) return `(${code} !== 0)`;
    return `(${code} === true || ${code} !== false && ${this.call(truthy, code)})`;
  }

  countStep(span: Span): void {
    // Giving up a turn is a unit of work, so code that suspends only for a debugger's sake does not.
    if (this.linker.suspends(this.procedure)) this.waitIf("--cx.steps < 0", this.located(span, "cx.checkpoint()"));
    else this.line(`${this.at(span)}; cx.countStep();`);
  }

  /** If the temporary holds a task, waits for that and puts its value there instead. */
  settle(result: string): void {
    if (!this.suspends) return;
    this.waitIf(`typeof ${result} !== "number" && ${this.call(isTask, result)}`, result, result);
  }

  /** The code of a call, which gives a task if it has to wait. */
  callRoutine(routine: Routine, captures: string, args: readonly string[]): string {
    const known = this.constant(routine);
    return `(${known}.code ?? ${known}.compile())(${["cx", "depth + 1", captures, ...args]})`;
  }

  /** Where a debugger may stop. `front/dap/statements.ts` lists the same places. */
  reach(statement: Span): void {
    if (this.linker.probe) this.line(`if (held = activation.reach(${this.constant(statement)})) yield held;`);
  }

  /** The statement that tells a debugger, if there is one, of what a `catch` has got. */
  get reportThrown(): string | undefined {
    return this.linker.probe && `yield* ${this.constant(this.linker.probe)}.failed(cx, thrown);`;
  }

  /** Fails when it is reached, not before. Each run needs a failure of its own, since one collects frames. */
  fail(span: Span, failure: () => Failure): Operand {
    this.line(`throw ${this.located(span, this.call(failure))};`);
    return NULL;
  }

  checkType(operand: Operand, type: tree.Type | undefined, subject: string, span: Span): void {
    if (!type) return;
    const basic = type.args.length === 0 ? basicTypeOf(type, this.linker.definitions) : undefined;
    if (basic === "number" && operand.kind === "float") return;
    const value = this.boxed(operand);
    const full = this.call(checkType, value, this.constant(type), this.constant(subject), "cx");
    this.line(`${basic ? `if (!${this.call(IS_OF_TYPE[basic], value)}) ` : ""}${this.located(span, full)};`);
  }
}
