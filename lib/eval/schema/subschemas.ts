/** Finding what is wrong with a JSON Schema before it is used. The validator finds out late, or never. */

import {
  dereference,
  type Schema,
  schemaArrayKeyword,
  type SchemaDraft,
  schemaKeyword,
  schemaMapKeyword,
} from "@cfworker/json-schema";
import { z } from "zod";
import { isObject } from "../../base/plain_json.ts";
import { cite } from "../../base/text.ts";

export type Lookup = ReturnType<typeof dereference>;

/** Draft 7 only added to draft 6. */
const DRAFTS = new Map<string, SchemaDraft>([
  ["draft-04/schema", "4"],
  ["draft-06/schema", "7"],
  ["draft-07/schema", "7"],
  ["draft/2019-09/schema", "2019-09"],
  ["draft/2020-12/schema", "2020-12"],
  ["schema", "2020-12"],
]);

const each = (keywords: string, type: z.ZodType) => Object.fromEntries(keywords.split(" ").map((key) => [key, type]));

const TYPE = z.enum(["array", "boolean", "integer", "null", "number", "object", "string"]);
const NAMES = z.array(z.string());
const SUBSCHEMA = z.union([z.boolean(), z.looseObject({})], "Expected a schema");

/** The form of each keyword's value. Other keywords are ignored, as the standard asks. */
function keywordsOf(draft: SchemaDraft): z.ZodType {
  return z.looseObject({
    ...each(Object.keys(schemaKeyword).join(" "), SUBSCHEMA),
    ...each(Object.keys(schemaArrayKeyword).join(" "), z.array(SUBSCHEMA).min(1)),
    ...each(Object.keys(schemaMapKeyword).join(" "), z.record(z.string(), SUBSCHEMA)),
    ...each("$id $ref $anchor pattern format", z.string()),
    ...each("minimum maximum", z.number()),
    ...each("exclusiveMinimum exclusiveMaximum", draft === "4" ? z.boolean() : z.number()),
    ...each("minLength minItems minContains minProperties", z.number().nonnegative()),
    ...each("maxLength maxItems maxContains maxProperties", z.number().nonnegative()),
    type: z.union([TYPE, z.array(TYPE)], `Expected ${TYPE.options.join(", ")} or a list of them`),
    items: z.union([SUBSCHEMA, z.array(SUBSCHEMA)], "Expected a schema"),
    enum: z.array(z.unknown()),
    multipleOf: z.number().positive(),
    uniqueItems: z.boolean(),
    required: NAMES,
    dependentRequired: z.record(z.string(), NAMES),
    dependencies: z.record(z.string(), z.union([NAMES, SUBSCHEMA])),
    $dynamicRef: z.never("Not supported: use $ref"),
  }).partial();
}

/** These apply to the value itself, and not to a part of it. */
const IN_PLACE = /^(?:\$ref|allOf|anyOf|oneOf|not|if|then|else|dependentSchemas|dependencies)$/;

export function draftOf({ $schema: given }: Schema): SchemaDraft {
  if (given === undefined) return "2020-12";
  const draft = DRAFTS.get(/^https?:\/\/json-schema\.org\/(.+?)#?$/.exec(given)?.[1] ?? "");
  if (draft) return draft;
  throw new Error(`$schema: Unknown draft ${cite(String(given))}. The drafts are 04, 06, 07, 2019-09 and 2020-12`);
}

/** The root and every schema within it or that it refers to. Throws at the first that cannot be used. */
export function subschemas(root: Schema, draft: SchemaDraft): { all: Schema[]; lookup: Lookup } {
  const keywords = keywordsOf(draft);
  const places = new Map<Schema, string>([[root, ""]]);
  const inPlace = new Map<Schema, Schema[]>();
  let lookup: Lookup | undefined;
  for (const [schema, place] of places) {
    const [issue] = keywords.safeParse(schema).error?.issues ?? [];
    if (issue) throw new Error(`${place}${issue.path.join(".")}: ${issue.message}`);
    lookup ??= dereference(root);
    const parts = partsOf(schema);
    if (schema.$ref !== undefined) {
      const target = lookup[schema.__absolute_ref__ ?? schema.$ref];
      if (target === undefined) throw new Error(`${place}$ref: ${cite(schema.$ref)} is not in this schema`);
      parts.push([["$ref"], target]);
    }
    const objects = parts.filter((part): part is [string[], Schema] => isObject(part[1]));
    for (const [path, part] of objects) if (!places.has(part)) places.set(part, `${place}${path.join(".")}.`);
    inPlace.set(schema, objects.filter(([[keyword]]) => IN_PLACE.test(keyword)).map(([, part]) => part));
  }
  refuseCircles(inPlace, places);
  return { all: [...places.keys()], lookup: lookup! };
}

function partsOf(schema: Schema): [path: string[], part: unknown][] {
  return Object.entries(schema).flatMap(([keyword, value]): [string[], unknown][] => {
    const holdsSeveral = Array.isArray(value)
      ? Object.hasOwn(schemaArrayKeyword, keyword)
      : Object.hasOwn(schemaMapKeyword, keyword) || keyword === "dependencies";
    if (holdsSeveral) return Object.entries(value).map(([key, part]) => [[keyword, key], part]);
    return Object.hasOwn(schemaKeyword, keyword) ? [[[keyword], value]] : [];
  });
}

function refuseCircles(inPlace: ReadonlyMap<Schema, Schema[]>, places: ReadonlyMap<Schema, string>): void {
  const states = new Map<Schema, "open" | "done">();
  function visit(schema: Schema): void {
    if (states.get(schema) === "open") {
      throw new Error(`${places.get(schema)!.slice(0, -1) || "It"} refers to itself without end`);
    }
    if (states.has(schema)) return;
    states.set(schema, "open");
    inPlace.get(schema)!.forEach(visit);
    states.set(schema, "done");
  }
  places.keys().forEach(visit);
}
