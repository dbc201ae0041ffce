/** The formatter. It changes only the space between tokens, and proves that it has before it gives its result. */

import { Failure, throwIfAny } from "../../base/diagnostic.ts";
import { Source } from "../../base/source.ts";
import { parse, type Program } from "../parse.ts";
import { atomsOf, separated } from "./atoms.ts";
import { layOut } from "./layout.ts";
import { findRoles } from "./roles.ts";

/** Throws the syntax errors of a source that has some. */
export function format(source: Source): string {
  const program = parse(source);
  throwIfAny(program.diagnostics);
  const { items, tokens, comments } = program;
  const roles = findRoles(items, tokens);
  const text = layOut(atomsOf(source, tokens, comments, roles), roles);
  if (text === source.text || essence(parse(new Source(source.name, text))) === essence(program)) return text;
  throw new Failure("internal", `Formatting would change the meaning of ${source.name}, so it is left as it is`);
}

/** All of a program but where things stand. */
export function essence({ source, items, tokens, comments, status }: Program): string {
  const texts = [tokens.flatMap(separated).map(({ text }) => text), comments.map((span) => source.slice(span))];
  return JSON.stringify(
    [status, texts, items],
    (key, value) => key === "start" || key === "end" ? undefined : typeof value === "bigint" ? `${value}n` : value,
  );
}
