/** A client of the real language server. A `|` in a text marks the cursor. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { pathToFileURL } from "node:url";
import { createMessageConnection, StreamMessageReader, StreamMessageWriter } from "vscode-languageserver-protocol/node";
import { TextDocument } from "vscode-languageserver-textdocument";
import { CHECKOUT, until } from "./process.ts";
import type { Json } from "./provider.ts";

const LSP_ARGUMENTS = ["run", "--quiet", "--no-prompt", "--allow-env=XDG_RUNTIME_DIR"];

export function startServer(permissions = ["--allow-read"]) {
  const child = spawn(Deno.execPath(), [...LSP_ARGUMENTS, ...permissions, `${CHECKOUT}lsp.ts`, "--stdio"], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  const exited = once(child, "close").then(([status]) => status);
  const connection = createMessageConnection(
    new StreamMessageReader(child.stdout),
    new StreamMessageWriter(child.stdin),
  );
  connection.listen();
  return {
    child,
    exited,
    connection,
    request: (method: string, params: object = {}): Promise<Json> => connection.sendRequest(method, params),
    async [Symbol.asyncDispose]() {
      connection.dispose();
      child.stdin.end();
      await exited;
    },
  };
}

const MARKDOWN = ["markdown"];

export const CAPABLE = {
  workspace: { didChangeWatchedFiles: { dynamicRegistration: true } },
  textDocument: {
    codeAction: { codeActionLiteralSupport: { codeActionKind: { valueSet: ["quickfix"] } } },
    completion: { completionItem: { snippetSupport: true, documentationFormat: MARKDOWN } },
    documentSymbol: { hierarchicalDocumentSymbolSupport: true },
    hover: { contentFormat: MARKDOWN },
    publishDiagnostics: { relatedInformation: true, tagSupport: { valueSet: [1] } },
    rename: { prepareSupport: true },
    signatureHelp: { signatureInformation: { parameterInformation: { labelOffsetSupport: true } } },
  },
};

export async function openEditor(root: string, permissions?: string[], capabilities: object = CAPABLE) {
  const server = startServer(permissions);
  const { connection, request } = server;
  const published = new Map<string, Json>();
  connection.onNotification(
    "textDocument/publishDiagnostics",
    (params: Json) => void published.set(params.uri, params),
  );
  const registered: Json[] = [];
  connection.onRequest(
    "client/registerCapability",
    ({ registrations }: Json) => void registered.push(...registrations),
  );
  const offered = await request("initialize", { processId: Deno.pid, rootUri: pathToFileURL(root).href, capabilities });
  await connection.sendNotification("initialized", {});
  let opened = 0;

  function open(marked: string, name = `file${opened++}.symbi`) {
    const uri = pathToFileURL(`${root}/${name}`).href;
    const text = TextDocument.create(uri, "symbi", 1, marked.replace("|", ""));
    const position = text.positionAt(Math.max(0, marked.indexOf("|")));
    connection.sendNotification("textDocument/didOpen", {
      textDocument: { uri, languageId: "symbi", version: 1, text: text.getText() },
    });
    return {
      uri,
      text,
      ask: (method: string, params: object = {}) =>
        request(`textDocument/${method}`, { textDocument: { uri }, position, ...params }),
      applied: (edits: Json) => TextDocument.applyEdits(text, edits.changes?.[uri] ?? edits),
      replace(old: string, replacement: string) {
        const at = text.getText().indexOf(old);
        const contentChanges = [{
          range: { start: text.positionAt(at), end: text.positionAt(at + old.length) },
          text: replacement,
        }];
        const { version } = TextDocument.update(text, contentChanges, text.version + 1);
        connection.sendNotification("textDocument/didChange", { textDocument: { uri, version }, contentChanges });
      },
      async diagnostics(): Promise<Json[]> {
        await until(() => published.get(uri)?.version === text.version);
        return published.get(uri).diagnostics.filter(({ severity }: Json) => severity < 4);
      },
    };
  }
  return { ...server, open, published, registered, offered: offered.capabilities };
}
