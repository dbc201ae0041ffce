import { dirname } from "node:path";
import * as vscode from "vscode";
import type { Target } from "./words.ts";

/** What a lens knows of its agent. */
export interface Agent {
  readonly name: string;
  readonly takesInput: boolean;
}

/** Saves the files, and asks for the agent's input. Undefined if the user backs out. */
export async function chooseTarget(given?: vscode.Uri, agent?: Agent): Promise<Target | undefined> {
  const uri = given ?? vscode.window.activeTextEditor?.document.uri;
  if (uri?.scheme !== "file") return void vscode.window.showErrorMessage("Save the file before you run it");
  const input = agent?.takesInput
    ? await vscode.window.showInputBox({
      title: `Input for ${agent.name}`,
      prompt: "Text, or its arguments as a JSON object. Leave it empty for none",
    })
    : "";
  if (input === undefined || !await vscode.workspace.saveAll()) return undefined;
  return { root: rootOf(uri), file: uri.fsPath, agent: agent?.name, input: input || undefined };
}

export function rootOf(uri: vscode.Uri): string {
  return vscode.workspace.getWorkspaceFolder(uri)?.uri.fsPath ?? dirname(uri.fsPath);
}
