/** The diagnostics of the project's Cedar files, open or not: an error in one denies everything. */

import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type * as lsp from "vscode-languageserver-protocol";
import { Source } from "../../base/source.ts";
import { readUnasked } from "../../project/held.ts";
import type { Policy } from "../../project/policy/policy.ts";
import type { Vocabulary } from "../../project/policy/vocabulary.ts";
import type { Project } from "../../project/project.ts";
import { File, pathOf } from "./file.ts";
import { toProtocol } from "./to_protocol.ts";

export function isPolicy(uri: string): boolean {
  return /\.cedar$/i.test(uri);
}

export class Policies {
  /** By URI. */
  readonly open: Map<string, File> = new Map();
  #policy?: Policy;
  #known?: { readonly project: Project; readonly vocabulary: Vocabulary };
  #flagged: string[] = [];

  /** With an empty list for each file that had some before. */
  async diagnostics(project: Project | undefined): Promise<Map<string, lsp.Diagnostic[]>> {
    const found = new Map([...this.#flagged, ...this.open.keys()].map((uri) => [uri, [] as lsp.Diagnostic[]]));
    if (!project) return found;
    const [{ readPolicy }, { problemsOf, vocabularyOf }] = await Promise.all([
      import("../../project/policy/policy.ts"),
      import("../../project/policy/review.ts"),
    ]);
    const opened = new Map(this.open.values().map((file) => [pathOf(file.uri), file]));
    const read = (root: string, name: string) => {
      const file = opened.get(resolve(root, name));
      return file ? new Source(name, file.text.getText()) : readUnasked(root, name);
    };
    const policy = this.#policy = await readPolicy(project, this.#policy, read);
    // The project is opened anew on each save, and a keystroke in a policy changes nothing else.
    if (policy.rules.length > 0 && this.#known?.project !== project) {
      this.#known = { project, vocabulary: vocabularyOf(project) };
    }
    const files = new Map<string, File>();
    for (const problem of problemsOf(project, policy, this.#known?.vocabulary)) {
      const path = resolve(project.root, problem.file);
      const uri = opened.get(path)?.uri ?? pathToFileURL(path).href;
      // A rule in the JSON form has no place in its file.
      const location = problem.location?.source.name === problem.file ? problem.location : undefined;
      const file = files.getOrInsertComputed(uri, () => new File(uri, location?.source.text ?? ""));
      found.getOrInsert(uri, []).push(toProtocol(file, { ...problem, location }));
    }
    this.#flagged = [...files.keys()];
    return found;
  }
}
