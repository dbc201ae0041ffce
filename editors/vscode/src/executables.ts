import process from "node:process";
import * as vscode from "vscode";
import { findExecutable } from "./words.ts";

type Setting = "path" | "serverPath";

/** Throws an error that says what to do if it is not there. */
export function executable(setting: Setting): string {
  const name = vscode.workspace.getConfiguration("symbi").get<string>(setting)!;
  const found = findExecutable(name, process.env.PATH ?? "");
  if (found) return found;
  const where = name.includes("/") ? "" : " on the PATH";
  throw new Error(
    `Cannot find ${
      JSON.stringify(name)
    }${where}. Install it with "deno task install" in symbi's folder, or set symbi.${setting}`,
  );
}

/** The same, for where nobody would show the error. */
export function executableOrTell(setting: Setting): string | undefined {
  try {
    return executable(setting);
  } catch (thrown) {
    vscode.window.showErrorMessage((thrown as Error).message, "Open Settings").then((choice) =>
      choice && vscode.commands.executeCommand("workbench.action.openSettings", `symbi.${setting}`)
    );
  }
}
