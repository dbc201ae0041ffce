/** What an editor has said that it can do. Features answer in the richest form, and this cuts each answer down. */

import * as lsp from "vscode-languageserver-protocol";

/** A client that lists no kinds knows only those of the protocol's first version. */
const FIRST_KINDS = Array.from({ length: 18 }, (_, i) => i + 1);

const SYMBOL_STAND_INS: Readonly<Partial<Record<lsp.SymbolKind, lsp.SymbolKind>>> = {
  [lsp.SymbolKind.EnumMember]: lsp.SymbolKind.Constant,
  [lsp.SymbolKind.Event]: lsp.SymbolKind.Function,
};

export class Client {
  readonly #text: lsp.TextDocumentClientCapabilities;

  constructor(readonly capabilities: lsp.ClientCapabilities = {}) {
    this.#text = capabilities.textDocument ?? {};
  }

  get watchesFiles(): boolean {
    return this.capabilities.workspace?.didChangeWatchedFiles?.dynamicRegistration === true;
  }

  /** The protocol allows these options only to a client that has asked for them. */
  offer(offered: lsp.ServerCapabilities): lsp.ServerCapabilities {
    const { codeAction, rename } = this.#text;
    return {
      ...offered,
      // Without literals a fix would be a command, and the server has none.
      codeActionProvider: codeAction?.codeActionLiteralSupport && offered.codeActionProvider,
      renameProvider: rename?.prepareSupport ? offered.renameProvider : true,
    };
  }

  diagnostic({ tags, relatedInformation, ...diagnostic }: lsp.Diagnostic): lsp.Diagnostic {
    const { tagSupport, relatedInformation: showsRelated } = this.#text.publishDiagnostics ?? {};
    const notes = showsRelated
      ? []
      : (relatedInformation ?? []).map(({ message, location: { uri, range } }) =>
        `${message}: ${uri}:${range.start.line + 1}:${range.start.character + 1}`
      );
    return {
      ...diagnostic,
      message: [diagnostic.message, ...notes].join("\n"),
      tags: tagSupport && tags?.filter((tag) => tagSupport.valueSet?.includes(tag)),
      relatedInformation: showsRelated ? relatedInformation : undefined,
    };
  }

  hover(hover: lsp.Hover | null): lsp.Hover | null {
    return hover &&
      { ...hover, contents: markup(hover.contents as lsp.MarkupContent, this.#text.hover?.contentFormat) };
  }

  completions(items: readonly lsp.CompletionItem[]): lsp.CompletionItem[] {
    const { completionItem: { snippetSupport, documentationFormat } = {}, completionItemKind } =
      this.#text.completion ?? {};
    const { Snippet, Struct, Class, Value } = lsp.CompletionItemKind;
    // One that lists any must cope with those that it does not know.
    const isKnown = (kind: number) => completionItemKind?.valueSet || FIRST_KINDS.includes(kind);
    return items.filter(({ kind }) => snippetSupport || kind !== Snippet).map((item) => ({
      ...item,
      kind: isKnown(item.kind!) ? item.kind : item.kind === Struct ? Class : Value,
      documentation: documented(item.documentation, documentationFormat),
    }));
  }

  signatureHelp(help: lsp.SignatureHelp | null): lsp.SignatureHelp | null {
    const { documentationFormat, parameterInformation } = this.#text.signatureHelp?.signatureInformation ?? {};
    return help && {
      ...help,
      signatures: help.signatures.map(({ label, documentation, parameters }) => ({
        label,
        documentation: documented(documentation, documentationFormat),
        parameters: parameterInformation?.labelOffsetSupport
          ? parameters
          : parameters?.map((each) => ({ label: label.slice(...each.label as [number, number]) })),
      })),
    };
  }

  outline(uri: string, symbols: lsp.DocumentSymbol[]): lsp.DocumentSymbol[] | lsp.SymbolInformation[] {
    const { hierarchicalDocumentSymbolSupport: nests, symbolKind } = this.#text.documentSymbol ?? {};
    const known = (symbol: lsp.DocumentSymbol): lsp.DocumentSymbol => (
      { ...withKnownKind(symbol, symbolKind), children: symbol.children?.map(known) }
    );
    return nests ? symbols.map(known) : flattened(uri, symbols.map(known), "range");
  }

  symbols(symbols: readonly lsp.SymbolInformation[]): lsp.SymbolInformation[] {
    return symbols.map((symbol) => withKnownKind(symbol, this.capabilities.workspace?.symbol?.symbolKind));
  }

  folds(ranges: readonly lsp.FoldingRange[]): lsp.FoldingRange[] {
    return ranges.slice(0, this.#text.foldingRange?.rangeLimit);
  }

  /** With the versions, an editor can refuse an edit of text that has changed meanwhile. */
  edit(documentChanges: lsp.TextDocumentEdit[]): lsp.WorkspaceEdit {
    if (this.capabilities.workspace?.workspaceEdit?.documentChanges) return { documentChanges };
    const changes = documentChanges.map(({ textDocument, edits }) => [textDocument.uri, edits]);
    return { changes: Object.fromEntries(changes) };
  }
}

export function flattened(
  uri: string,
  symbols: readonly lsp.DocumentSymbol[],
  span: "range" | "selectionRange",
  containerName?: string,
): lsp.SymbolInformation[] {
  return symbols.flatMap(({ name, kind, children = [], [span]: range }) => [
    { name, kind, containerName, location: { uri, range } },
    ...flattened(uri, children, span, name),
  ]);
}

function withKnownKind<T extends { kind: lsp.SymbolKind }>(symbol: T, kinds?: { valueSet?: unknown }): T {
  const isKnown = kinds?.valueSet || FIRST_KINDS.includes(symbol.kind);
  return isKnown ? symbol : { ...symbol, kind: SYMBOL_STAND_INS[symbol.kind] ?? lsp.SymbolKind.Class };
}

function documented(
  content: string | lsp.MarkupContent | undefined,
  formats: readonly lsp.MarkupKind[] | undefined,
): string | lsp.MarkupContent | undefined {
  if (typeof content !== "object") return content;
  const shown = markup(content, formats);
  return shown.kind === "markdown" ? shown : shown.value;
}

/** As plain text it loses its fences, bold type and escapes. Code keeps every character. */
function markup(content: lsp.MarkupContent, formats: readonly lsp.MarkupKind[] = []): lsp.MarkupContent {
  if (formats.includes("markdown")) return content;
  const value = content.value.replace(
    /^(`{3,})symbi\n([^]*?)\n\1$|\\([\\`*[\]<>_])|\*\*/gm,
    (_whole, _fence, code, escaped) => code ?? escaped ?? "",
  );
  return { kind: "plaintext", value };
}
