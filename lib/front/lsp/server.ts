/** The protocol: its life cycle, and which feature answers which request. */

import * as lsp from "vscode-languageserver-protocol";
import { messageOf } from "../../base/diagnostic.ts";
import { VERSION } from "../../project/version.ts";
import { Client } from "./client.ts";
import { complete } from "./completion.ts";
import { quickFixes } from "./diagnostics.ts";
import { type File, pathOf } from "./file.ts";
import { formatting } from "./formatting.ts";
import { hover } from "./hover.ts";
import { definition, highlights, references } from "./navigation.ts";
import { documentSymbols, foldingRanges, workspaceSymbols } from "./outline.ts";
import { Publisher } from "./publisher.ts";
import { prepareRename, rename } from "./rename.ts";
import { LEGEND, semanticTokens } from "./semantic_tokens.ts";
import { signatureHelp } from "./signature_help.ts";
import { Watcher } from "./watcher.ts";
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

/** An editor writes a file in several steps, and git many files at once. */
const SETTLING_MS = 50;

/** Gives the exit status, once the client says to exit or has gone. */
export function serve(connection: lsp.ProtocolConnection, inputEnded: Promise<unknown>): Promise<number> {
  const exit = Promise.withResolvers<number>();
  const workspace = new Workspace((message) =>
    connection.sendNotification(lsp.LogMessageNotification.type, { type: lsp.MessageType.Warning, message })
  );
  let phase: "new" | "running" | "shut down" = "new";
  let client = new Client();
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
    connection.onNotification(type.method, (params: P) => whileRunning(() => hear(params)));
  }

  function whileRunning(work: () => unknown): void {
    inTurn(() => phase === "running" && work()).catch(warn);
  }

  function warn(thrown: unknown): void {
    workspace.warn(messageOf(thrown));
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

  const publisher = new Publisher(workspace, whileRunning, ({ diagnostics, ...file }) => {
    const shown = diagnostics.map((each) => client.diagnostic(each));
    connection.sendNotification(lsp.PublishDiagnosticsNotification.type, { ...file, diagnostics: shown });
  });
  let watcher: Watcher | undefined;
  let settling: ReturnType<typeof setTimeout> | undefined;

  async function reload(): Promise<void> {
    // First, so that no change falls between the reading and the watching.
    watcher?.watch(workspace.folders);
    await workspace.readProject();
    publisher.everything();
  }

  function watchAlone(): Promise<void> {
    watcher = new Watcher((paths) => {
      if (settling !== undefined || !paths.some((path) => workspace.dependsOn(path))) return;
      settling = setTimeout(() => (settling = undefined, whileRunning(reload)), SETTLING_MS);
    }, warn);
    return reload();
  }

  connection.onRequest(lsp.InitializeRequest.type, ({ workspaceFolders, rootUri, capabilities }) =>
    inTurn(async () => {
      if (phase !== "new") {
        throw new lsp.ResponseError(lsp.ErrorCodes.InvalidRequest, "The server is already initialized");
      }
      phase = "running";
      client = new Client(capabilities ?? {});
      await workspace.readProject(
        workspaceFolders?.map(({ uri }) => uri) ?? (rootUri ? [rootUri] : []),
      );
      return { capabilities: client.offer(CAPABILITIES), serverInfo: { name: "symbi-lsp", version: VERSION } };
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

  onNotification(lsp.InitializedNotification.type, () => {
    if (!client.watchesFiles) return watchAlone();
    const { method } = lsp.DidChangeWatchedFilesNotification;
    const registrations = [{ id: method, method, registerOptions: { watchers: [{ globPattern: "**/*" }] } }];
    connection.sendRequest(lsp.RegistrationRequest.type, { registrations }).catch(() => whileRunning(watchAlone));
    return reload();
  });
  onNotification(lsp.DidOpenTextDocumentNotification.type, ({ textDocument }) => {
    workspace.didOpen(textDocument);
    return reload();
  });
  onNotification(lsp.DidChangeTextDocumentNotification.type, (params) => {
    workspace.didChange(params);
    publisher.after(params.textDocument.uri);
  });
  onNotification(lsp.DidCloseTextDocumentNotification.type, ({ textDocument: { uri } }) => {
    workspace.didClose(uri);
    publisher.after(uri);
  });
  onNotification(lsp.DidSaveTextDocumentNotification.type, reload);
  onNotification(
    lsp.DidChangeWatchedFilesNotification.type,
    ({ changes }) => changes.some(({ uri }) => workspace.dependsOn(pathOf(uri) ?? "")) && reload(),
  );

  onRequest(
    lsp.CompletionRequest.type,
    inFile((file, offset) => client.completions(complete(file, offset, workspace))),
  );
  onRequest(lsp.HoverRequest.type, inFile((file, offset) => client.hover(hover(file, offset, workspace))));
  onRequest(lsp.SignatureHelpRequest.type, inFile((file, offset) => client.signatureHelp(signatureHelp(file, offset))));
  onRequest(lsp.DefinitionRequest.type, inFile((file, offset) => definition(file, offset, workspace)));
  onRequest(
    lsp.ReferencesRequest.type,
    inFile((file, offset, { context }) => references(file, offset, workspace, context.includeDeclaration)),
  );
  onRequest(lsp.DocumentHighlightRequest.type, inFile((file, offset) => highlights(file, offset, workspace)));
  onRequest(lsp.PrepareRenameRequest.type, inFile((file, offset) => prepareRename(file, offset, workspace)));
  onRequest(
    lsp.RenameRequest.type,
    inFile((file, offset, { newName }) => {
      const edits = rename(file, offset, newName, workspace);
      return edits && client.edit(edits);
    }),
  );
  onRequest(lsp.DocumentSymbolRequest.type, inFile((file) => client.outline(file.uri, documentSymbols(file))));
  onRequest(lsp.WorkspaceSymbolRequest.type, ({ query }) => client.symbols(workspaceSymbols(workspace, query)));
  onRequest(lsp.FoldingRangeRequest.type, inFile((file) => client.folds(foldingRanges(file))));
  onRequest(lsp.SemanticTokensRequest.type, inFile(semanticTokens));
  onRequest(lsp.DocumentFormattingRequest.type, inFile(formatting));
  onRequest(lsp.CodeActionRequest.type, inFile((file, _, { range }) => quickFixes(file, range, workspace, client)));

  connection.listen();
  return exit.promise;
}
