import { byPosition, type Diagnostic } from "../base/diagnostic.ts";
import { exceedsSourceLimit, MAX_TOKENS } from "../base/limits.ts";
import type { Source, Span } from "../base/source.ts";
import { swallowedBrackets } from "./comments.ts";
import { item } from "./grammar/declarations.ts";
import { attempt } from "./grammar/recovery.ts";
import { Abandoned, ParseState } from "./grammar/state.ts";
import { lex, type Token } from "./lexer.ts";
import type { Item } from "./tree.ts";

/** Broken source still has a tree: it holds every declaration and statement that could be read. */
export interface Program {
  readonly source: Source;
  readonly items: readonly Item[];
  readonly tokens: readonly Token[];
  readonly comments: readonly Span[];
  readonly diagnostics: readonly Diagnostic[];
  /** `incomplete` when the only thing wrong is that the text stops too soon. */
  readonly status: "complete" | "incomplete" | "invalid";
  /** Whether text after it could change how it is read, even from a line that starts a declaration. */
  readonly isOpen: boolean;
}

export const SOURCE_TOO_LARGE: Diagnostic = {
  severity: "error",
  code: "limit",
  message: "The source is larger than the limit of 16MB",
};

const TOO_MANY_TOKENS: Diagnostic = {
  ...SOURCE_TOO_LARGE,
  message: `The source has more than the limit of ${MAX_TOKENS / 1e6} million tokens`,
};

function refused(source: Source, diagnostic: Diagnostic): Program {
  const diagnostics = [{ ...diagnostic, location: { source, span: { start: 0, end: 0 } } }];
  return { source, items: [], tokens: [], comments: [], diagnostics, status: "invalid", isOpen: false };
}

export function parse(source: Source): Program {
  if (exceedsSourceLimit(source.text)) return refused(source, SOURCE_TOO_LARGE);
  const { tokens, comments, diagnostics, unterminatedAt, hasOpenBracket, hasTooManyTokens } = lex(source);
  if (hasTooManyTokens) return refused(source, TOO_MANY_TOKENS);
  const state = new ParseState(source, tokens, [...diagnostics]);
  const items: Item[] = [];
  try {
    for (let at = 0; tokens[at].kind !== "end";) {
      const { value, index } = tokens[at].kind === ";" ? { value: undefined, index: at + 1 } : attempt(item, state, at);
      if (value) items.push(value);
      at = index;
    }
  } catch (thrown) {
    if (!(thrown instanceof Abandoned)) throw thrown;
  }
  if (state.diagnostics.length > 0) state.diagnostics.push(...swallowedBrackets(source, tokens, comments));
  const errors = state.diagnostics.sort(byPosition);
  const mendable = state.errorsAtEnd + (unterminatedAt === undefined ? 0 : 1);
  const status = errors.length === 0 ? "complete" : errors.length === mendable ? "incomplete" : "invalid";
  return { source, items, tokens, comments, diagnostics: errors, status, isOpen: mendable > 0 || hasOpenBracket };
}
