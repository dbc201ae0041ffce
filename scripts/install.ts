/** Puts `symbi` and `symbi-lsp` among Deno's global commands. They run this checkout's source. */

import { resolve } from "node:path";
import { denoOrExit, EXECUTABLES } from "./shipping/executables.ts";
import { readOptions } from "./shipping/options.ts";

const { root } = readOptions("deno task install [--root FOLDER]", "root");

for (const { name, entry, permissions } of EXECUTABLES) {
  const place = root === undefined ? [] : ["--root", resolve(root)];
  // A global install reads the import map only if it is named.
  await denoOrExit(["install", "-g", "--force", "--config=deno.json", ...place, "--name", name, ...permissions, entry]);
}

if (Deno.execPath().includes("_npx")) {
  console.error('The commands need "deno" on the PATH, where npx does not leave it. Run: npm install -g deno@2');
}
