/** What is known of a value without running anything. */

import type { BasicType } from "../../catalog/signature.ts";
import { isWord } from "../../syntax/lexer.ts";
import type * as tree from "../../syntax/tree.ts";
import { quote } from "../../base/text.ts";
import type { Definition, Meaning, Site } from "../document.ts";
import type { Part } from "../unit.ts";

/** The value is one of the variants. Undefined means "could be anything", and is never an error. */
export type Type = readonly Variant[] | undefined;

export interface Variant {
  readonly basic: BasicType;
  /** The struct or enum that it is of. */
  readonly declared?: Definition;
  /** Of a list, or the values of a map that is a dictionary. */
  readonly items?: Type;
  readonly fields?: ReadonlyMap<string, Field>;
  /** `exact` is a map with no other fields, and `described` one that may have more than its description names. */
  readonly extent?: "exact" | "described";
  /** The record that made it. */
  readonly written?: Site & { readonly node: tree.RecordLiteral };
  /** Of a string that is written out. */
  readonly text?: string;
  /** Of a function. */
  readonly code?: Code;
}

export interface Field {
  /** Worked out when it is asked for, since a struct may contain itself. */
  readonly type: () => Type;
  /** Where it is declared or written. */
  readonly origin?: { readonly part: Part; readonly name: tree.Name | tree.Literal };
}

export type Code = Extract<Meaning, { kind: "builtin" }> | Required<Site> & { readonly kind?: Definition["kind"] };

/** More variants than this are told apart only by their basic types. */
const MOST_VARIANTS = 8;

const SHOWN_DEPTH = 3;
const SHOWN_FIELDS = 12;

export function plain(...basics: readonly BasicType[]): readonly Variant[] {
  return basics.map((basic) => ({ basic }));
}

export function listOf(items: Type): Type {
  return [{ basic: "list", items }];
}

/** A `number` may be an integer too. */
export function widened(basics: readonly BasicType[] | undefined): Type {
  return basics && plain(...basics, ...basics.includes("number") ? ["integer"] as const : []);
}

export function union(types: readonly Type[]): Type {
  if (types.length === 1) return types[0];
  if (types.includes(undefined)) return undefined;
  const variants: Variant[] = [];
  for (const variant of types.flat() as Variant[]) {
    if (variants.some((other) => isSame(other, variant))) continue;
    if (variants.push(variant) > MOST_VARIANTS) return plain(...new Set(types.flatMap((type) => basicsOf(type)!)));
  }
  return variants;
}

function isSame(a: Variant, b: Variant): boolean {
  return a.basic === b.basic && a.text === b.text && a.code === b.code && a.declared === b.declared &&
    (a.declared ? a.extent === b.extent : a.fields === b.fields && a.items === b.items);
}

export function basicsOf(type: Type): BasicType[] | undefined {
  return type?.map(({ basic }) => basic);
}

export function mayBe(type: Type, basic: BasicType): boolean {
  return type?.some((variant) => variant.basic === basic) ?? true;
}

/** Whether it is known to be none of these. */
export function isNoneOf(type: Type, basics: readonly BasicType[]): boolean {
  return type !== undefined && type.length > 0 && !type.some(({ basic }) => basics.includes(basic));
}

export function withoutNull(type: Type): Type {
  return type?.filter(({ basic }) => basic !== "null");
}

/** What a step on a value gives. The variants on which it fails give `[]`, and if all do, nothing is known. */
export function across(type: Type, step: (variant: Variant) => Type): Type {
  const result = type && union(type.map(step));
  return result?.length ? result : undefined;
}

/** The one enum that a value is of, unless it is null. */
export function enumOf(type: Type): (Definition & { node: tree.Enum }) | undefined {
  const [first, ...others] = withoutNull(type) ?? [];
  const isOneEnum = first?.declared?.node?.kind === "enum" &&
    others.every(({ declared }) => declared === first.declared);
  return isOneEnum ? first.declared as Definition & { node: tree.Enum } : undefined;
}

/** As an annotation would have it, with `{a: string}` for a record. */
export function showType(type: Type, depth: number = SHOWN_DEPTH): string {
  if (!type?.length) return "any";
  const shown = new Set(type.map((variant) => showVariant(variant, depth)));
  if (shown.has("number")) shown.delete("integer");
  const isOptional = shown.size === 2 && shown.delete("null");
  return [...shown].join(" | ") + (isOptional ? "?" : "");
}

function showVariant({ basic, declared, items, fields, extent }: Variant, depth: number): string {
  if (declared) return declared.name.text;
  if (depth === 0) return basic;
  if (items?.length) return `${basic}<${basic === "map" ? "string, " : ""}${showType(items, depth - 1)}>`;
  if (!fields?.size) return basic;
  const parts = fields.entries().take(SHOWN_FIELDS).toArray()
    .map(([name, { type }]) => `${isWord(name) ? name : quote(name)}: ${showType(type(), depth - 1)}`);
  return `{${[...parts, ...extent !== "exact" || fields.size > parts.length ? ["…"] : []].join(", ")}}`;
}
