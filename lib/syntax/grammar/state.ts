import type { Diagnostic } from "../../base/diagnostic.ts";
import { MAX_NESTING } from "../../base/limits.ts";
import type { Source, Span } from "../../base/source.ts";
import { cite } from "../../base/text.ts";
import { MAX_DIAGNOSTICS, type Token } from "../lexer.ts";

/**
 * What a line break and a brace mean at the present place.
 * - `statement`: a line break can end an expression.
 * - `bracket`: line breaks are plain space.
 * - `head`: as `bracket`, between a keyword and its block, where `name {}` is not a record.
 * - `subject`: as `statement`, in what a rule is about, where `or` and its like are free words and no operators.
 */
export type Layout = "statement" | "bracket" | "head" | "subject";

/** Thrown to end a parse that is not worth recovering. Its cause has been reported. */
export class Abandoned extends Error {}

/** Everything that changes during one parse. The grammar itself is built once and holds nothing. */
export class ParseState {
  layout: Layout = "statement";
  depth = 0;
  /** How many of the diagnostics more text could mend. */
  errorsAtEnd = 0;
  #lastFailure = -1;

  constructor(readonly source: Source, readonly tokens: readonly Token[], readonly diagnostics: Diagnostic[]) {}

  /** Looking past the end finds the end. */
  peek(at: number): Token {
    return this.tokens[at < this.tokens.length ? at : this.tokens.length - 1];
  }

  /** Whether a line break before this token ends what came before it. */
  breaksBefore(at: number): boolean {
    return (this.layout === "statement" || this.layout === "subject") && this.tokens[at].startsLine;
  }

  report(span: Span, message: string, hint?: string): void {
    if (this.diagnostics.length >= MAX_DIAGNOSTICS) throw new Abandoned();
    this.diagnostics.push({
      severity: "error",
      code: "syntax",
      message,
      hint,
      location: { source: this.source, span },
    });
  }

  /** Reports a parser's failure, once for a token however many enclosing parsers fail on it. */
  reportExpected(at: number, expected: string, hint?: string): void {
    const token = this.tokens[at];
    if (at === this.#lastFailure) return;
    this.#lastFailure = at;
    // The lexer has already said what is wrong with an invalid token.
    if (token.kind === "invalid" || (token.kind === "end" && this.tokens[at - 1]?.kind === "invalid")) return;
    const found = token.kind === "template middle" || token.kind === "template tail" ? "}" : token.text;
    if (token.kind !== "end") return this.report(token, `Expected ${expected}, found ${cite(found)}`, hint);
    this.errorsAtEnd++;
    const { end } = this.tokens[at - 1];
    this.report({ start: end, end }, `Expected ${expected}, found the end of the input`, hint);
  }

  checkDepth(at: number, extra = 0): void {
    if (this.depth + extra <= MAX_NESTING) return;
    this.diagnostics.push(tooDeep(this.source, this.tokens[at]));
    throw new Abandoned();
  }
}

export function tooDeep(source: Source, span: Span): Diagnostic {
  return {
    severity: "error",
    code: "limit",
    message: `Nesting is deeper than the limit of ${MAX_NESTING} levels`,
    hint: "Move inner parts into variables or functions",
    location: { source, span },
  };
}
