/** Calls. One whose target is known is matched to its signature here, once; any other goes through `startCall`. */

import { Failure } from "../../base/diagnostic.ts";
import type { Span } from "../../base/source.ts";
import { cite } from "../../base/text.ts";
import { bindArguments, parameterAt, type Signature } from "../../catalog/signature.ts";
import type * as tree from "../../syntax/tree.ts";
import { type ArgumentNames, Native } from "../callables.ts";
import { startCall, withoutResult } from "../calls.ts";
import type { CallPlan, Routine } from "../linker.ts";
import { ScriptMap } from "../map.ts";
import { begun, finished } from "../tasks/task.ts";
import { Callable, describe, IS_OF_TYPE, type Value, weight } from "../values.ts";
import type { Emitter, Operand } from "./emitter.ts";
import { emitCollection, emitObject, emitValue } from "./expressions.ts";
import { certainNative, kindOfTypes } from "./kinds.ts";
import { emitPipeline, pipelineOf } from "./pipelines.ts";
import { undefinedName } from "./variables.ts";

/** Evaluated arguments, in the order written. */
export interface Arguments {
  readonly values: readonly string[];
  readonly names: ArgumentNames;
}

/** `beginsWithList` says that the callee takes one first. */
export function emitArguments(out: Emitter, { args }: tree.Call, beginsWithList = false): Arguments {
  return {
    values: args.map(({ name, value }, i) =>
      (beginsWithList && i === 0 && !name ? emitCollection : emitValue)(out, value)
    ),
    names: args.map(({ name }) => name?.text),
  };
}

export function emitCall(out: Emitter, call: tree.Call, isKept = true): Operand {
  const result = out.temporary();
  if (!isKept) out.borrowing.dropResultOf(call);
  out.scoped(() => emitPlannedCall(out, call, result, isKept));
  if (mayGiveTask(out.linker.plan(call, out.procedure))) out.settle(result);
  return { code: result, kind: kindOfTypes(certainNative(call, out.procedure, out.linker)?.signature.returns) };
}

function mayGiveTask({ receiver, variable, target }: CallPlan): boolean {
  if (receiver || variable || !target) return true;
  return target instanceof Native ? target.traits.timing !== "immediate" : target.suspends;
}

/** Leaves in `result` the value of the call, or a task that gives it. */
function emitPlannedCall(out: Emitter, call: tree.Call, result: string, isKept: boolean): void {
  const { procedure, linker } = out;
  const { receiver, name, variable, target } = linker.plan(call, procedure);
  const suited = (callee: string) => isKept ? callee : out.call(withoutResult, "cx", callee);
  if (!name) {
    const callee = emitValue(out, call.callee);
    return emitDynamicCall(out, call, suited(callee), emitArguments(out, call), result);
  }
  const takesList = target instanceof Native && target.signature.parameters[0]?.types?.includes("list");
  const self = receiver &&
    (takesList && linker.enumeration(receiver, procedure)
      ? emitCollection(out, receiver)
      : emitObject(out, call.callee as tree.Member));
  const written = emitArguments(out, call, takesList && !receiver);
  const args = self ? { values: [self, ...written.values], names: [undefined, ...written.names] } : written;
  // In a chain of methods, the call's own span would mark the whole chain.
  const span = self ? { start: name.start, end: call.end } : call;

  out.escapable((escape) => {
    if (self) {
      const [method, field] = [out.temporary(), `(${self}).peek(${out.constant(name.text)})`];
      const isMap = `${self} instanceof ${out.constant(ScriptMap)}`;
      out.block(`if (${isMap} && (${method} = ${field}) instanceof ${out.constant(Callable)})`, () => {
        emitDynamicCall(out, span, suited(method), written, result);
        out.line(escape);
      });
    }
    const held = variable ? out.boxed(out.variables.peek(name)) : "undefined";
    if (variable) {
      out.block(`if (${held} instanceof ${out.constant(Callable)})`, () => {
        emitDynamicCall(out, span, suited(held), args, result);
        out.line(escape);
      });
    }
    if (target instanceof Native) return emitNativeCall(out, span, call, target, args, result);
    if (target) return emitRoutineCall(out, span, isKept ? target : target.withoutResult, args, result);
    if (!self) {
      const [externals, declared, names] = [linker.externals, linker.declaredName(name.text, procedure), args.names]
        .map((each) => out.constant(each));
      const external = `${externals}.call(cx, ${declared}, [${args.values}], ${names})`;
      out.line(`${out.at(span)}; cx.depth = depth; ${result} = ${external};`);
      out.settle(result);
      out.block(`if (${result} !== undefined)`, () => out.line(escape));
    }
    const failure = (value: Value | undefined) =>
      value === undefined
        ? undefinedName("function", name, procedure, linker)
        : new Failure("type", `Cannot call ${cite(name.text)}: it is ${describe(value)}`);
    out.line(`throw ${out.located(name, out.call(failure, held))};`);
  });
}

function emitDynamicCall(out: Emitter, span: Span, callee: string, { values, names }: Arguments, result: string): void {
  const named = names.some((name) => name !== undefined) ? out.constant(names) : "undefined";
  out.line(`${result} = ${out.located(span, out.call(startCall, "cx", "depth + 1", callee, `[${values}]`, named))};`);
}

function emitRoutineCall(out: Emitter, span: Span, routine: Routine, args: Arguments, result: string): void {
  const bound = emitBinding(out, span, routine.signature, args);
  if (bound) out.line(`${out.at(span)}; ${result} = ${out.callRoutine(routine, "undefined", bound)};`);
}

function emitNativeCall(
  out: Emitter,
  span: Span,
  node: tree.Call,
  native: Native,
  args: Arguments,
  result: string,
): void {
  const { fromHost, timing } = native.traits;
  if (fromHost) return emitDynamicCall(out, span, out.constant(native), args, result);
  const bound = emitNativeArguments(out, span, native, args);
  if (!bound) return;
  const pipeline = pipelineOf(node, native);
  if (pipeline) return emitPipeline(out, pipeline, bound, result);
  const call = out.call(native.run, "cx", ...bound);
  if (timing === "immediate") return out.line(`${result} = ${call};`);
  // One that waits only if its callback does is begun here, since it will most likely end without a wait.
  const outcome = timing === "waits" ? call : out.call(out.suspends ? begun : finished, call);
  out.line(`cx.depth = depth; ${result} = ${outcome};`);
}

/** Matches a builtin's arguments, checks their types and charges for their size. Undefined if they cannot match. */
export function emitNativeArguments(out: Emitter, span: Span, native: Native, args: Arguments): string[] | undefined {
  const bound = emitBinding(out, span, native.signature, args);
  out.line(`${out.at(span)};`);
  bound?.forEach((value, index) => {
    if (value === "undefined") return;
    const parameter = parameterAt(native.signature, index);
    const { types } = parameter;
    if (types) {
      const accepted = types.map((type) => out.call(IS_OF_TYPE[type], value)).join(" || ");
      out.line(
        `if (!(${accepted})) throw ${out.constant(native)}.wrongArgument(${out.constant(parameter)}, ${value});`,
      );
    }
    const sized = types?.some((type) => type === "string" || type === "list" || type === "map") ?? true;
    if (sized && !native.traits.constantTime) out.line(`cx.charge(${out.call(weight, value)});`);
  });
  return bound;
}

function emitBinding(
  out: Emitter,
  span: Span,
  signature: Signature,
  { values, names }: Arguments,
): string[] | undefined {
  try {
    return Array.from(bindArguments(signature, values, names), (value) => value ?? "undefined");
  } catch (thrown) {
    if (!(thrown instanceof Failure)) throw thrown;
    return void out.fail(span, () => Failure.from(thrown));
  }
}
