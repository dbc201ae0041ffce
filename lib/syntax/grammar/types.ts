/** Names, types and patterns: the parts of the grammar that hold no expression. */

import type { Token, TokenKind } from "../lexer.ts";
import type { Literal, Member, Name, Pattern, Type, Unary } from "../tree.ts";
import {
  commaList,
  dispatch,
  type Enclosed,
  expecting,
  failure,
  is,
  isOnSameLine,
  nameOf,
  next,
  P,
  type Parser,
  primitive,
  run,
  second,
  success,
  when,
  word,
} from "./combinators.ts";
import type { ParseState } from "./state.ts";

/** A name, or a path such as `Audit::Journal`. */
export function path(expected: string): Parser<Name> {
  return primitive(({ tokens }, first) => {
    if (tokens[first].kind !== "name") return failure(first, expected);
    let found = nameOf(tokens[first]);
    let at = first + 1;
    for (; tokens[at].kind === "::"; at += 2) {
      const part = tokens[at + 1];
      if (part.kind !== "name") return failure(at + 1, 'a name after "::"');
      found = { ...found, text: `${found.text}::${part.text}`, end: part.end };
    }
    return success(at, found);
  });
}

export const literal: Parser<Literal> = primitive(({ tokens }, at) => {
  const { scalar, start, end } = tokens[at];
  return scalar ? success(at + 1, { kind: "literal", scalar, start, end }) : failure(at, "a literal");
});

export const negativeLiteral: Parser<Unary> = P.seqMap(
  next,
  literal,
  ({ start }, operand) => ({ kind: "unary", operator: "-", operand, start, end: operand.end }),
);

/**
 * In `let x: list<T>= []` the lexer sees ">=". That token is read twice, as ">" and then as "=", and keeps its text.
 * Cutting it in two would move the indices by which brackets are paired.
 */
function readAs(kind: TokenKind, { tokens }: ParseState, at: number): void {
  (tokens as Token[])[at] = { ...tokens[at], kind };
}

const typeArgument: Parser<Type> = primitive((state, at) => {
  const reply = run(type, state, at);
  if (reply.status && state.tokens[reply.index].kind === ">=") readAs(">", state, reply.index);
  return reply;
});

const bracketed = commaList("<", typeArgument, "required");

const typeArguments: Parser<Enclosed<Type[]>> = primitive((state, at) => {
  const reply = run(bracketed, state, at);
  if (!reply.status || state.tokens[reply.index - 1].text !== ">=") return reply;
  readAs("=", state, reply.index - 1);
  return success(reply.index - 1, { ...reply.value, end: reply.value.end - 1 });
});

export const type: Parser<Type> = P.seqMap(
  path("a type"),
  when(is("<"), typeArguments),
  when(isOnSameLine("?"), next),
  (name, args, mark) => ({
    kind: "type",
    name,
    args: args?.content ?? [],
    optional: mark !== undefined,
    start: name.start,
    end: (mark ?? args ?? name).end,
  }),
);

const namedValue = P.seqMap(
  next.skip(next),
  word('a name after "."'),
  (owner, field): Member => ({ kind: "member", object: nameOf(owner), field, start: owner.start, end: field.end }),
);

export const pattern: Parser<Pattern> = dispatch<Pattern>({
  "literal": literal,
  "-": negativeLiteral,
  "name": when(
    second(is(".")),
    namedValue,
    P.seqMap(
      path("a pattern"),
      when(is("("), commaList("(", P.lazy(() => pattern), "optional")),
      (name, parts): Pattern => {
        if (!parts && !name.text.includes("::")) return name;
        return { kind: "variant", name, parts: parts?.content ?? [], start: name.start, end: (parts ?? name).end };
      },
    ),
  ),
}, expecting("a pattern"));
