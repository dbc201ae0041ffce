/**
 * Syntax that Symbiont would reject. It has a parser for each dialect, and symbi reads more than both. A file is
 * portable if either would take all of it. Otherwise each kind of obstacle is pointed out once, for the nearer dialect.
 */

import type { Span } from "../../base/source.ts";
import { findRoles } from "../../syntax/format/roles.ts";
import type { Token } from "../../syntax/lexer.ts";
import type { Program } from "../../syntax/parse.ts";
import * as tree from "../../syntax/tree.ts";
import { type AnyNode, walk } from "../../syntax/walk.ts";
import type { Document } from "../document.ts";
import type { Part, Unit } from "../unit.ts";
import type { Finding } from "./finding.ts";

/** The first place of each kind. */
type Obstacles = Map<string, Span>;

/** A node, with what is around it. */
interface Place {
  readonly parent?: AnyNode;
  readonly field: string;
  /** The node's first token, and the one after its last. */
  readonly first: Token;
  readonly next?: Token;
  readonly tokenAt: (offset: number) => Token;
}

interface Dialect {
  readonly name: string;
  /** These give the name of an obstacle, if there is one. */
  node(node: AnyNode, place: Place): string | false | undefined;
  token(token: Token): string | false | undefined;
  comment(text: string): string | false;
  /** What is wrong with the space between tokens, if that matters. */
  layout?(program: Program): Obstacles;
}

const TEST = 'a "test" block';

const isUntyped = ({ type }: tree.Parameter) => !type;

function inNeither(node: AnyNode, { parent, first, tokenAt }: Place): string | false | undefined {
  if (node.kind === "function" && first.text === "fn") return '"fn"';
  if (node.kind === "function" && parent?.kind === "block") return "a function inside a function";
  if (node.kind === "behavior" && parent?.kind === "agent") return "a behavior inside an agent";
  if (node.kind === "function" || node.kind === "agent" || node.kind === "behavior") {
    return node.parameters.some(isUntyped) && "a parameter without a type";
  }
  if (node.kind === "test") return TEST;
  if (["while", "throw", "import", "enum"].includes(node.kind)) return `"${node.kind}"`;
  if (node.kind === "try" && node.cleanup) return '"finally"';
  if (node.kind === "slice") return "a slice";
  if (node.kind === "map target" || node.kind === "list target") return "taking a value apart";
  if (node.kind === "binary") {
    const [{ operator }] = node.rest;
    if (node.rest.some((each) => each.operator === "not in")) return '"not in"';
    if (node.rest.some(({ start }) => /^(?:and|or)$/.test(tokenAt(start).text))) {
      return operator === "&&" ? '"and"' : '"or"';
    }
  }
  return (node.kind === "conditional" && '"?" with ":"') ||
    (node.kind === "type" && node.optional && "an optional type");
}

function inNeitherToken({ kind, text, scalar }: Token): string | false {
  if (["??", "::", "?.", "..."].includes(kind)) return `"${kind}"`;
  if (text.startsWith("`")) return "a template";
  if (text.startsWith('"""')) return "a raw string";
  if (kind === "=" && text === ">=") return '">" and "=" without a space between them';
  if (kind === "secret") return text.startsWith("$") && "a $ secret";
  return scalar?.type !== "string" && /^(?:0x|[\d_.]+e[-+]?\d)/i.test(text) &&
    "a numeral in hexadecimal or with an exponent";
}

const CANONICAL: Dialect = {
  name: "canonical",
  comment: (text) => text.startsWith("/*") && "a block comment",
  token: ({ kind, text, scalar }) =>
    (kind === "name" && /[^\w]/.test(text) && "a name that is not ASCII") ||
    (scalar?.type === "quantity" && !/^\d+(?:[smhdwy]|months|\.(?:seconds|minutes|hours))$/.test(text) && "this unit"),

  node(node, { parent, field, first, next }): string | false | undefined {
    if (!parent && !tree.isDeclaration(node as tree.Item)) return "a statement at top level";
    if (parent?.kind === "agent" && field === "members" && !["policy", "with", "function"].includes(node.kind)) {
      if (first.text !== "capabilities") {
        return node.kind === "setting" || node.kind === "section"
          ? `"${first.text}" in an agent`
          : 'a statement outside "with"';
      }
    }
    const endsInBlock = ["if", "for", "while", "match", "try", "function"].includes(node.kind);
    const isValueOfBlock = next?.kind === "}" && !["let", "return", "assignment"].includes(node.kind);
    if (field === "statements" && !endsInBlock && !isValueOfBlock && next?.kind !== ";") {
      return 'a statement without ";"';
    }
    switch (node.kind) {
      case "behavior":
      case "require":
        return `"${node.kind}"`;
      case "struct":
        return first.text === "struct" && '"struct"';
      case "let":
        return node.type && 'a type on "let"';
      case "function":
        return node.parameters.some(({ fallback }) => fallback) && "a default value";
      case "lambda":
        return (first.kind === "(" || node.body.kind === "block") && "a lambda other than x => value";
      case "for":
        return node.key && '"for" with two names';
      case "match":
        return (field !== "statements" ||
          node.arms.some(({ guard, pattern }) => guard || pattern.kind === "variant")) && 'this form of "match"';
      case "rule":
        return (node.qualifiers.length > 0 || next?.kind === ";" || next?.kind === ",") && "more after a rule";
      case "section":
        return !parent && (node.key.text === "metadata") === (node.name !== undefined) &&
          `this "${node.key.text}" block`;
      default:
        return false;
    }
  },
};

/** Besides those that symbi reserves too. */
const REPL_KEYWORDS: ReadonlySet<string> = new Set(
  `agent behavior function struct require capability capabilities name version author description resources security
  policies input output steps memory cpu network storage tier sandbox timeout retry failure allow strict moderate
  permissive terminate restart escalate ignore match check invoke policy has`.split(/\s+/),
);

const REPL: Dialect = {
  name: "REPL",
  comment: (text) => text.startsWith("#") && 'a "#" comment',
  layout: misplacedBreaks,
  token({ kind, text, scalar }): string | false | undefined {
    if ([";", "=>", "in", "not", "+=", "-=", "*=", "/=", "%=", "secret"].includes(kind)) {
      return kind === "secret" ? "a secret" : `"${kind}"`;
    }
    return scalar && /^\d/.test(text) && !/^\d+(?:\.\d+)?(?:ms|[smhd]|[KMGT]?B)?$/.test(text) && "this numeral";
  },

  node(node, { parent, field, first }): string | false | undefined {
    if (["for", "match", "try", "break", "continue", "policy", "with", "alias"].includes(node.kind)) {
      return `"${first.text}"`;
    }
    switch (node.kind) {
      case "name":
        return REPL_KEYWORDS.has(node.text) && parent?.kind !== "setting" && parent?.kind !== "section" &&
          `"${node.text}" as a name`;
      case "section":
        return !["security", "resources", "policies"].includes(node.key.text) && `"${node.key.text}"`;
      case "agent":
        return (node.parameters.length > 0 ||
          node.members.some(({ kind }) => !["setting", "section", "behavior"].includes(kind))) && "an agent with code";
      case "if":
        return field !== "statements" && '"if" as a value';
      case "record":
        return node.type && "a typed record";
      case "call":
        return node.args.some(({ name }) => name) && "a named argument";
      default:
        return false;
    }
  },
};

/** The REPL dialect skips line breaks and comments only around the elements of a body or of a list of parameters. */
function misplacedBreaks({ items, tokens, comments }: Program): Obstacles {
  const { elements, recordEnds } = findRoles(items, tokens);
  const parameters = new Set<number>();
  walk(items, (node) => {
    if (node.kind !== "function" && node.kind !== "agent" && node.kind !== "behavior") return;
    for (const { name } of node.parameters) parameters.add(name.start);
  });
  const closesParameters = ({ kind, partner }: Token) =>
    kind === ")" && /^(?:function|fn|agent)$/.test(tokens[partner - 2]?.text);
  const mayFollowBreak = (token: Token) =>
    elements.has(token.start) || parameters.has(token.start) || token.kind === "end" || token.kind === ";" ||
    (token.kind === "}" && !recordEnds.has(token.end)) || closesParameters(token);

  const found: Obstacles = new Map();
  const broken = tokens.find((token) => token.startsLine && !mayFollowBreak(token));
  if (broken) found.set("a line break here", broken);
  const comment = comments.find(({ end }) => {
    const next = tokenFrom({ tokens }, end);
    return !next.startsLine && !mayFollowBreak(next);
  });
  if (comment) found.set("a comment here", comment);
  return found;
}

const DIALECTS = [CANONICAL, REPL];

/** By part. */
export function unportableSyntax({ parts }: Document): Map<Part, Finding[]> {
  const found = DIALECTS.map((_, i) => {
    const firsts = new Map<string, { part: Part; span: Span }>();
    for (const part of parts) {
      for (const [what, span] of part.unit.fact(obstaclesIn)[i]) {
        if (!firsts.has(what)) firsts.set(what, { part, span });
      }
    }
    return firsts;
  });
  const [canonical, repl] = found;
  // A behavior marks the REPL dialect, however many obstacles that has.
  const nearer = Number(repl.size < canonical.size || canonical.has('"behavior"'));
  const findings = new Map<Part, Finding[]>();
  // A file with tests is not meant for Symbiont, so that says it all.
  for (const [what, { part, span }] of [...found[nearer]].filter(([what]) => what === TEST || !repl.has(TEST))) {
    const message = `Symbiont's own parser of the ${DIALECTS[nearer].name} dialect would reject ${what}`;
    findings.set(part, [...findings.get(part) ?? [], { severity: "hint", code: "portability", message, span }]);
  }
  return findings;
}

function obstaclesIn({ program }: Unit): Obstacles[] {
  if (program.status !== "complete") return DIALECTS.map(() => new Map());
  const found = DIALECTS.map(({ layout }): Obstacles => layout?.(program) ?? new Map());
  const note = (span: Span, find: (dialect: Dialect) => string | false | undefined) =>
    DIALECTS.forEach((dialect, i) => {
      const what = find(dialect);
      if (what && !found[i].has(what)) found[i].set(what, span);
    });
  const { source, items, tokens, comments } = program;
  for (const span of comments) note(span, (dialect) => dialect.comment(source.slice(span)));
  for (const token of tokens) note(token, (dialect) => inNeitherToken(token) || dialect.token(token));
  const tokenAt = (offset: number) => tokenFrom(program, offset);
  walk(items, (node, parent, field) => {
    const place = { parent, field, first: tokenAt(node.start), next: tokenAt(node.end), tokenAt };
    note(place.first, (dialect) => inNeither(node, place) || dialect.node(node, place));
  });
  return found;
}

/** The first that starts at an offset or after it. */
function tokenFrom({ tokens }: Pick<Program, "tokens">, offset: number): Token {
  let [low, high] = [0, tokens.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (tokens[middle].start < offset) low = middle + 1;
    else high = middle;
  }
  return tokens[low];
}
