/**
 * Checks what the executables hold, without running them: their permissions, modules and packages.
 *
 * With `--built FOLDER` it reads those that are there. Otherwise it compiles with Deno itself standing in for `denort`,
 * the runtime that `deno compile` would download. What that makes runs as plain Deno, so it is read and then deleted.
 */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { type Embedded, readEmbedded } from "./shipping/embedded.ts";
import { CHECKOUT, EXECUTABLES } from "./shipping/executables.ts";
import { readOptions } from "./shipping/options.ts";

/** Written out again, so that a slip in the table of executables is caught. */
const GRANTED: Record<string, Embedded["permissions"]> = {
  "symbi": { allow_read: ["."], allow_write: ["."], allow_env: [], allow_net: [], allow_run: [], prompt: false },
  "symbi-lsp": { allow_read: [], allow_env: ["XDG_RUNTIME_DIR"], prompt: false },
};

function deno(args: string[], env: Record<string, string> = {}): string {
  const options = { cwd: CHECKOUT, env: { ...Deno.env.toObject(), ...env }, maxBuffer: 2 ** 28 };
  return execFileSync(Deno.execPath(), args, { ...options, encoding: "utf8", stdio: "pipe" });
}

interface Graph {
  modules: { specifier: string; npmPackage?: string; dependencies?: { code?: { specifier: string } }[] }[];
  redirects: Record<string, string | undefined>;
}

/** The name and version of each package that an entry point imports, at once or on first use, for more than types. */
function packagesOf(entry: string): string[] {
  const { modules, redirects }: Graph = JSON.parse(deno(["info", "--json", entry]));
  const imported = modules.flatMap(({ dependencies = [] }) =>
    dependencies.flatMap(({ code }) => code?.specifier ?? [])
  );
  const run = new Set(imported.map((specifier) => redirects[specifier] ?? specifier));
  const ids = modules.filter(({ specifier }) => run.has(specifier)).flatMap(({ npmPackage }) => npmPackage ?? []);
  return [...new Set(ids.map((id) => id.replace(/(?<=.)@([^_]+).*/, "/$1")))];
}

function isOnlyTypes(path: string): boolean {
  return path.endsWith(".ts") &&
    !/^export (?!type |interface )/m.test(Deno.readTextFileSync(join(CHECKOUT, "lib", path)));
}

function check(folder: string): void {
  const embedded = EXECUTABLES.map(({ name, entry }) => {
    const held = readEmbedded(join(folder, name));
    assert.equal(held.entry, entry);
    // Deno always stores its own list of hosts to import from.
    const stored = Object.entries(held.permissions).filter(([key, value]) => value !== null && key !== "allow_import");
    assert.deepEqual(Object.fromEntries(stored), GRANTED[name]);
    const packages = packagesOf(entry);
    assert(packages.length > 0, `Deno lists no package for "${entry}"`);
    for (const id of packages) assert(held.packageFiles.includes(`${id}/package.json`), `"${name}" lacks "${id}"`);
    assert(!held.packageFiles.some((path) => path.startsWith("fast-check/")), `"${name}" holds the tests' packages`);
    console.log(`${name}: permissions as intended, ${held.modules.length} modules, ${packages.length} packages`);
    return held;
  });

  // The folder is the measure, since Deno's graph would miss a module for the same reason as its compiler.
  const modules = new Set(embedded.flatMap(({ modules }) => modules));
  const missing = readdirSync(join(CHECKOUT, "lib"), { recursive: true, encoding: "utf8" })
    .filter((path) => path.includes(".") && !path.startsWith("front/library/") && !modules.has(`lib/${path}`))
    .filter((path) => !isOnlyTypes(path));
  assert.deepEqual(missing, [], `Neither executable holds these files of "lib": ${missing.join(", ")}`);

  const wasm = /^@cedar-policy\/cedar-wasm\/[^/]+\/esm\/.*\.wasm$/;
  assert(embedded.some(({ packageFiles }) => packageFiles.some((path) => wasm.test(path))), "Cedar's wasm is missing");
}

const { built } = readOptions("scripts/check_embedding.ts [--built FOLDER]", "built");
if (built !== undefined) check(built);
else {
  const scratch = Deno.makeTempDirSync();
  try {
    deno(["task", "compile", "--output", scratch], { DENORT_BIN: Deno.execPath() });
    check(scratch);
  } finally {
    Deno.removeSync(scratch, { recursive: true });
  }
}
