/** The types that `context.args` has: of a manifest's arguments, and of a function's parameters. */

import { basicTypeNamed, OPTIONS } from "../../analysis/type_names.ts";
import type { ArgumentSchema } from "../../analysis/types/schemas.ts";
import * as tree from "../../syntax/tree.ts";
import { namesOf } from "./names.ts";
import { ANY, BOOL, DECIMAL, LONG, recordOf, type RecordShape, setOf, type Shape, STRING } from "./shapes.ts";
import { ABSOLUTE_PATHS, NUMERALS, PATHS, URLS } from "./spellings.ts";

const OF_MANIFESTS: Readonly<Record<string, Shape>> = {
  integer: LONG,
  port: LONG,
  duration: LONG,
  number: DECIMAL,
  boolean: BOOL,
  ip_address: { type: "ipaddr" },
  cidr: { type: "ipaddr" },
  path: { type: "String", names: PATHS },
  credential_file: { type: "String", names: PATHS },
  url: { type: "String", names: URLS },
};

const OF_FUNCTIONS: Readonly<Record<string, Shape>> = { integer: LONG, number: DECIMAL, boolean: BOOL, string: STRING };

export function manifestShape(args: Readonly<Record<string, ArgumentSchema>>): RecordShape {
  const entries = Object.entries(args);
  // Manifests use an empty default for "not given".
  const optional = entries.filter(([, each]) => each.default === "" || (!each.required && each.default === undefined));
  return recordOf(Object.fromEntries(entries.map(([name, each]) => [name, argumentShape(each)])), {
    optional: new Set(optional.map(([name]) => name)),
  });
}

function argumentShape({ type, allowed, items, fields }: ArgumentSchema): Shape {
  if (Object.hasOwn(OF_MANIFESTS, type)) return OF_MANIFESTS[type];
  if (type === "array") return setOf(items ? argumentShape(items) : ANY);
  if (type === "object") return fields ? manifestShape(fields) : recordOf({}, { others: ANY });
  if (type === "any") return ANY;
  return allowed ? allowedValues(allowed) : STRING;
}

function allowedValues(allowed: readonly unknown[]): Shape {
  return { type: "String", names: namesOf("allowed value", allowed.map(String), { others: "impossible" }) };
}

/** `context.invocation.arguments`, where each is the text that the tool gets. */
export function manifestTexts(args: Readonly<Record<string, ArgumentSchema>>): RecordShape {
  const typed = manifestShape(args);
  return { ...typed, fields: new Map(Array.from(typed.fields, ([name, shape]) => [name, asText(shape)])) };
}

function asText(shape: Shape): Shape {
  if (shape.type === "Long" || shape.type === "decimal") return { type: "String", names: NUMERALS };
  if (shape.type === "Bool") return allowedValues([true, false]);
  if (shape.type !== "String" || shape.names === URLS) return STRING;
  return shape.names === PATHS ? { type: "String", names: ABSOLUTE_PATHS } : shape;
}

type TypeLookup = (name: string) => tree.TypeDeclaration | undefined;

/** Also of a struct's fields. */
export function parameterShape(
  parameters: readonly tree.Parameter[],
  declared: TypeLookup,
  enclosing: readonly string[] = [],
): RecordShape {
  const mayLack = ({ type, fallback }: tree.Parameter) =>
    fallback
      ? fallback.kind !== "literal" || fallback.scalar.type === "null"
      : type?.optional || OPTIONS.includes(type?.name.text ?? "");
  return recordOf(
    Object.fromEntries(parameters.map(({ name, type }) => [name.text, typeShape(type, declared, enclosing)])),
    { optional: new Set(parameters.filter(mayLack).map(({ name }) => name.text)) },
  );
}

function typeShape(type: tree.Type | undefined, declared: TypeLookup, enclosing: readonly string[]): Shape {
  if (!type || enclosing.includes(type.name.text)) return ANY;
  const { name: { text }, args } = type;
  const node = declared(text);
  if (node?.kind === "alias") return typeShape(node.type, declared, [...enclosing, text]);
  if (node?.kind === "enum") return allowedValues(tree.casesOf(node));
  if (node) return parameterShape(node.fields, declared, [...enclosing, text]);
  const [basic = "", inner] = [basicTypeNamed(text), typeShape(args.at(-1), declared, enclosing)];
  if (OPTIONS.includes(text)) return inner;
  if (basic === "list") return setOf(inner);
  return basic === "map" ? recordOf({}, { others: inner }) : OF_FUNCTIONS[basic] ?? ANY;
}
