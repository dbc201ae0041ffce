/** Names, types and patterns: the parts of the grammar that hold no expression. */

import type { Literal, Name, Pattern, Type, Unary } from "../tree.ts";
import {
  commaList,
  dispatch,
  expecting,
  failure,
  is,
  isOnSameLine,
  nameOf,
  next,
  P,
  type Parser,
  primitive,
  success,
  when,
} from "./combinators.ts";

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

export const type: Parser<Type> = P.seqMap(
  path("a type"),
  when(is("<"), commaList("<", P.lazy(() => type), "required")),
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

export const pattern: Parser<Pattern> = dispatch<Pattern>({
  "literal": literal,
  "-": negativeLiteral,
  "name": P.seqMap(
    path("a pattern"),
    when(is("("), commaList("(", P.lazy(() => pattern), "optional")),
    (name, parts): Pattern => {
      if (!parts && !name.text.includes("::")) return name;
      return { kind: "variant", name, parts: parts?.content ?? [], start: name.start, end: (parts ?? name).end };
    },
  ),
}, expecting("a pattern"));
