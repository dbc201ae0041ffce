/** Refusing, before any of it runs, an input that has a habit of another language. */

import { fieldNamesAmong, mayHoldFunction } from "../analysis/fields.ts";
import { confirmed, suspectsIn } from "../analysis/habits/habits.ts";
import type { Resolution } from "../analysis/resolution.ts";
import { byPosition, throwIfAny } from "../base/diagnostic.ts";
import { BUILTINS } from "../catalog/catalog.ts";
import type { Definitions } from "../eval/definitions.ts";
import { ScriptMap } from "../eval/map.ts";
import { keyOf } from "../eval/namespaces.ts";
import { type Task, wait } from "../eval/tasks/task.ts";
import { Callable } from "../eval/values.ts";
import { manifestFiles } from "../project/project.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { MAX_DIAGNOSTICS } from "../syntax/lexer.ts";
import type { Program } from "../syntax/parse.ts";

/** `definitions` include the program's own. */
export function* refuseHabits(
  { bridge, natives }: Runtime,
  program: Program,
  resolution: Resolution,
  definitions: Definitions,
): Task<void> {
  const { source } = program;
  const { variables, functions, agents } = definitions;
  const { namespace } = resolution.script;
  const key = (name: string) => keyOf(name, definitions, namespace);
  const callsBuiltin = resolution.free.some(({ name, role }) => role === "callee" && BUILTINS.has(name.text));
  const tools = callsBuiltin && bridge.current(manifestFiles).length > 0
    ? bridge.current((yield* wait(import("../project/tool_index.ts"))).indexTools)
    : [];
  const methods = new Map<string, boolean>();
  const findings = confirmed(suspectsIn(program, resolution), resolution, {
    // Whether a file loads must not depend on what has been typed at the prompt.
    isVariable: (name) =>
      !namespace || namespace.imported.has(name)
        ? variables.get(key(name)) !== undefined
        : resolution.variables.has(name),
    isDeclared: (name) =>
      Boolean(
        variables.get(key(name)) ?? functions.get(key(name)) ?? agents.get(name) ?? natives.get(name)?.traits.fromHost,
      ),
    mayBeMethod: (name) => methods.getOrInsertComputed(name, () => mayBeMethod(name, program, definitions)),
    tools: new Set(tools.map(({ name }) => name)),
  });
  throwIfAny(
    findings.map(({ span, ...finding }) => ({ ...finding, location: { source, span } })).sort(byPosition)
      .slice(0, MAX_DIAGNOSTICS),
  );
}

function mayBeMethod(name: string, { items }: Program, { variables, functions, agents }: Definitions): boolean {
  const declared = [...functions.toMap().values(), ...agents.toMap().values()].map(({ node }) => node);
  return mayHoldFunction(fieldNamesAmong([...items, ...declared]), name) ||
    variables.toMap().values().some(({ value }) => value instanceof ScriptMap && value.get(name) instanceof Callable);
}
