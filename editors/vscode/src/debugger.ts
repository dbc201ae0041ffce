import { randomUUID } from "node:crypto";
import { dirname, isAbsolute, resolve } from "node:path";
import * as vscode from "vscode";
import { executable } from "./executables.ts";
import { type Agent, chooseTarget } from "./target.ts";
import type { Target } from "./words.ts";

export function registerDebugger(): vscode.Disposable[] {
  /** VS Code expands any `${…}` in a configuration, so names and paths are put in only after it has. */
  const pending = new Map<string, Target>();

  async function debugFile(uri?: vscode.Uri, agent?: Agent): Promise<void> {
    // From a menu, the second argument is the editor's group.
    const target = await chooseTarget(uri, agent?.name ? agent : undefined);
    if (!target) return;
    const ticket = randomUUID();
    pending.set(ticket, target);
    const folder = vscode.workspace.getWorkspaceFolder(vscode.Uri.file(target.file));
    await vscode.debug.startDebugging(folder, {
      type: "symbi",
      request: "launch",
      name: target.agent ?? "symbi",
      ticket,
    });
    pending.delete(ticket);
  }

  return [
    vscode.commands.registerCommand("symbi.debug", debugFile),

    vscode.debug.registerDebugConfigurationProvider("symbi", {
      // F5 with no launch.json.
      resolveDebugConfiguration: (_, given) =>
        given.type
          ? given
          : { ...given, type: "symbi", request: "launch", name: "Debug this file", program: "${file}" },

      resolveDebugConfigurationWithSubstitutedVariables(folder, { ticket, ...given }): vscode.DebugConfiguration {
        const target = pending.get(ticket);
        const chosen = target
          ? { cwd: target.root, program: target.file, agent: target.agent, input: target.input }
          : {};
        const configuration: vscode.DebugConfiguration = { ...given, ...chosen };
        const { cwd = ".", program, recording = program } = configuration;
        const base = folder?.uri.fsPath ??
          (isAbsolute(cwd) ? cwd : recording && isAbsolute(recording) && dirname(recording));
        if (!base) throw new Error('Open a folder, or give the project\'s root as "cwd"');
        const root = resolve(base, cwd);
        return { internalConsoleOptions: "openOnSessionStart", ...configuration, cwd: root, rootAlias: root };
      },
    }),

    vscode.debug.registerDebugAdapterDescriptorFactory("symbi", {
      createDebugAdapterDescriptor: ({ configuration: { cwd, env } }) =>
        new vscode.DebugAdapterExecutable(executable("path"), ["dap"], { cwd, env }),
    }),
  ];
}
