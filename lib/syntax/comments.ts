/** Comments that mean something: those that describe a declaration, and those meant as Python's floor division. */

import type { Diagnostic } from "../base/diagnostic.ts";
import type { Source, Span } from "../base/source.ts";
import type { Token } from "./lexer.ts";

export const NO_DIVISION = '"//" begins a comment, and does not divide';

export interface TrailingComment extends Span {
  /** What stands before it on its line. */
  readonly operand: Token;
  /** Without the slashes. */
  readonly text: string;
}

/** The `//` comments that directly follow what could be a number. */
export function commentsAfterOperands(
  source: Source,
  tokens: readonly Token[],
  comments: readonly Span[],
): TrailingComment[] {
  let at = 0;
  return comments.flatMap(({ start, end }) => {
    while (tokens[at + 1]?.start < start) at++;
    const operand = tokens[at];
    const isNumeral = operand.scalar?.type === "integer" || operand.scalar?.type === "number";
    if (operand.end > start || !(isNumeral || ["name", ")", "]"].includes(operand.kind))) return [];
    const isTrailing = source.text.startsWith("//", start) && !/[^ \t]/.test(source.text.slice(operand.end, start));
    return isTrailing ? { start, end, operand, text: source.text.slice(start + 2, end) } : [];
  });
}

/** For a text that does not parse. In `xs[n // 2]`, the cause is the comment, and no further line would mend it. */
export function swallowedBrackets(source: Source, tokens: readonly Token[], comments: readonly Span[]): Diagnostic[] {
  const swallowing = commentsAfterOperands(source, tokens, comments)
    .find(({ text }) => /^ *[\w.]+(?:\([^()]*\))?(?: *(?:[-+*/%,<>]|[<>=!]=) *[\w.]+)* *(?:[)\]}]|\{ *$)/.test(text));
  if (!swallowing) return [];
  const location = { source, span: { start: swallowing.start, end: swallowing.end } };
  return [{ severity: "error", code: "syntax", message: NO_DIVISION, hint: "Write floor(a / b)", location }];
}

/** The comments that end on the line before the declaration at `start`, without their marks. */
export function commentAbove(source: Source, start: number): string {
  let line = source.lineAround(start);
  if (source.slice({ start: line.start, end: start }).trim() !== "") return "";
  const lines: string[] = [];
  for (let inBlock = false; line.start > 1;) {
    const text = source.slice(line = source.lineAround(line.start - 1)).trim();
    inBlock ||= text.endsWith("*/") && !/^[^/*].*\/\*/.test(text);
    if (!inBlock && !/^(?:#|\/\/)/.test(text)) break;
    lines.unshift(text.replace(/\*\/$/, "").replace(/^(?:#+|\/\/+|\/?\*+) ?/, "").trimEnd());
    if (text.includes("/*")) inBlock = false;
  }
  return lines.join("\n").trim();
}

/** What describes a field or a value of an enum: the comments above it, or else the one that ends its line. */
export function commentOn(source: Source, { start, end }: Span): string {
  const mark = /[ \t]*(?:,[ \t]*)?(?:(?:#+|\/\/+)(.*)|\/\*+(.*?)\*\/[ \t,]*$)/my;
  mark.lastIndex = end;
  const [, line, block] = mark.exec(source.text) ?? [];
  return commentAbove(source, start) || (line ?? block ?? "").trim();
}
