/** The protocol: its life cycle, and which feature answers which request. */

import * as lsp from "vscode-languageserver-protocol";
import { messageOf } from "../../base/diagnostic.ts";
import { VERSION } from "../../project/version.ts";
import { complete } from "./completion.ts";
import { diagnosticsOf, quickFixes } from "./diagnostics.ts";
import type { File } from "./file.ts";
import { formatting } from "./formatting.ts";
import { hover } from "./hover.ts";
import { definition, references } from "./navigation.ts";
import { documentSymbols, foldingRanges, workspaceSymbols } from "./outline.ts";
import { isPolicy } from "./policies.ts";
import { prepareRename, rename } from "./rename.ts";
import { LEGEND, semanticTokens } from "./semantic_tokens.ts";
import { signatureHelp } from "./signature_help.ts";
import { Workspace } from "./workspace.ts";

const CAPABILITIES: lsp.ServerCapabilities = {
  positionEncoding: lsp.PositionEncodingKind.UTF16,
  textDocumentSync: { openClose: true, change: lsp.TextDocumentSyncKind.Incremental, save: true },
  completionProvider: { triggerCharacters: [".", '"'] },
  signatureHelpProvider: { triggerCharacters: ["(", ","] },
  semanticTokensProvider: { legend: LEGEND, full: true },
  codeActionProvider: { codeActionKinds: [lsp.CodeActionKind.QuickFix] },
  renameProvider: { prepareProvider: true },
  hoverProvider: true,
  definitionProvider: true,
  referencesProvider: true,
  documentHighlightProvider: true,
  documentSymbolProvider: true,
  workspaceSymbolProvider: true,
  foldingRangeProvider: true,
  documentFormattingProvider: true,
};

/** They are checked together. */
const ALL_POLICIES = "*.cedar";

/** Gives the exit status, once the client says to exit or has gone. */
export function serve(connection: lsp.ProtocolConnection, inputEnded: Promise<unknown>): Promise<number> {
  const exit = Promise.withResolvers<number>();
  const workspace = new Workspace((message) =>
    connection.sendNotification(lsp.LogMessageNotification.type, { type: lsp.MessageType.Warning, message })
  );
  let phase: "new" | "running" | "shut down" = "new";
  let snippets = false;
  /** Opening the project takes a moment, and what comes meanwhile must keep its order. */
  let queue: Promise<unknown> = Promise.resolve();

  function inTurn<T>(work: () => T | Promise<T>): Promise<T> {
    const outcome = queue.then(work);
    queue = outcome.catch(() => {});
    return outcome;
  }

  function onRequest<P, R, Partial, E, Options>(
    type: lsp.ProtocolRequestType<P, R, Partial, E, Options>,
    answer: (params: P) => R,
  ): void {
    connection.onRequest(type.method, (params: P) =>
      inTurn(() => {
        requireRunning();
        return answer(params);
      }));
  }

  function requireRunning(): void {
    if (phase === "new") {
      throw new lsp.ResponseError(lsp.ErrorCodes.ServerNotInitialized, "The server has not been initialized");
    }
    if (phase === "shut down") {
      throw new lsp.ResponseError(lsp.ErrorCodes.InvalidRequest, "The server has been shut down");
    }
  }

  function onNotification<P, Options>(
    type: lsp.ProtocolNotificationType<P, Options>,
    hear: (params: P) => unknown,
  ): void {
    connection.onNotification(type.method, (params: P) => {
      inTurn(() => phase === "running" && hear(params)).catch((thrown) => workspace.warn(messageOf(thrown)));
    });
  }

  /** A request about a file that is not open has no answer. */
  function inFile<P extends { textDocument: { uri: string }; position?: lsp.Position }, R>(
    answer: (file: File, offset: number, params: P) => R,
  ): (params: P) => R | null {
    return (params) => {
      const file = workspace.open.get(params.textDocument.uri);
      return file ? answer(file, params.position ? file.text.offsetAt(params.position) : 0, params) : null;
    };
  }

  const stale = new Set<string>();
  /** Edits that have arrived together are checked once. */
  function publishSoon(...uris: string[]): void {
    if (stale.size === 0) setImmediate(() => inTurn(publish).catch((thrown) => workspace.warn(messageOf(thrown))));
    for (const uri of uris) stale.add(uri);
  }

  async function publish(): Promise<void> {
    const uris = phase === "running" ? [...stale] : [];
    stale.clear();
    const send = (uri: string, diagnostics: lsp.Diagnostic[]) => {
      const version = workspace.holderOf(uri).get(uri)?.text.version;
      connection.sendNotification(lsp.PublishDiagnosticsNotification.type, { uri, version, diagnostics });
    };
    for (const uri of uris.filter((uri) => !isPolicy(uri))) {
      const file = workspace.open.get(uri);
      send(uri, file ? diagnosticsOf(file, workspace.context) : []);
    }
    if (!uris.some(isPolicy)) return;
    for (const [uri, diagnostics] of await workspace.policies.diagnostics(workspace.project)) send(uri, diagnostics);
  }

  async function reload(): Promise<void> {
    await workspace.readProject();
    publishSoon(...workspace.open.keys(), ALL_POLICIES);
  }

  connection.onRequest(lsp.InitializeRequest.type, ({ workspaceFolders, rootUri, capabilities }) =>
    inTurn(async () => {
      if (phase !== "new") {
        throw new lsp.ResponseError(lsp.ErrorCodes.InvalidRequest, "The server is already initialized");
      }
      phase = "running";
      snippets = capabilities?.textDocument?.completion?.completionItem?.snippetSupport === true;
      await workspace.readProject(
        workspaceFolders?.map(({ uri }) => uri) ?? (rootUri ? [rootUri] : []),
      );
      return { capabilities: CAPABILITIES, serverInfo: { name: "symbi-lsp", version: VERSION } };
    }));
  connection.onRequest(lsp.ShutdownRequest.type, () =>
    inTurn(() => {
      requireRunning();
      phase = "shut down";
    }));
  // The delay lets the last reply be written.
  const end = () => void inTurn(() => setTimeout(() => exit.resolve(phase === "shut down" ? 0 : 1), 20));
  connection.onNotification(lsp.ExitNotification.type, end);
  // Messages that came before the end of the input are still being handed over.
  inputEnded.then(() => setTimeout(end, 200));

  onNotification(lsp.DidOpenTextDocumentNotification.type, ({ textDocument }) => {
    workspace.didOpen(textDocument);
    return reload();
  });
  onNotification(lsp.DidChangeTextDocumentNotification.type, ({ textDocument: { uri, version }, contentChanges }) => {
    workspace.holderOf(uri).get(uri)?.change(contentChanges, version);
    publishSoon(uri);
  });
  onNotification(lsp.DidCloseTextDocumentNotification.type, ({ textDocument: { uri } }) => {
    workspace.holderOf(uri).delete(uri);
    publishSoon(uri);
  });
  onNotification(lsp.DidSaveTextDocumentNotification.type, reload);
  onNotification(lsp.DidChangeWatchedFilesNotification.type, reload);

  onRequest(lsp.CompletionRequest.type, inFile((file, offset) => complete(file, offset, workspace, snippets)));
  onRequest(lsp.HoverRequest.type, inFile((file, offset) => hover(file, offset, workspace)));
  onRequest(lsp.SignatureHelpRequest.type, inFile(signatureHelp));
  onRequest(lsp.DefinitionRequest.type, inFile((file, offset) => definition(file, offset, workspace)));
  onRequest(
    lsp.ReferencesRequest.type,
    inFile((file, offset, { context }) => references(file, offset, context.includeDeclaration)),
  );
  onRequest(
    lsp.DocumentHighlightRequest.type,
    inFile((file, offset) => references(file, offset, true).map(({ range }) => ({ range }))),
  );
  onRequest(lsp.PrepareRenameRequest.type, inFile(prepareRename));
  onRequest(lsp.RenameRequest.type, inFile((file, offset, { newName }) => rename(file, offset, newName, workspace)));
  onRequest(lsp.DocumentSymbolRequest.type, inFile(documentSymbols));
  onRequest(lsp.WorkspaceSymbolRequest.type, ({ query }) => workspaceSymbols(workspace, query));
  onRequest(lsp.FoldingRangeRequest.type, inFile(foldingRanges));
  onRequest(lsp.SemanticTokensRequest.type, inFile(semanticTokens));
  onRequest(lsp.DocumentFormattingRequest.type, inFile(formatting));
  onRequest(lsp.CodeActionRequest.type, inFile((file, _, { range }) => quickFixes(file, range, workspace.context)));

  connection.listen();
  return exit.promise;
}
