/** A project's files as they were when each was first asked for, so that a keystroke reads nothing. */

import { join, relative, sep } from "node:path";
import type { Files } from "../../analysis/modules.ts";
import type { Source } from "../../base/source.ts";
import { isAgentFile } from "../../project/agent_files.ts";
import { type Labels, projectFiles } from "../../project/imports.ts";
import type { Project } from "../../project/project.ts";
import { sourcesUnder } from "../../project/source_files.ts";

type Outcome<T> = { readonly value: T } | { readonly thrown: unknown };

export class Disk implements Files {
  readonly #files: Files;
  readonly #paths = new Map<string, Outcome<string>>();
  readonly #located = new Map<string, Outcome<string>>();
  readonly #read = new Map<string, Outcome<Source>>();
  readonly #areAgents = new Map<string, boolean>();
  #sources?: readonly string[];

  /** The first folder is the project's root. */
  constructor(readonly project: Project, readonly folders: readonly string[], labels?: Labels) {
    this.#files = projectFiles(project, labels);
  }

  pathOf(name: string): string {
    return once(this.#paths, name, () => this.#files.pathOf(name));
  }

  locate(written: string, importer: string): string {
    return once(this.#located, `${importer}\0${written}`, () => this.#files.locate(written, importer));
  }

  read(path: string): Source {
    return once(this.#read, path, () => this.#files.read(path));
  }

  /** The paths of all the source files. */
  get sources(): readonly string[] {
    return this.#sources ??= [
      ...new Set(this.folders.flatMap((folder) => sourcesUnder(folder, true)).map((name) => this.pathOf(name))),
    ];
  }

  isAgentFile(path: string): boolean {
    return this.#areAgents.getOrInsertComputed(path, () => isAgentFile(this.project, path));
  }

  /** Whether a file has been asked for that is at an absolute path, or under it. It need not have been there. */
  hasSought(absolute: string): boolean {
    const paths = [this.project.root, this.folders[0]].map((root) => relative(root, absolute).replaceAll(sep, "/"));
    return this.#read.keys().some((read) => paths.some((path) => `${read}/`.startsWith(`${path}/`)));
  }

  absolute(path: string): string {
    return join(this.folders[0], path);
  }
}

function once<T>(known: Map<string, Outcome<T>>, key: string, attempt: () => T): T {
  const outcome = known.getOrInsertComputed(key, () => {
    try {
      return { value: attempt() };
    } catch (thrown) {
      return { thrown };
    }
  });
  if ("thrown" in outcome) throw outcome.thrown;
  return outcome.value;
}
