import type * as tree from "../tree.ts";
import {
  choose,
  commaList,
  expecting,
  isString,
  isText,
  type Lookahead,
  name,
  next,
  P,
  type Parser,
  when,
} from "./combinators.ts";
import { opensRecord } from "./expressions.ts";
import { literal } from "./types.ts";

const FORMS = 'Write import "lib/x.symbi", import { a, b } from "lib/x.symbi", or import text from "prompt.md"';

/** `import` is also a name, so `import {a: 1}` is a record of that type, and `import * 2` a product. */
export const followsImportKeyword: Lookahead = (state, at) => {
  const { kind, startsLine } = state.peek(at);
  if (startsLine) return false;
  if (kind === "*") return isText("as")(state, at + 1) || isText("from")(state, at + 1) && isString(state, at + 2);
  if (kind !== "{") return kind === "name" || isString(state, at);
  return state.peek(at + 1).kind === "}" ? isText("from")(state, at + 2) : !opensRecord(state, at);
};

const path = when(isString, literal, expecting<never>("a path in quotes", FORMS));
const origin = when(isText("from"), next.then(path), expecting<never>('"from" and a path', FORMS));

const importedName = P.seqMap(
  name("a name to import"),
  when(isText("as"), next.then(name('a name after "as"'))),
  (name, alias): tree.ImportedName => ({ name, alias }),
);

type Clause = Pick<tree.Import, "names" | "variable" | "path">;

const everything = path.map((path) => ({ path }));
const some = P.seqMap(
  commaList("{", importedName, "required"),
  origin,
  ({ content }, path) => ({ names: content, path }),
);
const text = P.seqMap(name("a name"), origin, (variable, path) => ({ variable, path }));

export const importDeclaration: Parser<tree.Import> = P.seqMap(
  next,
  choose<Clause>(({ tokens }, at) => tokens[at].kind === "{" ? some : tokens[at].kind === "name" ? text : everything),
  ({ start }, clause) => ({ kind: "import", ...clause, start, end: clause.path.end }),
);
