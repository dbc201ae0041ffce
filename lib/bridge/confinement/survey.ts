/**
 * What lies outside the project, where symbi may not look for itself. A shell looks from inside bubblewrap, which also
 * shows whether that works here: it is often installed where the kernel refuses it.
 */

import { isAbsolute } from "node:path";
import { Failure } from "../../base/diagnostic.ts";
import { isWithin } from "../../project/paths.ts";

export const ISOLATION: readonly string[] = [
  ...["--unshare-all", "--die-with-parent", "--cap-drop", "ALL"],
  ...["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"],
];

/** A bubblewrap before 0.5 does not know it, and so does not count as working. */
const NEWEST_OPTION = ["--perms", "0555", "--tmpfs", "/dev/shm"];

const PATIENCE_MS = 20_000;

/** Prints the paths that exist, and then where each leads. One that ends in a slash stands for its links to programs. */
const SCRIPT = `echo started
count=$#
for path; do
  case $path in
    */) for link in "$path"*; do [ -L "$link" ] && [ -f "$link" ] && [ -x "$link" ] && set -- "$@" "$link"; done ;;
    *) [ -e "$path" ] && set -- "$@" "$path" ;;
  esac
done
shift $count
printf '%s\\n' / "$@"
PATH=$PATH:/usr/bin:/bin realpath / "$@"`;

export class NoBubblewrap extends Error {}

/** The folders of a PATH in which no tool can have put a program. */
export function foldersOutside(root: string, path: string = "/usr/local/bin:/usr/bin:/bin"): string[] {
  const folders = path.split(":").filter((folder) => isAbsolute(folder) && !isWithin(root, folder));
  return [...new Set(folders.map((folder) => folder.replace(/\/+$/, "")))].filter(Boolean);
}

/** The real path of each that exists, in order. */
export async function realPaths(paths: readonly string[], searched: readonly string[]): Promise<Map<string, string>> {
  const command = new Deno.Command("bwrap", {
    args: [...ISOLATION, ...NEWEST_OPTION, "--share-net", "--", "/bin/sh", "-c", SCRIPT, "sh", ...new Set(paths)],
    cwd: "/",
    env: { PATH: searched.join(":") || "/usr/bin" },
    clearEnv: true,
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  const { success, signal, stdout, stderr } = await outputOf(command);
  const [started, ...lines] = new TextDecoder().decode(stdout).split("\n").slice(0, -1);
  const complaint = new TextDecoder().decode(stderr).trim().split("\n")[0];
  if (!started && !signal) throw new NoBubblewrap(`bubblewrap does not work here (${complaint})`);
  const count = lines.length / 2;
  if (success && lines[count] === "/") return new Map(lines.slice(0, count).map((path, i) => [path, lines[count + i]]));
  throw new Failure("tool", `Cannot confine the tool: its programs could not be looked up. ${complaint}`.trim());
}

async function outputOf(command: Deno.Command): Promise<Deno.CommandOutput> {
  try {
    return await command.output();
  } catch (thrown) {
    if (thrown instanceof Deno.errors.NotFound) throw new NoBubblewrap("bubblewrap is not installed");
    if (thrown instanceof Deno.errors.NotCapable) throw new NoBubblewrap("--allow-run does not cover bubblewrap");
    throw thrown;
  }
}
