/** A program as the pieces that the formatter never looks inside, and the space that belongs between two on a line. */

import type { Source, Span } from "../../base/source.ts";
import type { Token, TokenKind } from "../lexer.ts";
import type { Roles } from "./roles.ts";

export interface Atom extends Span {
  /** `words` are those after a rule, which are kept as written. So is all of a template, as one literal. */
  readonly kind: TokenKind | "comment" | "words" | "finally";
  readonly text: string;
  /** How many line breaks stood before it. */
  readonly breaks: number;
  readonly inType: boolean;
  /** Of a bracket: what the pair holds, and whether it was written over several lines. */
  readonly pair?: { readonly isBody: boolean; readonly tall: boolean };
}

export function* atomsOf(
  source: Source,
  tokens: readonly Token[],
  comments: readonly Span[],
  roles: Roles,
): Generator<Atom, undefined> {
  const lineOf = (offset: number) => source.lineAround(offset).start;
  let [reached, typeEnd] = [0, 0];
  for (const piece of inOrder(tokens, comments)) {
    if (piece.start < reached) continue;
    const words = roles.qualifiers.get(piece.start);
    const isTemplate = piece.kind === "template head";
    const { start, end } = words ?? (isTemplate ? { start: piece.start, end: tokens[piece.partner].end } : piece);
    typeEnd = roles.types.get(start)?.end ?? typeEnd;
    const other = words || isTemplate ? undefined : tokens[piece.partner];
    const isBody = (piece.kind === "{" || piece.kind === "}") && !roles.recordEnds.has(Math.max(end, other?.end ?? 0));
    yield {
      kind: words ? "words" : isTemplate ? "literal" : roles.cleanups.has(start) ? "finally" : piece.kind,
      text: source.slice({ start, end }),
      start,
      end,
      breaks: reached === start ? 0 : source.slice({ start: reached, end: start }).split(/\r\n?|\n/).length - 1,
      inType: start < typeEnd,
      pair: other && { isBody, tall: lineOf(start) !== lineOf(other.start) },
    };
    reached = end;
  }
}

function* inOrder(
  tokens: readonly Token[],
  comments: readonly Span[],
): Generator<Span & { kind: Atom["kind"]; partner: number }> {
  let next = 0;
  for (const token of tokens) {
    while (comments[next]?.start < token.start) yield { ...comments[next++], kind: "comment", partner: -1 };
    if (token.kind !== "end") yield* separated(token);
  }
}

/** The ">=" of `list<T>= []` is two symbols. */
export function separated(token: Token): Token[] {
  if (token.kind !== "=" || token.text !== ">=") return [token];
  const middle = token.start + 1;
  return [{ ...token, kind: ">", text: ">", end: middle }, { ...token, text: "=", start: middle }];
}

export function isOpener({ kind }: Atom): boolean {
  return kind === "(" || kind === "[" || kind === "{";
}

export function isCloser({ kind }: Atom): boolean {
  return kind === ")" || kind === "]" || kind === "}";
}

/** It goes on with the statement whose block has just ended. */
export function followsBlock({ kind }: Atom): boolean {
  return kind === "else" || kind === "catch" || kind === "finally";
}

export function isSpaced(left: Atom, right: Atom, roles: Roles): boolean {
  if (left.kind === "comment" || right.kind === "comment" || right.kind === "words") return true;
  if (isOpener(left)) return left.pair!.isBody && right.kind !== "}";
  if (isCloser(right)) return right.pair!.isBody;
  // Joined, `5 .seconds` and `vault://a .b` would each be one token.
  if (right.kind === ".") return left.end < right.start && (left.kind === "secret" || /^\d/.test(left.text));
  if (left.kind === "?." || right.kind === "?." || left.kind === "..." || roles.upperBounds.has(right.start)) {
    return false;
  }
  if (right.kind === ":") return roles.consequents.has(left.end);
  if (right.kind === "," || right.kind === ";" || right.kind === "::" || left.kind === "." || left.kind === "::") {
    return false;
  }
  if (right.inType && ["<", ">", "?"].includes(right.kind) || (left.inType && left.kind === "<")) return false;
  if (roles.prefixes.has(left.start)) return left.kind === "not";
  if (right.kind === "(" && /^capabilit(?:y|ies)$/.test(left.text)) return false;
  return !((right.kind === "(" || right.kind === "[") && roles.applied.has(left.end));
}
