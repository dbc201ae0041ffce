import type { Files } from "../analysis/modules.ts";
import { type Labels, projectFiles } from "../project/imports.ts";
import type { Project } from "../project/project.ts";
import { Boundary } from "./boundary.ts";

/** Those that a script may read. */
export function importableFiles(project: Project, labels?: Labels): Files {
  let boundary: Boundary | undefined;
  return projectFiles(project, labels, (path) => (boundary ??= new Boundary(project)).admit(path, "read"));
}
