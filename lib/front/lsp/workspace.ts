/** The open files, and what can be read of the project around them. It works on the open files alone if need be. */

import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type * as lsp from "vscode-languageserver-protocol";
import type { Context } from "../../analysis/checks/context.ts";
import { Modules } from "../../analysis/modules.ts";
import { messageOf } from "../../base/diagnostic.ts";
import type { Source } from "../../base/source.ts";
import { contextOf } from "../../project/context.ts";
import { projectFiles } from "../../project/imports.ts";
import { openProject, type Project } from "../../project/project.ts";
import { readSource } from "../../project/reading.ts";
import { sourceFiles } from "../../project/source_files.ts";
import { indexTools, type ToolSummary } from "../../project/tool_index.ts";
import { File, pathOf } from "./file.ts";
import { isPolicy, Policies } from "./policies.ts";

export class Workspace {
  /** By URI. */
  readonly open: Map<string, File> = new Map();
  tools: ReadonlyMap<string, ToolSummary> = new Map();
  context: Context = {};
  project?: Project;
  modules?: Modules;
  readonly policies: Policies = new Policies();
  /** The first is the project's root. */
  #folders: string[] = [];
  /** By path, as last read. */
  #saved = new Map<string, File>();
  #lastFault?: string;

  constructor(readonly warn: (message: string) => void) {}

  didOpen({ uri, text, version }: lsp.TextDocumentItem): void {
    this.holderOf(uri).set(uri, new File(uri, text, version, () => this.modules));
  }

  /** A policy is not read as source. */
  holderOf(uri: string): Map<string, File> {
    return isPolicy(uri) ? this.policies.open : this.open;
  }

  async readProject(folderUris?: readonly string[]): Promise<void> {
    if (folderUris) {
      this.#folders = folderUris.flatMap((uri) => pathOf(uri) ?? [])
        .filter((path) => Deno.permissions.querySync({ name: "read", path }).state === "granted");
    }
    if (this.#folders.length === 0) return;
    try {
      const project = this.project = await openProject(this.#folders[0]);
      this.modules = new Modules(projectFiles(project));
      this.tools = new Map(indexTools(project).map((tool) => [tool.name, tool]));
      this.context = contextOf(project, [...this.tools.values()]);
    } catch (thrown) {
      if (messageOf(thrown) !== this.#lastFault) this.warn(this.#lastFault = messageOf(thrown));
    }
  }

  /** A file that has been imported, as it was read. */
  fileOf({ name, text }: Source): File {
    return new File(pathToFileURL(join(this.project!.root, name)).href, text);
  }

  /** The editor's text stands in for that on the disk. */
  allFiles(): File[] {
    const opened = new Set(this.open.keys().map(pathOf));
    const paths = this.#folders.flatMap((folder) => orNothing(() => sourceFiles(folder)) ?? []).filter((path) =>
      !opened.has(path)
    );
    this.#saved = new Map(paths.flatMap((path) => {
      const [text, known] = [orNothing(() => readSource(path).text), this.#saved.get(path)];
      return text === undefined ? [] : [
        [
          path,
          known?.text.getText() === text ? known : new File(pathToFileURL(path).href, text, 0, () => this.modules),
        ] as const,
      ];
    }));
    return [...this.open.values(), ...this.#saved.values()];
  }
}

function orNothing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
