/** JSON to values. `JSON.parse` would round 64-bit integers, lose the point of `2.0` and reorder numeric keys. */

import { type ParseErrorCode, printParseErrorCode, visit } from "jsonc-parser";
import { Failure } from "../syntax/diagnostic.ts";
import { MAX_NESTING } from "../syntax/limits.ts";
import { Source } from "../syntax/source.ts";
import { RecordMaker } from "./map.ts";
import { float, integer } from "./numbers.ts";
import type { Value } from "./values.ts";

export interface JsonOptions {
  /** Allows comments and trailing commas. */
  readonly relaxed?: boolean;
  /** Hears of the work done, so that a long text can be interrupted. */
  readonly charge?: (steps: number) => void;
}

export class JsonError extends Failure {
  constructor(readonly reason: string, readonly line: number, readonly column: number) {
    super("value", `Invalid JSON at line ${line}, column ${column}: ${reason}`);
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

export function readJson(text: string, { relaxed = false, charge }: JsonOptions = {}): Value {
  const records = new RecordMaker();
  const enclosing: { keys: string[]; values: Value[] }[] = [];
  let current: typeof enclosing[number] = { keys: [], values: [] };

  function fail(reason: string, offset: number): never {
    const { line, column } = new Source("", text).position(offset);
    throw new JsonError(reason, line, column);
  }

  function open(offset: number): void {
    if (enclosing.push(current) > MAX_NESTING) fail(`nesting is deeper than the limit of ${MAX_NESTING}`, offset);
    current = { keys: [], values: [] };
  }

  function add(value: Value): void {
    charge?.(4);
    current.values.push(value);
  }

  function close(value: Value): void {
    current = enclosing.pop()!;
    add(value);
  }

  visit(text, {
    onObjectBegin: open,
    onArrayBegin: open,
    onObjectProperty: (key) => void current.keys.push(key),
    // An array that has grown by pushing has spare room, which a million small ones cannot afford.
    onObjectEnd: () => close(records.make(current.keys, current.values.slice())),
    onArrayEnd: () => close(current.values.slice()),
    onLiteralValue: (value: string | number | boolean | null, offset, length) =>
      add(typeof value === "number" ? numeral(value, text.slice(offset, offset + length)) : value),
    onError: (code: ParseErrorCode, offset) => fail(REASONS[printParseErrorCode(code)], offset),
  }, { disallowComments: !relaxed, allowTrailingComma: relaxed });
  return current.values[0];
}

function numeral(rounded: number, written: string): Value {
  if (/[.eE]/.test(written)) return float(rounded);
  // Twenty-one digits are enough to overflow, and a million would take seconds to convert.
  return Number.isSafeInteger(rounded) ? rounded + 0 : integer(BigInt(written.slice(0, 22)));
}
