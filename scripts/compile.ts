/** Builds `symbi` and `symbi-lsp` as executables that need no Deno. */

import { resolve } from "node:path";
import { denoOrExit, EXECUTABLES } from "./shipping/executables.ts";
import { readOptions } from "./shipping/options.ts";

const { target, output = "dist" } = readOptions(
  "deno task compile [--target TARGET] [--output FOLDER]",
  "target",
  "output",
);

for (const { name, entry, permissions } of EXECUTABLES) {
  await denoOrExit([
    "compile",
    "--frozen",
    "--no-check",
    // Otherwise every package of the lock file goes in, those of the tests too.
    "--exclude-unused-npm",
    ...target === undefined ? [] : ["--target", target],
    ...["--output", resolve(output, name)],
    ...permissions,
    entry,
  ]);
}
