/** What a manifest says that its tool needs of the file system. */

import { basename } from "node:path";
import type { Paths } from "../confinement/named_paths.ts";
import type { Arguments } from "./backend.ts";
import type { Manifest } from "./schema.ts";
import { templateWords } from "./template.ts";

/** To run git is to ask to read the repository. */
export function pathsOf(manifest: Manifest): Paths {
  const { read = [], write = [] } = manifest.confinement ?? {};
  const runsGit = manifest.command?.template && basename(templateWords(manifest)[0].text) === "git";
  return { read: runsGit && ![...read, ...write].includes(".git") ? [".git", ...read] : read, write };
}

export function writesEvidence(manifest: Manifest): boolean {
  return JSON.stringify(manifest.command ?? {}).includes("{_evidence_dir}");
}

export function pathsIn(args: Arguments, manifest: Manifest): string[] {
  return [...args].flatMap(([name, value]) => manifest.args[name].type === "path" ? value : []);
}
