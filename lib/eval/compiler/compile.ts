/**
 * Compiles one procedure to one JavaScript function.
 *
 * A lambda is compiled by itself too, and gets its captured variables as an argument, so no function is nested in
 * another and none is compiled before it is called. The function keeps a variable `at` pointing at the script's current
 * operation. That costs nothing once optimised, and spares every helper from knowing about positions: whatever one
 * throws, the function's own `catch` adds the place and the frame.
 *
 * The code is emitted once, with the points marked at which it may wait. Only then is it settled how it waits: as a
 * plain function that returns a task, or as a generator.
 */

import { Failure, messageOf } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import { unwind } from "../failures.ts";
import type { Code, Routine } from "../linker.ts";
import { type Rest, Resumption } from "../resumption.ts";
import { settled } from "../tasks/task.ts";
import { Emitter, NULL, type Sink, unknown } from "./emitter.ts";
import { emitValue } from "./expressions.ts";
import { restOf, type Waiting, type WaitPoint, written } from "./layout.ts";
import { emitReached, emitReturn } from "./statements.ts";

export interface Generated {
  /** The body of a function that takes `constants` and returns the routine's code. */
  readonly javascript: string;
  readonly constants: readonly unknown[];
}

export function compile(routine: Routine): Code {
  const { kind, name } = routine.procedure;
  const code = instantiate<Code>(name, generate(routine));
  return kind === "behavior" ? (cx, ...args) => cx.execution(name, () => settled(code(cx, ...args))) : code;
}

function instantiate<T>(name: string, { javascript, constants }: Generated): T {
  try {
    return new Function("constants", javascript)(constants);
  } catch (thrown) {
    if (!(thrown instanceof SyntaxError && /too many/i.test(thrown.message))) throw thrown;
    throw new Failure("limit", `Cannot compile ${name}: ${messageOf(thrown)}`);
  }
}

export function generate(routine: Routine): Generated {
  const out = new Emitter(routine);
  const args = routine.procedure.parameters.map((_, i) => `a${i}`);
  out.keep("at", ...args);
  emitBody(out, routine.dropsResult);
  const head = `(${["cx", "depth", "captures", ...args]}) {\nif (depth > cx.maxDepth) throw cx.tooDeep();`;
  if (routine.linker.probe) return enclosed(out, `function* ${head}`, probed(out, routine));
  // What runs only once would gain nothing by being plain, and would have its rests to compile.
  return routine.suspends && (out.isOneOff || !out.isResumable)
    ? enclosed(out, `function* ${head}`, guarded(out, written(out.parts, byYielding)))
    : enclosed(out, `function ${head}`, guarded(out, written(out.parts, byReturning(out, args))));
}

function emitBody(out: Emitter, dropsResult: boolean): void {
  const { name: callee, body, parameters, returns } = out.procedure;
  out.variables.begin();
  out.countStep(body);
  parameters.forEach(({ name, type, fallback }, i) =>
    out.scoped(() => {
      if (fallback) out.block(`if (a${i} === undefined)`, () => out.line(`a${i} = ${emitValue(out, fallback)};`));
      out.checkType(unknown(`a${i}`), type, `Argument ${cite(name.text)} of ${callee}()`, name);
      out.variables.declare(name, unknown(`a${i}`));
      out.forget(`a${i}`);
    })
  );
  const give: Sink = (value) => returns ? emitReturn(out, value, returns) : out.line(`return ${out.boxed(value)};`);
  emitReached(out, body, dropsResult ? undefined : give);
  if (dropsResult) give(NULL);
}

/** How a generator waits. */
function byYielding(point: WaitPoint): string {
  return receiving(point, `yield* ${point.task}`);
}

/** How a plain function waits. See `resumption.ts`. */
function byReturning(out: Emitter, args: readonly string[]): Waiting {
  const resumptions = new Map<WaitPoint, Resumption>();
  const resumption = (point: WaitPoint) =>
    out.constant(resumptions.getOrInsertComputed(point, () => new Resumption(() => compileRest(point))));
  const first: Waiting = (point) => `return ${resumption(point)}.suspend(cx, depth, ${point.task}, ${point.live});`;
  const again: Waiting = (point) => `return ${resumption(point)}.suspendAgain(${point.task}, ${point.live});`;

  function compileRest(point: WaitPoint): Rest {
    const { floats } = out.variables;
    // Told that it is a number, V8 keeps a float unboxed all through a loop.
    const restored = point.live.map((name, i) => `${name} = ${floats.has(name) ? "+" : ""}halt.variables[${i}];`);
    const code = [...restored, restOf(out.parts, point, receiving(point, "halt.end()"), again)].join("\n");
    const head = `function (${["cx", "depth", "halt", ...args]}) {`;
    return instantiate(out.procedure.name, enclosed(out, head, guarded(out, code)));
  }

  return first;
}

function receiving({ result }: WaitPoint, value: string): string {
  return result ? `${result} = ${value};` : `${value};`;
}

function enclosed(out: Emitter, head: string, body: string): Generated {
  const variables = ["at = 0", ...out.variables.declarations, ...out.temporaries];
  const javascript = `"use strict";
const ${out.constants.map((_, i) => `k${i} = constants[${i}]`).join(", ")};
return (${head}
let ${variables.join(", ")};
${body}
});`;
  return { javascript, constants: out.constants };
}

function guarded(out: Emitter, code: string): string {
  return `try {\n${code}\n} catch (thrown) { throw ${unwinding(out)}; }`;
}

/** The same, for code that tells a debugger when it begins, fails and ends, and lets it read the variables. */
function probed(out: Emitter, routine: Routine): string {
  const read = `() => [${out.constant(out.spans)}[at], ${out.variables.readings}]`;
  return `let held;
const activation = ${out.constant(routine.linker.probe)}.enter(cx, ${out.constant(routine)}, ${read});
try {
${written(out.parts, byYielding)}
} catch (thrown) { thrown = ${unwinding(out)}; ${out.reportThrown} throw thrown; } finally { activation.leave(); }`;
}

function unwinding(out: Emitter): string {
  return out.call(unwind, "thrown", out.constant(out.procedure), `${out.constant(out.spans)}[at]`);
}
