import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { quote } from "../../lib/base/text.ts";
import { symbiArguments } from "./process.ts";
import { manifest, PERMIT_ALL } from "./provider.ts";

/** A tool that runs the code that it is given, with `where` as its second argument. */
export function shellTool(name = "shell", more = "") {
  const rest = '[args.code]\ntype = "text"\n[args.where]\ntype = "path"\n[command]\n' +
    `template = "bash tools/run.sh {code} {where}"\n${more}`;
  return { ...PERMIT_ALL, ...manifest(name, rest), "tools/run.sh": 'eval "$1"' };
}

/** An expression for what the code printed, or else for "failed". */
export function attempt(code: string, tool = "shell", where = "") {
  return `(() => { try { return trim(${tool}(${quote(code)}, ${
    quote(where)
  }).raw_output) } catch (e) { return "failed" } })()`;
}

export const DENO_DIR = JSON.parse(spawnSync(Deno.execPath(), ["info", "--json"], { encoding: "utf8" }).stdout).denoDir;

/** Pipes input to symbi, with other variables. */
export function symbiWith(root: string, variables: Record<string, string>, input: string) {
  const env = { ...Deno.env.toObject(), DENO_DIR, ...variables };
  return spawnSync(Deno.execPath(), symbiArguments([]), { cwd: root, env, input, encoding: "utf8" });
}

/** A PATH that has these programs and no other, such as bubblewrap. */
export function pathWithOnly(outside: string, ...programs: string[]) {
  const folder = Deno.makeTempDirSync({ dir: outside });
  for (const name of programs) {
    const found = spawnSync("which", [name], { encoding: "utf8" }).stdout.trim();
    Deno.symlinkSync(found, join(folder, name));
  }
  return folder;
}
