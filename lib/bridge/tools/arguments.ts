/** Checking a call's arguments against its manifest, and giving each its one spelling. */

import { isIP } from "node:net";
import { RE2JS } from "re2js";
import { Failure, messageOf } from "../../base/diagnostic.ts";
import { suggest } from "../../base/suggest.ts";
import { cite, listed } from "../../base/text.ts";
import type { Project } from "../../project/project.ts";
import { entryAt } from "../../project/reading.ts";
import type { Boundary } from "../boundary.ts";
import type { Arguments } from "./backend.ts";
import { readToml } from "./read_toml.ts";
import { CUSTOM_TYPE, type Parameter } from "./schema.ts";
import { isRange, requireInScope } from "./scope.ts";

/** Linux takes no longer argument. */
const MAX_BYTES = 128 * 1024 - 1;

const SCREENED = /[;|&$`(){}[\]<>!\r\n]/;
const HOST = /^[a-z\d](?:[a-z\d.-]*[a-z\d])?$/i;

class Invalid extends Error {}

function demand(condition: unknown, expectation: string): asserts condition {
  if (!condition) throw new Invalid(`must ${expectation}`);
}

interface ArgumentType {
  readonly screened?: true;
  /** Gives the value as the tool gets it. */
  check(value: string, parameter: Parameter, boundary: Boundary): string;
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
  integer: { check: (value, parameter) => String(bounded(value, parameter)) },
  port: { check: (value, parameter) => String(bounded(value, { min: 1, max: 65_535, ...parameter })) },
  boolean: { check: asItIs((value) => value === "true" || value === "false", "be true or false") },
  ip_address: { check: asItIs(isIP, "be an IP address") },
  cidr: { check: asItIs(isRange, "be an address with a prefix, such as 192.0.2.0/24") },
  scope_target: {
    check: asItIs((value) => isIP(value) || isRange(value) || HOST.test(value), "be an address, a range or a host"),
  },
  // Nothing says whether the tool reads or writes, so the stricter rules apply.
  path: { screened: true, check: (value, _parameter, boundary) => boundary.admit(value, "write") },

  credential_file: {
    screened: true,
    check(value, _parameter, boundary): string {
      const real = boundary.admit(value, "read");
      demand(entryAt(real)?.isFile, "be a file that exists");
      return real;
    },
  },

  duration: {
    check(value, parameter): string {
      const [, count, unit] = /^(0*[1-9]\d{0,9})([smh]?)$/.exec(value) ?? [];
      demand(count, "be whole seconds, minutes or hours, such as 30s");
      return String(bounded(String(Number(count) * ({ m: 60, h: 3600 }[unit] ?? 1)), parameter));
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
};

function bounded(text: string, { min = -(2n ** 63n), max = 2n ** 63n - 1n, clamp }: Parameter): bigint | number {
  demand(/^[-+]?\d{1,30}$/.test(text), "be an integer");
  const value = BigInt(text);
  demand(clamp || value >= min, `be at least ${min}`);
  demand(clamp || value <= max, `be at most ${max}`);
  return value < min ? min : value > max ? max : value;
}

/** Resolves a custom type, and refuses a declaration that could not be checked against. */
export function withBasicType({ root }: Project, name: string, written: Parameter): Parameter {
  const refuse = (fault: string) => new Failure("tool", `args.${name}: ${fault}`);
  const custom = Object.hasOwn(TYPES, written.type)
    ? undefined
    : readToml(root, "toolclad.toml", ["types", written.type], CUSTOM_TYPE);
  const parameter = { ...custom, ...written, type: custom?.base ?? written.type };
  const { type, allowed, pattern } = parameter;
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
  if ((parameter.min ?? parameter.max) !== undefined && !["integer", "port", "duration"].includes(type)) {
    throw refuse(`Not supported: min and max for the type ${cite(type)}`);
  }
  try {
    if (pattern) RE2JS.compile(pattern);
  } catch (thrown) {
    throw refuse(messageOf(thrown));
  }
  return parameter;
}

export function validate(
  given: Arguments,
  parameters: Readonly<Record<string, Parameter>>,
  project: Project,
  boundary: Boundary,
): Arguments {
  const names = Object.keys(parameters);
  const stray = [...given.keys()].find((name) => !names.includes(name));
  if (stray !== undefined) {
    const hint = suggest(stray, names) ?? `It takes ${listed(names.map(cite), "and") || "none"}`;
    throw new Failure("tool", `The tool has no argument ${cite(stray)}. ${hint}`);
  }
  const args = new Map<string, string>();
  for (const [name, parameter] of Object.entries(parameters)) {
    const own = given.get(name);
    // Models send "" for an argument that they have no use for.
    const isBlank = (parameter.type === "text" ? own : own?.trim()) === "";
    const isGiven = own !== undefined && !(isBlank && isOptional(parameter));
    const value = isGiven ? own : parameter.default;
    try {
      demand(value !== undefined || !parameter.required, "be given");
      // Manifests use an empty default for "not given".
      if (value === undefined || (value === "" && !isGiven)) continue;
      args.set(name, normalised(value, parameter, boundary));
    } catch (thrown) {
      throw thrown instanceof Invalid ? new Failure("tool", `Argument ${cite(name)} ${thrown.message}`) : thrown;
    }
    if (parameter.scope_check || parameter.type === "scope_target") requireInScope(project, args.get(name)!);
  }
  return args;
}

export function isOptional(parameter: Parameter): boolean {
  return !parameter.required || parameter.default !== undefined;
}

function normalised(given: string, parameter: Parameter, boundary: Boundary): string {
  const { type, allowed, pattern, sanitize } = parameter;
  const value = type === "text" ? given : given.trim();
  demand(!value.includes("\0") && value.isWellFormed(), "be valid text");
  demand(new TextEncoder().encode(value).length <= MAX_BYTES, "be shorter than 128KB");
  const [screened] = (TYPES[type].screened || sanitize?.length) && SCREENED.exec(value) || [];
  const advice = type === "string" ? '. For free text, give it the type "text" in the manifest' : "";
  demand(!screened, `not hold ${cite(screened ?? "")}${advice}`);
  demand(allowed?.includes(value) ?? true, `be ${listed((allowed ?? []).map(cite), "or")}`);
  demand(!pattern || RE2JS.compile(pattern).matcher(value).find(), `match ${cite(pattern ?? "")}`);
  return TYPES[type].check(value, parameter, boundary);
}
