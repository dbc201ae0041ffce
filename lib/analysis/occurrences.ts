/** Every name in a unit, and what each means. Navigation, renaming and highlighting all read this. */

import { BUILTINS } from "../catalog/catalog.ts";
import type * as tree from "../syntax/tree.ts";
import { type AnyNode, walk } from "../syntax/walk.ts";
import type { Procedure } from "./bindings.ts";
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
}

/** In the order of the text. */
export function occurrencesIn({ program, resolution }: Unit): Occurrence[] {
  const uses = new Map(resolution.uses.map((use) => [use.name, use]));
  const owners = new Map<tree.Name | tree.Call, Procedure>();
  for (const procedure of resolution.all) {
    for (const node of [...procedure.bindings.keys(), ...procedure.calls]) owners.set(node, procedure);
  }
  const occurrences: Occurrence[] = [];
  walk(program.items, (name, parent, field) => {
    if (name.kind !== "name") return;
    const use = uses.get(name);
    const procedure = use?.scope.procedure ?? owners.get(name) ??
      (parent?.kind === "call" ? owners.get(parent) : undefined);
    occurrences.push({ name, parent, field, use, procedure });
  });
  return occurrences.sort((a, b) => a.name.start - b.name.start);
}

/** A cursor just after a name is on it. */
export function occurrenceAt({ unit, start }: Part, offset: number): Occurrence | undefined {
  return unit.fact(occurrencesIn).findLast(({ name }) => start + name.start <= offset && offset <= start + name.end);
}

export function meaningOf(document: Document, part: Part, occurrence: Occurrence): Meaning | undefined {
  const { name, parent, field, use, procedure } = occurrence;
  const site = { part, procedure };
  const { variables, functions, agents, types, blocks } = document.globals;
  if (use?.role === "callee" || use?.role === "method") return document.target(use.call!, site).meaning;
  if (use || procedure?.bindings.has(name)) return document.value(name, site);

  switch (parent?.kind) {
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
      return name === parent.name ? types.get(name.text) : undefined;
    case "type":
      return types.get(name.text);
    case "record":
    case "try":
      return field === "type" ? types.get(name.text) : undefined;
    case "section":
      return parent.key.text === "memory" && field === "name" ? blocks.get(name.text) : undefined;
    case "setting":
      return field === "value" && /^(?:default_)?agent$/.test(parent.key.text) ? agents.get(name.text) : undefined;
    case "call":
      return parameterNamed(name, document.target(parent, site).meaning);
    default:
      return undefined;
  }
}

function parameterNamed({ text }: tree.Name, callee: Meaning | undefined): Definition | undefined {
  if (!callee || callee.kind === "builtin") return undefined;
  const binding = callee.procedure?.locals.find(({ name, origin }) => origin === "parameter" && name.text === text);
  return binding && localDefinition(binding, callee.part);
}

export function isSame(a: Meaning | undefined, b: Meaning | undefined): boolean {
  if (a?.kind === "builtin" || b?.kind === "builtin") {
    return a?.kind === "builtin" && b?.kind === "builtin" && a.builtin === b.builtin;
  }
  return a !== undefined && a.part === b?.part && a.name === b.name;
}

/** All the occurrences that have a meaning, its declaration among them. */
export function referencesTo(document: Document, meaning: Meaning): { part: Part; occurrence: Occurrence }[] {
  const isCandidate = ({ name: { text } }: Occurrence) =>
    meaning.kind === "builtin"
      ? BUILTINS.has(text) || meaning.builtin.signature.name.endsWith(text)
      : text === meaning.name.text;
  return document.parts.flatMap((part) =>
    part.unit.fact(occurrencesIn).filter((occurrence) =>
      isCandidate(occurrence) && isSame(meaningOf(document, part, occurrence), meaning)
    )
      .map((occurrence) => ({ part, occurrence }))
  );
}
