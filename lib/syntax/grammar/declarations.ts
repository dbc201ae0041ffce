import { cite } from "../../base/text.ts";
import * as tree from "../tree.ts";
import {
  after,
  both,
  checked,
  commaList,
  dispatch,
  either,
  expecting,
  is,
  isOnSameLine,
  isString,
  keywords,
  type Lookahead,
  name,
  next,
  P,
  type Parser,
  primitive,
  repeatWhile,
  run,
  second,
  success,
  token,
  when,
  word,
} from "./combinators.ts";
import { followsImportKeyword, importDeclaration } from "./imports.ts";
import { recovering } from "./recovery.ts";
import { attribute, namedBlock, policy, refuseDuplicates, section, setting } from "./settings.ts";
import { block, parameter, parameters, statement } from "./statements.ts";
import { literal, type } from "./types.ts";

const named = isOnSameLine("name");

type BehaviorPart = { readonly key: tree.Name; readonly fields?: tree.Parameter[]; readonly body?: tree.Block };

const partKey = word("a part");
const fieldsPart = P.seqMap(
  partKey,
  commaList("{", parameter, "optional"),
  (key, { content }) => ({ key, fields: content }),
);
const always: Lookahead = () => true;
const behaviorPart = keywords<BehaviorPart>({
  input: [always, fieldsPart],
  output: [always, fieldsPart],
  steps: [always, P.seqMap(partKey, block, (key, body) => ({ key, body }))],
}, expecting('"input", "output" or "steps"', "A behavior's statements go in steps { ... }"));

const behaviorParts = P.seq(next, name("a behavior name"), recovering(behaviorPart, "allowed"));

const behavior = primitive<tree.Behavior>((state, at) => {
  const errors = state.diagnostics.length;
  const reply = run(behaviorParts, state, at);
  if (!reply.status) return reply;
  const [{ start }, name, { content, end }] = reply.value;
  const parts = new Map<string, BehaviorPart>();
  for (const part of content) {
    if (parts.has(part.key.text)) state.report(part.key, `Duplicate ${cite(part.key.text)} block`);
    parts.set(part.key.text, part);
  }
  if (!parts.has("steps") && state.diagnostics.length === errors) {
    state.report(name, `Behavior ${cite(name.text)} has no steps block`, "Add steps { ... }");
  }
  return success(reply.index, {
    kind: "behavior",
    name,
    parameters: parts.get("input")?.fields ?? [],
    outputs: parts.get("output")?.fields ?? [],
    body: parts.get("steps")?.body ?? { kind: "block", statements: [], start: end, end },
    start,
    end,
  });
});

const titled = both(isOnSameLine("literal"), isString);

const test = P.seqMap(next, next, block, ({ start }, title, body): tree.Test => ({
  kind: "test",
  title: { kind: "literal", scalar: title.scalar!, start: title.start, end: title.end },
  body,
  start,
  end: body.end,
}));

const field = P.seqMap(word('a field or "}"'), after(":", type), (name, type): tree.Parameter => ({ name, type }));
const fields = commaList("{", field, "optional");

const struct = P.seqMap(
  next,
  name("a struct name"),
  fields,
  ({ start }, name, { content, end }): tree.Struct => ({ kind: "struct", name, fields: content, start, end }),
);

const enumeration = checked(
  P.seqMap(
    next,
    name("an enum name"),
    commaList("{", when(isString, literal, word('a word, a string or "}"')), "optional"),
    ({ start }, name, { content, end }): tree.Enum => ({ kind: "enum", name, cases: content, start, end }),
  ),
  ({ name, cases }, state) => {
    if (cases.length === 0) state.report(name, `Enum ${cite(name.text)} has no values`);
    const seen = new Set<string>();
    for (const each of cases) {
      const text = tree.wordOf(each)!;
      if (seen.has(text)) state.report(each, `Duplicate value ${cite(text)}`);
      seen.add(text);
    }
  },
);

const typeDeclaration = P.seqMap(
  next,
  name("a type name"),
  token("="),
  when(is("{"), fields, type),
  ({ start }, name, _, body): tree.Struct | tree.Alias =>
    "content" in body
      ? { kind: "struct", name, fields: body.content, start, end: body.end }
      : { kind: "alias", name, type: body, start, end: body.end },
);

const withBlock = P.seqMap(
  next,
  repeatWhile(is("name"), attribute),
  block,
  ({ start }, attributes, body): tree.With => ({ kind: "with", attributes, body, start, end: body.end }),
);

type Keyword<T> = readonly [Lookahead, Parser<T>];

function each<T>(words: readonly string[], keyword: Keyword<T>): Record<string, Keyword<T>> {
  return Object.fromEntries(words.map((word) => [word, keyword]));
}

const NAMED_SECTIONS = each(["memory", "webhook", "schedule", "channel"], [either(named, is("{")), section]);

/** These are settings even with `=`. Any other `name = value` in an agent is an assignment. */
export const AGENT_SETTINGS: readonly string[] = ["name", "version", "author", "description", "capabilities"];

const agentMember = dispatch<tree.AgentMember>({
  name: keywords<tree.AgentMember>({
    ...each(AGENT_SETTINGS, [either(is("="), either(is("["), is("literal"))), setting]),
    ...NAMED_SECTIONS,
    policy: [namedBlock, policy],
    behavior: [named, behavior],
    with: [either(is("name"), is("{")), withBlock],
  }, when(second(is("{")), section, when(second(is(":")), setting, statement))),
}, statement);

const agent = P.seqMap(
  next,
  name("an agent name"),
  when(is("("), parameters),
  after("->", type),
  checked(recovering(agentMember, "allowed"), ({ content }, state) => refuseDuplicates(content, state)),
  ({ start }, name, parameters, returns, { content, end }): tree.Agent => (
    { kind: "agent", name, parameters: parameters?.content ?? [], returns, members: content, start, end }
  ),
);

/** One top-level declaration or statement. */
export const item: Parser<tree.Item> = keywords<tree.Item>({
  ...NAMED_SECTIONS,
  ...each(["metadata", "with", "capabilities"], [is("{"), section]),
  agent: [named, agent],
  behavior: [named, behavior],
  struct: [named, struct],
  enum: [named, enumeration],
  import: [followsImportKeyword, importDeclaration],
  type: [both(named, second(either(is("="), is("end")))), typeDeclaration],
  policy: [named, policy],
  test: [titled, test],
}, statement);
