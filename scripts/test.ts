/**
 * Runs the quick or the long tests. Further arguments go to `deno test`. The tests that start symbi get it as it is
 * installed, built for the occasion.
 */

import { globSync } from "node:fs";
import { join } from "node:path";
import { bundle } from "./shipping/bundle.ts";
import { SYMBI } from "./shipping/executables.ts";

/** They kill processes, start databases, browsers and sandboxes, install symbi, or fuzz. */
const LONG = [
  "tests/agents/serve_test.ts",
  "tests/analysis/document_test.ts",
  "tests/cli/mcp_test.ts",
  "tests/durable",
  "tests/fuzz_test.ts",
  "tests/governed/confinement_test.ts",
  "tests/governed/held_test.ts",
  "tests/governed/mcp_confinement_test.ts",
  "tests/install",
  "tests/observe",
  "tests/postgres",
  "tests/service",
];

const DOCUMENTED = ["mod.ts", "lib/front/library", "docs/reference/library.md"];

// Listed, since `--ignore` has no effect beside the paths of the documented files.
const QUICK = globSync("tests/**/*_test.ts").filter((file) => !LONG.some((long) => `${file}/`.startsWith(`${long}/`)));

const SUITES: Readonly<Record<string, readonly string[]>> = {
  quick: ["--doc", ...DOCUMENTED, ...QUICK],
  long: LONG,
};

const [suite, ...more] = Deno.args;
const built = Deno.makeTempDirSync();
try {
  await bundle([SYMBI], built);
  const args = ["test", "-A", "--no-check", "--parallel", ...SUITES[suite], ...more];
  const tests = new Deno.Command(Deno.execPath(), { args, env: { SYMBI_BUILT: join(built, SYMBI.name) } }).spawn();
  Deno.exitCode = (await tests.status).code;
} finally {
  Deno.removeSync(built, { recursive: true });
}
