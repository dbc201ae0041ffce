/** Checking a call's arguments against its manifest, and giving each its one spelling. */

import { isIP } from "node:net";
import { RE2JS } from "re2js";
import { Failure, messageOf } from "../../base/diagnostic.ts";
import { JsonError } from "../../base/json.ts";
import { suggest } from "../../base/suggest.ts";
import { cite, listed } from "../../base/text.ts";
import { readJson } from "../../eval/json_read.ts";
import { writeJson } from "../../eval/json_write.ts";
import { ScriptMap } from "../../eval/map.ts";
import { UNMETERED } from "../../eval/meter.ts";
import type { Value } from "../../eval/values.ts";
import type { Project } from "../../project/project.ts";
import { entryAt } from "../../project/reading.ts";
import type { Boundary } from "../boundary.ts";
import { type Arguments, isJson, isNumeric, isStructure } from "./backend.ts";
import { readToml } from "./read_toml.ts";
import { CUSTOM_TYPE, type Parameter } from "./schema.ts";
import { isRange, requireInScope } from "./scope.ts";

/** Linux takes no longer argument. */
const MAX_BYTES = 128 * 1024 - 1;

const SCREENED = /[;|&$`(){}[\]<>!\r\n]/;
const INTEGER = /^[-+]?\d{1,30}$/;
const HOST = /^[a-z\d](?:[a-z\d.-]*[a-z\d])?$/i;

class Invalid extends Error {}

function demand(condition: unknown, expectation: string): asserts condition {
  if (!condition) throw new Invalid(`must ${expectation}`);
}

/** Where a value is being checked. */
interface Site {
  /** Such as `entities[0].name`. It is empty for the arguments as a whole. */
  readonly path: string;
  readonly project: Project;
  readonly boundary: Boundary;
}

interface ArgumentType {
  readonly screened?: true;
  /** Gives the value as the tool gets it. */
  check(value: string, parameter: Parameter, site: Site): string;
}

const asItIs = (test: (value: string) => unknown, expectation: string) => (value: string) => {
  demand(test(value), expectation);
  return value;
};

const NON_EMPTY: ArgumentType = { screened: true, check: asItIs(Boolean, "not be empty") };

const TYPES: Readonly<Record<string, ArgumentType>> = {
  text: { check: (value) => value },
  string: NON_EMPTY,
  regex_match: NON_EMPTY,
  enum: { check: (value) => value },
  integer: { check: wholeNumber },
  port: { check: (value, parameter) => wholeNumber(value, { min: 1, max: 65_535, ...parameter }) },
  boolean: { check: asItIs((value) => value === "true" || value === "false", "be true or false") },
  ip_address: { check: asItIs(isIP, "be an IP address") },
  cidr: { check: asItIs(isRange, "be an address with a prefix, such as 192.0.2.0/24") },
  scope_target: {
    check: asItIs((value) => isIP(value) || isRange(value) || HOST.test(value), "be an address, a range or a host"),
  },
  // Nothing says whether the tool reads or writes, so the stricter rules apply.
  path: { screened: true, check: (value, _parameter, { boundary }) => boundary.admit(value, "write") },

  credential_file: {
    screened: true,
    check(value, _parameter, { boundary }): string {
      const real = boundary.admit(value, "read");
      demand(entryAt(real)?.isFile, "be a file that exists");
      return real;
    },
  },

  duration: {
    check(value, parameter): string {
      const [, count, unit] = /^(0*[1-9]\d{0,9})([smh]?)$/.exec(value) ?? [];
      demand(count, "be whole seconds, minutes or hours, such as 30s");
      return bounded(Number(count) * ({ m: 60, h: 3600 }[unit] ?? 1), parameter);
    },
  },

  url: {
    screened: true,
    check(value, { schemes }): string {
      const url = URL.parse(value);
      demand(url && value.includes("://"), "be a URL");
      demand(schemes?.includes(url.protocol.slice(0, -1)) ?? true, `have the scheme ${listed(schemes ?? [], "or")}`);
      // Parsers disagree on odd spellings, so the tool gets the one that was checked.
      return /[\\@\s]/.test(value) ? url.href : value;
    },
  },

  number: {
    check(value, parameter): string {
      const isDecimal = /^[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/i.test(value);
      demand(isDecimal && Number.isFinite(Number(value)), "be a number");
      // A double would round a long id.
      return bounded(INTEGER.test(value) ? BigInt(value) : Number(value), parameter);
    },
  },

  array: {
    check(value, { items }, site): string {
      const given = parsed(value);
      demand(Array.isArray(given), "be an array");
      if (!items) return jsonOf(given);
      const each = (item: Value, i: number) =>
        asJson(
          checked(item, { ...items, required: true, default: undefined }, { ...site, path: `${site.path}[${i}]` })!,
          items,
        );
      return `[${given.map(each)}]`;
    },
  },

  object: {
    check(value, { fields }, site): string {
      const given = parsed(value);
      demand(given instanceof ScriptMap, "be an object");
      if (!fields) return jsonOf(given);
      const members = [...checkedFields(given, fields, site)];
      return `{${members.map(([name, text]) => `${JSON.stringify(name)}:${asJson(text, fields[name])}`)}}`;
    },
  },

  any: {
    check(value): string {
      const given = parsed(value);
      demand(given !== undefined, "be JSON");
      return jsonOf(given);
    },
  },
};

function wholeNumber(text: string, parameter: Parameter): string {
  demand(INTEGER.test(text), "be an integer");
  return bounded(BigInt(text), { min: -(2n ** 63n), max: 2n ** 63n - 1n, ...parameter });
}

function bounded(value: bigint | number, { min = -Infinity, max = Infinity, clamp }: Parameter): string {
  demand(clamp || value >= min, `be at least ${min}`);
  demand(clamp || value <= max, `be at most ${max}`);
  return String(value < min ? min : value > max ? max : value);
}

function parsed(json: string): Value | undefined {
  try {
    return readJson(json);
  } catch (thrown) {
    if (thrown instanceof JsonError) return undefined;
    throw thrown;
  }
}

function jsonOf(value: Value): string {
  return writeJson(value, UNMETERED);
}

/** A checked value as JSON. */
export function asJson(text: string, { type }: Parameter): string {
  return isJson(type) ? text : JSON.stringify(text);
}

/** Resolves a custom type, and refuses a declaration that could not be checked against. */
export function withBasicType(project: Project, name: string, written: Parameter): Parameter {
  const refuse = (fault: string) => new Failure("tool", `args.${name}: ${fault}`);
  const custom = Object.hasOwn(TYPES, written.type)
    ? undefined
    : readToml(project, "toolclad.toml", ["types", written.type], CUSTOM_TYPE);
  const parameter = { ...custom, ...written, type: custom?.base ?? written.type };
  const { type, allowed, pattern, items, fields } = parameter;
  if (!Object.hasOwn(TYPES, type)) {
    throw refuse(
      `Not supported: the type ${cite(type)}. ${
        suggest(type, Object.keys(TYPES)) ?? `The types are ${listed(Object.keys(TYPES), "and")}`
      }`,
    );
  }
  if (type === "enum" && !allowed) throw refuse("An enum needs allowed");
  if (parameter.schemes && type !== "url") throw refuse(`Not supported: schemes for the type ${cite(type)}`);
  if (type === "regex_match" && !pattern) throw refuse("A regex_match needs a pattern");
  const bounds = [parameter.min, parameter.max].filter((bound) => bound !== undefined);
  if (bounds.length > 0 && !isNumeric(type)) throw refuse(`Not supported: min and max for the type ${cite(type)}`);
  if (type !== "number" && !bounds.every((bound) => INTEGER.test(String(bound)))) {
    throw refuse(`The min and max of the type ${cite(type)} must be integers`);
  }
  if (items && type !== "array") throw refuse(`Not supported: items for the type ${cite(type)}`);
  if (fields && type !== "object") throw refuse(`Not supported: fields for the type ${cite(type)}`);
  const forText = (["allowed", "pattern", "sanitize", "scope_check"] as const).find((key) => parameter[key]);
  if (forText && isStructure(type)) {
    throw refuse(
      `Not supported: ${forText} for the type ${cite(type)}. Put it on an array's items or an object's fields`,
    );
  }
  try {
    if (pattern) RE2JS.compile(pattern);
  } catch (thrown) {
    throw refuse(messageOf(thrown));
  }
  const inner = Object.entries(fields ?? {})
    .map(([key, field]) => [key, withBasicType(project, `${name}.fields.${key}`, field)]);
  return {
    ...parameter,
    ...items && { items: withBasicType(project, `${name}.items`, items) },
    ...fields && { fields: Object.fromEntries(inner) },
  };
}

export function validate(
  given: ScriptMap,
  parameters: Readonly<Record<string, Parameter>>,
  project: Project,
  boundary: Boundary,
): Arguments {
  return checkedFields(given, parameters, { path: "", project, boundary });
}

function checkedFields(given: ScriptMap, parameters: Readonly<Record<string, Parameter>>, site: Site): Arguments {
  const { path } = site;
  const names = Object.keys(parameters);
  const stray = given.keys().find((name) => !Object.hasOwn(parameters, name) && given.get(name) !== null);
  if (stray !== undefined) {
    const hint = suggest(stray, names) ?? `It takes ${listed(names.map(cite), "and") || "none"}`;
    const lack = path ? `Argument ${cite(path)} has no field` : "The tool has no argument";
    throw new Failure("tool", `${lack} ${cite(stray)}. ${hint}`);
  }
  return new Map(names.flatMap((name) => {
    const text = checked(given.get(name), parameters[name], { ...site, path: path ? `${path}.${name}` : name });
    return text === undefined ? [] : [[name, text]];
  }));
}

/** Undefined if it is omitted. */
function checked(given: Value | undefined, parameter: Parameter, site: Site): string | undefined {
  const own = textOf(given, parameter);
  // Manifests use an empty default for "not given".
  const text = own ?? (parameter.default || undefined);
  try {
    demand(text !== undefined || isOptional(parameter), "be given");
    if (text === undefined) return undefined;
    const value = normalised(text, parameter, site);
    if (parameter.scope_check || parameter.type === "scope_target") requireInScope(site.project, value);
    return value;
  } catch (thrown) {
    throw thrown instanceof Invalid ? new Failure("tool", `Argument ${cite(site.path)} ${thrown.message}`) : thrown;
  }
}

/** Models send null or "" for an argument that they have no use for, and often a structure as JSON text. */
function textOf(given: Value | undefined, parameter: Parameter): string | undefined {
  const { type } = parameter;
  if (given === undefined) return undefined;
  const isBlank = given === null || (typeof given === "string" && (type === "text" ? given : given.trim()) === "");
  if (isBlank && isOptional(parameter)) return undefined;
  if (type === "any") return jsonOf(given);
  return given === null ? undefined : typeof given === "string" ? given : jsonOf(given);
}

export function isOptional(parameter: Parameter): boolean {
  return !parameter.required || parameter.default !== undefined;
}

function normalised(given: string, parameter: Parameter, site: Site): string {
  const { type, allowed, pattern, sanitize } = parameter;
  const value = type === "text" ? given : given.trim();
  demand(!value.includes("\0") && value.isWellFormed(), "be valid text");
  demand(new TextEncoder().encode(value).length <= MAX_BYTES, "be shorter than 128KB");
  const [screened] = (TYPES[type].screened || sanitize?.length) && SCREENED.exec(value) || [];
  const advice = type === "string" ? '. For free text, give it the type "text" in the manifest' : "";
  demand(!screened, `not hold ${cite(screened ?? "")}${advice}`);
  demand(allowed?.includes(value) ?? true, `be ${listed((allowed ?? []).map(cite), "or")}`);
  demand(!pattern || RE2JS.compile(pattern).matcher(value).find(), `match ${cite(pattern ?? "")}`);
  return TYPES[type].check(value, parameter, site);
}
