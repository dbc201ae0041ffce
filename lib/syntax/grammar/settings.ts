/** The declarative parts of both dialects: blocks of settings, and policies. */

import type { Span } from "../../base/source.ts";
import { cite } from "../../base/text.ts";
import type * as tree from "../tree.ts";
import {
  after,
  both,
  checked,
  dispatch,
  either,
  expecting,
  failure,
  is,
  isOnSameLine,
  keywords,
  type Lookahead,
  name,
  nested,
  next,
  P,
  type Parser,
  primitive,
  second,
  success,
  token,
  when,
  word,
} from "./combinators.ts";
import { secret } from "./expressions.ts";
import { recovering } from "./recovery.ts";
import type { ParseState } from "./state.ts";
import { expression, list, record } from "./statements.ts";
import { literal, negativeLiteral, path } from "./types.ts";

const EFFECTS: readonly string[] = ["allow", "deny", "require", "audit"] satisfies tree.Rule["effect"][];

const startsRule: Lookahead = (state, at) => EFFECTS.includes(state.tokens[at].text) && is(":")(state, at + 1);

const qualifier: Parser<Span | undefined> = primitive((state, first) => {
  const { tokens } = state;
  const ends = (at: number) =>
    tokens[at].startsLine || ["if", "}", "{", ";", "end"].includes(tokens[at].kind) || startsRule(state, at) ||
    (tokens[at].kind === "," && (at === first || startsRule(state, at + 1)));
  let at = first;
  while (!ends(at)) at = Math.max(at, tokens[at].partner) + 1;
  return success(at, at > first ? { start: tokens[first].start, end: tokens[at - 1].end } : undefined);
});

/** In `deny: read or write` and `require: mfa and approval`, words name things, and `or` joins no values. */
const statesCondition: Lookahead = (state, at) =>
  state.tokens[at - 2].text === "require" && !/^(?:and|or)$/.test(state.peek(at + 1).text);

const rule = when(
  startsRule,
  P.seqMap(
    next.skip(next),
    when(statesCondition, expression, nested(expression, "subject")),
    qualifier,
    after("if", expression),
    qualifier,
    ({ text, start }, subject, before, guard, behind): tree.Rule => ({
      kind: "rule",
      effect: text as tree.Rule["effect"],
      subject,
      guard,
      qualifiers: [before, behind].filter((span) => span !== undefined),
      start,
      end: (behind ?? guard ?? before ?? subject).end,
    }),
  ),
  expecting<never>("a rule", 'A rule begins with "allow:", "deny:", "require:" or "audit:"'),
);

export const policy: Parser<tree.Policy> = P.seqMap(
  next,
  name("a policy name"),
  recovering(rule, "allowed"),
  ({ start }, name, { content, end }) => ({ kind: "policy", name, rules: content, start, end }),
);

/** Not a whole expression: with the separator optional, `filter ["a"]` and `agent x filter { }` would run together. */
const settingValue = dispatch<tree.Expression>({
  "literal": literal,
  "-": negativeLiteral,
  "[": list,
  "{": record,
  "secret": secret,
  "name": when(
    second(either(is(":"), is("="))),
    primitive<never>((_, at) => failure(at, "a value", "The setting before this one has no value")),
    path("a value"),
  ),
}, expecting("a value"));

export const setting: Parser<tree.Setting> = P.seqMap(
  word('a setting or "}"'),
  when(either(is(":"), is("=")), next),
  settingValue,
  (key, _, value) => ({ kind: "setting", key, value, start: key.start, end: value.end }),
);

export const namedBlock: Lookahead = both(isOnSameLine("name"), second(is("{")));

const sectionMember = keywords<tree.Section["members"][number]>(
  { policy: [namedBlock, policy] },
  when(second(is("{")), P.lazy(() => section), setting),
);

export const section: Parser<tree.Section> = P.seqMap(
  word("a block"),
  when(is("name"), name("a name")),
  checked(recovering(sectionMember, "allowed"), ({ content }, state) => refuseDuplicates(content, state)),
  (key, name, { content, end }) => ({ kind: "section", key, name, members: content, start: key.start, end }),
);

export const attribute: Parser<tree.Setting> = setting.skip(when(is(","), token(",")));

const CONSTRAINT_BLOCKS: readonly string[] = ["security", "resources", "policies", "constraints"];

/** If the last of two constraints silently won, a reader could be misled about an agent's rights. */
export function refuseDuplicates(members: readonly tree.AgentMember[], state: ParseState): void {
  const seen = new Set<string>();
  for (const member of members) {
    if (member.kind !== "setting" && member.kind !== "section") continue;
    const { text } = member.key;
    if (text !== "capabilities" && !(member.kind === "section" && CONSTRAINT_BLOCKS.includes(text))) continue;
    const what = text === "capabilities" ? "list" : "block";
    if (seen.has(text)) state.report(member.key, `Duplicate ${cite(text)} ${what}`, `Merge the two into one ${what}`);
    seen.add(text);
  }
}
