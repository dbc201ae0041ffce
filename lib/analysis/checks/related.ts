import type { Related } from "../../base/diagnostic.ts";
import { type Definition, type Document, locationOf } from "../document.ts";

/** Points at a declaration, if it is in another file. */
export function declaredHere(definition: Definition | undefined, { source }: Document): Related[] | undefined {
  if (!definition || definition.part.file === source) return undefined;
  const { part, name } = definition;
  return [{ message: `${name.text} is declared here`, location: locationOf(part, name) }];
}
