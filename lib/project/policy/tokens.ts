/**
 * Cedar's text, as far as it takes to find each rule and each condition. Cedar gives the place of neither.
 *
 * Cedar also recurses on a rule's depth, and once its stack has overflowed it fails for the rest of the process. So a
 * long chain of `||` or `&&` is regrouped before Cedar sees it, and any other rule that deep is refused.
 */

import type { Span } from "../../base/source.ts";

export interface Token extends Span {
  /** Of brackets, the opening one. */
  readonly text: string;
  readonly inner?: readonly Token[];
}

const TOKEN = /\/\/[^\r\n]*|"(?:[^"\\]|\\.)*"|\??\w+|&&|\|\||[=!<>]=|::|\S/gs;
const CLOSERS: Readonly<Record<string, string>> = { "(": ")", "[": "]", "{": "}" };
/** No operator reaches across these. */
const SEPARATORS: ReadonlySet<string> = new Set([",", ":", "if", "then", "else"]);

const LONGEST_CHAIN = 16;
export const MAX_NESTING = 50;
/** Cedar's stack holds about 400 operators, and a bracket takes as much of it as three. */
const MAX_DEPTH = 250;
const DEPTH_OF_BRACKET = 4;

/** Brackets need not match: Cedar will say what is wrong. Undefined if they nest too deep. */
export function tokensOf(text: string): Token[] | undefined {
  const open: { text: string; start: number; end: number; inner: Token[] }[] = [{ text, start: 0, end: 0, inner: [] }];
  for (const { 0: word, index: start } of text.matchAll(TOKEN)) {
    const [around, end] = [open.at(-1)!, start + word.length];
    if (Object.hasOwn(CLOSERS, word)) {
      if (open.push({ text: word, start, end: text.length, inner: [] }) > MAX_NESTING + 1) return undefined;
      around.inner.push(open.at(-1)!);
    } else if (open.length > 1 && word === CLOSERS[around.text]) open.pop()!.end = end;
    else if (!word.startsWith("//")) around.inner.push({ text: word, start, end });
  }
  return open[0].inner;
}

export function split(tokens: readonly Token[], isSeparator: (text: string) => boolean): Token[][] {
  const parts: Token[][] = [[]];
  for (const token of tokens) isSeparator(token.text) ? parts.push([]) : parts.at(-1)!.push(token);
  return parts;
}

export function spanOf(tokens: readonly Token[]): Span {
  return { start: tokens[0].start, end: tokens.at(-1)!.end };
}

/** The operands of an expression's outermost operator, if that is the one. A long chain stays whole. */
export function operandsOf(tokens: readonly Token[], operator: "&&" | "||"): (readonly Token[])[] {
  const isLooser = ({ text }: Token) => text === "if" || (text === "||" && operator === "&&");
  const operands = split(tokens, (text) => text === operator);
  return tokens.some(isLooser) || operands.length > LONGEST_CHAIN ? [tokens] : operands;
}

/** The same expression, with no chain longer than Cedar can take. Parts that have none are not copied. */
export function regrouped(tokens: readonly Token[]): readonly Token[] {
  const inner = tokens.map((token) => {
    const inside = token.inner && regrouped(token.inner);
    return inside === token.inner ? token : { ...token, inner: inside };
  });
  const separators = inner.filter(({ text }) => SEPARATORS.has(text));
  const parts = split(inner, (text) => SEPARATORS.has(text)).map((part) =>
    chain("||", split(part, (text) => text === "||").map((term) => chain("&&", split(term, (text) => text === "&&"))))
  );
  const result = parts.flatMap((part, i) => i < separators.length ? [...part, separators[i]] : part);
  return result.length === tokens.length && inner.every((token, i) => token === tokens[i]) ? tokens : result;
}

function chain(operator: string, operands: readonly Token[][]): Token[] {
  const made = (text: string, inner?: Token[]): Token => ({ text, inner, start: 0, end: 0 });
  if (operands.length <= LONGEST_CHAIN) return operands.flatMap((each, i) => i > 0 ? [made(operator), ...each] : each);
  const groups = Map.groupBy(operands, (_, i) => Math.floor(i / LONGEST_CHAIN)).values();
  return chain(operator, Array.from(groups, (group) => [made("(", chain(operator, group))]));
}

/** Of regrouped tokens. It may take a rule for deeper than it is, and never for shallower. */
export function isTooDeep(tokens: readonly Token[]): boolean {
  return depthOf(tokens) > MAX_DEPTH;
}

function depthOf(tokens: readonly Token[]): number {
  const deepest = (parts: number[]) => parts.reduce((a, b) => Math.max(a, b), 0);
  return deepest(
    split(tokens, (text) => text === ",").map((item) => {
      const operands = split(item, (text) => text === "&&" || text === "||" || SEPARATORS.has(text));
      const inside = (token: Token) => token.inner ? DEPTH_OF_BRACKET + depthOf(token.inner) : 0;
      return operands.length + deepest(operands.map((each) => Math.ceil(each.length / 2) + deepest(each.map(inside))));
    }),
  );
}

export function codeOf(tokens: readonly Token[]): string {
  return tokens.map(({ text, inner }) => inner ? `${text}${codeOf(inner)}${CLOSERS[text]}` : text).join(" ");
}
