/** The labels that `[labels]` puts on files. */

import ignore from "ignore";
import { join, relative, resolve, sep } from "node:path";
import { nearName } from "../../base/suggest.ts";
import { cite } from "../../base/text.ts";
import { isWithin } from "../paths.ts";
import type { Project } from "../project.ts";
import { entryAt, filesIn, orNone } from "../reading.ts";
import type { Problem } from "./policy.ts";

class FileLabels {
  readonly #root: string;
  readonly #patterns: [label: string, patterns: ignore.Ignore][];
  /** The links that patterns begin with. What is behind one has its labels under either name. */
  readonly #links: { written: string; real: string }[];

  constructor({ root, config: { labels } }: Project) {
    this.#root = root;
    this.#patterns = Array.from(labels, ([label, patterns]) => [label, ignore().add(patterns.map(composed))]);
    this.#links = [...labels.values()].flat()
      .map((pattern) => join(root, pattern.replace(/[^/]*[*?[].*/s, ""), "."))
      .flatMap((written) => realPaths(written).filter((real) => real !== written).map((real) => ({ written, real })));
  }

  /** Give a link both as it was written and where it leads. */
  of(paths: readonly string[]): string[] {
    const inside = paths.flatMap((path) => this.#namesOf(resolve(this.#root, path)))
      .map((path) => composed(relative(this.#root, path).replaceAll(sep, "/")))
      .filter((path) => ignore.isPathValid(path));
    return this.#patterns.filter(([, patterns]) => inside.some((path) => patterns.ignores(path)))
      .map(([label]) => label);
  }

  /** Of a file, or of all that a folder holds or links to, since a tool that is given the folder can read it all. */
  beneath(real: string): string[] {
    const found = new Set(this.of([real]));
    const folders = new Set(entryAt(real)?.isDirectory ? [real] : []);
    for (const folder of folders) {
      if (found.size === this.#patterns.length) break;
      for (const { name, isDirectory, isSymlink } of Deno.readDirSync(folder)) {
        const path = join(folder, name);
        const targets = isSymlink ? realPaths(path).filter((target) => isWithin(this.#root, target)) : [];
        for (const label of this.of([path, ...targets])) found.add(label);
        if (isDirectory && name !== ".git") folders.add(path);
        for (const target of targets) if (entryAt(target)?.isDirectory) folders.add(target);
      }
    }
    return [...found];
  }

  #namesOf(path: string): string[] {
    const links = this.#links.filter(({ real }) => isWithin(real, path));
    return [path, ...links.map(({ written, real }) => written + path.slice(real.length))];
  }
}

/** None if it leads nowhere. */
function realPaths(path: string): string[] {
  return orNone(() => [Deno.realPathSync(path)]);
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
