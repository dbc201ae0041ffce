/**
 * Text to tokens. Besides cutting the text up, the lexer pairs brackets. With that the grammar can look past a
 * bracketed part in one step (is `(a, b)` followed by `=>`?), so it never backtracks, and recovery can skip one whole.
 *
 * A template with values is cut at them, as in JavaScript: a head up to the first `${`, middles from a `}` to the next,
 * and a tail. The head and the tail are a pair.
 */

import type { Diagnostic } from "../base/diagnostic.ts";
import { MAX_TOKENS } from "../base/limits.ts";
import { Source, type Span } from "../base/source.ts";
import { cite } from "../base/text.ts";
import { type Malformed, NUMERAL, readNumeral, readRawString, readString, readTemplate } from "./literals.ts";
import type { Scalar } from "./tree.ts";

/** Every other word, such as `agent` or `match`, is a keyword only where that keyword could start. */
export const RESERVED_WORDS = [
  ...["let", "if", "else", "while", "for", "in", "not", "return", "break", "continue", "throw", "try", "catch"],
] as const;

const SYMBOLS = [
  ...["==", "!=", "<=", ">=", "&&", "||", "??", "=>", "->", "::", "+=", "-=", "*=", "/=", "%=", "?.", "..."],
  ...["+", "-", "*", "/", "%", "<", ">", "=", "!", "?", "(", ")", "[", "]", "{", "}", ",", ":", ";", "."],
] as const;

export type TokenKind =
  | typeof RESERVED_WORDS[number]
  | typeof SYMBOLS[number]
  | "name"
  | "literal"
  | `template ${"head" | "middle" | "tail"}`
  | "secret"
  | "invalid"
  | "end";

export interface Token extends Span {
  readonly kind: TokenKind;
  readonly text: string;
  readonly startsLine: boolean;
  readonly scalar: Scalar | undefined;
  /** For a bracket, the index of the one that pairs with it; -1 when there is none. */
  partner: number;
}

interface Lexed {
  /** The last is always of kind `end`. */
  readonly tokens: readonly Token[];
  readonly comments: readonly Span[];
  readonly diagnostics: readonly Diagnostic[];
  /** Where a string or block comment opens that the text does not close. */
  readonly unterminatedAt?: number;
  /** A short text that leaves the same strings, templates and comments open. */
  readonly reopening: string;
  /** Whether a bracket could still be closed by more text. */
  readonly hasOpenBracket: boolean;
  readonly hasTooManyTokens?: true;
}

export const MAX_DIAGNOSTICS = 100;

export const LITERAL_WORDS: ReadonlyMap<string, Scalar> = new Map<string, Scalar>([
  ["true", { type: "boolean", value: true }],
  ["false", { type: "boolean", value: false }],
  ["null", { type: "null" }],
  ["None", { type: "null" }],
]);

const WORD_KINDS: ReadonlyMap<string, TokenKind> = new Map<string, TokenKind>([
  ...RESERVED_WORDS.map((word) => [word, word] as const),
  ...[...LITERAL_WORDS.keys()].map((word) => [word, "literal"] as const),
]);

/** Indexed by the first character's code, longest first. */
const SYMBOLS_BY_START = Array.from({ length: 128 }, (_, code) => SYMBOLS.filter((s) => s.charCodeAt(0) === code));

/** The densest sources are lists of these, so they are shared. */
const SHORT_INTEGERS = Array.from({ length: 100 }, (_, value): Scalar => ({ type: "integer", value }));

const OPENERS = { ")": "(", "]": "[", "}": "{" } as const;

const ASCII_WORD = /[A-Za-z_]\w*(?![\w:\u0080-\uFFFF])/y;
const WORD = /[\p{L}_][\p{L}\p{M}\p{N}_]*/uy;
const SMALL_INTEGER = /\d{1,15}(?![\w.\u0080-\uFFFF])/y;
const SECRET = /\$[A-Za-z_]\w*|vault:\/\/[\w./-]+/y;
const SPACE = /[\s\u0085]/y;
const REST_OF_LINE = /[^\r\n]*/y;
const STRING_RUN = /[^"\\]*/y;
const TEMPLATE_RUN = /[^`\\$]*/y;
const QUOTES = /"*/y;
const FOREIGN_STRING = /'[^'\n]*'|[“”][^“”\n]*[“”]/y;

const RAW = '"""';

const STRAY_HINTS: Readonly<Record<string, string>> = {
  "&": 'Did you mean "&&"? There are no bit operators',
  "|": 'Did you mean "||"? There are no bit operators',
  "^": "Use pow(base, exponent) for powers. There are no bit operators",
};

/** A text with too many tokens gives none. */
export function lex(source: Source): Lexed {
  if (!exceedsTokenLimit(source)) return new Lexer(source).run();
  return { ...lex(new Source(source.name, "")), hasTooManyTokens: true };
}

/** It counts them without keeping them, since that many would take half a gigabyte. */
export function exceedsTokenLimit(source: Source): boolean {
  if (source.text.length <= MAX_TOKENS) return false;
  const counter = new Lexer(source, true);
  counter.run();
  return counter.count > MAX_TOKENS + 1;
}

/** Whether a text could be written as a map key or a field without quotes. */
export function isWord(text: string): boolean {
  WORD.lastIndex = 0;
  return WORD.test(text) && WORD.lastIndex === text.length;
}

class Lexer {
  count = 0;
  readonly #text: string;
  readonly #tokens: Token[] = [];
  readonly #comments: Span[] = [];
  readonly #diagnostics: Diagnostic[] = [];
  /** Indices of the brackets that are still open. */
  readonly #open: number[] = [];
  readonly #openCounts = { "(": 0, "[": 0, "{": 0 };
  /** For each template that the text is inside a value of, how many braces are open in that value. */
  readonly #braces: number[] = [];
  #unterminatedAt?: number;
  #unclosed = "";
  #at = 0;
  #startsLine = true;

  constructor(readonly source: Source, readonly onlyCounts = false) {
    this.#text = source.text;
  }

  run(): Lexed {
    const text = this.#text;
    while (this.#at < text.length && this.#diagnostics.length < MAX_DIAGNOSTICS && this.count <= MAX_TOKENS) {
      const character = text[this.#at];
      if (character === " ") this.#at++;
      else if (character === "\n" || character === "\r") this.#lineBreak();
      else if (character === '"') text.startsWith(RAW, this.#at) ? this.#rawString() : this.#string();
      else if (character === "`" || (character === "}" && this.#braces.at(-1) === 0)) this.#template();
      else if (character >= "0" && character <= "9") this.#numeral();
      else if (character === "#" || (character === "/" && text[this.#at + 1] === "/")) this.#lineComment();
      else if (character === "/" && text[this.#at + 1] === "*") this.#blockComment();
      else if (!this.#symbol() && !this.#word()) this.#other();
    }
    this.#push("end", this.#at);
    return {
      tokens: this.#tokens,
      comments: this.#comments,
      diagnostics: this.#diagnostics,
      unterminatedAt: this.#unterminatedAt,
      reopening: this.#braces.map((count) => "`${" + "{".repeat(count)).join("") + this.#unclosed,
      hasOpenBracket: this.#open.length > 0,
    };
  }

  /** Where a sticky pattern's match ends, or 0 when it does not match. */
  #reach(pattern: RegExp, from = this.#at): number {
    pattern.lastIndex = from;
    return pattern.test(this.#text) ? pattern.lastIndex : 0;
  }

  #push(kind: TokenKind, end: number, text = this.#text.slice(this.#at, end), scalar?: Scalar): void {
    if (this.count++ > 0 && this.onlyCounts) this.#tokens.pop();
    this.#tokens.push({ kind, text, start: this.#at, end, startsLine: this.#startsLine, scalar, partner: -1 });
    this.#at = end;
    this.#startsLine = false;
  }

  #report({ message, hint }: Malformed, end: number): void {
    const location = { source: this.source, span: { start: this.#at, end } };
    this.#diagnostics.push({ severity: "error", code: "syntax", message, hint, location });
  }

  #lineBreak(): void {
    this.#startsLine = true;
    this.#at++;
  }

  #symbol(): boolean {
    const code = this.#text.charCodeAt(this.#at);
    if (code >= SYMBOLS_BY_START.length) return false;
    for (const symbol of SYMBOLS_BY_START[code]) {
      if (symbol.length > 1 && !this.#text.startsWith(symbol, this.#at)) continue;
      this.#push(symbol, this.#at + symbol.length, symbol);
      if (this.#braces.length > 0) {
        this.#braces[this.#braces.length - 1] += Number(symbol === "{") - Number(symbol === "}");
      }
      if (this.onlyCounts) return true;
      if (symbol === "(" || symbol === "[" || symbol === "{") {
        this.#open.push(this.#tokens.length - 1);
        this.#openCounts[symbol]++;
      } else if (symbol === ")" || symbol === "]" || symbol === "}") this.#pair(OPENERS[symbol]);
      return true;
    }
    return false;
  }

  /** Brackets left open inside the pair stay unpaired, but a stray `)` or `]` never closes a block or a template. */
  #pair(opener: "(" | "[" | "{"): void {
    const closer = this.#tokens.length - 1;
    while (this.#openCounts[opener] > 0) {
      const index = this.#open.at(-1)!;
      const kind = this.#tokens[index].kind as typeof opener | "template head";
      if (kind === "template head" || (kind === "{" && opener !== "{")) return;
      this.#open.pop();
      this.#openCounts[kind]--;
      if (kind !== opener) continue;
      this.#tokens[index].partner = closer;
      this.#tokens[closer].partner = index;
      return;
    }
  }

  #word(): boolean {
    let end = this.#reach(ASCII_WORD);
    if (end === 0) {
      const secretEnd = this.#reach(SECRET);
      if (secretEnd > 0) {
        this.#push("secret", secretEnd);
        return true;
      }
      end = this.#reach(WORD);
      if (end === 0) return false;
    }
    const text = this.#text.slice(this.#at, end);
    const kind = WORD_KINDS.get(text) ?? "name";
    this.#push(kind, end, text, kind === "literal" ? LITERAL_WORDS.get(text) : undefined);
    return true;
  }

  #numeral(): void {
    const smallEnd = this.#reach(SMALL_INTEGER);
    if (smallEnd > 0) {
      const text = this.#text.slice(this.#at, smallEnd);
      return this.#push(
        "literal",
        smallEnd,
        text,
        SHORT_INTEGERS[Number(text)] ?? { type: "integer", value: Number(text) },
      );
    }
    NUMERAL.lastIndex = this.#at;
    const match = NUMERAL.exec(this.#text)!;
    const end = this.#at + match[0].length;
    const read = readNumeral(match, this.#tokens.at(-1)?.kind === "-");
    if ("message" in read) this.#report(read, end);
    this.#push("literal", end, match[0], "message" in read ? { type: "null" } : read);
  }

  #string(): void {
    const text = this.#text;
    let close = this.#reach(STRING_RUN, this.#at + 1);
    while (text[close] === "\\") close = this.#reach(STRING_RUN, Math.min(close + 2, text.length));
    if (close === text.length) return this.#unterminated("string", '"');
    const value = readString(text.slice(this.#at + 1, close));
    this.#push("literal", close + 1, undefined, { type: "string", value });
  }

  /** Of a longer run of quotes, the last three close it. */
  #rawString(): void {
    const close = this.#text.indexOf(RAW, this.#at + RAW.length);
    if (close < 0) return this.#unterminated("string", RAW);
    const end = this.#reach(QUOTES, close);
    const value = readRawString(this.#text.slice(this.#at + RAW.length, end - RAW.length));
    this.#push("literal", end, undefined, { type: "string", value });
  }

  /** From a backtick, or from the brace that ends a value. */
  #template(): void {
    const text = this.#text;
    const begins = text[this.#at] === "`";
    if (!begins) this.#braces.pop();
    let close = this.#reach(TEMPLATE_RUN, this.#at + 1);
    while (close < text.length && text[close] !== "`" && !text.startsWith("${", close)) {
      close = this.#reach(TEMPLATE_RUN, Math.min(close + (text[close] === "$" ? 1 : 2), text.length));
    }
    if (close === text.length) return this.#unterminated("template", "`");
    const ends = text[close] === "`";
    if (begins && ends) {
      const [value] = readTemplate([text.slice(this.#at + 1, close)]);
      return this.#push("literal", close + 1, undefined, { type: "string", value });
    }
    this.#push(begins ? "template head" : ends ? "template tail" : "template middle", close + (ends ? 1 : 2));
    if (!ends) this.#braces.push(0);
    if (!this.onlyCounts) this.#pairTemplate(begins, ends);
  }

  /** Brackets that a value has left open stay unpaired. */
  #pairTemplate(begins: boolean, ends: boolean): void {
    const [tokens, open] = [this.#tokens, this.#open];
    const last = tokens.length - 1;
    if (begins) return void open.push(last);
    while (tokens[open.at(-1)!].kind !== "template head") this.#openCounts[tokens[open.pop()!].kind as "(" | "["]--;
    if (ends) tokens[tokens[last].partner = open.pop()!].partner = last;
  }

  #lineComment(): void {
    const start = this.#at;
    this.#at = this.#reach(REST_OF_LINE);
    this.#comments.push({ start, end: this.#at });
  }

  #blockComment(): void {
    const start = this.#at;
    const close = this.#text.indexOf("*/", start + 2);
    if (close < 0) return this.#unterminated("block comment", "*/", "/*");
    this.#at = close + 2;
    this.#comments.push({ start, end: this.#at });
    this.#startsLine ||= /[\r\n]/.test(this.#text.slice(start, close));
  }

  #unterminated(what: string, closer: string, opener = closer): void {
    [this.#unterminatedAt, this.#unclosed] = [this.#at, opener];
    this.#report({ message: `Unterminated ${what}`, hint: `Close it with ${closer}` }, this.#at + closer.length);
    this.#push("invalid", this.#text.length);
  }

  #other(): void {
    if (this.#reach(SPACE) > 0) return void this.#at++;
    const character = String.fromCodePoint(this.#text.codePointAt(this.#at)!);
    const foreignEnd = this.#reach(FOREIGN_STRING);
    const narrow = character.normalize("NFKC");
    const hint = foreignEnd > 0
      ? 'Strings go in plain double quotes: "text"'
      : STRAY_HINTS[character] ?? (narrow === character ? undefined : `Did you mean ${cite(narrow)}?`);
    const end = foreignEnd || this.#at + character.length;
    this.#report({ message: `Unexpected character ${cite(character)}`, hint }, end);
    this.#push("invalid", end);
  }
}
