/** A file under analysis: its units, and what the names that they share mean. */

import type { Diagnostic, Location } from "../base/diagnostic.ts";
import type { Source, Span } from "../base/source.ts";
import { type Builtin, BUILTINS } from "../catalog/catalog.ts";
import * as tree from "../syntax/tree.ts";
import type { Binding, Procedure } from "./bindings.ts";
import { cut, type Part, type Unit, type Units } from "./unit.ts";

/** Something that a file declares. Its part tells which file that is. */
export interface Definition {
  /** A `block` is a named one, such as `memory notes { }`. */
  readonly kind: "variable" | "parameter" | "function" | "behavior" | "agent" | "type" | "block";
  readonly name: tree.Name;
  readonly part: Part;
  readonly node?: tree.Item;
  readonly procedure?: Procedure;
  /** Of a local. */
  readonly binding?: Binding;
}

export type Meaning = Definition | { readonly kind: "builtin"; readonly builtin: Builtin };

/** Where a name stands. */
export interface Site {
  readonly part: Part;
  readonly procedure?: Procedure;
}

/** Top-level definitions, by the name that a file knows each under. */
export type Globals = Readonly<
  Record<"variables" | "functions" | "agents" | "types" | "blocks", Map<string, Definition>>
>;

/** An `import`, and what its path leads to. With neither a module nor a text, it could not be followed. */
export interface Import {
  readonly node: tree.Import;
  readonly part: Part;
  readonly module?: Document;
  readonly text?: Source;
}

/** What a file's imports come to. `Modules` works it out. */
export interface Linkage {
  readonly imports: readonly Import[];
  /** What they add to the file's own names. */
  readonly names: Globals;
  /** All that it imports, also through others, each after those that it imports in turn. */
  readonly modules: readonly Document[];
  /** What is wrong with its own imports. A module may have more. */
  readonly faults: readonly Diagnostic[];
}

export const TABLES: Readonly<Record<Definition["kind"], keyof Globals>> = {
  variable: "variables",
  parameter: "variables",
  function: "functions",
  behavior: "functions",
  agent: "agents",
  type: "types",
  block: "blocks",
};

export class Document {
  readonly parts: readonly Part[];
  /** What it declares itself. */
  readonly own: Globals = globalsOf();
  /** Those, and what it imports. */
  readonly globals: Globals = this.own;
  /** Absent if it imports nothing, or was read without its project. */
  readonly linkage?: Linkage;
  readonly #units: Units;
  readonly #facts = new Map<(document: Document) => unknown, unknown>();

  /** What has not changed since an earlier version is not parsed again. `Modules.open` gives `link`. */
  constructor(readonly source: Source, earlier?: Document, link?: (document: Document) => Linkage) {
    const { parts, units } = cut(source, earlier && earlier.#units);
    [this.parts, this.#units] = [parts, units];
    for (const part of parts) {
      for (const { kind, name, node, procedure } of part.unit.fact(declaredIn)) {
        const table = this.own[TABLES[kind]];
        // A variable is introduced by its first statement, and anything else is what its last declaration says.
        if (kind !== "variable" || !table.has(name.text)) table.set(name.text, { kind, name, node, procedure, part });
      }
    }
    if (!link || this.imports.length === 0) return;
    const { names } = this.linkage = link(this);
    this.globals = globalsOf((table) => [...names[table], ...this.own[table]]);
  }

  get imports(): readonly Import[] {
    return this.linkage?.imports ??
      this.parts.flatMap((part) => part.unit.fact(importsIn).map((node) => ({ node, part })));
  }

  /** The document that a part is of: this one, or a module that it imports. */
  homeOf({ file }: Part): Document {
    return file === this.source ? this : this.fact(modulesBySource).get(file) ?? this;
  }

  /** Something that crosses units, worked out once for this version of the text. */
  fact<T>(find: (document: Document) => T): T {
    if (!this.#facts.has(find)) this.#facts.set(find, find(this));
    return this.#facts.get(find) as T;
  }

  get hasTests(): boolean {
    return this.parts.some(({ unit }) => unit.program.items.some(({ kind }) => kind === "test"));
  }

  declares(name: string): boolean {
    return Object.values(this.own).some((names) => names.has(name));
  }

  partAt(offset: number): Part {
    return this.parts.findLast(({ start }) => start <= offset)!;
  }

  /** What a name means where a value is wanted. */
  value(name: tree.Name, site: Site): Meaning | undefined {
    const binding = site.procedure?.bindings.get(name);
    return binding ? localDefinition(binding, site.part) : this.free(name.text, site);
  }

  /** What it means there if no local has it. */
  free(text: string, site: Site): Meaning | undefined {
    const { variables, agents, blocks, types } = this.homeOf(site.part).globals;
    return variables.get(text) ?? agents.get(text) ?? blocks.get(text) ?? this.function(text, site) ?? types.get(text);
  }

  /** What a name means where it is called. A variable that holds no function does not hide one. */
  callee(name: tree.Name, site: Site): Meaning | undefined {
    const value = this.value(name, site);
    return value && value.kind !== "builtin" && value.procedure ? value : this.function(name.text, site) ?? value;
  }

  /** What a call calls, if that can be told. `receiver` is the `x` of `x.f()`, its first argument. */
  target({ callee }: tree.Call, site: Site): { meaning?: Meaning; receiver?: tree.Expression } {
    if (callee.kind === "name") return { meaning: this.callee(callee, site) };
    if (callee.kind !== "member") return {};
    const { object, field } = callee;
    const builtin = object.kind === "name" && !this.value(object, site) && BUILTINS.get(`${object.text}.${field.text}`);
    if (builtin) return { meaning: { kind: "builtin", builtin } };
    const meaning = this.callee(field, site);
    return { meaning: meaning?.kind === "builtin" || meaning?.procedure ? meaning : undefined, receiver: object };
  }

  function(name: string, { part, procedure }: Site): Meaning | undefined {
    const sibling = procedure?.siblings?.get(name);
    if (sibling) return siblingDefinition(sibling, part);
    const builtin = BUILTINS.get(name);
    return this.homeOf(part).globals.functions.get(name) ?? (builtin && { kind: "builtin", builtin });
  }
}

export function globalsOf(entriesOf: (table: keyof Globals) => Iterable<[string, Definition]> = () => []): Globals {
  const of = (table: keyof Globals) => new Map(entriesOf(table));
  return {
    variables: of("variables"),
    functions: of("functions"),
    agents: of("agents"),
    types: of("types"),
    blocks: of("blocks"),
  };
}

function importsIn({ program }: Unit): tree.Import[] {
  return program.items.filter((item) => item.kind === "import");
}

function modulesBySource({ linkage }: Document): Map<Source, Document> {
  return new Map(linkage?.modules.map((module) => [module.source, module]));
}

export function isVariable(meaning: Meaning | undefined): meaning is Definition & { kind: "variable" | "parameter" } {
  return meaning?.kind === "variable" || meaning?.kind === "parameter";
}

/** A span of a part, as one of the whole text. */
export function placed({ start: base }: Part, { start, end }: Span): Span {
  return { start: base + start, end: base + end };
}

export function locationOf(part: Part, span: Span): Location {
  return { source: part.file, span: placed(part, span) };
}

export function localDefinition(binding: Binding, part: Part): Definition {
  const { name, origin, declaration, owner, assignments } = binding;
  const literal = declaration?.kind === "let" ? declaration.value : declaration;
  const isFunction = (literal?.kind === "function" || literal?.kind === "lambda") && assignments.length === 0;
  const procedure = isFunction ? owner.children.get(literal) : undefined;
  const kind = origin === "parameter" ? origin : procedure?.kind === "function" ? "function" : "variable";
  return { kind, name, part, node: declaration, procedure, binding };
}

export function siblingDefinition(procedure: Procedure, part: Part): Definition {
  const [declared] = [...part.unit.resolution.procedures].find(([, each]) => each === procedure)!;
  const node = declared as tree.FunctionDeclaration | tree.Behavior;
  return { kind: node.kind, name: node.name, part, node, procedure };
}

function declaredIn({ program, resolution }: Unit): Omit<Definition, "part">[] {
  const declared = program.items.flatMap((node): Omit<Definition, "part">[] => {
    switch (node.kind) {
      case "function":
      case "behavior":
        return [{ kind: node.kind, name: node.name, node, procedure: resolution.procedures.get(node) }];
      case "agent": {
        const blocks = node.members.flatMap((member) => member.kind === "section" ? namedBlock(member) : []);
        return [{ kind: "agent", name: node.name, node, procedure: resolution.procedures.get(node) }, ...blocks];
      }
      case "struct":
      case "alias":
      case "enum":
        return [{ kind: "type", name: node.name, node }];
      case "section":
        return namedBlock(node);
      default:
        return tree.namesLetBy(node).map((name) => ({ kind: "variable", name, node }));
    }
  });
  return [...declared, ...resolution.assigned.map((name) => ({ kind: "variable", name } as const))];
}

function namedBlock(node: tree.Section): Omit<Definition, "part">[] {
  return node.name && node.key.text === "memory" ? [{ kind: "block", name: node.name, node }] : [];
}
