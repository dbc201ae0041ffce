/**
 * Source that was stored in a snapshot or a recording of format 1. Where the language has changed since, it is
 * rewritten to mean today what it meant then.
 */

import type { Procedure } from "../../analysis/bindings.ts";
import { builtinCalled } from "../../analysis/habits/calls.ts";
import { keptLogicIn, walkOwn } from "../../analysis/positions.ts";
import { resolve } from "../../analysis/resolve.ts";
import type { Edit } from "../../base/diagnostic.ts";
import { Source, type Span } from "../../base/source.ts";
import { parse, type Program } from "../../syntax/parse.ts";
import type * as tree from "../../syntax/tree.ts";
import { walk } from "../../syntax/walk.ts";

interface Migrated {
  readonly text: string;
  /** Where what began at an offset begins now. */
  moved(offset: number): number;
}

/** An edit that closes something belongs to what stands before it. */
interface Change extends Edit {
  readonly closes?: true;
}

/** `variables` are all that there were at top level, and `assignable` those that its lambdas could assign. */
export function migrateSource(text: string, variables: ReadonlySet<string>, assignable = variables): Migrated {
  const program = parse(new Source("", text));
  if (program.status !== "complete") return { text, moved: (offset) => offset };
  const resolution = resolve(program, (name) => assignable.has(name));
  const isVariable = (name: string) => variables.has(name) || resolution.variables.has(name);

  // Of two changes at one place, the outer must open first and close last.
  const wraps = resolution.all.flatMap((procedure) => wrapsIn(procedure, isVariable))
    .sort((a, b) => a.start - b.start || b.end - a.end);
  const changes: Change[] = [
    ...wraps.toReversed().map(({ end, after }) => ({ start: end, end, text: after, closes: true } as const)),
    ...wraps.map(({ start, before }) => ({ start, end: start, text: before })),
    ...respellings(program),
  ];
  for (const node of attemptsIn(program).reverse()) addClause(node, text, changes);
  changes.sort((a, b) => a.start - b.start);

  const moved = (offset: number) =>
    changes.filter(({ start, closes }) => start < offset || (closes && start === offset))
      .reduce((at, { start, end, text }) => at + text.length - (end - start), offset);
  return { text: applied(text, { start: 0, end: text.length }, changes), moved };
}

/** `not` was as tight as `!`, these escapes stayed as they were written, and `"""a"""` was three strings. */
function respellings({ items, tokens, source }: Program): Change[] {
  const changes: Change[] = [];
  walk(items, ({ kind, start }) => {
    if (kind === "unary" && source.text.startsWith("not", start)) changes.push({ start, end: start + 3, text: "!  " });
  });
  for (const { scalar, start, end, text } of tokens) {
    if (scalar?.type !== "string") continue;
    const kept = text.replace(/\\(?:\\|(?=u[\da-fA-F]{4}|[Ux']))/g, "\\\\");
    const respelt = kept.replace(/^""(".*")""$/s, '"" $1 ""');
    if (respelt !== text) changes.push({ start, end, text: respelt });
  }
  return changes;
}

interface Wrap extends Span {
  readonly before: string;
  readonly after: string;
}

function wrapsIn(procedure: Procedure, isVariable: (name: string) => boolean): Wrap[] {
  const wraps: Wrap[] = [];
  const wrap = ({ start, end }: Span, before: string, after: string) => wraps.push({ start, end, before, after });

  // A function that assigned to a top-level variable got a local, which began with that variable's value.
  const { body, locals } = procedure;
  const copies = locals.filter(({ origin, name }) => origin === "implicit" && isVariable(name.text))
    .map(({ name: { text } }) => `let ${text} = try { ${text} } catch { null }; `).join("");
  const [first] = body.kind === "block" ? body.statements : [];
  if (copies) first ? wrap({ start: first.start, end: body.end }, copies, "") : wrap(body, `{ ${copies}`, " }");

  // `||` and `&&` gave a boolean for any operands.
  for (const node of keptLogicIn(procedure)) wrap(node, "!!(", ")");

  // `sort_by` gave the index to a function of two.
  walkOwn(procedure, (node) => {
    const { signature, args } = builtinCalled(node as tree.Statement, procedure) ?? {};
    const key = signature?.name === "sort_by" ? args!.find(({ kind }) => kind === "lambda") as tree.Lambda : undefined;
    if (key?.parameters.length === 2) wrap(key, "(f => { let i = -1; x => f(x, i += 1) })(", ")");
  });
  return wraps;
}

function attemptsIn({ items }: Program): tree.Try[] {
  const attempts: tree.Try[] = [];
  walk(items, (node) => node.kind === "try" && attempts.push(node));
  return attempts;
}

/** An error without a type went to the first clause, whatever type that named. Now only an unknown type takes it. */
function addClause({ handlers, end }: tree.Try, text: string, changes: Change[]): void {
  if (handlers.some(({ type }) => !type || type.text === "Error")) return;
  const [{ name, body }] = handlers;
  const inside = changes.filter((change) => body.start < change.start && change.end < body.end);
  const clause = ` catch (Untyped ${name!.text}) ${applied(text, body, inside.sort((a, b) => a.start - b.start))}`;
  changes.unshift({ start: end, end, text: clause, closes: true });
}

function applied(text: string, { start: from, end: to }: Span, edits: readonly Edit[]): string {
  const parts = edits.map(({ start, text: added }, i) => text.slice(edits[i - 1]?.end ?? from, start) + added);
  return parts.join("") + text.slice(edits.at(-1)?.end ?? from, to);
}
