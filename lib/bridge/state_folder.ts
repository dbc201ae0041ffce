/** `.symbiont/`, where symbi keeps its own files. */

import { join } from "node:path";
import type { Project } from "../project/project.ts";
import { entryAt } from "../project/reading.ts";

/** A path in the folder. A link on the way is refused: a cloned project could aim one at any of the user's files. */
export function statePath({ root }: Pick<Project, "root">, ...parts: string[]): string {
  return [".symbiont", ...parts].reduce((folder, part) => {
    const path = join(folder, part);
    if (entryAt(path)?.isSymlink) throw new Error(`${path.slice(root.length + 1)} is a link`);
    return path;
  }, root);
}

/** As `statePath`, for writing: the folders are made, for the user alone and out of git's sight. */
export function preparedStatePath(project: Pick<Project, "root">, ...parts: string[]): string {
  Deno.mkdirSync(statePath(project, ...parts.slice(0, -1)), { recursive: true, mode: 0o700 });
  const ignore = statePath(project, ".gitignore");
  if (!entryAt(ignore)) Deno.writeTextFileSync(ignore, "*\n");
  return statePath(project, ...parts);
}
