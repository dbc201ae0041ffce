/** Files that are only proposed. A project that has some reads as if they had been written, so that it can be checked. */

import { join, relative, resolve, sep } from "node:path";
import { Source } from "../base/source.ts";
import { readUnasked } from "./held.ts";

export interface Drafted {
  readonly root: string;
  /** Texts, by absolute path. Nothing is ever run in a project that has these. */
  readonly drafts?: ReadonlyMap<string, string>;
}

export function draftAt({ root, drafts }: Drafted, file: string): string | undefined {
  return drafts?.get(resolve(root, file));
}

/** As `readUnasked`. */
export function readDrafted(project: Drafted, file: string): Source {
  const draft = draftAt(project, file);
  return draft === undefined ? readUnasked(project.root, file) : new Source(file, draft);
}

/** The files that were found in a folder, and the drafts with a matching name under it, in order. */
export function withDraftsIn({ root, drafts }: Drafted, folder: string, pattern: RegExp, found: string[]): string[] {
  if (!drafts) return found;
  const top = resolve(root, folder);
  const drafted = drafts.keys().filter((path) => path.startsWith(top + sep) && pattern.test(path));
  return [...new Set([...found, ...drafted.map((path) => join(folder, relative(top, path)))])].sort();
}
