import { fileURLToPath } from "node:url";
import type * as lsp from "vscode-languageserver-protocol";
import { TextDocument } from "vscode-languageserver-textdocument";
import { Document } from "../../analysis/document.ts";
import type { Edit } from "../../base/diagnostic.ts";
import { Source, type Span } from "../../base/source.ts";

/** Gives the analysis of a file's text, or of another in its place. It may build on an earlier one. */
export type Analyser = (file: File, text: string, earlier?: Document) => Document;

export const ALONE: Analyser = ({ uri }, text, earlier) =>
  earlier?.source.text === text && !earlier.linkage ? earlier : new Document(new Source(uri, text), earlier);

/** A text and its analysis. Spans and the protocol's positions both count UTF-16 units. */
export class File {
  readonly text: TextDocument;
  #document?: Document;

  /** It has no version unless it is open. */
  constructor(readonly uri: string, text: string, public version?: number, readonly analyse: Analyser = ALONE) {
    this.text = TextDocument.create(uri, "symbi", 0, text);
  }

  get document(): Document {
    return this.#document = this.analyse(this, this.text.getText(), this.#document);
  }

  change(changes: lsp.TextDocumentContentChangeEvent[], version: number): void {
    TextDocument.update(this.text, changes, this.version = version);
  }

  /** The text as it would be after some edits, which must be in order. */
  textAfter(edits: readonly Edit[]): string {
    const text = this.text.getText();
    const pieces = edits.map((edit, i) => text.slice(edits[i - 1]?.end ?? 0, edit.start) + edit.text);
    return pieces.join("") + text.slice(edits.at(-1)?.end ?? 0);
  }

  after(edits: readonly Edit[]): Document {
    return this.analyse(this, this.textAfter(edits), this.document);
  }

  range({ start, end }: Span): lsp.Range {
    return { start: this.text.positionAt(start), end: this.text.positionAt(end) };
  }

  location(span: Span): lsp.Location {
    return { uri: this.uri, range: this.range(span) };
  }

  edit(edits: readonly Edit[]): lsp.TextDocumentEdit {
    return {
      textDocument: { uri: this.uri, version: this.version ?? null },
      edits: edits.map((edit) => ({ range: this.range(edit), newText: edit.text })),
    };
  }
}

export function pathOf(uri: string): string | undefined {
  try {
    return fileURLToPath(uri);
  } catch {
    return undefined;
  }
}
