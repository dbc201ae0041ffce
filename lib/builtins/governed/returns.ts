/** The type that a model's reply must have. */

import { parseType } from "../../analysis/types/annotations.ts";
import { Failure } from "../../base/diagnostic.ts";
import { suggest } from "../../base/suggest.ts";
import { cite } from "../../base/text.ts";
import { basicTypeOf, isOption } from "../../eval/annotations.ts";
import type { Definitions, TypeDefinition } from "../../eval/definitions.ts";
import { ScriptMap } from "../../eval/map.ts";
import { Float, type Value } from "../../eval/values.ts";
import { commentAbove, commentOn } from "../../syntax/comments.ts";
import * as tree from "../../syntax/tree.ts";

export type Schema = Readonly<Record<string, unknown>>;

/** A declared type's name is a string as a value, so `Ticket`, `[Ticket]` and `"list<Ticket>"` all come to text. */
export function readType(given: Value): tree.Type {
  const textOf = (value: Value): string =>
    typeof value === "string" ? value : Array.isArray(value) && value.length === 1 ? `list<${textOf(value[0])}>` : "";
  const type = parseType(textOf(given));
  if (type) return type;
  throw new Failure("value", 'Option "returns" must be a type', 'For example Ticket, [Ticket] or "list<integer>"');
}

/** Refuses a type that could not be checked. A struct inside itself is described only once. The comments on a type and on its parts tell the model what they are. */
export function jsonSchema(type: tree.Type, definitions: Definitions, enclosing: readonly string[] = []): Schema {
  const { name: { text: name }, args: [first], args, optional } = type;
  const inner = (part: tree.Type | undefined) => part ? jsonSchema(part, definitions, [...enclosing, name]) : {};
  if (optional) return { anyOf: [jsonSchema({ ...type, optional: false }, definitions, enclosing), { type: "null" }] };
  const declared = definitions.types.get(name);
  if (declared && enclosing.includes(name)) return { description: `Another ${name}` };
  if (declared) return described(declaredSchema(declared, inner), commentAbove(declared.source, declared.node.start));
  if (isOption(type)) return { anyOf: [inner(first), { type: "null" }] };
  if (/^any$/i.test(name)) return {};
  const basic = basicTypeOf(type, definitions);
  if (basic === "list") return { type: "array", items: inner(first) };
  if (basic === "map") return { type: "object", additionalProperties: inner(args.at(-1)) };
  if (basic && ["string", "integer", "number", "boolean", "null"].includes(basic)) return { type: basic };
  const fault = basic ? "JSON has no such values" : "it is not declared";
  throw new Failure(
    "type",
    `Cannot check a reply against the type ${cite(name)}: ${fault}`,
    suggest(name, definitions.types.names()),
  );
}

function declaredSchema({ node, source }: TypeDefinition, inner: (part: tree.Type | undefined) => Schema): Schema {
  if (node.kind === "alias") return inner(node.type);
  const title = node.name.text;
  if (node.kind === "enum") {
    const meanings = node.cases.map((each) => [tree.wordOf(each), commentOn(source, each)]).filter(([, text]) => text);
    return described(
      { title, type: "string", enum: tree.casesOf(node) },
      meanings.map((pair) => pair.join(": ")).join("\n"),
    );
  }
  const properties = Object.fromEntries(node.fields.map(({ name, type }) => {
    const comment = commentOn(source, { start: name.start, end: (type ?? name).end });
    return [name.text, described(inner(type), comment)];
  }));
  const required = node.fields.filter(({ type }) => !type || !isOption(type)).map(({ name }) => name.text);
  return { title, type: "object", properties, required };
}

/** Whether a caller must give it. */
export function isRequired({ type, fallback }: tree.Parameter): boolean {
  return !fallback && !(type && isOption(type));
}

/** What a field says of itself comes before what its type does. */
function described(schema: Schema, text: string): Schema {
  return text ? { ...schema, description: schema.description ? `${text}\n${schema.description}` : text } : schema;
}

/**
 * Each struct in it has its own fields and no others, in their order, with null for an optional one that is missing.
 */
export function conformed(value: Value, type: tree.Type | undefined, definitions: Definitions): Value {
  if (!type) return value;
  const declared = definitions.types.get(type.name.text)?.node;
  const part = type.args.at(-1);
  if (declared?.kind === "alias") return conformed(value, declared.type, definitions);
  if (declared?.kind === "enum") return value;
  if (!declared && !basicTypeOf(type, definitions)) return conformed(value, part, definitions);
  // To JSON Schema, 1.0 is an integer.
  if (value instanceof Float && basicTypeOf(type, definitions) === "integer" && Number.isSafeInteger(value.value)) {
    return value.value + 0;
  }
  if (Array.isArray(value)) return value.map((item) => conformed(item, part, definitions));
  if (!(value instanceof ScriptMap)) return value;
  if (!declared) return value.withValues(value.values().map((item) => conformed(item, part, definitions)));
  const fields = declared.fields.filter(({ name, type }) => value.has(name.text) || (type && isOption(type)));
  return ScriptMap.from(
    fields.map(({ name, type }) => [name.text, conformed(value.get(name.text) ?? null, type, definitions)]),
  );
}
