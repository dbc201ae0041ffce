/** The schema of an answer, in the form that providers take: with an object at the root, and strict if it can be. */

import { isObject } from "../../base/plain_json.ts";
import { type Fields, fieldsOf, listOf, parse } from "./json.ts";
import type { Format } from "./wires/wire.ts";

const WRAPPED = /^\s*\{\s*"answer"\s*:(.*)\}\s*$/s;

/** Both OpenAI and Anthropic enforce these. */
const STRICT_KEYWORDS: ReadonlySet<string> = new Set(
  ["type", "title", "description", "properties", "required", "items", "anyOf", "enum", "const"],
);

export function formatFor(given: Fields): Format {
  const { $defs, ...answer } = given;
  const schema = given.type === "object"
    ? given
    : { type: "object", properties: { answer }, required: ["answer"], ...isObject($defs) && { $defs } };
  return isClosed(schema)
    ? { type: "json_schema", schema: strict(schema), strict: true }
    : { type: "json_schema", schema, strict: false };
}

/** The answer to `given`, out of a reply to the schema that `formatFor` made of it. */
export function unwrapped(reply: string, given: Fields): string {
  const inner = given.type === "object" ? undefined : WRAPPED.exec(reply)?.[1];
  return inner !== undefined && parse(inner) !== undefined ? inner.trim() : reply;
}

/** Whether it says what every part must be. A map, or a value of any type, cannot be asked for strictly. */
function isClosed(schema: Fields): boolean {
  const { type, anyOf, items, properties, required, additionalProperties = false } = schema;
  const keywords = Object.keys(schema).filter((keyword) => keyword !== "additionalProperties");
  if (additionalProperties !== false || !keywords.every((keyword) => STRICT_KEYWORDS.has(keyword))) return false;
  if (anyOf) return listOf(anyOf).every(isClosed);
  if (type === "array") return isClosed(fieldsOf(items));
  if (type !== "object") return typeof type === "string";
  // Strictly, every field is required, so one that may be left out must be able to say null instead.
  const mayBeNull = (field: Fields) => listOf(field.anyOf).some(({ type }) => type === "null");
  return isObject(properties) &&
    Object.entries(properties).every(([name, field]) =>
      isClosed(fieldsOf(field)) && ([required].flat().includes(name) || mayBeNull(fieldsOf(field)))
    );
}

function strict(schema: Fields): Fields {
  const { anyOf, items, properties } = schema;
  if (anyOf) return { ...schema, anyOf: listOf(anyOf).map(strict) };
  if (isObject(items)) return { ...schema, items: strict(items) };
  if (!isObject(properties)) return schema;
  return {
    ...schema,
    properties: Object.fromEntries(Object.entries(properties).map(([name, field]) => [name, strict(fieldsOf(field))])),
    required: Object.keys(properties),
    additionalProperties: false,
  };
}
