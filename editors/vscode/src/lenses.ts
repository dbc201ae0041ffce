/** Run and Debug above each agent, and Run test above each test. The language server says where those are. */

import * as vscode from "vscode";
import type { Servers } from "./servers.ts";
import type { Agent } from "./target.ts";

export function lenses(servers: Servers): vscode.CodeLensProvider {
  return {
    onDidChangeCodeLenses: servers.onDidStart,

    async provideCodeLenses(document): Promise<vscode.CodeLens[]> {
      const { uri } = document;
      return (await servers.symbolsIn(uri)).flatMap(({ name, detail, range, selectionRange }) => {
        const lens = (title: string, command: string, argument: Agent | string) =>
          new vscode.CodeLens(range, { title, command, arguments: [uri, argument] });
        // The server has a stand-in for a title that is blank.
        const isNamed = document.getText(selectionRange).replace(/["`\s]/g, "") !== "";
        if (detail === "test") return lens("Run test", "symbi.test", isNamed ? name : "");
        if (detail !== "agent") return [];
        const takesInput = /^\s*\(\s*[^\s)]/.test(document.getText(new vscode.Range(selectionRange.end, range.end)));
        return [lens("Run", "symbi.run", { name, takesInput }), lens("Debug", "symbi.debug", { name, takesInput })];
      });
    },
  };
}
