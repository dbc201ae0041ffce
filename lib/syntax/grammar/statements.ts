import { suggest } from "../../base/suggest.ts";
import { cite } from "../../base/text.ts";
import { prefixHint } from "../literals.ts";
import type * as tree from "../tree.ts";
import {
  after,
  both,
  checked,
  choose,
  commaList,
  dispatch,
  either,
  enclosed,
  expecting,
  failure,
  is,
  isOnSameLine,
  isText,
  keywords,
  type Lookahead,
  name,
  nested,
  next,
  P,
  type Parser,
  primitive,
  repeatWhile,
  run,
  second,
  startsOperandOnSameLine,
  token,
  when,
} from "./combinators.ts";
import { expressionGrammar, followsMatchKeyword, opensRecord } from "./expressions.ts";
import { recovering } from "./recovery.ts";
import { unpacking } from "./targets.ts";
import { literal, pattern, type } from "./types.ts";

/** The words that begin a declaration or statement, for suggestions and completion. */
export const LEADING_WORDS: readonly string[] = [
  ...["agent", "behavior", "function", "struct", "type", "policy", "metadata", "memory", "webhook", "schedule"],
  ...["channel", "let", "if", "while", "for", "match", "try", "return", "throw", "break", "continue", "require"],
  ...["test", "enum", "import"],
];

const FOREIGN_WORDS: ReadonlyMap<string, string> = new Map([
  ...["var", "const"].map((word) => [word, "let"] as const),
  ...["def", "func"].map((word) => [word, "function"] as const),
  ["elif", "else if"],
  ["raise", "throw"],
  ["from", "import"],
]);

export const block: Parser<tree.Block> = recovering(P.lazy(() => statement), "refused")
  .map(({ content, start, end }) => ({ kind: "block", statements: content, start, end }));

export const { expression, list, record, parameter } = expressionGrammar({
  block,
  if: P.lazy(() => ifForm),
  match: P.lazy(() => matchForm),
  try: P.lazy(() => tryForm),
});

const head = nested(expression, "head");

const condition = checked(head, (value, state) => {
  if (value.kind === "assignment") state.report(value, "A condition cannot be an assignment", 'Compare with "=="');
});

const branch = P.seqMap(
  after("let", pattern.skip(token("="))),
  condition,
  block,
  (pattern, condition, body): tree.Branch => ({ pattern, condition, body }),
);

const ifForm: Parser<tree.If> = P.seqMap(
  next,
  branch,
  repeatWhile(both(is("else"), second(is("if"))), P.seqMap(next, next, branch, (_else, _if, branch) => branch)),
  after("else", block),
  ({ start }, first, others, otherwise) => {
    const { end } = otherwise ?? (others.at(-1) ?? first).body;
    return { kind: "if", branches: [first, ...others], otherwise, start, end };
  },
);

const arm = P.seqMap(
  pattern,
  after("if", head),
  token("=>"),
  when((state, at) => is("{")(state, at) && !opensRecord(state, at), block, P.lazy(() => statement)),
  (pattern, guard, _, body): tree.Arm => ({ pattern, guard, body }),
);

const matchForm: Parser<tree.Match> = P.seqMap(
  next,
  head,
  recovering(arm, "allowed"),
  ({ start }, subject, { content, end }) => ({ kind: "match", subject, arms: content, start, end }),
);

const errorName = name("a name for the error");
const caught = P.seqMap(
  errorName,
  when(is("name"), errorName),
  (first, last) => last ? { type: first, name: last } : { name: first },
);
const handler = P.seqMap(
  next,
  when(is("("), enclosed("(", caught).map(({ content }) => content), when(is("name"), caught)),
  block,
  (_, caught, body): tree.Handler => ({ ...caught, body }),
);

const startsCleanup = both(isText("finally"), second(is("{")));

const tryForm: Parser<tree.Try> = P.seqMap(
  next,
  block,
  when(
    either(is("catch"), startsCleanup),
    repeatWhile(is("catch"), handler),
    expecting<never>('"catch" or "finally" after the "try" block'),
  ),
  when(startsCleanup, next.then(block)),
  ({ start }, body, handlers, cleanup) => {
    const { end } = cleanup ?? handlers.at(-1)!.body;
    return { kind: "try", body, handlers, cleanup, start, end };
  },
);

const opensTarget = either(is("{"), is("["));

const letStatement = P.seqMap(
  next,
  name("a variable name"),
  after(":", type),
  token("=", '"=" and a value'),
  expression,
  ({ start }, name, type, _, value): tree.Let => ({ kind: "let", name, type, value, start, end: value.end }),
);

const unpackStatement = P.seqMap(
  next,
  unpacking,
  after(":", type),
  token("=", '"=" and a value'),
  expression,
  ({ start }, target, type, _, value): tree.Unpack => ({ kind: "unpack", target, type, value, start, end: value.end }),
);

const returnStatement = P.seqMap(
  next,
  when(startsOperandOnSameLine, expression),
  ({ start, end }, value): tree.Return => ({ kind: "return", value, start, end: value?.end ?? end }),
);

const throwStatement = P.seqMap(
  next,
  expression,
  ({ start }, value): tree.Throw => ({ kind: "throw", value, start, end: value.end }),
);

const jump = (kind: tree.Jump["kind"]) => next.map(({ start, end }): tree.Jump => ({ kind, start, end }));

const whileLoop = P.seqMap(
  next,
  condition,
  block,
  ({ start }, condition, body): tree.While => ({ kind: "while", condition, body, start, end: body.end }),
);

const loopVariable = name("a loop variable");
const forLoop = P.seqMap(
  next,
  when(second(is(",")), loopVariable.skip(next)),
  when(opensTarget, unpacking, loopVariable),
  token("in"),
  head,
  block,
  ({ start }, key, item, _, iterable, body): tree.For => ({
    kind: "for",
    key,
    item,
    iterable,
    body,
    start,
    end: body.end,
  }),
);

const capability = dispatch<tree.Literal>(
  {
    literal,
    name: next.map(({ text, start, end }) => ({
      kind: "literal",
      scalar: { type: "string", value: text },
      start,
      end,
    })),
  },
  expecting("a capability"),
);

const requireStatement = P.seqMap(
  next,
  next,
  dispatch<{ content: tree.Expression[]; end: number }>(
    { "(": commaList("(", expression, "required"), "[": commaList("[", capability, "required") },
    capability.map((only) => ({ content: [only], end: only.end })),
  ),
  ({ start }, _, { content, end }): tree.Require => ({ kind: "require", capabilities: content, start, end }),
);

const namesCapability: Lookahead = (state, at) => /^capabilit(?:y|ies)$/.test(state.peek(at).text);

export const parameters = commaList("(", parameter, "optional");

const functionDeclaration = P.seqMap(
  next,
  name("a function name"),
  parameters,
  after("->", type),
  block,
  ({ start }, name, { content }, returns, body): tree.FunctionDeclaration => (
    { kind: "function", name, parameters: content, returns, body, start, end: body.end }
  ),
);

/** Statements need no separator, so without this check `funtion f() {}` would be three of them. */
const expressionStatement = primitive<tree.Expression>((state, at) => {
  const reply = run(expression, state, at);
  if (!reply.status || reply.value.kind !== "name" || !startsOperandOnSameLine(state, reply.index)) return reply;
  const { text } = reply.value;
  const foreign = FOREIGN_WORDS.get(text);
  const isPrefix = state.tokens[reply.index].start === reply.value.end && (text === "f" || text === "r");
  const hint = isPrefix
    ? prefixHint(text)
    : text === "import" || text === "enum"
    ? `${cite(text)} goes at the top level of a file`
    : text === "export" || text === "pub"
    ? "Leave it out: a module gives all that it declares"
    : text === "from"
    ? 'Write import { a, b } from "lib/x.symbi"'
    : LEADING_WORDS.includes(text)
    ? `${cite(text)} cannot be used like this here`
    : foreign
    ? `Did you mean ${cite(foreign)}?`
    : suggest(text, LEADING_WORDS) ?? `To call it, write ${text}(...)`;
  return failure(reply.index, `an operator or the end of the statement after ${cite(text)}`, hint);
});

const startingWithName = keywords<tree.Statement>({
  function: [isOnSameLine("name"), functionDeclaration],
  fn: [isOnSameLine("name"), functionDeclaration],
  match: [followsMatchKeyword, matchForm],
  require: [namesCapability, requireStatement],
}, expressionStatement);

const strayElse = choose<never>((state, at) =>
  expecting("a statement", `There is no ${state.tokens[at].kind === "else" ? '"if"' : '"try"'} directly before it`)
);

export const statement: Parser<tree.Statement> = dispatch<tree.Statement>({
  name: startingWithName,
  let: when(second(opensTarget), unpackStatement, letStatement),
  if: ifForm,
  try: tryForm,
  while: whileLoop,
  for: forLoop,
  return: returnStatement,
  throw: throwStatement,
  break: jump("break"),
  continue: jump("continue"),
  else: strayElse,
  catch: strayElse,
}, expression);
