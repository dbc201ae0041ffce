/** The open files, and what can be read of the project around them. It works on the open files alone if need be. */

import { pathToFileURL } from "node:url";
import type * as lsp from "vscode-languageserver-protocol";
import type { Context } from "../../analysis/checks/context.ts";
import type { Definition, Document } from "../../analysis/document.ts";
import { type Inference, inferenceOf } from "../../analysis/types/inference.ts";
import { type Location, messageOf } from "../../base/diagnostic.ts";
import { Source } from "../../base/source.ts";
import { contextOf } from "../../project/context.ts";
import { openProject, type Project } from "../../project/project.ts";
import { entryAt, orNone } from "../../project/reading.ts";
import { indexTools, type ToolSummary } from "../../project/tool_index.ts";
import { Disk } from "./disk.ts";
import { ALONE, type Analyser, File, pathOf } from "./file.ts";
import { isPolicy, Policies } from "./policies.ts";
import { View } from "./view.ts";

export class Workspace {
  /** By URI. */
  readonly open: Map<string, File> = new Map();
  tools: ReadonlyMap<string, ToolSummary> = new Map();
  context: Context = {};
  readonly policies: Policies = new Policies();
  /** The first is the project's root. */
  folders: readonly string[] = [];
  #disk?: Disk;
  #view?: View;
  #isViewStale = true;
  readonly #shown = new WeakMap<Source, File>();
  #lastFault?: string;

  constructor(readonly warn: (message: string) => void) {}

  get project(): Project | undefined {
    return this.#disk?.project;
  }

  get view(): View | undefined {
    if (this.#disk && this.#isViewStale) this.#view = this.viewWith(new Map());
    this.#isViewStale = false;
    return this.#view;
  }

  /** As it would be if some files had other texts. */
  viewWith(changed: ReadonlyMap<File, string>): View | undefined {
    const texts = [...this.open.values().map((file) => [file, file.text.getText()] as const), ...changed]
      .flatMap(([file, text]) => [this.pathOf(file) ?? []].flat().map((path) => [path, text] as const));
    return this.#disk && new View(this.#disk, new Map(texts), this.#view);
  }

  /** From the root. A file that has never been saved has none. */
  pathOf({ uri }: Pick<File, "uri">): string | undefined {
    return pathOf(uri) === undefined ? undefined : this.#disk?.pathOf(uri);
  }

  inferenceOf(document: Document): Inference {
    return inferenceOf(document, this.context.toolSchemas);
  }

  /** The analysis in which a definition can be understood, for a file that uses it. */
  homeOf({ part }: Definition, user: Document): Document {
    return user.homeOf(part).source === part.file ? user : this.fileOf(part.file).document;
  }

  didOpen({ uri, text, version }: lsp.TextDocumentItem): void {
    this.holderOf(uri).set(uri, new File(uri, text, version, this.#analyse));
    this.#isViewStale = true;
  }

  didChange({ textDocument: { uri, version }, contentChanges }: lsp.DidChangeTextDocumentParams): void {
    this.holderOf(uri).get(uri)?.change(contentChanges, version);
    this.#isViewStale = true;
  }

  didClose(uri: string): void {
    this.holderOf(uri).delete(uri);
    this.#isViewStale = true;
  }

  /** A policy is not read as source. */
  holderOf(uri: string): Map<string, File> {
    return isPolicy(uri) ? this.policies.open : this.open;
  }

  /** Whether a change at a path on the disk could alter a diagnostic. */
  dependsOn(path: string): boolean {
    return /\.(?:symbi|dsl|cedar|toml|jsonc?)$/i.test(path) || (this.#disk?.hasSought(path) ?? false) ||
      // A folder may have come or gone, with all that it holds.
      orNone(() => [entryAt(path)?.isDirectory ?? !/\.\w+$|~$/.test(path)]).includes(true);
  }

  async readProject(folderUris?: readonly string[]): Promise<void> {
    if (folderUris) {
      this.folders = folderUris.flatMap((uri) => pathOf(uri) ?? [])
        .filter((path) => Deno.permissions.querySync({ name: "read", path }).state === "granted");
    }
    if (this.folders.length === 0) return;
    // While the configuration is broken, the last good one serves.
    const project = await openProject(this.folders[0]).catch((thrown) => {
      if (messageOf(thrown) !== this.#lastFault) this.warn(this.#lastFault = messageOf(thrown));
      return this.project && { ...this.project };
    });
    if (!project) return;
    const labels = project.config.labels.size > 0 ? await import("../../project/policy/labels.ts") : undefined;
    this.#disk = new Disk(project, this.folders, labels?.readFileLabels(project));
    this.#isViewStale = true;
    this.tools = new Map(indexTools(project).map((tool) => [tool.name, tool]));
    this.context = { ...contextOf(project, [...this.tools.values()]), lendersTo: (each) => this.view!.lendersTo(each) };
  }

  /** The file that a source is the text of, open or not. */
  fileOf(source: Source): File {
    const isIt = (file: File) => (this.pathOf(file) ?? file.uri) === source.name;
    return this.open.values().find(isIt) ?? this.#shown.getOrInsertComputed(source, () => {
      return new File(pathToFileURL(this.#disk!.absolute(source.name)).href, source.text, undefined, this.#analyse);
    });
  }

  locate({ source, span }: Location): lsp.Location {
    return this.fileOf(source).location(span);
  }

  /** Every source file, with the editor's text where it has one. */
  documents(): Document[] {
    const apart = [...this.open.values()].filter((file) => this.pathOf(file) === undefined);
    return [...apart.map(({ document }) => document), ...this.view?.documents() ?? []];
  }

  /** A file of the project is the very module that its importers get, so its definitions are the same in all. */
  readonly #analyse: Analyser = (file, text, earlier) => {
    const path = this.pathOf(file);
    if (path === undefined) return ALONE(file, text, earlier);
    const { modules } = this.view!;
    const [module] = orNone(() => [modules.module(path)]);
    return module?.source.text === text ? module : modules.open(new Source(path, text), earlier);
  };
}
