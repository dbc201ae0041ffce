/** Values as text. What is shown in full reads back as the same value. */

import { type Colour, type Paint, plain } from "../base/style.ts";
import { counted, quote, shorten } from "../base/text.ts";
import { isWord } from "../syntax/lexer.ts";
import { ScriptMap } from "./map.ts";
import type { Meter } from "./meter.ts";
import { formatDouble } from "./numbers.ts";
import { AgentHandle, Callable, Float, type Value, weight } from "./values.ts";

export interface ShowOptions {
  readonly paint?: Paint;
  /** Roughly how many characters to show before eliding the rest. */
  readonly budget?: number;
}

type Container = Value[] | ScriptMap;

/** A string is bare. */
export function showScalar(value: Exclude<Value, Container>): string {
  if (typeof value !== "object" || value === null) return String(value);
  if (value instanceof Float) return formatDouble(value.value);
  if (value instanceof AgentHandle) return `Agent(id: ${value.id}, state: ${value.state})`;
  if (!(value instanceof Callable)) return value.toString();
  const { name, parameters } = value.signature;
  return value.anonymous ? `Lambda(${parameters.map(({ name }) => name).join(", ")})` : `Function(${name})`;
}

/** As `print` and `format` write it: a string is bare, unless it is inside a list or map. */
export function toText(value: Value, cx: Meter): string {
  if (typeof value === "string") return value;
  return Array.isArray(value) || value instanceof ScriptMap ? show(value, cx) : showScalar(value);
}

export function show(root: Value, cx: Meter, { paint = plain, budget = Infinity }: ShowOptions = {}): string {
  const enclosing = new Set<Container>();
  let left = budget;

  function text(value: string): string {
    const room = Math.max(left, 40);
    const shown = quote(shorten(value, room));
    left -= shown.length;
    if (value.length <= room) return paint("green", shown);
    return paint("green", shown) + paint("dim", ` (${counted(cx.codePoints.count(value), "character")})`);
  }

  function key(name: string): string {
    if (name.length > 200 || !isWord(name)) return text(name);
    left -= name.length + 2;
    return name;
  }

  function container<T>(
    value: Container,
    [open, close]: string,
    parts: Iterable<T>,
    part: (part: T) => string,
  ): string {
    if (enclosing.has(value)) return `${open}…${close}`;
    enclosing.add(value);
    const shown: string[] = [];
    for (const each of parts) {
      if ((left -= 2) < 0) break;
      shown.push(part(each));
    }
    const elided = weight(value) - shown.length;
    if (elided > 0) shown.push(paint("dim", `… ${elided.toLocaleString("en-US")} more`));
    enclosing.delete(value);
    cx.reserve(shown.reduce((length, piece) => length + piece.length, 0));
    return `${open}${shown.join(", ")}${close}`;
  }

  function visit(value: Value): string {
    cx.charge(typeof value === "string" ? 1 + weight(value) : 1);
    if (typeof value === "string") return text(value);
    if (Array.isArray(value)) return container(value, "[]", value, visit);
    if (value instanceof ScriptMap) {
      return container(value, "{}", value, ([name, item]) => `${key(name)}: ${visit(item)}`);
    }
    const shown = showScalar(value);
    left -= shown.length;
    return paint(colourOf(value), shown);
  }

  return visit(root);
}

function colourOf(value: Value): Colour {
  if (value === null) return "dim";
  if (typeof value === "boolean") return "magenta";
  return value instanceof Callable || value instanceof AgentHandle ? "cyan" : "yellow";
}
