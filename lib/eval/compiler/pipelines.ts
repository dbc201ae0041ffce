/**
 * `map`, `filter` and `reduce` with a lambda, as loops. The builtins call every lambda from one place, so V8 can put
 * none of them in line. These do what the builtins do, and `tests/eval/compiler_test.ts` holds them to that.
 */

import type * as tree from "../../syntax/tree.ts";
import type { Native } from "../callables.ts";
import { type Emitter, unknown } from "./emitter.ts";

/** Gives whether the call is one of these, and has been compiled. Its arguments have been checked. */
export function emitPipeline(out: Emitter, call: tree.Call, native: Native, args: string[], result: string): boolean {
  const { name } = native.signature;
  const [list, closure, initial = "undefined"] = args;
  const isReduce = name === "reduce" && initial !== "undefined";
  const lambda = call.args[call.args.length - (isReduce ? 2 : 1)]?.value;
  if (!(isReduce || name === "map" || name === "filter") || call.args.some(({ name }) => name)) return false;
  if (lambda?.kind !== "lambda" || lambda.parameters.length !== (isReduce ? 2 : 1)) return false;

  const routine = out.linker.routine(out.procedure.children.get(lambda)!);
  const [items, captures, i, count] = [list, `${closure}.captures`, "0", "0"].map((code) => out.temporary(code));
  out.line(`${result} = ${isReduce ? initial : `${items}.slice()`};`);
  out.loop(`${i} < ${items}.length`, `${i}++`, () => {
    const item = out.temporary(`${items}[${i}]`);
    const outcome = out.temporary(out.callRoutine(routine, captures, isReduce ? [result, item] : [item]));
    if (routine.suspends) out.settle(outcome);
    if (isReduce) out.line(`${result} = ${outcome};`);
    else if (name === "map") out.line(`${result}[${count}++] = ${outcome};`);
    else out.line(`if (${out.test(unknown(outcome))}) ${result}[${count}++] = ${item};`);
  });
  if (!isReduce) out.line(`${result}.length = ${count};`);
  return true;
}
