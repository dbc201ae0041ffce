import type { TokenKind } from "../lexer.ts";
import type { Token } from "../lexer.ts";
import type * as tree from "../tree.ts";
import {
  after,
  choose,
  commaList,
  dispatch,
  enclosed,
  expecting,
  failure,
  is,
  isPairBefore,
  isWordToken,
  keywords,
  type Lookahead,
  name,
  nested,
  next,
  P,
  type Parser,
  primitive,
  run,
  startsOperandOnSameLine,
  success,
  token,
  when,
  word,
} from "./combinators.ts";
import { joinedByOperators } from "./operators.ts";
import type { ParseState } from "./state.ts";
import { withSuffixes } from "./suffixes.ts";
import { template } from "./templates.ts";
import { literal, path, type } from "./types.ts";

/** The forms that hold statements. They come from the caller, since statements hold expressions in turn. */
interface BlockForms {
  readonly block: Parser<tree.Block>;
  readonly if: Parser<tree.If>;
  readonly match: Parser<tree.Match>;
  readonly try: Parser<tree.Try>;
}

interface ExpressionGrammar {
  readonly expression: Parser<tree.Expression>;
  readonly list: Parser<tree.List>;
  readonly record: Parser<tree.RecordLiteral>;
  readonly parameter: Parser<tree.Parameter>;
}

/** `{ key:` or `{ ...` opens a record where a block could also stand. */
export const opensRecord: Lookahead = (state, at) => {
  if (state.peek(at).kind !== "{") return false;
  const key = state.peek(at + 1);
  if (key.kind === "...") return true;
  return key.kind === "(" ? isPairBefore(state, at + 1, ":") : state.peek(at + 2).kind === ":";
};

const opensEmptyRecord: Lookahead = (state, at) => state.peek(at).kind === "{" && state.peek(at + 1).kind === "}";

/** `match` is also a fine name for a variable, so `match[0]` and `match - 1` are not the keyword. */
export const followsMatchKeyword: Lookahead = (state, at) => {
  const { kind, start, end } = state.peek(at);
  if (kind === "[" && state.peek(at - 1).end === start) return false;
  if (kind === "-" && state.peek(at + 1).start > end) return false;
  return startsOperandOnSameLine(state, at) && (kind !== "{" || isPairBefore(state, at, "{"));
};

export const secret: Parser<tree.Secret> = next.map(({ text, start, end }) => ({
  kind: "secret",
  reference: text,
  start,
  end,
}));

const COMPOUND_ASSIGNMENTS: ReadonlyMap<TokenKind, tree.ArithmeticOperator> = new Map(
  (["+", "-", "*", "/", "%"] as const).map((operator) => [`${operator}=`, operator]),
);

export function expressionGrammar(forms: BlockForms): ExpressionGrammar {
  const expression: Parser<tree.Expression> = P.lazy(() => assignment);

  const unpackedParameter = expecting<never>("a parameter name", 'Name it, and take it apart with "let" in the body');
  const parameter = P.seqMap(
    dispatch<tree.Name>({ "{": unpackedParameter, "[": unpackedParameter }, name("a parameter name")),
    after(":", type),
    after("=", expression),
    (name, type, fallback): tree.Parameter => ({ name, type, fallback }),
  );

  const spread = P.seqMap(
    next,
    expression,
    ({ start }, value): tree.Spread => ({ kind: "spread", value, start, end: value.end }),
  );

  const list = commaList("[", when(is("..."), spread, expression), "required")
    .map(({ content, start, end }): tree.List => ({ kind: "list", items: content, start, end }));

  const group = enclosed("(", expression)
    .map(({ content, start, end }): tree.Group => ({ kind: "group", inner: content, start, end }));

  const key = choose<tree.Entry["key"]>(({ tokens }, at) =>
    tokens[at].kind === "(" ? group : tokens[at].scalar?.type === "string" ? literal : bareKey
  );
  const colon = choose(({ tokens }, at) => {
    const { kind, text } = tokens[at - 1];
    const isShorthand = kind === "name" && (tokens[at].kind === "," || tokens[at].kind === "}");
    return isShorthand ? expecting<Token>('":" after the key', `Write ${text}: ${text}`) : plainColon;
  });
  const plainColon = token(":", '":" after the key');
  const entry = P.seqMap(key, colon, expression, (key, _, value) => ({ key, value }));
  const record = commaList("{", when(is("..."), spread, entry), "optional").map((
    { content, start, end },
  ): tree.RecordLiteral => (
    { kind: "record", type: undefined, entries: content, start, end }
  ));

  const lambdaBody = choose<tree.Block | tree.Expression>((state, at) =>
    is("{")(state, at) && !opensRecord(state, at) && !opensEmptyRecord(state, at) ? forms.block : lambdaResult
  );
  const lambdaResult = nested(expression);
  const soleParameter = name("a parameter name").map((name) => ({ content: [{ name }], start: name.start }));
  const lambda = P.seqMap(
    when(is("("), commaList("(", parameter, "required"), soleParameter),
    token("=>"),
    lambdaBody,
    ({ content, start }, _, body): tree.Lambda => ({ kind: "lambda", parameters: content, body, start, end: body.end }),
  );

  const reference = path("a name");
  const nameOrTypedRecord = primitive<tree.Expression>((state, at) => {
    const named = run(reference, state, at);
    if (!named.status || !opensTypedRecord(state, named.index)) return named;
    const fields = run(record, state, named.index);
    if (!fields.status) return fields;
    return success(fields.index, { ...fields.value, type: named.value, start: named.value.start });
  });

  // In the guard of a match arm, `=>` belongs to the arm.
  const primary = dispatch<tree.Expression>({
    "literal": literal,
    "template head": template(expression),
    "...": expecting("an expression", '"..." spreads only in a list or a map, as in [...a, b]'),
    "name": keywords<tree.Expression>(
      { match: [followsMatchKeyword, forms.match] },
      when((state, at) => state.tokens[at + 1].kind === "=>" && state.layout !== "head", lambda, nameOrTypedRecord),
    ),
    "(": when((state, at) => isPairBefore(state, at, "=>") && state.layout !== "head", lambda, group),
    "[": list,
    "{": record,
    "secret": secret,
    "if": forms.if,
    "try": forms.try,
  }, expecting("an expression"));

  const namedArgument = P.seqMap(
    word("a name"),
    next,
    expression,
    (name, _, value): tree.Argument => ({ name, value }),
  );
  const plainArgument = primitive<tree.Argument>((state, at) => {
    const reply = run(expression, state, at);
    return reply.status ? success(reply.index, { name: undefined, value: reply.value }) : reply;
  });
  const postfix = withSuffixes(primary, expression, when(startsNamedArgument, namedArgument, plainArgument));

  const prefixed = (operand: () => Parser<tree.Expression>) =>
    P.seqMap(next, nested(P.lazy(operand)), ({ kind, start }, operand): tree.Unary => (
      { kind: "unary", operator: kind === "-" ? "-" : "!", operand, start, end: operand.end }
    ));
  // As in Python, `not` takes a whole comparison.
  const [tight, loose] = [prefixed(() => unary), prefixed(() => joinedByOperators(unary, "=="))];
  const unary: Parser<tree.Expression> = dispatch({ "!": tight, "-": tight, "not": loose }, postfix);

  const binary = joinedByOperators(unary);
  const rightSide = nested(expression);
  const branches = P.seq(rightSide, token(":", '":" and the other value of "?"'), rightSide);

  // The two loosest forms are told apart only after their first operand, and both group to the right.
  const assignment = primitive<tree.Expression>((state, at) => {
    const left = run(binary, state, at);
    if (!left.status) return left;
    const { value: target, index } = left;
    const { kind } = state.tokens[index];
    if (kind === "?") {
      const reply = run(branches, state, index + 1);
      if (!reply.status) return reply;
      const [consequent, , alternative] = reply.value;
      const [start, end] = [target.start, alternative.end];
      return success(reply.index, { kind: "conditional", condition: target, consequent, alternative, start, end });
    }
    const operator = COMPOUND_ASSIGNMENTS.get(kind);
    if (kind !== "=" && !operator) return left;
    const right = run(rightSide, state, index + 1);
    if (!right.status) return right;
    if (target.kind !== "name" && target.kind !== "member" && target.kind !== "index") {
      state.report(
        target,
        "Cannot assign to this expression",
        'Assign to a variable, field or item; compare with "=="',
      );
      return right;
    }
    const { value } = right;
    return success(right.index, { kind: "assignment", target, operator, value, start: target.start, end: value.end });
  });

  return { expression, list, record, parameter };
}

const bareKey: Parser<tree.Name> = primitive((state, at) =>
  isWordToken(state.tokens[at]) ? run(anyWord, state, at) : failure(at, 'a key or "}"', "A key is a word or a string")
);
const anyWord = word("a word");

function opensTypedRecord(state: ParseState, at: number): boolean {
  if (state.tokens[at].kind !== "{" || state.breaksBefore(at)) return false;
  return opensRecord(state, at) || (state.layout !== "head" && opensEmptyRecord(state, at));
}

function startsNamedArgument(state: ParseState, at: number): boolean {
  const { kind } = state.peek(at + 1);
  return (kind === ":" || kind === "=") && isWordToken(state.tokens[at]);
}
