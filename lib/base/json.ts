/** Scanning JSON, with faults in plain words. */

import { type JSONVisitor, parse, printParseErrorCode, visit } from "jsonc-parser";
import { Failure } from "./diagnostic.ts";
import { MAX_NESTING } from "./limits.ts";
import { Source } from "./source.ts";

export class JsonError extends Failure {
  constructor(readonly reason: string, readonly line: number, readonly column: number) {
    super("value", `Invalid JSON at line ${line}, column ${column}: ${reason}`);
  }

  static at(text: string, offset: number, reason: string): JsonError {
    const { line, column } = new Source("", text).position(offset);
    return new JsonError(reason, line, column);
  }
}

const REASONS: Readonly<Record<ReturnType<typeof printParseErrorCode>, string>> = {
  InvalidSymbol: "unexpected text",
  InvalidNumberFormat: "malformed number",
  PropertyNameExpected: "expected a key in double quotes",
  ValueExpected: "expected a value",
  ColonExpected: 'expected ":"',
  CommaExpected: 'expected ","',
  CloseBraceExpected: 'expected "}"',
  CloseBracketExpected: 'expected "]"',
  EndOfFileExpected: "unexpected text after the value",
  InvalidCommentToken: "comments are not allowed",
  UnexpectedEndOfComment: "unterminated comment",
  UnexpectedEndOfString: "unterminated string",
  UnexpectedEndOfNumber: "malformed number",
  InvalidUnicode: "malformed \\u escape",
  InvalidEscapeCharacter: "unknown escape",
  InvalidCharacter: "control character in a string",
  "<unknown ParseErrorCode>": "unexpected text",
};

interface JsonVisitor extends Pick<JSONVisitor, "onObjectProperty" | "onLiteralValue"> {
  /** Of an object or an array. */
  onBegin?(offset: number): void;
  onObjectEnd?(): void;
  onArrayEnd?(): void;
}

/** Throws at the first fault. `relaxed` allows comments and trailing commas. */
export function visitJson(text: string, relaxed: boolean, visitor: JsonVisitor): void {
  const { onBegin, onObjectEnd, onArrayEnd, onObjectProperty, onLiteralValue } = visitor;
  let depth = 0;

  function begin(offset: number): void {
    if (++depth > MAX_NESTING) throw JsonError.at(text, offset, `nesting is deeper than the limit of ${MAX_NESTING}`);
    onBegin?.(offset);
  }

  visit(text, {
    onObjectBegin: begin,
    onArrayBegin: begin,
    onObjectEnd: () => void (depth--, onObjectEnd?.()),
    onArrayEnd: () => void (depth--, onArrayEnd?.()),
    onObjectProperty,
    onLiteralValue,
    onError(code, offset): never {
      throw JsonError.at(text, offset, REASONS[printParseErrorCode(code)]);
    },
  }, { disallowComments: !relaxed, allowTrailingComma: relaxed });
}

/** JSON with comments, as plain JavaScript data. */
export function parseJsonc(text: string): unknown {
  visitJson(text, true, {});
  return parse(text, [], { allowTrailingComma: true });
}
