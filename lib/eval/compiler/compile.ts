/**
 * Compiles one procedure to one JavaScript function.
 *
 * A lambda is compiled by itself too, and gets its captured variables as an argument, so no function is nested in
 * another and none is compiled before it is called. The function keeps a variable `at` pointing at the script's current
 * operation. That costs nothing once optimised, and spares every helper from knowing about positions: whatever one
 * throws, the function's own `catch` adds the place and the frame.
 */

import { Failure, messageOf } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import { unwind } from "../failures.ts";
import type { Code, Routine } from "../linker.ts";
import type { Task } from "../tasks/task.ts";
import { Emitter, NULL, type Sink, unknown } from "./emitter.ts";
import { emitValue } from "./expressions.ts";
import { emitReached, emitReturn } from "./statements.ts";

export interface Generated {
  /** The body of a function that takes `constants` and returns the routine's code. */
  readonly javascript: string;
  readonly constants: readonly unknown[];
}

export function compile(routine: Routine): Code {
  const { kind, name } = routine.procedure;
  const { javascript, constants } = generate(routine);
  let code: Code;
  try {
    code = new Function("constants", javascript)(constants);
  } catch (thrown) {
    if (!(thrown instanceof SyntaxError && /too many/i.test(thrown.message))) throw thrown;
    throw new Failure("limit", `Cannot compile ${name}: ${messageOf(thrown)}`);
  }
  // A behavior always suspends, so its code gives a task.
  return kind === "behavior" ? (cx, ...args) => cx.execution(name, () => code(cx, ...args) as Task) : code;
}

export function generate(routine: Routine): Generated {
  const out = new Emitter(routine);
  const { procedure } = routine;
  const { body, parameters, returns } = procedure;

  out.countStep(body);
  parameters.forEach(({ name, type, fallback }, i) =>
    out.scoped(() => {
      if (fallback) out.block(`if (a${i} === undefined)`, () => out.line(`a${i} = ${emitValue(out, fallback)};`));
      out.checkType(unknown(`a${i}`), type, `Argument ${cite(name.text)} of ${procedure.name}()`, name);
      out.variables.declare(name, unknown(`a${i}`));
    })
  );
  const give: Sink = (value) => returns ? emitReturn(out, value, returns) : out.line(`return ${out.boxed(value)};`);
  emitReached(out, body, routine.dropsResult ? undefined : give);
  if (routine.dropsResult) give(NULL);

  const variables = ["at = 0", ...out.variables.declarations, ...out.temporaries];
  const unwinding = out.call(unwind, "thrown", out.constant(procedure), `${out.constant(out.spans)}[at]`);
  const { probe } = routine.linker;
  const guarded = probe ? probed(out, routine, unwinding) : `try {
${out.code}
} catch (thrown) { throw ${unwinding}; }`;
  const javascript = `"use strict";
const ${out.constants.map((_, i) => `k${i} = constants[${i}]`).join(", ")};
return (function${out.suspends ? "*" : ""} (${["cx", "depth", "captures", ...parameters.map((_, i) => `a${i}`)]}) {
if (depth > cx.maxDepth) throw cx.tooDeep();
let ${variables.join(", ")};
${guarded}
});`;
  return { javascript, constants: out.constants };
}

/** The same code, which tells a debugger when it begins, fails and ends, and lets it read the variables. */
function probed(out: Emitter, routine: Routine, unwinding: string): string {
  const read = `() => [${out.constant(out.spans)}[at], ${out.variables.readings}]`;
  return `let held;
const activation = ${out.constant(routine.linker.probe)}.enter(cx, ${out.constant(routine)}, ${read});
try {
${out.code}
} catch (thrown) { thrown = ${unwinding}; ${out.reportThrown} throw thrown; } finally { activation.leave(); }`;
}
