/** Binary operators: read as one flat list, then folded by precedence. */

import type { TokenKind } from "../lexer.ts";
import type { BinaryOperator, Expression, Operation } from "../tree.ts";
import { type Parser, primitive, run, success } from "./combinators.ts";

const LOOSEST_FIRST: readonly (readonly BinaryOperator[])[] = [
  ["??"],
  ["||"],
  ["&&"],
  ["==", "!=", "in"],
  ["<", "<=", ">", ">="],
  ["+", "-"],
  ["*", "/", "%"],
];

const PRECEDENCE: ReadonlyMap<TokenKind, number> = new Map(
  LOOSEST_FIRST.flatMap((operators, level) => operators.map((operator) => [operator, level] as const)),
);

/** It ends before any operator that is looser than `loosest`. */
export function joinedByOperators(operand: Parser<Expression>, loosest: BinaryOperator = "??"): Parser<Expression> {
  const operators = new Set<TokenKind>(LOOSEST_FIRST.slice(PRECEDENCE.get(loosest)).flat());
  const isBinaryOperator = (kind: TokenKind): kind is BinaryOperator => operators.has(kind);
  return primitive((state, start) => {
    let reply = run(operand, state, start);
    if (!reply.status || !isBinaryOperator(state.tokens[reply.index].kind)) return reply;
    const first = reply.value;
    const operations: Operation[] = [];
    for (;;) {
      const at: number = reply.index;
      const { kind, start, end } = state.tokens[at];
      // A minus that opens a line is a sign.
      if (!isBinaryOperator(kind) || (kind === "-" && state.breaksBefore(at))) break;
      reply = run(operand, state, at + 1);
      if (!reply.status) return reply;
      operations.push({ operator: kind, operand: reply.value, start, end });
    }
    return success(reply.index, fold(first, operations));
  });
}

function fold(first: Expression, operations: readonly Operation[]): Expression {
  let at = 0;
  const level = () => at < operations.length ? PRECEDENCE.get(operations[at].operator)! : -1;

  function climb(left: Expression, loosest: number): Expression {
    for (let current = level(); current >= loosest; current = level()) {
      const rest: Operation[] = [];
      while (level() === current) {
        const { operator, operand, start, end } = operations[at++];
        rest.push({ operator, operand: climb(operand, current + 1), start, end });
      }
      left = { kind: "binary", first: left, rest, start: left.start, end: rest[rest.length - 1].operand.end };
    }
    return left;
  }

  return climb(first, 0);
}
