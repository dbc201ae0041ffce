/** Which of a session's functions and variables a free name means, by the file in which it stands. */

import type { Namespace } from "../analysis/bindings.ts";
import type { Definitions } from "./definitions.ts";

/** No name has this in it. */
const MARK = "#";

/** The key of what a module declares. The text of an imported file is a variable with an empty name. */
export function keyIn(module: string | undefined, name: string): string {
  return module === undefined ? name : module + MARK + name;
}

export function partsOf(key: string): { module?: string; name: string } {
  const at = key.lastIndexOf(MARK);
  return at < 0 ? { name: key } : { module: key.slice(0, at), name: key.slice(at + 1) };
}

export function isOfSession(key: string): boolean {
  return !key.includes(MARK);
}

/** The key that an import has given a name. An agent's is its declared name. */
export function importedKey(name: string, { imports }: Definitions, namespace?: Namespace): string | undefined {
  return (namespace?.imported ?? imports).get(name);
}

export function keyOf(name: string, definitions: Definitions, namespace?: Namespace): string {
  const imported = importedKey(name, definitions, namespace);
  if (imported !== undefined) return imported;
  const own = keyIn(namespace?.module, name);
  const isLent = namespace?.sharesNames && !definitions.functions.get(own) && !definitions.variables.get(own);
  return isLent ? name : own;
}

/** Of its functions and variables. */
export function namesIn({ variables, functions, imports }: Definitions, namespace?: Namespace): string[] {
  const own = [...variables.names(), ...functions.names()].map(partsOf).filter(({ module }) =>
    module === namespace?.module
  );
  return [...own.map(({ name }) => name), ...namespace?.imported.keys() ?? imports.names()];
}

/** Their paths. */
export function importedTexts({ variables }: Definitions): string[] {
  return variables.names().map(partsOf).flatMap(({ module, name }) => name === "" ? module! : []);
}
