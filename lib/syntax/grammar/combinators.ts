/**
 * Parsimmon, run over tokens. Its combinators only pass the input along, so here the input is the `ParseState` and an
 * index counts tokens. This module supplies the primitives that do look at the input.
 *
 * The grammar is predictive: `choose` and `when` pick a parser by looking ahead, and nothing backtracks. A failure is
 * therefore always the error itself, and it travels up to the nearest `recovering` list, which reports it and goes on.
 */

// @ts-types="@types/parsimmon"
import P from "parsimmon";
import type { Span } from "../../base/source.ts";
import { quote } from "../../base/text.ts";
import type { Token, TokenKind } from "../lexer.ts";
import type { Name } from "../tree.ts";
import type { Layout, ParseState } from "./state.ts";

export { P };
export type Parser<T> = P.Parser<T>;
export type Reply<T> = P.Reply<T>;
export type Lookahead = (state: ParseState, at: number) => boolean;

/** What stood between a pair of brackets. The span includes them. */
export interface Enclosed<T> extends Span {
  readonly content: T;
}

export function primitive<T>(read: (state: ParseState, at: number) => Reply<T>): Parser<T> {
  return P(read as unknown as (input: string, at: number) => Reply<T>);
}

/** Calls a parser as Parsimmon's own combinators do. Its `parse` accepts only a string, and only from the start. */
export function run<T>(parser: Parser<T>, state: ParseState, at: number): Reply<T> {
  return (parser as unknown as { _(state: ParseState, at: number): Reply<T> })._(state, at);
}

const NOTHING_EXPECTED: string[] = [];

/** Parsimmon sorts expectations together when two replies tie on `furthest`. Saying how far we got avoids the tie. */
export function success<T>(next: number, value: T, furthest = next - 1): Reply<T> {
  return { status: true, index: next, value, furthest, expected: NOTHING_EXPECTED } as Reply<T>;
}

/** The hint rides along as a second expectation. */
export function failure<T>(at: number, expected: string, hint?: string): Reply<T> {
  return P.makeFailure(at, hint ? [expected, hint] : [expected]);
}

export function expecting<T>(expected: string, hint?: string): Parser<T> {
  return primitive((_, at) => failure(at, expected, hint));
}

export function token(kind: TokenKind, expected = quote(kind)): Parser<Token> {
  return primitive(({ tokens }, at) => tokens[at].kind === kind ? success(at + 1, tokens[at]) : failure(at, expected));
}

/** The token that a lookahead has already examined. */
export const next: Parser<Token> = primitive(({ tokens }, at) => success(at + 1, tokens[at]));

const nothing: Parser<undefined> = primitive((_, at) => success(at, undefined, -1));

export function isWordToken({ kind, text, scalar }: Token): boolean {
  return kind === "name" || scalar?.type === "boolean" || scalar?.type === "null" ||
    /^[a-z]/.test(text) && kind === text;
}

export function nameOf({ text, start, end }: Token): Name {
  return { kind: "name", text, start, end };
}

/** A name that is being declared. */
export function name(expected: string): Parser<Name> {
  return primitive(({ tokens }, at) => {
    const found = tokens[at];
    if (found.kind === "name") return success(at + 1, nameOf(found));
    return failure(at, expected, isWordToken(found) ? `${quote(found.text)} is a reserved word` : undefined);
  });
}

/** A key or a field, which may be any word. */
export function word(expected: string): Parser<Name> {
  return primitive(({ tokens }, at) =>
    isWordToken(tokens[at]) ? success(at + 1, nameOf(tokens[at])) : failure(at, expected)
  );
}

export function choose<T>(pick: (state: ParseState, at: number) => Parser<T>): Parser<T> {
  return primitive((state, at) => run(pick(state, at), state, at));
}

/** Picks a parser by the kind of the next token. */
export function dispatch<T>(table: Partial<Record<TokenKind, Parser<T>>>, otherwise: Parser<T>): Parser<T> {
  const parsers = new Map(Object.entries(table));
  return primitive((state, at) => run(parsers.get(state.tokens[at].kind) ?? otherwise, state, at));
}

/** Picks a parser by a contextual keyword. The word is an ordinary name unless its lookahead holds after it. */
export function keywords<T>(table: Record<string, readonly [Lookahead, Parser<T>]>, otherwise: Parser<T>): Parser<T> {
  const entries = new Map(Object.entries(table));
  return primitive((state, at) => {
    const found = state.tokens[at];
    const entry = found.kind === "name" ? entries.get(found.text) : undefined;
    return run(entry?.[0](state, at + 1) ? entry[1] : otherwise, state, at);
  });
}

export function when<T>(ahead: Lookahead, parser: Parser<T>): Parser<T | undefined>;
export function when<T, U>(ahead: Lookahead, parser: Parser<T>, otherwise: Parser<U>): Parser<T | U>;
export function when(ahead: Lookahead, parser: Parser<unknown>, otherwise: Parser<unknown> = nothing): Parser<unknown> {
  return primitive((state, at) => run(ahead(state, at) ? parser : otherwise, state, at));
}

/** An optional part that a token introduces. */
export function after<T>(kind: TokenKind, parser: Parser<T>): Parser<T | undefined> {
  return primitive((state, at) =>
    state.tokens[at].kind === kind ? run(parser, state, at + 1) : success(at, undefined, -1)
  );
}

export function repeatWhile<T>(ahead: Lookahead, parser: Parser<T>): Parser<T[]> {
  return primitive((state, start) => {
    const values: T[] = [];
    let at = start;
    while (ahead(state, at)) {
      const reply = run(parser, state, at);
      if (!reply.status) return reply;
      values.push(reply.value);
      at = reply.index;
    }
    return success(at, values, at > start ? at - 1 : -1);
  });
}

/** Runs a check that can report errors without failing the parse. */
export function checked<T>(parser: Parser<T>, check: (value: T, state: ParseState) => void): Parser<T> {
  return primitive((state, at) => {
    const reply = run(parser, state, at);
    if (reply.status) check(reply.value, state);
    return reply;
  });
}

/** One level of nesting. Every cycle in the grammar passes through here, which bounds the stack. */
export function nested<T>(parser: Parser<T>, layout?: Layout): Parser<T> {
  return primitive((state, at) => {
    const outer = state.layout;
    state.depth++;
    state.checkDepth(at);
    state.layout = layout ?? outer;
    const reply = run(parser, state, at);
    state.layout = outer;
    state.depth--;
    return reply;
  });
}

const CLOSERS = { "(": ")", "[": "]", "{": "}", "<": ">" } as const;

type Opener = keyof typeof CLOSERS;

export function enclosed<T>(opener: Opener, content: Parser<T>, layout: Layout = "bracket"): Parser<Enclosed<T>> {
  const closer = CLOSERS[opener];
  const inner = nested(content, layout);
  return primitive((state, at) => {
    const open = state.tokens[at];
    if (open.kind !== opener) return failure(at, quote(opener));
    const reply = run(inner, state, at + 1);
    if (!reply.status) return reply;
    const close = state.tokens[reply.index];
    if (close.kind !== closer) return failure(reply.index, quote(closer), unclosed(state, open));
    return success(reply.index + 1, { content: reply.value, start: open.start, end: close.end });
  });
}

export function unclosed(state: ParseState, open: Token): string | undefined {
  if (open.partner >= 0) return undefined;
  return `The ${quote(open.text)} on line ${state.source.position(open.start).line} is not closed`;
}

/** Bracketed items. A trailing comma is always allowed. */
export function commaList<T>(opener: Opener, item: Parser<T>, commas: "required" | "optional"): Parser<Enclosed<T[]>> {
  const closer = CLOSERS[opener];
  const items = primitive<T[]>((state, first) => {
    const values: T[] = [];
    const { tokens } = state;
    let at = first;
    while (tokens[at].kind !== closer && tokens[at].kind !== "end") {
      if (at > first && commas === "required" && tokens[at - 1].kind !== ",") {
        return failure(at, `"," or ${quote(closer)}`, unclosed(state, tokens[first - 1]));
      }
      const reply = run(item, state, at);
      if (!reply.status) return reply;
      values.push(reply.value);
      at = tokens[reply.index].kind === "," ? reply.index + 1 : reply.index;
    }
    return success(at, values);
  });
  return enclosed(opener, items);
}

const OPERAND_STARTS: ReadonlySet<TokenKind> = new Set<TokenKind>(
  ["name", "literal", "template head", "secret", "(", "[", "{", "!", "-", "not", "if", "try"],
);

export const startsOperand: Lookahead = (state, at) => OPERAND_STARTS.has(state.peek(at).kind);

export const startsOperandOnSameLine: Lookahead = (state, at) => startsOperand(state, at) && !state.peek(at).startsLine;

export const isString: Lookahead = (state, at) => state.peek(at).scalar?.type === "string";

/** For a word that is a keyword only there. */
export const isText = (text: string): Lookahead => (state, at) => state.peek(at).text === text;

export const is = (kind: TokenKind): Lookahead => (state, at) => state.peek(at).kind === kind;

export const isOnSameLine = (kind: TokenKind): Lookahead => (state, at) => {
  const found = state.peek(at);
  return found.kind === kind && !found.startsLine;
};

/** Applies a lookahead one token further on. */
export const second = (ahead: Lookahead): Lookahead => (state, at) => ahead(state, at + 1);

export const both = (a: Lookahead, b: Lookahead): Lookahead => (state, at) => a(state, at) && b(state, at);

export const either = (a: Lookahead, b: Lookahead): Lookahead => (state, at) => a(state, at) || b(state, at);

/** Whether this token opens a pair of brackets that is followed by a token of the given kind. */
export function isPairBefore(state: ParseState, at: number, kind: TokenKind): boolean {
  const { partner } = state.peek(at);
  return partner > at && state.tokens[partner + 1].kind === kind;
}
