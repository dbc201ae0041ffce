import * as vscode from "vscode";
import { registerDebugger } from "./debugger.ts";
import { lenses } from "./lenses.ts";
import { Servers } from "./servers.ts";
import { runFile, testFile } from "./terminal.ts";

/** Until the workspace is trusted, there are only the grammar and the snippets, which need no code. */
export function activate({ subscriptions }: vscode.ExtensionContext): void {
  function start(): void {
    const servers = new Servers();
    subscriptions.push(
      servers,
      ...registerDebugger(),
      vscode.languages.registerCodeLensProvider({ language: "symbi", scheme: "file" }, lenses(servers)),
      vscode.commands.registerCommand("symbi.run", runFile),
      vscode.commands.registerCommand("symbi.test", testFile),
      vscode.commands.registerCommand("symbi.restartServer", () => servers.restart()),
    );
  }
  if (vscode.workspace.isTrusted) start();
  else subscriptions.push(vscode.workspace.onDidGrantWorkspaceTrust(start));
}
