/** Calls of tools, against their manifests. */

import { Failure } from "../../base/diagnostic.ts";
import type { Span } from "../../base/source.ts";
import { cite, listed } from "../../base/text.ts";
import { type BasicType, toolSignature } from "../../catalog/signature.ts";
import * as tree from "../../syntax/tree.ts";
import type { Site } from "../document.ts";
import { notOneOf } from "../type_names.ts";
import { argumentsOf } from "../types/builtins.ts";
import type { Inference } from "../types/inference.ts";
import type { ArgumentSchema, ToolSchema } from "../types/schemas.ts";
import { isNoneOf, mayBe } from "../types/type.ts";
import { describe } from "./annotations.ts";
import type { Context } from "./context.ts";
import { type Finding, misfit, nearest } from "./finding.ts";

type Schemas = ToolSchema["args"];

/** A tool reads each argument from its text, so a string will do for any of these if it is spelt like one. */
const STRICT_TYPES: Readonly<Record<string, { wanted: string; basics: readonly BasicType[]; spelling: RegExp }>> = {
  integer: { wanted: "an integer", basics: ["integer"], spelling: /^[-+]?\d+$/ },
  port: { wanted: "an integer", basics: ["integer"], spelling: /^[-+]?\d+$/ },
  number: { wanted: "a number", basics: ["integer", "number"], spelling: /^[-+]?[\d.]/ },
  boolean: { wanted: "a boolean", basics: ["boolean"], spelling: /^(?:true|false)$/ },
  array: { wanted: "a list", basics: ["list"], spelling: /^\[/ },
  object: { wanted: "a map", basics: ["map"], spelling: /^\{/ },
};

export function wrongToolCall(call: tree.Call, inference: Inference, site: Site, { tools }: Context): Finding[] {
  const direct = inference.toolCalled(call, site);
  if (direct) return new ToolCall(tree.wordOf(call.callee)!, inference, site).byName(call, direct.args);

  // A project without tools may be checking a file that is meant for another.
  const { builtin, args: [named, given] = [] } = tools?.size && inference.builtinCall(call, site) || {};
  const name = named?.kind === "literal" ? tree.wordOf(named) : undefined;
  if (name === undefined || !/^(?:tool_call|mock_tool)$/.test(builtin!.signature.name)) return [];
  if (!tools!.has(name) && !name.startsWith("http.")) {
    const advice = nearest({ text: name, start: named!.start + 1, end: named!.end - 1 }, tools!);
    const message = `The project has no tool ${cite(name)}`;
    return [{ severity: "warning", code: "tool", message, span: named!, ...advice }];
  }
  const schemas = builtin!.signature.name === "tool_call" && inference.tools?.get(name)?.args;
  if (!schemas) return [];
  const checked = new ToolCall(name, inference, site);
  return !given ? checked.lacking(schemas, [], call) : given.kind === "record" ? checked.fields(given, schemas) : [];
}

class ToolCall {
  constructor(readonly tool: string, readonly inference: Inference, readonly site: Site) {}

  /** A sole map has the arguments, unless it has other keys: then it is the first of them. */
  byName(call: tree.Call, schemas: Schemas): Finding[] {
    const names = Object.keys(schemas);
    const [first, second] = call.args;
    if (first && !second && !first.name && mayBe(this.inference.typeOf(first.value, this.site), "map")) {
      if (first.value.kind !== "record") return [];
      const hasOthers = first.value.entries.some(({ key }) => !names.includes(tree.wordOf(key) ?? ""));
      const takesMap = /^(?:object|any|text)$/.test(schemas[names[0]]?.type);
      // It is taken for a slip only if one of its keys is nearly an argument.
      const isSlip = first.value.entries.some(({ key }) => key?.kind === "name" && nearest(key, names).hint);
      if (!hasOthers || !takesMap || isSlip && schemas[names[0]].type === "text") {
        return this.fields(first.value, schemas);
      }
    }
    const signature = toolSignature(this.tool, names);
    const args = argumentsOf(signature, call);
    if (args instanceof Failure) return [misfit(args, signature, call)];
    return [
      ...args.flatMap((value, i) => value ? this.#value(value, schemas[names[i]], names[i]) : []),
      ...this.lacking(schemas, names.filter((_, i) => args[i]), call),
    ];
  }

  fields(record: tree.RecordLiteral, schemas: Schemas, path = ""): Finding[] {
    const names = Object.keys(schemas);
    const given = record.entries.map(({ key }) => tree.wordOf(key));
    const findings = record.entries.flatMap(({ key, value }, i) => {
      const text = given[i];
      if (text === undefined) return [];
      if (names.includes(text)) return this.#value(value, schemas[text], path + text);
      if (value.kind === "literal" && value.scalar.type === "null") return [];
      const { hint = `It takes ${listed(names.map(cite), "and") || "none"}`, fix } = nearest({ ...key!, text }, names);
      const message = `The tool ${cite(this.tool)} has no argument ${cite(path + text)}`;
      return { ...error(message, key!), hint, fix: key!.kind === "name" ? fix : undefined };
    });
    // A spread may give any, and a stray one is most likely the missing one, misspelt.
    const isPlain = given.every((text) => text !== undefined && names.includes(text));
    return isPlain ? [...findings, ...this.lacking(schemas, given, record, path)] : findings;
  }

  lacking(schemas: Schemas, given: readonly (string | undefined)[], span: Span, path = ""): Finding[] {
    const missing = Object.entries(schemas)
      .filter(([name, schema]) => schema.required && schema.default === undefined && !given.includes(name))
      .map(([name]) => cite(path + name));
    const noun = missing.length > 1 ? "arguments" : "argument";
    return missing.length > 0
      ? [error(`The tool ${cite(this.tool)} needs the ${noun} ${listed(missing, "and")}`, span)]
      : [];
  }

  #value(value: tree.Expression, { type, allowed, items, fields }: ArgumentSchema, path: string): Finding[] {
    if (value.kind === "record" && fields) return this.fields(value, fields, `${path}.`);
    if (value.kind === "list" && items) {
      return value.items.flatMap((item, i) => item.kind === "spread" ? [] : this.#value(item, items, `${path}[${i}]`));
    }
    const found = this.inference.typeOf(value, this.site);
    const wrong = (fault: string) => [error(`Argument ${cite(path)} of the tool ${cite(this.tool)} ${fault}`, value)];
    const strict = Object.hasOwn(STRICT_TYPES, type) ? STRICT_TYPES[type] : undefined;
    // A blank one counts as left out.
    const text = found?.length === 1 && found[0].text?.trim() || undefined;
    if (strict && text && !strict.spelling.test(text)) return wrong(`must be ${strict.wanted}, but is ${cite(text)}`);
    if (text && allowed?.map(String).includes(text) === false) {
      return wrong(`cannot be ${notOneOf(text, allowed.map(String))}`);
    }
    if (type === "text" || type === "any") return [];
    const basics = strict?.basics ?? ["integer", "number", "boolean", "duration", "size", "datetime"];
    if (!isNoneOf(found, [...basics, "string", "null"])) return [];
    return wrong(`must be ${strict?.wanted ?? "a string"}, but is ${describe(found)}`);
  }
}

function error(message: string, span: Span): Finding {
  return { severity: "error", code: "tool", message, span };
}
