import { fileURLToPath } from "node:url";
import type * as lsp from "vscode-languageserver-protocol";
import { TextDocument } from "vscode-languageserver-textdocument";
import { Document } from "../../analysis/document.ts";
import type { Edit } from "../../base/diagnostic.ts";
import { Source, type Span } from "../../base/source.ts";

/** A text and its analysis. Spans and the protocol's positions both count UTF-16 units. */
export class File {
  readonly text: TextDocument;
  #document?: Document;
  #changed = true;

  constructor(readonly uri: string, text: string, version = 0) {
    this.text = TextDocument.create(uri, "symbi", version, text);
  }

  get document(): Document {
    if (this.#changed) this.#document = new Document(new Source(this.uri, this.text.getText()), this.#document);
    this.#changed = false;
    return this.#document!;
  }

  change(changes: lsp.TextDocumentContentChangeEvent[], version: number): void {
    TextDocument.update(this.text, changes, version);
    this.#changed = true;
  }

  /** The analysis of the text as it would be after some edits, which must be in order. */
  after(edits: readonly Edit[]): Document {
    const text = this.text.getText();
    const pieces = edits.map((edit, i) => text.slice(edits[i - 1]?.end ?? 0, edit.start) + edit.text);
    return new Document(new Source(this.uri, pieces.join("") + text.slice(edits.at(-1)?.end ?? 0)), this.document);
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
