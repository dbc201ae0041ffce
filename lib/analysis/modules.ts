/**
 * The one place that follows imports. The checker, the editor and a session that runs a file all ask here, so they
 * agree on which file a path means and on what it gives. `linking.ts` has what the names then mean.
 */

import { Failure } from "../base/diagnostic.ts";
import type { Source } from "../base/source.ts";
import { cite } from "../base/text.ts";
import * as tree from "../syntax/tree.ts";
import { Document, type Import } from "./document.ts";
import { link } from "./linking.ts";

/** How many modules may stand in a line, each importing the next. */
const DEEPEST = 100;

/** A project's files. A path here is a file's one name: from the root, with `/`, and with links followed. */
export interface Files {
  /** Of a source, whatever it is called. */
  pathOf(name: string): string;
  /** The file that a path means when it is written in another. Throws if no import may reach it. */
  locate(written: string, importer: string): string;
  /** The source is named by the path. Throws if it cannot be read. */
  read(path: string): Source;
}

export function isSourcePath(path: string): boolean {
  return /\.(?:symbi|dsl)$/i.test(path);
}

/** It reads each file once, so make a new one when the files may have changed. */
export class Modules {
  readonly #modules = new Map<string, Document>();
  readonly #texts = new Map<string, Source>();
  /** The files whose imports are being followed, outermost first. */
  readonly #trail: string[] = [];
  /** Each module as it was when it was last asked for, here or in an earlier one. */
  readonly #latest: Map<string, Document>;

  /** What an earlier one has worked out is kept wherever it still holds. */
  constructor(readonly files: Files, earlier?: Modules) {
    this.#latest = new Map(earlier && earlier.#latest);
  }

  /** A text that need not be on the disk, with its imports followed. */
  open(source: Source, earlier?: Document): Document {
    return new Document(source, earlier, (document) => {
      const path = this.files.pathOf(source.name);
      return link(document, (node) => this.#followFrom(path, node));
    });
  }

  /** The file at a path, as those that import it have it. */
  module(path: string): Document {
    const known = this.#modules.get(path);
    if (known) return known;
    const [source, earlier] = [this.files.read(path), this.#latest.get(path)];
    const module = earlier?.source.text === source.text && this.#isCurrent(earlier)
      ? earlier
      : this.open(source, earlier);
    this.#modules.set(path, module);
    this.#latest.set(path, module);
    return module;
  }

  /** Whether each of its imports leads where it did. */
  #isCurrent({ source, imports }: Document): boolean {
    try {
      return imports.every(({ node, module, text }) => {
        const now = this.#followFrom(source.name, node);
        return now.module === module && now.text?.name === text?.name && now.text?.text === text?.text;
      });
    } catch (thrown) {
      if (thrown instanceof Failure) return false;
      throw thrown;
    }
  }

  #followFrom(importer: string, node: tree.Import): Pick<Import, "module" | "text"> {
    this.#trail.push(importer);
    try {
      return this.#follow(node, importer);
    } finally {
      this.#trail.pop();
    }
  }

  #follow({ path: literal, variable }: tree.Import, importer: string): Pick<Import, "module" | "text"> {
    const written = tree.wordOf(literal)!;
    const path = this.files.locate(written, importer);
    if (variable) return { text: this.#texts.getOrInsertComputed(path, () => this.files.read(path)) };
    if (!isSourcePath(path)) {
      const hint = /\.[^./]+$/.test(written)
        ? `For its text, write import text from ${cite(written)}`
        : `Did you mean ${cite(`${written}.symbi`)}?`;
      throw new Failure("file", `Cannot import ${cite(written)} as a module: it is no .symbi or .dsl file`, hint);
    }
    if (this.#trail.includes(path)) {
      const way = [...this.#trail.slice(this.#trail.indexOf(path)), path].join(" → ");
      throw new Failure("file", `The imports form a cycle: ${way}`, "Move what these files share into another");
    }
    if (this.#trail.length > DEEPEST) {
      throw new Failure("limit", `Imports nest deeper than the limit of ${DEEPEST} files`);
    }
    return { module: this.module(path) };
  }
}
