/** The files of `agents/`, which may use what one another declares. */

import { relative, resolve } from "node:path";
import { Document } from "../analysis/document.ts";
import type { Source } from "../base/source.ts";
import { BUILTINS } from "../catalog/catalog.ts";
import { wordOf } from "../syntax/tree.ts";
import { walk } from "../syntax/walk.ts";
import { readDrafted, withDraftsIn } from "./drafts.ts";
import { isWithin } from "./paths.ts";
import type { Project } from "./project.ts";
import { entryAt, orNone } from "./reading.ts";
import { sourcesUnder } from "./source_files.ts";

/** In the order of their paths. What cannot be read is an error, unless the files are only a help. */
export function agentSources(project: Project, isOptional = false): Source[] {
  const { root, config } = project;
  const attempt = isOptional ? orNone : <T>(read: () => T[]) => read();
  const folder = resolve(root, config.agentFolder);
  return withDraftsIn(project, folder, /\.(?:symbi|dsl)$/i, attempt(() => entryAt(folder) ? sourcesUnder(folder) : []))
    .flatMap((path) => attempt(() => [readDrafted(project, relative(root, path))]));
}

export function agentDocuments(project: Project): Document[] {
  return agentSources(project, true).map((source) => new Document(source));
}

export function isAgentFile({ root, config }: Project, path: string): boolean {
  return isWithin(resolve(root, config.agentFolder), resolve(root, path));
}

/** Those that declare what a file uses and lacks, each after the ones that it needs in turn. */
export function filesNeededBy(file: Document, others: readonly Document[], tools: ReadonlySet<string>): Document[] {
  const reached = new Set([file]);
  const needs = (user: Document): Document[] =>
    [...namesLackedBy(user)].filter((name) => !BUILTINS.has(name) && !tools.has(name) && !file.declares(name))
      .flatMap((name) => {
        const home = others.find((other) => other.declares(name));
        return !home || reached.has(home) ? [] : (reached.add(home), [...needs(home), home]);
      });
  return needs(file);
}

/** Free names, types, and the texts that may name the recipient of a message. */
function namesLackedBy(document: Document): Set<string> {
  const names = new Set<string>();
  for (const { unit: { program, resolution } } of document.parts) {
    for (const { name } of resolution.free) names.add(name.text);
    walk(program.items, (node, parent, field) => {
      if (node.kind === "type") names.add(node.name.text);
      else if (node.kind === "name" && parent?.kind === "record" && field === "type") names.add(node.text);
      else if (node.kind === "literal" && (parent?.kind === "call" || parent?.kind === "record")) {
        names.add(wordOf(node) ?? "");
      }
    });
  }
  return new Set(names.values().filter((name) => !Object.values(document.globals).some((table) => table.has(name))));
}
