/** Values as text. What is shown in full reads back as the same value. */

import { type Colour, displayWidth, type Paint, plain } from "../base/style.ts";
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
  /** In cells. A list or a map that would be wider is spread over several lines. */
  readonly width?: number;
}

export type Container = Value[] | ScriptMap;

const INDENT = "  ";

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
  return isContainer(value) ? show(value, cx) : showScalar(value);
}

export function show(root: Value, cx: Meter, options: ShowOptions = {}): string {
  const { paint = plain, budget = Infinity, width } = options;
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
    label: string,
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
    const flat = `${open}${shown.join(", ")}${close}`;
    if (width === undefined || shown.length === 0) return flat;
    // Its own container may yet fit on one line, but only if this does where it would otherwise stand.
    const margin = INDENT.repeat(enclosing.size);
    if (!flat.includes("\n") && displayWidth(`${margin}${label}${flat},`) <= width) return flat;
    const isFilled = Array.isArray(value) && !value.slice(0, shown.length).some(isContainer);
    const lines = isFilled ? filled(shown, width - margin.length - INDENT.length) : shown;
    return `${open}\n${lines.map((line) => margin + INDENT + line).join(",\n")}\n${margin}${close}`;
  }

  function visit(value: Value, label = ""): string {
    cx.charge(typeof value === "string" ? 1 + weight(value) : 1);
    if (typeof value === "string") return text(value);
    if (Array.isArray(value)) return container(value, "[]", value, visit, label);
    if (value instanceof ScriptMap) {
      return container(value, "{}", value, ([name, item]) => {
        const label = `${key(name)}: `;
        return label + visit(item, label);
      }, label);
    }
    const shown = showScalar(value);
    left -= shown.length;
    return paint(colourOf(value), shown);
  }

  return visit(root);
}

export function isContainer(value: Value): value is Container {
  return Array.isArray(value) || value instanceof ScriptMap;
}

/** As many items to a line as fit. */
function filled(items: readonly string[], width: number): string[] {
  const lines: string[] = [];
  for (const item of items) {
    const longer = lines.length > 0 && `${lines.at(-1)}, ${item}`;
    if (longer && displayWidth(longer) < width) lines[lines.length - 1] = longer;
    else lines.push(item);
  }
  return lines;
}

function colourOf(value: Value): Colour {
  if (value === null) return "dim";
  if (typeof value === "boolean") return "magenta";
  return value instanceof Callable || value instanceof AgentHandle ? "cyan" : "yellow";
}
