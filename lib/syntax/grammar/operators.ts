/** Binary operators: read as one flat list, then folded by precedence. */

import type { BinaryOperator, Expression, Operation } from "../tree.ts";
import { type Parser, primitive, run, startsOperand, startsOperandOnSameLine, success } from "./combinators.ts";
import type { ParseState } from "./state.ts";

const LOOSEST_FIRST: readonly (readonly BinaryOperator[])[] = [
  ["??"],
  ["||"],
  ["&&"],
  ["==", "!=", "in", "not in"],
  ["<", "<=", ">", ">="],
  ["+", "-"],
  ["*", "/", "%"],
];

const PRECEDENCE: ReadonlyMap<string, number> = new Map(
  LOOSEST_FIRST.flatMap((operators, level) => operators.map((operator) => [operator, level] as const)),
);

/** It ends before any operator that is looser than `loosest`. */
export function joinedByOperators(operand: Parser<Expression>, loosest: BinaryOperator = "??"): Parser<Expression> {
  const operators = new Set<string | undefined>(LOOSEST_FIRST.slice(PRECEDENCE.get(loosest)).flat());
  const isTaken = (text: string | undefined): text is BinaryOperator => operators.has(text);
  return primitive((state, start) => {
    let reply = run(operand, state, start);
    if (!reply.status || !isTaken(operatorAt(state, reply.index))) return reply;
    const first = reply.value;
    const operations: Operation[] = [];
    for (;;) {
      const at: number = reply.index;
      const operator = operatorAt(state, at);
      if (!isTaken(operator)) break;
      const last = operator === "not in" ? at + 1 : at;
      reply = run(operand, state, last + 1);
      if (!reply.status) return reply;
      operations.push({ operator, operand: reply.value, start: state.tokens[at].start, end: state.tokens[last].end });
    }
    return success(reply.index, fold(first, operations));
  });
}

/** What a token after an operand would be as an operator. */
function operatorAt(state: ParseState, at: number): string | undefined {
  const { kind, text } = state.tokens[at];
  // A minus that opens a line is a sign.
  if (kind === "-") return state.breaksBefore(at) ? undefined : kind;
  if (kind !== "name" && kind !== "not") return kind;
  if (state.layout === "subject") return undefined;
  if (kind === "not") return state.tokens[at + 1].kind === "in" ? "not in" : undefined;
  return (text === "and" || text === "or") && joinsOperands(state, at) ? (text === "and" ? "&&" : "||") : undefined;
}

/** `or` is also a name. As one, it can begin a line: `or = 1`, `or(a, b)`, `or[0]`, `or - 1`. */
function joinsOperands(state: ParseState, at: number): boolean {
  const [word, next] = [state.tokens[at], state.tokens[at + 1]];
  if (!state.breaksBefore(at)) return startsOperand(state, at + 1) || next.kind === "end";
  if (next.kind === "(" || next.kind === "[") return !next.startsLine && next.start > word.end;
  return startsOperandOnSameLine(state, at + 1) && (next.kind !== "-" || state.tokens[at + 2].start === next.end);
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
