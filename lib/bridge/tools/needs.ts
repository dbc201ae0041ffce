/** What a manifest says that its tool needs of the file system. */

import { basename } from "node:path";
import type { Paths } from "../confinement/named_paths.ts";
import { type Arguments, isStructure } from "./backend.ts";
import type { Manifest, McpServer, Parameter } from "./schema.ts";
import { templateWords } from "./template.ts";

/** An MCP tool has its server's too. To run git is to ask to read the repository. */
export function pathsOf(manifest: Manifest, server?: McpServer): Paths {
  const [read, write] = (["read", "write"] as const).map((access) => [
    ...new Set([server, manifest].flatMap((each) => each?.confinement?.[access] ?? [])),
  ]);
  const runsGit = (manifest.command?.template || manifest.command?.exec) &&
    basename(templateWords(manifest)[0].text) === "git";
  return { read: runsGit && ![...read, ...write].includes(".git") ? [".git", ...read] : read, write };
}

export function writesEvidence(manifest: Manifest): boolean {
  return JSON.stringify(manifest.command ?? {}).includes("{_evidence_dir}");
}

/** Those inside arrays and objects too. */
export function pathsIn(
  args: Arguments,
  manifest: Manifest,
  isWanted = ({ type }: Parameter): boolean => type === "path",
): string[] {
  function within(value: unknown, parameter: Parameter | undefined): string[] {
    if (typeof value === "string") return parameter && isWanted(parameter) ? [value] : [];
    return Object.entries(value ?? {}).flatMap(([key, item]) =>
      within(item, parameter?.items ?? parameter?.fields?.[key])
    );
  }
  return [...args].flatMap(([name, text]) => {
    const parameter = manifest.args[name];
    return within(isStructure(parameter.type) ? JSON.parse(text) : text, parameter);
  });
}
