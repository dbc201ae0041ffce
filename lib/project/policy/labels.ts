/** The labels that `[labels]` puts on files. */

import ignore from "ignore";
import { relative, resolve, sep } from "node:path";
import { nearName } from "../../base/suggest.ts";
import { cite } from "../../base/text.ts";
import type { Project } from "../project.ts";
import { entryAt, filesIn, orNone } from "../reading.ts";
import type { Problem } from "./policy.ts";

export class FileLabels {
  readonly #patterns: [label: string, patterns: ignore.Ignore][];

  constructor(readonly project: Project) {
    this.#patterns = Array.from(
      project.config.labels,
      ([label, patterns]) => [label, ignore().add(patterns.map(composed))],
    );
  }

  /** Give a link both as it was written and where it leads. */
  of(paths: readonly string[]): string[] {
    const { root } = this.project;
    const inside = paths.map((path) => composed(relative(root, resolve(root, path)).replaceAll(sep, "/")))
      .filter((path) => ignore.isPathValid(path));
    return this.#patterns.filter(([, patterns]) => inside.some((path) => patterns.ignores(path))).map(([label]) =>
      label
    );
  }

  /** Of a file, or of all that a folder holds, since a tool that is given the folder can read it all. */
  beneath(real: string): string[] {
    const found = new Set(this.of([real]));
    const folders = entryAt(real)?.isDirectory ? [real] : [];
    for (const folder of folders) {
      if (found.size === this.#patterns.length) break;
      const entries = [...Deno.readDirSync(folder)].map((entry) => ({ ...entry, path: resolve(folder, entry.name) }));
      for (const label of this.of(entries.map(({ path }) => path))) found.add(label);
      for (const { path, isDirectory, name } of entries) if (isDirectory && name !== ".git") folders.push(path);
    }
    return [...found];
  }
}

export function readFileLabels(project: Project): FileLabels {
  return new FileLabels(project);
}

/** A pattern whose first folder is not there labels nothing. If that is by a slip, no rule about the label holds. */
export function idleLabels({ root, config, configFile = "" }: Project): Problem[] {
  const names = config.labels.size > 0 ? orNone(() => filesIn(root, ".", /./)).map(composed) : [];
  return [...config.labels].flatMap(([label, patterns]) =>
    patterns.flatMap((pattern): Problem[] => {
      const [, folder] = /^\/?([^*?[!/]+)\//.exec(composed(pattern)) ?? [];
      if (!folder || names.some((name) => name.toLowerCase() === folder.toLowerCase())) return [];
      const meant = nearName(folder, names);
      const message = `The label ${cite(label)} is on no file by ${cite(pattern)}: there is no folder ${cite(folder)}`;
      const problem = { code: "policy", file: configFile } as const;
      return [
        meant
          ? { ...problem, severity: "error", message: `${message}. Did you mean ${cite(meant)}?` }
          : { ...problem, severity: "warning", message },
      ];
    })
  );
}

/** A Mac spells an accent in a file's name differently from one that is typed. */
function composed(text: string): string {
  return text.normalize();
}
