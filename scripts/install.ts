/** Builds `symbi` and `symbi-lsp`, and puts them among Deno's global commands. */

import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { bundle } from "./shipping/bundle.ts";
import { denoOrExit, EXECUTABLES, reaching } from "./shipping/executables.ts";
import { readOptions } from "./shipping/options.ts";

const options = readOptions("deno task install [--root FOLDER]", "root");
// Deno takes a root that ends in `bin` for the folder of the commands itself.
const root = resolve(options.root ?? (Deno.env.get("DENO_INSTALL_ROOT") || join(homedir(), ".deno")));
const built = join(root.replace(/\/bin$/, ""), "lib");

await bundle(EXECUTABLES, built);
for (const { name, entry, permissions } of EXECUTABLES) {
  const folder = join(built, name);
  const granted = reaching(folder, permissions);
  const script = join(folder, entry.replace(/ts$/, "js"));
  await denoOrExit(["install", "-g", "--force", "--no-config", "--root", root, "--name", name, ...granted, script]);
}

if (Deno.execPath().includes("_npx")) {
  console.error('The commands need "deno" on the PATH, where npx does not leave it. Run: npm install -g deno@2');
}
