/** What a file's imports ask of a session: the modules to load first, and the keys that its names stand for. */

import type { Namespace } from "../analysis/bindings.ts";
import type { Definition, Document } from "../analysis/document.ts";
import { withoutInlineKeys } from "../analysis/inline_keys.ts";
import { cannotAssignImport, declaredTwice, obstaclesIn } from "../analysis/linking.ts";
import { type Files, Modules } from "../analysis/modules.ts";
import type { Resolution } from "../analysis/resolution.ts";
import { type Diagnostic, throwIfAny } from "../base/diagnostic.ts";
import type { Source } from "../base/source.ts";
import { cite } from "../base/text.ts";
import type { Bridge } from "../bridge/bridge.ts";
import { importableFiles } from "../bridge/importing.ts";
import { sha256 } from "../bridge/journal/canonical.ts";
import { Cell, type Definitions } from "../eval/definitions.ts";
import { keyIn, partsOf } from "../eval/namespaces.ts";
import { type Task, wait } from "../eval/tasks/task.ts";
import { isAgentFile } from "../project/agent_files.ts";
import type { Program } from "../syntax/parse.ts";
import { type Changes, PROMPT } from "./declare.ts";

/** A file, or an input at the prompt, with its imports followed. */
export interface Linked {
  readonly source: Source;
  readonly namespace: Namespace;
  readonly texts: readonly Source[];
  /** The types that it imports under other names, by those. */
  readonly renamedTypes: ReadonlyMap<string, string>;
  /** Of a module: it changes with the text of the module, or of anything that it imports. */
  readonly digest?: string;
}

/** With all the modules that it needs, each after those that it needs in turn. */
export interface Plan extends Linked {
  readonly modules: readonly Linked[];
}

/** It reads the files as they are now, each once. */
export class Importer {
  readonly #modules: Modules;
  readonly #linked = new Map<Document, Linked>();

  private constructor(readonly bridge: Bridge, files: Files) {
    this.#modules = new Modules(files);
  }

  /** With `programs`, it is only for those. */
  static *of(bridge: Bridge, programs?: readonly Program[]): Task<Importer> {
    const needsLabels = bridge.project.config.labels.size > 0 && (programs?.some(hasImports) ?? true);
    const labels = needsLabels ? yield* wait(import("../project/policy/labels.ts")) : undefined;
    const files = importableFiles(bridge.project, labels && bridge.current(labels.readFileLabels));
    return new Importer(bridge, bridge.keptImports?.before(files) ?? files);
  }

  pathOf({ name }: Pick<Source, "name">): string {
    return this.#modules.files.pathOf(name);
  }

  /** Throws what is wrong with any of the files, so that none runs. */
  plan(program: Program): Plan {
    const { source } = program;
    if (hasImports(program)) return this.#plan(this.#modules.open(source));
    return { source, namespace: { imported: new Map() }, texts: [], renamedTypes: new Map(), modules: [] };
  }

  planModule(path: string): Plan {
    return this.#plan(this.#modules.module(path), path);
  }

  readText(path: string): Source {
    const { files } = this.#modules;
    return files.read(files.locate(path, PROMPT));
  }

  #plan(document: Document, module?: string): Plan {
    const needed = document.linkage?.modules ?? [];
    for (const each of [...needed, document]) throwIfAny(each.fact(obstaclesIn));
    const modules = needed.map((each) =>
      this.#linked.getOrInsertComputed(each, () => this.#link(each, each.source.name))
    );
    return { ...this.#link(document, module), modules };
  }

  /** Its modules have been linked before it. */
  #link({ source, linkage }: Document, module?: string): Linked {
    const { imports = [], names } = linkage ?? {};
    const textOf = new Map(imports.map(({ node, text }) => [node as Definition["node"], text]));
    const imported = new Map<string, string>();
    const renamedTypes = new Map<string, string>();
    for (
      const [local, { kind, name: { text }, node, part }] of Object.values(names ?? {}).flatMap((table) => [...table])
    ) {
      if (node?.kind === "import") imported.set(local, keyIn(textOf.get(node)!.name, ""));
      else if (kind === "variable" || kind === "function" || kind === "behavior") {
        imported.set(local, keyIn(part.file.name, text));
      } else if (local !== text) (kind === "type" ? renamedTypes : imported).set(local, text);
    }
    const parts = imports.map(({ module, text }) => module ? this.#linked.get(module)!.digest : text!.text);
    const sharesNames = module !== undefined && isAgentFile(this.bridge.project, module) || undefined;
    return {
      source,
      namespace: { module, sharesNames, imported },
      texts: imports.flatMap(({ text }) => text ?? []),
      renamedTypes,
      digest: module && sha256(JSON.stringify([withoutInlineKeys(source.text), ...parts])),
    };
  }
}

function hasImports({ items }: Program): boolean {
  return items.some(({ kind }) => kind === "import");
}

export function isLoaded({ source, digest }: Linked, { modules }: Definitions): boolean {
  return modules.get(source.name) === digest;
}

/** What an earlier input imported. The imports of this one have been checked with it. */
export function refuseAssignedImports(
  { assigned, declaredVariables, script }: Resolution,
  { imports }: Definitions,
): void {
  throwIfAny(
    assigned.filter(({ text }) => imports.get(text) && !declaredVariables.has(text)).map((span) => (
      { severity: "error", code: "value", ...cannotAssignImport(span.text), location: { source: script.source, span } }
    )),
  );
}

/** Adds what a file's imports make of the session to what its declarations do. */
export function addImports(changes: Changes, { namespace, texts, renamedTypes }: Linked, base: Definitions): void {
  for (const { name, text } of texts) {
    if (base.variables.get(keyIn(name, ""))?.value !== text) changes.variables.set(keyIn(name, ""), new Cell(text));
  }
  for (const [local, name] of renamedTypes) changes.types.set(local, base.types.get(name)!);
  if (namespace.module === undefined) {
    for (const [name, key] of namespace.imported) changes.imports.set(name, key);
    return;
  }
  // A type's other names follow it when its module is loaded again.
  for (const [name, { node }] of changes.types.size > 0 ? base.types.toMap() : []) {
    const today = changes.types.get(node.name.text);
    if (today && !changes.types.has(name)) changes.types.set(name, today);
  }
}

/** Marks a module as loaded. What an earlier version of it declared, and this one does not, goes. */
export function addModule(changes: Changes, { source: { name: path }, digest }: Linked, base: Definitions): void {
  changes.modules.set(path, digest!);
  for (const table of base.modules.get(path) ? ["functions", "variables"] as const : []) {
    for (const key of base[table].names()) {
      const { module, name } = partsOf(key);
      if (module === path && name !== "" && !changes[table].has(key)) changes[table].set(key, undefined);
    }
  }
}

/**
 * The types, agents and memories that would take the place of another file's, where either file is a module. The files
 * that are loaded together have been checked as they are now, so what the session has from one of them is out of date.
 */
export function takeovers(
  changes: Changes,
  file: Linked,
  base: Definitions,
  isTogether: (other: Source) => boolean,
): Diagnostic[] {
  const kinds = [["type", "types"], ["agent", "agents"], ["memory", "memories"]] as const;
  return kinds.flatMap(([kind, table]) =>
    [...changes[table]].flatMap(([name, { source, node }]): Diagnostic | [] => {
      const old = base[table].get(name);
      if (!old || old.source.name === PROMPT || !(file.namespace.module ?? base.modules.get(old.source.name))) {
        return [];
      }
      if (isTogether(old.source) || (kind !== "agent" && old.source.slice(old.node) === source.slice(node))) return [];
      const location = { source, span: node.name ?? node };
      if (file.source.name !== PROMPT) {
        return {
          severity: "error",
          code: "registration",
          ...declaredTwice(kind, name, [old.source.name, source.name]),
          location,
        };
      }
      return {
        severity: "warning",
        code: "registration",
        message: `This replaces the ${kind} ${cite(name)} for ${old.source.name} too`,
      };
    })
  );
}
