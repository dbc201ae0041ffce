/** Every name in a unit, and what each means. Navigation, renaming and highlighting all read this. */

import type { Edit } from "../base/diagnostic.ts";
import { BUILTINS } from "../catalog/catalog.ts";
import * as tree from "../syntax/tree.ts";
import { type AnyNode, walk } from "../syntax/walk.ts";
import type { Procedure } from "./bindings.ts";
import { calleeOf, functionCalled, type Held, widest } from "./callees.ts";
import { type Definition, type Document, localDefinition, type Meaning, siblingDefinition } from "./document.ts";
import type { Use } from "./resolution.ts";
import type { Part, Unit } from "./unit.ts";

export interface Occurrence {
  readonly name: tree.Name;
  /** The node that holds it, and under which property. */
  readonly parent?: AnyNode;
  readonly field: string;
  /** If it is read, or called. */
  readonly use?: Use;
  /** The one in whose code it stands. */
  readonly procedure?: Procedure;
  /** The rule in whose subject it stands. */
  readonly rule?: tree.Rule;
  /** Of the text of a string that stands where an agent is named. */
  readonly quotedIn?: tree.Call | tree.Setting;
}

const AGENT_KEY = /^(?:default_)?agent$/;

/** In the order of the text. */
export function occurrencesIn({ program, resolution }: Unit): Occurrence[] {
  const uses = new Map(resolution.uses.map((use) => [use.name, use]));
  const owners = new Map<tree.Name | tree.Call, Procedure>();
  for (const procedure of resolution.all) {
    for (const node of [...procedure.bindings.keys(), ...procedure.calls]) owners.set(node, procedure);
  }
  const occurrences: Occurrence[] = [];
  let lastRule: tree.Rule | undefined;
  walk(program.items, (name, parent, field) => {
    if (name.kind === "rule") lastRule = name;
    if (name.kind === "call" || name.kind === "setting") {
      for (const string of recipientsIn(name)) {
        const inside = { start: string.start + 1, end: string.end - 1 };
        const text = program.source.slice(inside);
        if (text !== tree.wordOf(string)) continue;
        const procedure = name.kind === "call" ? owners.get(name) : undefined;
        occurrences.push({ name: { kind: "name", text, ...inside }, field: "value", procedure, quotedIn: name });
      }
    }
    if (name.kind !== "name") return;
    const use = uses.get(name);
    const procedure = use?.scope.procedure ?? owners.get(name) ??
      (parent?.kind === "call" ? owners.get(parent) : undefined);
    const rule = !use && lastRule && name.end <= lastRule.subject.end ? lastRule : undefined;
    occurrences.push({ name, parent, field, use, procedure, rule });
  });
  return occurrences.sort((a, b) => a.name.start - b.name.start);
}

/** The strings that name an agent, unless the file has a function of its own in place of the builtin. */
function recipientsIn(node: tree.Call | tree.Setting): tree.Literal[] {
  const strings = (value: tree.Expression | undefined): tree.Literal[] => {
    if (value?.kind === "list") return value.items.flatMap((item) => item.kind === "record" ? strings(item) : []);
    if (value?.kind === "record") return strings(value.entries.find(({ key }) => tree.wordOf(key) === "agent")?.value);
    return value?.kind === "literal" ? [value] : [];
  };
  if (node.kind === "setting") return AGENT_KEY.test(node.key.text) ? strings(node.value) : [];
  const builtin = node.callee.kind === "name" ? BUILTINS.get(node.callee.text) : undefined;
  if (builtin?.entry.effect !== "message") return [];
  const [first] = builtin.signature.parameters;
  const argument = node.args.find(({ name }) => name?.text === first.name) ?? node.args.find(({ name }) => !name);
  return strings(argument?.value);
}

/** A cursor just after a name is on it. */
export function occurrenceAt({ unit, start }: Part, offset: number): Occurrence | undefined {
  return unit.fact(occurrencesIn).findLast(({ name }) => start + name.start <= offset && offset <= start + name.end);
}

export function meaningOf(document: Document, part: Part, occurrence: Occurrence): Meaning | undefined {
  const { name, parent, field, use, procedure, rule, quotedIn } = occurrence;
  const site = { part, procedure };
  const { variables, functions, agents, types, blocks } = document.globals;
  if (use?.role === "callee" || use?.role === "method") return calleeOf(use.call!, document, site).meaning;
  if (use || procedure?.bindings.has(name)) return widest(document.value(name, site), document);
  if (rule) return undefined;
  if (quotedIn) {
    const isSent = quotedIn.kind === "setting" || functionCalled(quotedIn, document, site)?.kind === "builtin";
    return isSent ? agents.get(name.text) : undefined;
  }

  switch (parent?.kind) {
    case "import":
      return importedAs(name, parent, document);
    case "map target":
      return field === "key" ? undefined : variables.get(name.text);
    case "list target":
    case "let":
    case "assignment":
      return variables.get(name.text);
    case "function":
    case "behavior": {
      const own = name === parent.name && part.unit.resolution.procedures.get(parent);
      return !own ? undefined : own.siblings ? siblingDefinition(own, part) : functions.get(name.text);
    }
    case "agent":
      return agents.get(name.text);
    case "struct":
    case "alias":
    case "enum":
      return name === parent.name ? types.get(name.text) : undefined;
    case "type":
      return types.get(name.text);
    case "record":
    case "try":
      return field === "type" ? types.get(name.text) : undefined;
    case "section":
      return parent.key.text === "memory" && field === "name" ? blocks.get(name.text) : undefined;
    case "setting":
      return field === "value" && AGENT_KEY.test(parent.key.text) ? agents.get(name.text) : undefined;
    case "call":
      return parameterNamed(name, functionCalled(parent, document, site));
    default:
      return undefined;
  }
}

/** In `a as b`, both mean the same. */
function importedAs(name: tree.Name, { names }: tree.Import, { globals }: Document): Definition | undefined {
  const { text } = names?.find((each) => each.name === name)?.alias ?? name;
  return Object.values(globals).map((table) => table.get(text)).find(Boolean);
}

/** The variables that also name a key, as in `let {a} = m`. To rename one, write the key out. */
function shorthandsIn({ program }: Unit): Set<tree.Name> {
  const names = new Set<tree.Name>();
  walk(program.items, (node) => {
    for (const part of node.kind === "map target" ? node.parts : []) if (!part.key) names.add(part.target);
  });
  return names;
}

export function renaming(name: tree.Name, text: string, unit: Unit): Edit {
  return { start: name.start, end: name.end, text: unit.fact(shorthandsIn).has(name) ? `${name.text}: ${text}` : text };
}

export function parameterNamed({ text }: tree.Name, callee: Held | undefined): Definition | undefined {
  if (!callee || callee.kind === "builtin") return undefined;
  const binding = callee.procedure.locals.find(({ name, origin }) => origin === "parameter" && name.text === text);
  return binding && localDefinition(binding, callee.part);
}

export function isSame(a: Meaning | undefined, b: Meaning | undefined): boolean {
  if (a?.kind === "builtin" || b?.kind === "builtin") {
    return a?.kind === "builtin" && b?.kind === "builtin" && a.builtin === b.builtin;
  }
  return a !== undefined && a.part === b?.part && a.name === b.name;
}
