/**
 * What the names of a file mean, given the files that it imports.
 *
 * A module's functions and variables are its own, and reach another file only by being imported. Its types, agents and
 * memory blocks are known by their names in all of a session, since policies, messages and `returns` name them as text.
 * So those come along with any import, and two modules cannot have one name for different things.
 */

import { type Code, type Diagnostic, Failure } from "../base/diagnostic.ts";
import type { Span } from "../base/source.ts";
import { suggest } from "../base/suggest.ts";
import { cite } from "../base/text.ts";
import * as tree from "../syntax/tree.ts";
import {
  type Definition,
  type Document,
  type Globals,
  globalsOf,
  type Import,
  type Linkage,
  locationOf,
  placed,
  TABLES,
} from "./document.ts";
import type { Part } from "./unit.ts";

const SESSION_WIDE = ["agents", "types", "blocks"] as const;

/** What a module gives, by name: its declarations and top-level variables, and nothing that it imports itself. */
export function exportsOf({ own }: Document): Map<string, Definition[]> {
  const all = Object.values(own).flatMap((table) => [...table.values()]);
  return Map.groupBy(all.filter(isStated), ({ name }) => name.text);
}

/** What only a lambda or a block assigns may be no variable of the file's at all. */
function isStated({ node, name, part }: Definition): boolean {
  return node !== undefined ||
    part.unit.program.items.some((item) => item.kind === "assignment" && item.target === name);
}

export function cannotAssignImport(name: string): Pick<Diagnostic, "message" | "hint"> {
  return {
    message: `Cannot assign to ${cite(name)}: it is imported`,
    hint: `For a variable of your own, write let ${name} = ...`,
  };
}

export function declaredTwice(
  kind: string,
  name: string,
  files: readonly string[],
): Pick<Diagnostic, "message" | "hint"> {
  return {
    message: `The ${kind} ${cite(name)} is declared in both ${files.join(" and ")}`,
    hint: "Types, agents and memories go by one name in all the files that are loaded together. Rename one of the two",
  };
}

/** `follow` throws if it cannot. */
export function link(document: Document, follow: (node: tree.Import) => Pick<Import, "module" | "text">): Linkage {
  const linker = new NameLinker(document);
  const imports = document.imports.map((each): Import => {
    try {
      return { ...each, ...follow(each.node) };
    } catch (thrown) {
      if (!(thrown instanceof Failure)) throw thrown;
      linker.report(each.part, each.node.path, thrown, thrown.code);
      return each;
    }
  });
  const modules = new Set(imports.flatMap(({ module }) => module ? [...module.linkage?.modules ?? [], module] : []));
  return { imports, modules: [...modules], names: linker.run(imports), faults: linker.faults };
}

/** What one name would import. A module may have a function and a variable of one name. */
type Offer = readonly Definition[];

class NameLinker {
  readonly faults: Diagnostic[] = [];
  readonly #names = globalsOf();
  /** By the name that an import gives it. */
  readonly #named = new Map<string, Offer>();

  constructor(readonly document: Document) {}

  run(imports: readonly Import[]): Globals {
    for (const each of imports) this.#takeSessionWide(each);
    for (const each of imports) this.#takeNamed(each);
    this.#takeTheRest(imports);
    return this.#names;
  }

  report(
    part: Part,
    span: Span,
    { message, hint, related }: Pick<Diagnostic, "message" | "hint" | "related">,
    code: Code,
  ): void {
    const location = { source: this.document.source, span: placed(part, span) };
    this.faults.push({ severity: "error", code, message, hint, location, related });
  }

  #takeSessionWide({ module, node, part }: Import): void {
    for (const table of SESSION_WIDE) {
      for (const [name, definition] of module?.globals[table] ?? []) {
        // An agent's other name is only its importer's.
        if (table === "types" || name === definition.name.text) this.#share(name, definition, part, node.path);
      }
    }
  }

  #share(name: string, definition: Definition, part: Part, span: Span): void {
    const table = TABLES[definition.kind];
    const other = this.document.own[table].get(name) ?? this.#names[table].get(name);
    if (!other || isRepeat(other, definition)) return void this.#names[table].set(name, definition);
    const files = [other, definition].map(({ part: { file } }) =>
      file === this.document.source ? "this file" : file.name
    );
    const kind = definition.kind === "block" ? "memory" : definition.kind;
    const related = [other, definition].map((each) => (
      { message: `${cite(name)} is declared here`, location: locationOf(each.part, each.name) }
    ));
    this.report(part, span, { ...declaredTwice(kind, name, files), related }, "registration");
  }

  #takeNamed({ node, part, module }: Import): void {
    if (node.variable) this.#name(node.variable, [{ kind: "variable", name: node.variable, node, part }], part);
    if (!module) return;
    const offered = module.fact(exportsOf);
    for (const { name, alias } of node.names ?? []) {
      const offer = offered.get(name.text);
      if (offer) this.#name(alias ?? name, offer, part);
      // With a statement broken, that is what is wrong.
      else if (module.parts.every(({ unit }) => unit.program.status === "complete")) {
        const message = `${module.source.name} does not declare ${cite(name.text)}`;
        this.report(part, name, { message, hint: suggest(name.text, offered.keys()) }, "undefined");
      }
    }
  }

  #name(local: tree.Name, offer: Offer, part: Part): void {
    const { text } = local;
    const earlier = this.#named.get(text);
    if (earlier && earlier !== offer || this.#declares(text)) {
      const message = `${cite(text)} is ${earlier ? "imported twice" : "both imported and declared here"}`;
      const hint = offer[0].node?.kind === "import" ? "Choose another name" : `Import it under another name, with "as"`;
      return this.report(part, local, { message, hint }, "registration");
    }
    this.#named.set(text, offer);
    this.#bind(text, offer, part, local);
  }

  /** What is declared here, or imported by name, comes first. A name that two modules give is wrong only if it is used. */
  #takeTheRest(imports: readonly Import[]): void {
    const whole = new Map(
      imports.flatMap((each) => each.module && !each.node.names ? [[each.module, each] as const] : []),
    );
    const offers = [...whole].flatMap(([module, from]) =>
      Array.from(module.fact(exportsOf), ([name, offer]) => ({ name, offer, from }))
    );
    for (const [name, [{ offer, from }, ...others]] of Map.groupBy(offers, ({ name }) => name)) {
      if (this.#named.has(name) || this.#declares(name)) continue;
      const rival = others.find((other) => ![offer, other.offer].flat().every(({ kind }) => isSessionWide(kind)));
      if (!rival) this.#bind(name, offer, from.part, from.node.path);
      else this.#reportUse(name, [offer, rival.offer].map(([{ part }]) => part.file.name));
    }
  }

  #reportUse(text: string, files: readonly string[]): void {
    const use = this.document.fact(firstUses).get(text);
    const message = `${cite(text)} could come from ${files.join(" or from ")}`;
    if (use) this.report(...use, { message, hint: `Say which, with import { ${text} } from "..."` }, "undefined");
  }

  #bind(text: string, offer: Offer, part: Part, span: Span): void {
    const assigned = this.document.own.variables.get(text);
    if (assigned) this.report(assigned.part, assigned.name, cannotAssignImport(text), "value");
    for (const definition of offer) {
      if (!isSessionWide(definition.kind)) this.#names[TABLES[definition.kind]].set(text, definition);
      else if (text !== definition.name.text) this.#share(text, definition, part, span);
    }
  }

  /** An assignment alone declares nothing here: it may be meant for what is imported. */
  #declares(text: string): boolean {
    return this.document.fact(declaredNames).has(text);
  }
}

function isSessionWide(kind: Definition["kind"]): boolean {
  return SESSION_WIDE.some((table) => table === TABLES[kind]);
}

/** Two agents are never the same, since their files' rules may differ. */
function isRepeat(a: Definition, b: Definition): boolean {
  const textOf = ({ node, part }: Definition) => part.unit.program.source.slice(node!);
  return a === b || (a.kind !== "agent" && textOf(a) === textOf(b));
}

function declaredNames({ own, parts }: Document): Set<string> {
  const { variables: _, ...others } = own;
  const variables = parts.flatMap(({ unit }) => unit.program.items.flatMap(tree.namesLetBy)).map(({ text }) => text);
  return new Set([...variables, ...Object.values(others).flatMap((table) => [...table.keys()])]);
}

function firstUses({ parts }: Document): Map<string, [Part, tree.Name]> {
  const uses = new Map<string, [Part, tree.Name]>();
  for (const part of parts) {
    for (const { name, scope } of part.unit.resolution.free) {
      if (!scope.procedure.siblings?.has(name.text)) uses.getOrInsert(name.text, [part, name]);
    }
  }
  return uses;
}

/** What keeps a file from loading, before any of it runs. Its modules may have more. */
export function obstaclesIn({ parts, source, linkage }: Document): Diagnostic[] {
  const unreadable = parts.flatMap((part) =>
    [...part.unit.program.diagnostics, ...part.unit.resolution.diagnostics].map((diagnostic) => (
      { ...diagnostic, location: { source, span: placed(part, diagnostic.location!.span) } }
    ))
  );
  return unreadable.length > 0 ? unreadable : [...linkage?.faults ?? []];
}
