/** The project at one moment: the disk, with the editor's texts in place of some of its files. */

import type { Context } from "../../analysis/checks/context.ts";
import type { Document } from "../../analysis/document.ts";
import { Modules } from "../../analysis/modules.ts";
import { Source } from "../../base/source.ts";
import { orNone } from "../../project/reading.ts";
import type { Disk } from "./disk.ts";

export class View {
  readonly modules: Modules;
  #agents?: Document[];

  /** `texts` go by their paths. What has not changed since an earlier view is not analysed again. */
  constructor(readonly disk: Disk, readonly texts: ReadonlyMap<string, string>, earlier?: View) {
    this.modules = new Modules({
      pathOf: (name) => disk.pathOf(name),
      locate: (written, importer) => disk.locate(written, importer),
      read: (path) => texts.has(path) ? new Source(path, texts.get(path)!) : disk.read(path),
    }, earlier?.modules);
  }

  /** Those that can be read, of the source files that pass a test of their paths. */
  documents(isWanted: (path: string) => boolean = () => true): Document[] {
    const paths = new Set([...this.texts.keys(), ...this.disk.sources]);
    return [...paths].filter(isWanted).sort().flatMap((path) => orNone(() => [this.modules.module(path)]));
  }

  readonly lendersTo: NonNullable<Context["lendersTo"]> = ({ hasTests, source: { name } }) => {
    if (!hasTests && !this.disk.isAgentFile(name)) return [];
    this.#agents ??= this.documents((path) => this.disk.isAgentFile(path));
    return this.#agents.filter(({ source }) => source.name !== name);
  };
}
