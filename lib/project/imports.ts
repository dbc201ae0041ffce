/** Which file an import's path means, and which files a project imports. */

import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { type Files, isSourcePath } from "../analysis/modules.ts";
import { Failure } from "../base/diagnostic.ts";
import type { Source } from "../base/source.ts";
import { cite } from "../base/text.ts";
import { parse } from "../syntax/parse.ts";
import { wordOf } from "../syntax/tree.ts";
import { type Drafted, readDrafted } from "./drafts.ts";
import { leadsOut } from "./paths.ts";
import { orNone, readSource } from "./reading.ts";
import { sourcesUnder } from "./source_files.ts";

export interface Labels {
  of(paths: readonly string[]): string[];
}

/**
 * A file with a label cannot be imported, since a run that sees an imported text is not marked by it. `admit` may refuse
 * a path from the root for reasons of its own.
 */
export function projectFiles(project: Drafted, labels?: Labels, admit?: (path: string) => void): Files {
  const { root } = project;
  const fromRoot = (path: string) => relative(root, path).replaceAll(sep, "/");
  return {
    pathOf: (name) => fromRoot(realOrAsIs(resolve(root, name.startsWith("file:") ? fileURLToPath(name) : name))),
    read: (path) => readDrafted(project, path),

    locate(written, importer): string {
      const refuse = (reason: string, hint?: string) =>
        new Failure("policy", `Cannot import ${cite(written)}: ${reason}`, hint);
      if (written === "" || written.includes("\0")) {
        throw new Failure("file", `Cannot import ${cite(written)}: it is no path`);
      }
      if (isAbsolute(written) || /^[a-z][\w+.-]*:/i.test(written)) {
        throw refuse("it is no relative path", "Give the way from this file to another of the project");
      }
      const named = fromRoot(resolve(root, dirname(importer), written));
      if (leadsOut(named)) throw refuse("it is outside the project root");
      admit?.(named);
      const real = fromRoot(realOrAsIs(join(root, named)));
      if (leadsOut(real)) throw refuse("a link leads outside the project root");
      if (/(?:^|\/)\./.test(`${named}/${real}`)) throw refuse("no script may import a hidden file");
      const [label] = labels?.of([named, real]) ?? [];
      if (label === undefined) return real;
      throw refuse(
        `it has the label ${cite(label)}`,
        "Read it with read_file(), so that policy knows which runs have seen it",
      );
    },
  };
}

/** Reading a file that is not there gives the better message. */
function realOrAsIs(path: string): string {
  return orNone(() => [Deno.realPathSync(path)])[0] ?? path;
}

/** A search that takes longer than this is not repeated at once, or a loop of writes would do little else. */
const SLOW_SEARCH_MS = 100;

/** The files that no script may write because they are imported. A source file is left out: its name protects it. */
export class ImportedFiles {
  readonly #loaded = new Set<string>();
  #searched?: { readonly paths: readonly string[]; readonly goodUntil: number };

  constructor(readonly root: string) {}

  /** For what a session has imported, which may have been at the prompt. */
  add(path: string): void {
    this.#loaded.add(path);
  }

  /** With those of every file of the project, loaded or not. They need not exist. */
  all(): string[] {
    const started = performance.now();
    if (!this.#searched || started >= this.#searched.goodUntil) {
      const paths = search(this.root);
      const took = performance.now() - started;
      this.#searched = { paths, goodUntil: took > SLOW_SEARCH_MS ? started + 10 * took : 0 };
    }
    return [...this.#loaded, ...this.#searched.paths];
  }
}

function search(root: string): string[] {
  const files = projectFiles({ root });
  const sources = new Set(sourcesUnder(root, true).map(files.pathOf));
  const found = new Set<string>();
  for (const importer of sources) {
    for (const written of orNone(() => pathsImportedBy(readSource(join(root, importer))))) {
      const named = resolve(root, dirname(importer), written);
      for (const real of orNone(() => [files.locate(written, importer)])) {
        if (isSourcePath(real)) sources.add(real);
        else if (real !== "") found.add(named);
      }
    }
  }
  return [...found];
}

function pathsImportedBy(source: Source): string[] {
  if (!/\bimport\b/.test(source.text)) return [];
  return parse(source).items.flatMap((item) => item.kind === "import" ? wordOf(item.path)! : []);
}
