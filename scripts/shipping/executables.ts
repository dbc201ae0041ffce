/** The two commands that are installed and compiled. */

import { fileURLToPath } from "node:url";

export const CHECKOUT = fileURLToPath(new URL("../../", import.meta.url));

export interface Executable {
  readonly name: string;
  readonly entry: string;
  /** The modules that nearly every start loads. */
  readonly atStart: readonly string[];
  readonly permissions: readonly string[];
}

/**
 * The permissions are flags, so that `.` is wherever the command is started. A permission set in `deno.json` would fix
 * it to the checkout. Deno must not ask for more, since the REPL's own reader would take the answer.
 */
export const SYMBI: Executable = {
  name: "symbi",
  entry: "cli.ts",
  atStart: ["lib/front/cli/main.ts", "lib/front/cli/repl.ts", "lib/project/config_file.ts", "lib/project/toml.ts"],
  permissions: ["--no-prompt", "--allow-read=.", "--allow-write=.", "--allow-env", "--allow-net", "--allow-run"],
};

const LANGUAGE_SERVER: Executable = {
  name: "symbi-lsp",
  entry: "lsp.ts",
  atStart: ["lib/front/lsp/main.ts"],
  permissions: ["--no-prompt", "--allow-read", "--allow-env=XDG_RUNTIME_DIR"],
};

export const EXECUTABLES: readonly Executable[] = [SYMBI, LANGUAGE_SERVER];

/** Deno loads a chunk of a built command only with leave to read it. In Deno's lists, a comma is written twice. */
export function reaching(built: string, permissions: readonly string[]): string[] {
  return permissions.map((flag) => flag.startsWith("--allow-read=") ? `${flag},${built.replaceAll(",", ",,")}` : flag);
}

/** If Deno fails it has said why, and this process ends with its status. */
export async function denoOrExit(args: readonly string[], cwd: string = CHECKOUT): Promise<void> {
  const { success, code } = await new Deno.Command(Deno.execPath(), { args: [...args], cwd }).spawn().status;
  if (!success) Deno.exit(code);
}
