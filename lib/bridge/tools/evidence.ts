/** `[tool.evidence]`: keeping what a tool wrote. */

import { join } from "node:path";
import type { Project } from "../../project/project.ts";
import type { Boundary } from "../boundary.ts";
import { preparedStatePath, statePath } from "../state_folder.ts";
import type { Manifest } from "./schema.ts";

const FILE = "output.txt";
const IN_OUR_FOLDER = /^\{_?evidence_dir\}/;

export function evidenceRoot(project: Project): string {
  return statePath(project, "evidence");
}

export function makeEvidenceRoot(project: Project): void {
  preparedStatePath(project, "evidence", FILE);
}

/** Where a call's output is to be kept, if anywhere. Throws if that is no place for a tool to write. */
export function evidencePath(
  { tool: { evidence } }: Manifest,
  scanId: string,
  project: Project,
  boundary: Boundary,
): (() => string) | undefined {
  if (!evidence?.capture) return undefined;
  const folder = evidence.output_dir.replace(/\{_?scan_id\}/g, scanId);
  const path = join(folder.replace(IN_OUR_FOLDER, "."), folder.includes(scanId) ? FILE : `${scanId}.txt`);
  const real = boundary.admit(path, "write");
  return () => IN_OUR_FOLDER.test(folder) ? preparedStatePath(project, "evidence", ...path.split("/")) : real;
}
