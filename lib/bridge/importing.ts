import type { Files } from "../analysis/modules.ts";
import { Failure } from "../base/diagnostic.ts";
import { Source } from "../base/source.ts";
import { cite } from "../base/text.ts";
import { projectFiles } from "../project/imports.ts";
import type { Project } from "../project/project.ts";
import { Boundary } from "./boundary.ts";

/** Those that a script may read, and that have no label: a run that sees an imported text is not marked by it. */
export function importableFiles(project: Project, labels?: { of(paths: readonly string[]): string[] }): Files {
  let boundary: Boundary | undefined;
  return projectFiles(project, (path) => {
    const real = (boundary ??= new Boundary(project)).admit(path, "read");
    const [label] = labels?.of([path, real]) ?? [];
    if (label === undefined) return;
    const hint = "Read it with read_file(), so that policy knows which runs have seen it";
    throw new Failure("policy", `Cannot import ${cite(path)}: it has the label ${cite(label)}`, hint);
  });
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
