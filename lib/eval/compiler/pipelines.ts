/**
 * `map`, `filter` and `reduce` with a lambda, as loops. The builtins call every lambda from one place, so V8 can put
 * none of them in line. These do what the builtins do, and `tests/eval/waiting_test.ts` holds them to that.
 */

import type * as tree from "../../syntax/tree.ts";
import type { Native } from "../callables.ts";
import { type Emitter, unknown } from "./emitter.ts";

interface Pipeline {
  readonly builtin: "map" | "filter" | "reduce";
  readonly lambda: tree.Lambda;
}

/** A lambda that takes the index, and a `reduce` with no initial value, are left to the builtin. */
export function pipelineOf({ args }: tree.Call, { signature: { name: builtin } }: Native): Pipeline | undefined {
  if (builtin !== "map" && builtin !== "filter" && builtin !== "reduce") return undefined;
  if (args.some(({ name }) => name)) return undefined;
  // The list may be a receiver, so the lambda is found from the end.
  const [lambda, arity] = builtin === "reduce" ? [args.at(-2)?.value, 2] : [args.at(-1)?.value, 1];
  return lambda?.kind === "lambda" && lambda.parameters.length === arity ? { builtin, lambda } : undefined;
}

/** The builtin's arguments have been checked. */
export function emitPipeline(out: Emitter, { builtin, lambda }: Pipeline, args: string[], result: string): void {
  const [list, closure, initial] = args;
  const routine = out.linker.routine(out.procedure.children.get(lambda)!);
  const [items, captures, i] = [list, `${closure}.captures`, "0"].map((code) => out.temporary(code));

  /** The length is read at each turn, since the lambda may change it. */
  function emitLoop(before: string[], use: (outcome: string, item: string) => string): void {
    out.loop(`${i} < ${items}.length`, `${i}++`, () => {
      const item = out.temporary(`${items}[${i}]`);
      const outcome = out.temporary(out.callRoutine(routine, captures, [...before, item]));
      if (routine.suspends) out.settle(outcome);
      out.line(use(outcome, item));
    });
  }

  if (builtin === "reduce") {
    out.line(`${result} = ${initial};`);
    return emitLoop([result], (outcome) => `${result} = ${outcome};`);
  }
  // A copy is the quickest way to a list that is long enough.
  out.line(`${result} = ${items}.slice();`);
  const count = out.temporary("0");
  const add = (value: string) => `${result}[${count}++] = ${value};`;
  emitLoop([], builtin === "map" ? add : (outcome, item) => `if (${out.test(unknown(outcome))}) ${add(item)}`);
  out.line(`${result}.length = ${count};`);
}
