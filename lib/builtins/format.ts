/** `format`, whose templates are Python's and Rust's. Braces that are no place, as in a sample of JSON, are text. */

import { Failure } from "../base/diagnostic.ts";
import { suggest } from "../base/suggest.ts";
import { cite } from "../base/text.ts";
import { ScriptMap } from "../eval/map.ts";
import type { Meter } from "../eval/meter.ts";
import { toText } from "../eval/show.ts";
import { describe, Float, isInteger, isNumeric, type Numeric, type Value } from "../eval/values.ts";
import { padding } from "./text.ts";

const PLACE = /\{(\d*|[\p{L}_][\p{L}\p{N}_]*)(?::([^{}\n]*))?\}/gu;
const PLACE_OR_ESCAPE = new RegExp(String.raw`\{\{|\}\}|${PLACE.source}`, "gu");

const FORM =
  /^(?:(?<fill>.)?(?<align>[<>^]))?(?<sign>[+ ])?(?<zero>0)?(?<width>\d+)?(?<group>[,_])?(?:\.(?<precision>\d\d?))?(?<type>[sdfe%xXob])?$/u;

const RADIXES: Readonly<Record<string, number>> = { d: 10, x: 16, X: 16, o: 8, b: 2 };

type Form = Readonly<
  Partial<Record<"fill" | "align" | "sign" | "zero" | "width" | "group" | "precision" | "type", string>>
>;

export function format(cx: Meter, template: string, ...values: Value[]): string {
  // Nested JSON ends in two braces, but never begins with two.
  const pattern = template.includes("{{") ? PLACE_OR_ESCAPE : PLACE;
  const valueAt = lookup(Array.from(template.matchAll(pattern), ([, key]) => key), values);
  let filled = 0;
  const text = template.replace(pattern, (written, key?: string, form?: string) => {
    if (key === undefined) return written[0];
    const value = valueAt(key);
    if (value === undefined) return written;
    filled++;
    return form ? formatted(cx, value, form, written) : toText(value, cx);
  });
  if (filled > 0 || values.length === 0) return text;
  throw new Failure("value", `The template ${cite(template)} has no place for its values`, "Write {} where each goes");
}

/** A template has places in order, or else by number, or else by name. So `\d{3}` beside a `{}` is text. */
function lookup(keys: readonly (string | undefined)[], values: readonly Value[]): (key: string) => Value | undefined {
  let next = 0;
  if (keys.includes("")) return (key) => key === "" ? values[next++] : undefined;
  const [fields] = values;
  if (keys.includes("0") || !(fields instanceof ScriptMap)) return (key) => /^\d/.test(key) ? values[+key] : undefined;
  return (key) => {
    if (fields.has(key) || /^\d/.test(key)) return fields.get(key);
    const hint = suggest(key, fields.keys()) ?? "For a brace itself, write it twice";
    throw new Failure("missing", `The template asks for ${cite(key)}, which the map does not have`, hint);
  };
}

function formatted(cx: Meter, value: Value, text: string, written: string): string {
  const form: Form | undefined = FORM.exec(text)?.groups;
  if (!form) {
    throw new Failure("value", `Unknown form ${cite(written)}`, "Forms look like {:>8}, {:05d}, {:,.2f} or {:.1%}");
  }
  const { type, precision, sign, group, zero } = form;
  const width = Number(form.width ?? 0);
  const needs = (what: string) => new Failure("type", `${written} needs ${what}, but was given ${describe(value)}`);
  if (!isNumeric(value) || type === "s") {
    if (type !== "s" && (type || precision || sign || group || zero)) throw needs("a number");
    const whole = toText(value, cx);
    return aligned(cx, precision ? cx.codePoints.slice(whole, 0, +precision) : whole, form, width, "<");
  }
  if (type && type in RADIXES && (!isInteger(value) || precision)) throw needs("an integer and no decimals");

  const [, minus, whole, rest] = /^(-?)([\dA-Za-z]*?)((?:[.%]|e[-+]).*|)$/.exec(numeral(cx, value, form))!;
  const prefix = minus || (sign ?? "");
  const room = zero && !form.align ? width - prefix.length - rest.length : 0;
  cx.reserve(2 * Math.max(0, room));
  const size = (RADIXES[type ?? "d"] ?? 10) === 10 ? 3 : 4;
  const digits = whole.padStart(group ? room - Math.floor((room - 1) / (size + 1)) : room, "0");
  return aligned(cx, prefix + (group ? grouped(digits, size, group) : digits) + rest, form, width, ">");
}

function numeral(cx: Meter, value: Numeric, { type, precision }: Form): string {
  if (type && type in RADIXES) {
    const digits = (value as number).toString(RADIXES[type]);
    return type === "X" ? digits.toUpperCase() : digits;
  }
  if (!type && !precision) return toText(value, cx);
  const places = Number(precision ?? 6);
  const { sign, digits, exponent } = decimalOf(value);
  if (type !== "e") return fixed(sign, digits, exponent + (type === "%" ? 2 : 0), places) + (type === "%" ? "%" : "");
  const hasCarried = fixed("", digits, 0, places).startsWith("10");
  const power = exponent + Number(hasCarried);
  const mantissa = fixed(sign, digits, hasCarried ? -1 : 0, places);
  return `${mantissa}e${power < 0 ? "-" : "+"}${String(Math.abs(power)).padStart(2, "0")}`;
}

/** The digits that the number is written with. The first of them stands for ten to the `exponent`. */
function decimalOf(value: Numeric): { sign: string; digits: string; exponent: number } {
  const text = value instanceof Float ? value.value.toExponential() : String(value);
  const [, sign, first, others, power] = /^(-?)(\d)\.?(\d*)(?:e(.+))?$/.exec(text)!;
  return { sign, digits: first + others, exponent: power ? Number(power) : others.length };
}

/** Rounds as `round` does: the number as it is written, and halves away from zero. */
function fixed(sign: string, digits: string, exponent: number, places: number): string {
  const kept = exponent + 1 + places;
  const units = kept < 0 ? 0n : (BigInt(digits.padEnd(kept + 1, "0").slice(0, kept + 1)) + 5n) / 10n;
  const text = String(units).padStart(places + 1, "0");
  return (units > 0n ? sign : "") + (places > 0 ? `${text.slice(0, -places)}.${text.slice(-places)}` : text);
}

function grouped(digits: string, size: number, separator: string): string {
  const groups: string[] = [];
  for (let end = digits.length; end > 0; end -= size) groups.push(digits.slice(Math.max(0, end - size), end));
  return groups.reverse().join(separator);
}

function aligned(cx: Meter, text: string, { fill, align, zero }: Form, width: number, usual: string): string {
  const filler = fill ?? zero ?? " ";
  const gap = padding(cx, text, width, filler);
  const side = align ?? usual;
  const before = side === "^"
    ? filler.length * Math.floor(gap.length / filler.length / 2)
    : side === ">"
    ? gap.length
    : 0;
  return gap.slice(0, before) + text + gap.slice(before);
}
