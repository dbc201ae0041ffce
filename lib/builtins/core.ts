import { Failure } from "../base/diagnostic.ts";
import { cite } from "../base/text.ts";
import { findItem, lengthOf } from "../eval/access.ts";
import type { Implementations } from "../eval/callables.ts";
import { isIn } from "../eval/compare.ts";
import { deepCopy } from "../eval/copy.ts";
import { errorValue, isErrorValue } from "../eval/failures.ts";
import type { ScriptMap } from "../eval/map.ts";
import { float, integer, toDouble, wholeToInteger } from "../eval/numbers.ts";
import { toText } from "../eval/show.ts";
import { Float, type Integer, type Numeric, truthy, typeName, type Value } from "../eval/values.ts";
import { readFigure, suggestsPoint } from "./figures.ts";

type Sized = string | Value[] | ScriptMap;

const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;

export const CORE: Implementations = {
  type_of: (_cx, value: Value) => typeName(value),
  len: (cx, value: Sized) => Array.isArray(value) ? value.length : lengthOf(value, cx),
  is_empty: (_cx, value: Sized) => !truthy(value),
  contains: (cx, within: Sized, value: Value) => isIn(value, within, cx),
  copy: (cx, value: Value) => deepCopy(value, cx),
  to_string: (cx, value: Value) => toText(value, cx),
  is_error: (_cx, value: Value) => isErrorValue(value),
  Some: (_cx, value: Value) => value,

  get(cx, from: Value[] | ScriptMap, key: string | Integer, fallback: Value = null): Value {
    const item = findItem(from, key, cx);
    return item === undefined ? fallback : item;
  },

  to_integer(_cx, value: string | Numeric | boolean): Integer {
    if (value instanceof Float) return wholeToInteger(Math.trunc(value.value));
    if (typeof value !== "string") return typeof value === "boolean" ? Number(value) : value;
    const text = value.trim();
    // Twenty digits are enough to overflow, and a million would take seconds to convert.
    if (/^[+-]?\d+$/.test(text)) return integer(BigInt(text.replace(/(?<=^[+-]?)0+\B/, "").slice(0, 21)));
    const hint = readFigure(text, true) ? "Read it with to_number() first" : undefined;
    throw new Failure("value", `Cannot read ${cite(value)} as an integer`, hint);
  },

  to_number(_cx, value: string | Numeric): Float {
    if (typeof value !== "string") return new Float(toDouble(value));
    if (DECIMAL.test(value.trim())) return float(Number(value));
    const figure = readFigure(value, true);
    if (!figure) throw new Failure("value", `Cannot read ${cite(value)} as a number`);
    if (figure.withComma === undefined || suggestsPoint(value, figure, true)) return new Float(toDouble(figure.value));
    const cause = "the mark could be decimal or for thousands";
    const hint = 'Take out a mark for thousands with replace(), as in replace(text, ",", "")';
    throw new Failure("value", `Cannot read ${cite(value)} as a number: ${cause}`, hint);
  },

  error(cx, message: Value, details?: Value): Value {
    if (isErrorValue(message) && details === undefined) return message;
    return errorValue("error", toText(message, cx), details ?? null);
  },
};
