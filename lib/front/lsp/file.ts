import { fileURLToPath } from "node:url";
import type * as lsp from "vscode-languageserver-protocol";
import { TextDocument } from "vscode-languageserver-textdocument";
import { Document } from "../../analysis/document.ts";
import type { Modules } from "../../analysis/modules.ts";
import type { Edit } from "../../base/diagnostic.ts";
import { Source, type Span } from "../../base/source.ts";

/** A text and its analysis. Spans and the protocol's positions both count UTF-16 units. */
export class File {
  readonly text: TextDocument;
  #document?: Document;
  #changed = true;
  /** Those that its imports were last followed in. */
  #linkedIn?: Modules;

  /** `modules` gives the project's, as they were last read. */
  constructor(readonly uri: string, text: string, version = 0, readonly modules?: () => Modules | undefined) {
    this.text = TextDocument.create(uri, "symbi", version, text);
  }

  get document(): Document {
    const modules = this.modules?.();
    const isStale = this.#changed || (modules !== this.#linkedIn && this.#document!.imports.length > 0);
    [this.#changed, this.#linkedIn] = [false, modules];
    if (isStale) this.#document = this.#analyse(this.text.getText());
    return this.#document!;
  }

  #analyse(text: string): Document {
    const source = new Source(this.uri, text);
    // A file that has never been saved has no folder to import from.
    const modules = pathOf(this.uri) === undefined ? undefined : this.#linkedIn;
    return modules?.open(source, this.#document) ?? new Document(source, this.#document);
  }

  change(changes: lsp.TextDocumentContentChangeEvent[], version: number): void {
    TextDocument.update(this.text, changes, version);
    this.#changed = true;
  }

  /** The analysis of the text as it would be after some edits, which must be in order. */
  after(edits: readonly Edit[]): Document {
    const { text } = this.document.source;
    const pieces = edits.map((edit, i) => text.slice(edits[i - 1]?.end ?? 0, edit.start) + edit.text);
    return this.#analyse(pieces.join("") + text.slice(edits.at(-1)?.end ?? 0));
  }

  range({ start, end }: Span): lsp.Range {
    return { start: this.text.positionAt(start), end: this.text.positionAt(end) };
  }

  location(span: Span): lsp.Location {
    return { uri: this.uri, range: this.range(span) };
  }

  workspaceEdit(edits: readonly Edit[]): lsp.WorkspaceEdit {
    return { changes: { [this.uri]: edits.map((edit) => ({ range: this.range(edit), newText: edit.text })) } };
  }
}

export function pathOf(uri: string): string | undefined {
  try {
    return fileURLToPath(uri);
  } catch {
    return undefined;
  }
}
