/** What `let` and `for` take a value apart into. */

import { cite } from "../../base/text.ts";
import * as tree from "../tree.ts";
import {
  checked,
  commaList,
  dispatch,
  is,
  isString,
  name,
  next,
  P,
  type Parser,
  primitive,
  run,
  second,
  success,
  token,
  when,
  word,
} from "./combinators.ts";
import { literal } from "./types.ts";

const variable = name("a variable name");
const target: Parser<tree.Target> = P.lazy(() => dispatch<tree.Target>({ "{": mapTarget, "[": listTarget }, variable));

/** Parts in brackets, of which the last may be `...rest`. */
function bracketed<Part>(opener: "{" | "[", part: Parser<Part>) {
  const rest = next.then(variable).map((rest) => ({ rest, part: undefined }));
  const list = commaList(opener, when(is("..."), rest, part.map((part) => ({ part, rest: undefined }))), "required");
  return primitive((state, at) => {
    const reply = run(list, state, at);
    if (!reply.status) return reply;
    const { content, start, end } = reply.value;
    const early = content.slice(0, -1).find(({ rest }) => rest)?.rest;
    if (early) state.report(early, `${cite(`...${early.text}`)} takes what is left, so it must come last`);
    const parts = content.flatMap(({ part }) => part === undefined ? [] : [part]);
    return success(reply.index, { parts, rest: content.at(-1)?.rest, start, end });
  });
}

const keyed = P.seqMap(
  when(isString, literal, word("a key")),
  token(":", '":" and a variable name'),
  target,
  (key, _, target): tree.KeyedTarget => ({ key, target }),
);

const mapPart = when(
  (state, at) => isString(state, at) || second(is(":"))(state, at),
  keyed,
  variable.map((target) => ({ target })),
);

const mapTarget = bracketed("{", mapPart).map((found): tree.MapTarget => ({ kind: "map target", ...found }));
const listTarget = bracketed("[", target).map((found): tree.ListTarget => ({ kind: "list target", ...found }));

export const unpacking: Parser<tree.MapTarget | tree.ListTarget> = checked(
  when(is("{"), mapTarget, listTarget),
  (whole, state) => {
    const seen = new Set<string>();
    for (const name of tree.namesIn(whole)) {
      if (seen.has(name.text)) state.report(name, `Duplicate variable ${cite(name.text)}`);
      seen.add(name.text);
    }
  },
);
