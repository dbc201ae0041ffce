import type { Files } from "../analysis/modules.ts";
import { Source } from "../base/source.ts";
import { type Labels, projectFiles } from "../project/imports.ts";
import type { Project } from "../project/project.ts";
import { Boundary } from "./boundary.ts";

/** Those that a script may read. */
export function importableFiles(project: Project, labels?: Labels): Files {
  let boundary: Boundary | undefined;
  return projectFiles(project, labels, (path) => (boundary ??= new Boundary(project)).admit(path, "read"));
}

/** The answers that a stored run's imports got, which they get again when it is resumed. */
export class KeptImports {
  readonly answers: Map<string, string>;

  constructor(answers: Iterable<[question: string, answer: string]> = []) {
    this.answers = new Map(answers);
  }

  before(files: Files): Files {
    const kept = (question: string[], ask: () => string) =>
      this.answers.getOrInsertComputed(JSON.stringify(question), ask);
    return {
      pathOf: (name) => kept(["path", name], () => files.pathOf(name)),
      locate: (written, importer) => kept(["import", written, importer], () => files.locate(written, importer)),
      read: (path) => new Source(path, kept(["text", path], () => files.read(path).text)),
    };
  }
}
