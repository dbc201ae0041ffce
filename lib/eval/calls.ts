/** Calling a function that is known only at run time. */

import { Failure } from "../base/diagnostic.ts";
import { bindArguments, requiredCount } from "../catalog/signature.ts";
import { type ArgumentNames, Closure, Native, type Outcome } from "./callables.ts";
import type { RunContext } from "./context.ts";
import { ScriptMap } from "./map.ts";
import { type Callable, describe, type Value, weight } from "./values.ts";

/** The function runs at once, as far as it can. If that gives a task, the caller must go on with it before all else. */
export function startCall(cx: RunContext, depth: number, callee: Value, args: Value[], names?: ArgumentNames): Outcome {
  if (callee instanceof Closure) {
    const routine = cx.linker.relink(callee.routine);
    const bound = !names && args.length === routine.arity ? args : bindArguments(routine.signature, args, names);
    return (routine.code ?? routine.compile())(cx, depth, callee.captures, ...bound);
  }
  if (!(callee instanceof Native)) throw new Failure("type", `Cannot call ${describe(callee)}`);
  const collects = names && callee.traits.fromHost;
  const bound = collects ? withNamesCollected(args, names) : bindArguments(callee.signature, args, names);
  bound.forEach((value, index) => {
    if (value === undefined) return;
    callee.checkArgument(index, value);
    cx.charge(callee.traits.constantTime ? 1 : 1 + weight(value));
  });
  cx.depth = depth;
  return callee.run(cx, ...bound);
}

/** The same function, for a caller that drops its result. */
export function withoutResult<T extends Value>(cx: RunContext, callee: T): T | Closure {
  if (!(callee instanceof Closure)) return callee;
  return new Closure(cx.linker.relink(callee.routine).withoutResult, callee.captures);
}

function withNamesCollected(args: Value[], names: ArgumentNames): Value[] {
  const named = names.flatMap((name, i) => name === undefined ? [] : [[name, args[i]] as const]);
  return [...args.filter((_, i) => names[i] === undefined), ScriptMap.from(named)];
}

export type Callback = (first: Value, second: Value) => Outcome;

/**
 * A function made ready for a builtin to call many times. It gets `usual` arguments: fewer if it has no room for them,
 * and the second (an index, say) also when it requires one. Call this before the builtin first waits.
 */
export function callback(cx: RunContext, callee: Callable, usual: 1 | 2 = 1): Callback {
  const depth = cx.depth + 1;
  const { signature } = callee;
  const room = signature.rest ? 2 : signature.positional;
  const count = Math.min(Math.max(usual, requiredCount(signature)), room, 2);
  if (!(callee instanceof Closure) || count < requiredCount(signature)) {
    return (first, second) => startCall(cx, depth, callee, [first, second].slice(0, count));
  }
  const routine = cx.linker.relink(callee.routine);
  const code = routine.code ?? routine.compile();
  const { captures } = callee;
  if (count === 2) return (first, second) => code(cx, depth, captures, first, second);
  return count === 1 ? (first) => code(cx, depth, captures, first) : () => code(cx, depth, captures);
}
