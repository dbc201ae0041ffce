/** The two kinds of function value. */

import { Failure } from "../base/diagnostic.ts";
import { cite, listed, withArticle } from "../base/text.ts";
import { parameterAt, type ParameterSpec, type Signature } from "../catalog/signature.ts";
import { FRACTION_HINT } from "./access.ts";
import type { RunContext } from "./context.ts";
import type { Cell } from "./definitions.ts";
import type { Routine } from "./linker.ts";
import type { Task } from "./tasks/task.ts";
import { Callable, describe, Float, IS_OF_TYPE, type Value } from "./values.ts";

export type ArgumentNames = readonly (string | undefined)[];

/** What a call gives at once: its value or, if it may have to wait, a task that gives the value. */
export type Outcome = Value | Task;

export type Captures = (Value | Cell | undefined)[];

/** A function of the script's, with the variables of enclosing functions that it uses. */
export class Closure extends Callable {
  constructor(readonly routine: Routine, readonly captures: Captures) {
    super();
  }

  get signature(): Signature {
    return this.routine.signature;
  }

  get anonymous(): boolean {
    return this.routine.procedure.kind === "lambda";
  }

  get identity(): object {
    return this.captures.length === 0 ? this.routine.procedure : this;
  }
}

/** Gets its arguments in the order of its signature, already checked against it. An omitted one is undefined. */
export type Implementation = (cx: RunContext, ...args: never[]) => Outcome;

export type Implementations = Readonly<Record<string, Implementation>>;

export interface NativeTraits {
  /**
   * - `immediate` returns its value.
   * - `callbacks` returns a task that waits only if a function given to it does.
   * - `waits` returns a task.
   */
  readonly timing: "immediate" | "callbacks" | "waits";
  readonly constantTime?: boolean;
  /** A host's function has no names for its parameters, so named arguments reach it as one map after the others. */
  readonly fromHost?: boolean;
}

/** A builtin, or a function of the host's. */
export class Native extends Callable {
  readonly anonymous = false;
  readonly run: (cx: RunContext, ...args: (Value | undefined)[]) => Outcome;

  constructor(readonly signature: Signature, implementation: Implementation, readonly traits: NativeTraits) {
    super();
    this.run = implementation as Native["run"];
  }

  get identity(): object {
    return this;
  }

  checkArgument(index: number, value: Value): void {
    const parameter = parameterAt(this.signature, index);
    if (parameter.types?.some((type) => IS_OF_TYPE[type](value)) === false) throw this.wrongArgument(parameter, value);
  }

  wrongArgument({ name, types = [] }: ParameterSpec, value: Value): Failure {
    const wanted = listed(types.map(withArticle), "or");
    return new Failure(
      "type",
      `Argument ${cite(name)} of ${this.signature.name}() must be ${wanted}, but is ${describe(value)}`,
      value instanceof Float && types.includes("integer") ? FRACTION_HINT : `It is declared as ${this.signature.text}`,
    );
  }
}
