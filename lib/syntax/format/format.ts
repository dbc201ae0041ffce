/** The formatter. It changes only the space between tokens, and proves that it has before it gives its result. */

import { Failure, throwIfAny } from "../../base/diagnostic.ts";
import { Source } from "../../base/source.ts";
import { parse, type Program } from "../parse.ts";
import { atomsOf, separated } from "./atoms.ts";
import { layOut } from "./layout.ts";
import { findRoles } from "./roles.ts";

/** Throws the syntax errors of a source that has some. */
export function format(source: Source): string {
  return formatProgram(parse(source));
}

export function formatProgram(program: Program): string {
  throwIfAny(program.diagnostics);
  const { source, items, tokens, comments } = program;
  const roles = findRoles(items, tokens);
  const text = layOut(atomsOf(source, tokens, comments, roles), roles);
  if (text === source.text || isSameProgram(parse(new Source(source.name, text)), program)) return text;
  throw new Failure("internal", `Formatting would change the meaning of ${source.name}, so it is left as it is`);
}

/** In all but where things stand. */
export function isSameProgram(a: Program, b: Program): boolean {
  const others = textsOf(b);
  return a.status === b.status && textsOf(a).every((text) => text === others.next().value) && others.next().done! &&
    isSameTree(a.items, b.items);
}

function* textsOf({ source, tokens, comments }: Program): Generator<string, undefined> {
  for (const token of tokens) for (const { text } of separated(token)) yield text;
  for (const span of comments) yield source.slice(span);
}

function isSameTree(a: unknown, b: unknown): boolean {
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return a === b;
  if (Array.isArray(a)) {
    return Array.isArray(b) && a.length === b.length && a.every((item, i) => isSameTree(item, b[i]));
  }
  for (const key in b) if (!(key in a) && b[key as never] !== undefined) return false;
  for (const key in a) {
    if (key !== "start" && key !== "end" && !isSameTree(a[key as never], b[key as never])) return false;
  }
  return true;
}
