/** The manifest for a tool that a server lists. What its types cannot say is still checked, by the pinned schema. */

import { isDeepStrictEqual } from "node:util";
import { isObject, withoutUndefined } from "../../../base/plain_json.ts";
import { distinctNames } from "../../../base/text.ts";
import { writeToml } from "../../../project/toml.ts";
import { type Pin, type Schema, writePin } from "./pin.ts";

export type Table = { readonly [key: string]: unknown };

/** Deeper than this, or past so many parts, an array or an object is left open. References can multiply for ever. */
const [MAX_DEPTH, MAX_PARTS] = [4, 200];

interface Walk {
  readonly root: Schema;
  parts: number;
}

const TYPES = ["integer", "number", "boolean", "array", "object"];

/** Without its pin. */
export function manifestFor(name: string, server: string, tool: string, pin: Pin): Table {
  const { description, inputSchema, outputSchema, annotations: { readOnlyHint, idempotentHint } = {} } = pin;
  const remote = Object.entries(fieldsOf(inputSchema, { root: inputSchema, parts: 0 }, 0));
  const names = distinctNames(remote.map(([key]) => key.replace(/[^\w-]/g, "_").replace(/^[^A-Za-z]+/, "") || "arg"));
  const renamed = remote.flatMap(([key], i) => key === names[i] ? [] : [[names[i], key]]);
  return withoutUndefined({
    tool: withoutUndefined({
      name,
      version: "1.0.0",
      description: description?.toWellFormed() ?? "",
      read_only: readOnlyHint || undefined,
      idempotent: idempotentHint || undefined,
    }),
    args: remote.length > 0 ? Object.fromEntries(remote.map(([, field], i) => [names[i], field])) : undefined,
    mcp: withoutUndefined({
      server,
      tool,
      structured: outputSchema && true,
      field_map: renamed.length > 0 ? Object.fromEntries(renamed) : undefined,
    }),
  });
}

/** The comments of the `earlier` text are kept. */
export function writeManifest(manifest: Table, pin: Pin, earlier: string): string {
  // The library would write it on one line, where no one could review a change.
  const mark = crypto.randomUUID();
  return writeToml({ ...manifest, mcp: { ...manifest.mcp as Table, pinned: mark } }, earlier)
    .replace(`"${mark}"`, () => `'''\n${writePin(pin)}\n'''`);
}

/** Applies to `edited` what has changed from `before` to `after`. Where both have changed a key, the edit stays. */
export function merge(
  before: unknown,
  edited: unknown,
  after: unknown,
  onClash: (key: string) => void,
  path = "",
): unknown {
  if (isObject(edited) && isObject(after)) {
    const at = (table: unknown, key: string) => isObject(table) && Object.hasOwn(table, key) ? table[key] : undefined;
    const keys = [...new Set([...Object.keys(edited), ...Object.keys(after)])];
    return withoutUndefined(Object.fromEntries(keys.map((key) => [
      key,
      merge(at(before, key), at(edited, key), at(after, key), onClash, path ? `${path}.${key}` : key),
    ])));
  }
  if (isSame(edited, before)) return after;
  if (!isSame(after, before) && !isSame(after, edited)) onClash(path);
  return edited;
}

function isSame(a: unknown, b: unknown): boolean {
  return isDeepStrictEqual(structuredClone(a), structuredClone(b));
}

/** The properties of each branch of a choice are all taken, and only those that it always has are required. */
function fieldsOf(schema: Schema, walk: Walk, depth: number): Record<string, Table> {
  const { root } = walk;
  const always = [schema, ...schemasIn(schema.allOf)].map((part) => resolved(part, root));
  const perhaps = schemasIn(always[0].anyOf ?? always[0].oneOf).map((part) => resolved(part, root));
  const required = always.flatMap((part) => Array.isArray(part.required) ? part.required : []);
  const properties = [...always, ...perhaps].flatMap((part) => Object.entries(part.properties ?? {}));
  const fields = Array.from(Map.groupBy(properties, ([key]) => key), ([key, [[, first], ...others]]) => {
    const property = isObject(first) && others.every(([, other]) => isSame(other, first)) ? first : {};
    return [key, parameterOf(property, walk, depth, required.includes(key))];
  });
  return Object.fromEntries(fields);
}

/** `isRequired` is undefined for an array's items. */
function parameterOf(written: Schema, walk: Walk, depth: number, isRequired?: boolean): Table {
  const { root } = walk;
  const outer = resolved(written, root);
  // A null is taken as "not given", so where it may be left out, "this or null" is just "this".
  const mayOmit = isRequired === false;
  const branches = schemasIn(outer.anyOf ?? outer.oneOf).filter(({ type }) => !mayOmit || type !== "null");
  const schema = branches.length === 1 ? { ...resolved(branches[0], root), description: outer.description } : outer;
  const types = [schema.type ?? []].flat().filter((type) => !mayOmit || type !== "null");
  const kind = types.length === 1 && (mayOmit || !schema.nullable) ? types[0] as string : "any";
  const choices = Array.isArray(schema.enum) ? schema.enum.filter((choice) => choice !== null) : [];
  // An enum's value is trimmed.
  const isEnum = kind === "string" && choices.length > 0 && choices.every((each) => each === String(each).trim());
  const type = isEnum ? "enum" : kind === "string" ? "text" : TYPES.includes(kind) ? kind : "any";
  const isFixed = Object.keys(schema.properties ?? {}).length > 0 && !schema.additionalProperties &&
    !schema.patternProperties && !schema.allOf && branches.length < 2;
  const goesOn = ++walk.parts < MAX_PARTS && depth < MAX_DEPTH;
  const { items, prefixItems, description } = schema;
  return withoutUndefined({
    type,
    required: isRequired || undefined,
    description: typeof description === "string" ? description.toWellFormed() : undefined,
    allowed: isEnum ? choices : undefined,
    items: goesOn && type === "array" && isObject(items) && !prefixItems
      ? parameterOf(items, walk, depth + 1)
      : undefined,
    fields: goesOn && type === "object" && isFixed ? fieldsOf(schema, walk, depth + 1) : undefined,
  });
}

/** Follows one reference, if it leads into the schema itself. */
function resolved(schema: Schema, root: Schema): Schema {
  const { $ref, ...own } = schema;
  if (typeof $ref !== "string" || !/^#(?:\/|$)/.test($ref)) return schema;
  const target = $ref.split("/").slice(1).map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"))
    .reduce<unknown>((within, key) => isObject(within) ? within[key] : undefined, root);
  return isObject(target) ? { ...target, ...own } : own;
}

function schemasIn(list: unknown): Schema[] {
  return Array.isArray(list) ? list.map((each) => isObject(each) ? each : {}) : [];
}
