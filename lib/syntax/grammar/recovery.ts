/** Lists that survive errors: a broken item is reported and skipped, and its neighbours are kept. */

import {
  type Enclosed,
  nested,
  type Parser,
  primitive,
  type Reply,
  run,
  success,
  token,
  unclosed,
} from "./combinators.ts";
import type { ParseState } from "./state.ts";

/** Parses the item at a token. When it is broken, the value is undefined and the index is where to go on. */
export function attempt<T>(item: Parser<T>, state: ParseState, at: number): { value?: T; index: number } {
  const reply = run(item, state, at);
  if (reply.status) return reply;
  state.reportExpected(reply.furthest, reply.expected[0], reply.expected[1]);
  return { index: resumption(state, at, reply.furthest) };
}

/** The first new line, semicolon or closing brace from the error on that is outside the broken item's brackets. */
function resumption({ tokens }: ParseState, start: number, error: number): number {
  let at = start;
  while (tokens[at].kind !== "end") {
    const { kind, startsLine, partner } = tokens[at];
    const continues = ["else", "catch", ".", "?.", "{"].includes(kind) || tokens[at].text === "finally";
    if (at > start && at >= error && (kind === "}" || kind === ";" || (startsLine && !continues))) break;
    at = Math.max(at, partner) + 1;
  }
  return at;
}

/** An unindented `agent Name` inside a block that is never closed is where the writer left the brace out. */
function startsDeclaration(state: ParseState, at: number): boolean {
  const { text, start, startsLine } = state.tokens[at];
  return startsLine && /^(?:agent|behavior|function|struct|enum)$/.test(text) && state.peek(at + 1).kind === "name" &&
    state.source.lineAround(start).start === start;
}

/** Items in braces. Semicolons between them mean nothing, and so do commas where they are allowed. */
export function recovering<T>(item: Parser<T>, commas: "allowed" | "refused"): Parser<Enclosed<T[]>> {
  const items = primitive((state, first): Reply<Enclosed<T[]>> => {
    const { tokens } = state;
    const open = tokens[first - 1];
    const content: T[] = [];
    let at = first;
    for (let kind = tokens[at].kind; kind !== "}"; kind = tokens[at].kind) {
      if (kind === "end" || (open.partner < 0 && startsDeclaration(state, at) && isIndented(state, first, at))) {
        state.reportExpected(at, '"}"', unclosed(state, open));
        return success(at, { content, start: open.start, end: tokens[at - 1].end });
      }
      if (kind === ";" || (kind === "," && commas === "allowed")) {
        at++;
        continue;
      }
      const { value, index } = attempt(item, state, at);
      if (value !== undefined) content.push(value);
      at = index;
    }
    return success(at + 1, { content, start: open.start, end: tokens[at].end });
  });
  return token("{").then(nested(items, "statement"));
}

/** At a prompt people often do not indent, and then indentation says nothing about where a block ends. */
function isIndented({ source, tokens }: ParseState, first: number, at: number): boolean {
  const { start } = tokens[first];
  return first < at && source.lineAround(start).start < start;
}
