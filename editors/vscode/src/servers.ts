/** A language server knows one project, so each folder that has a symbi file open gets its own. */

import { basename } from "node:path";
import * as vscode from "vscode";
import { type DocumentSymbol, DocumentSymbolRequest, LanguageClient } from "vscode-languageclient/node";
import { executableOrTell } from "./executables.ts";
import { rootOf } from "./target.ts";

export class Servers implements vscode.Disposable {
  readonly #started = new vscode.EventEmitter<void>();
  readonly onDidStart = this.#started.event;
  /** By root. One that could not be started is undefined, so that the user is told only once. */
  readonly #clients = new Map<string, LanguageClient | undefined>();
  readonly #listeners = vscode.Disposable.from(
    vscode.workspace.onDidOpenTextDocument((document) => this.#serve(document)),
    vscode.workspace.onDidChangeWorkspaceFolders(() => this.restart()),
    vscode.workspace.onDidChangeConfiguration((change) =>
      change.affectsConfiguration("symbi.serverPath") && this.restart()
    ),
  );

  constructor() {
    this.restart();
  }

  async restart(): Promise<void> {
    await this.#stop();
    for (const document of vscode.workspace.textDocuments) this.#serve(document);
  }

  async symbolsIn(uri: vscode.Uri): Promise<vscode.DocumentSymbol[]> {
    const client = this.#clients.get(rootOf(uri));
    if (!client?.isRunning()) return [];
    const textDocument = { uri: client.code2ProtocolConverter.asUri(uri) };
    const symbols = await client.sendRequest(DocumentSymbolRequest.type, { textDocument });
    return await client.protocol2CodeConverter.asDocumentSymbols(symbols as DocumentSymbol[] | null) ?? [];
  }

  dispose(): void {
    this.#listeners.dispose();
    this.#stop();
  }

  #serve({ languageId, uri }: vscode.TextDocument): void {
    const root = rootOf(uri);
    if (languageId !== "symbi" || uri.scheme !== "file" || this.#clients.has(root)) return;
    const command = executableOrTell("serverPath");
    if (!command) return void this.#clients.set(root, undefined);
    const folder = vscode.workspace.getWorkspaceFolder(uri);
    const files = (names: string) => ({
      baseUri: vscode.Uri.file(root).toString(),
      pattern: folder ? `**/${names}` : names,
    });
    const client = new LanguageClient("symbi", "symbi", { command, args: ["--stdio"], options: { cwd: root } }, {
      workspaceFolder: folder ?? { uri: vscode.Uri.file(root), name: basename(root), index: 0 },
      documentSelector: [{ language: "symbi", pattern: files("*") }, { pattern: files("*.cedar") }],
    });
    this.#clients.set(root, client);
    // The client tells the user of a failure itself.
    client.start().then(() => this.#started.fire(), () => {});
  }

  async #stop(): Promise<void> {
    const clients = [...this.#clients.values()];
    this.#clients.clear();
    await Promise.allSettled(clients.map((client) => client?.dispose()));
  }
}
