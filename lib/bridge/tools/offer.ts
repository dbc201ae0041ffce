/** What a model is told of a tool. */

import { withoutUndefined } from "../../base/plain_json.ts";
import type { ToolOffer } from "../models/conversation.ts";
import { asJson, isOptional } from "./arguments.ts";
import { isJson } from "./backend.ts";
import { readPin, type Schema } from "./mcp/pin.ts";
import type { Parameter } from "./schema.ts";
import type { Tool } from "./toolbox.ts";

/** A duration is text, such as `2m`, until it has been checked. */
const JSON_TYPES: Readonly<Record<string, string>> = { port: "integer", duration: "string" };

/** A pinned schema says more than a manifest's types can, so it fills in what the manifest leaves open. */
export function offerOf({ name, manifest: { tool, args, mcp } }: Tool): ToolOffer {
  const { properties = {}, $defs, definitions } = mcp?.pinned ? readPin(mcp.pinned).inputSchema : {} as Schema;
  const remoteNames = new Map(Object.entries(mcp?.field_map ?? {}));
  const pinned = Object.keys(args).map((name) => [name, properties[remoteNames.get(name) ?? name]]);
  const parameters = { ...membersOf(args, Object.fromEntries(pinned)), ...withoutUndefined({ $defs, definitions }) };
  return { name, description: tool.description, parameters: { ...parameters, type: "object" } };
}

function membersOf(fields: Readonly<Record<string, Parameter>>, pinned: Schema["properties"] = {}): Schema {
  const entries = Object.entries(fields);
  return {
    properties: Object.fromEntries(entries.map(([name, field]) => [name, schemaOf(field, pinned[name])])),
    required: entries.filter(([, field]) => !isOptional(field)).map(([name]) => name),
  };
}

function schemaOf(parameter: Parameter, pinned?: Schema): Schema {
  const { type, description, allowed, min, max, items, fields } = parameter;
  const jsonType = type === "any" ? undefined : JSON_TYPES[type] ?? (isJson(type) ? type : "string");
  const bound = (limit?: number | bigint) => limit === undefined || jsonType === "string" ? undefined : Number(limit);
  const typed = (text: string) => jsonType === "string" ? text : valueOr(asJson(text, parameter), text);
  const own = {
    type: jsonType,
    description,
    enum: allowed?.map(typed),
    default: parameter.default ? typed(parameter.default) : undefined,
    minimum: bound(min),
    maximum: bound(max),
    // Some providers refuse an array that has no items.
    items: items ? schemaOf(items, pinned?.items) : type === "array" && !pinned ? {} : undefined,
    ...fields && membersOf(fields, pinned?.properties),
  };
  // Beside a reference or a choice, a second account of the same shape would only confuse.
  const isIndirect = pinned?.$ref ?? pinned?.anyOf ?? pinned?.oneOf ?? pinned?.allOf;
  const shape = isIndirect ? { type: undefined, items: undefined, properties: undefined, required: undefined } : {};
  return { ...pinned, ...withoutUndefined({ ...own, ...shape }) };
}

/** A default is not checked until a call uses it. */
function valueOr(json: string, otherwise: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return otherwise;
  }
}
