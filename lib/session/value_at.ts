import { ScriptMap } from "../eval/map.ts";
import type { Value } from "../eval/values.ts";
import { isResultName } from "./results.ts";
import type { Workspace } from "./workspace.ts";

/** What `a.b.c` holds, as far as that can be told without running anything. It is not masked. */
export function valueAt({ runtime, results }: Workspace, [name = "", ...fields]: readonly string[]): Value | undefined {
  const variable = runtime.linker().variable(name);
  const root = variable ? variable.value : isResultName(name) ? results.peek(name) : undefined;
  return fields.reduce((value, field) => value instanceof ScriptMap ? value.get(field) : undefined, root);
}
