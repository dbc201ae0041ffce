/**
 * Builds a command as plain JavaScript that holds its packages, so that it needs neither the checkout nor a registry.
 *
 * It also starts in less than half the time. Deno reads every module that a program could import before it runs any, and
 * here it sees one: all that a start needs. The rest is in chunks that are named at run time.
 */

import * as esbuild from "esbuild";
import { cpSync } from "node:fs";
import { join, resolve } from "node:path";
import { CHECKOUT, denoOrExit, type Executable } from "./executables.ts";

/** Packages that were written for CommonJS expect these. All that they still require is built into Deno. */
const COMMON_JS = "const require = (name) => process.getBuiltinModule(name), __dirname = import.meta.dirname;";

const LAZY_CHUNK = /\bimport\(("\.\/[^"]+-[A-Z\d]{8}\.js")\)/g;

const CEDAR = "@cedar-policy/cedar-wasm";

/** Each command goes into a folder of its name. Chunks have their hash in their names, so a running symbi keeps its own. */
export async function bundle(executables: readonly Executable[], folder: string): Promise<void> {
  const scratch = Deno.realPathSync(Deno.makeTempDirSync());
  try {
    // esbuild looks for packages in a `node_modules`, which the checkout does without.
    const entries = executables.map(({ entry }) => entry);
    for (const name of ["deno.json", "deno.lock", "lib", ...entries]) {
      cpSync(join(CHECKOUT, name), join(scratch, name), { recursive: true });
    }
    await denoOrExit(
      ["install", "--quiet", "--frozen", "--node-modules-dir=auto", "--entrypoint", ...entries],
      scratch,
    );
    for (const executable of executables) await build(executable, scratch, join(folder, executable.name));
  } finally {
    await esbuild.stop();
    Deno.removeSync(scratch, { recursive: true });
  }
}

async function build({ entry, atStart }: Executable, source: string, outdir: string): Promise<void> {
  const core = atStart.map((path) => `import ${JSON.stringify(join(source, path))};`).join("");
  const { outputFiles } = await esbuild.build({
    absWorkingDir: source,
    entryPoints: [entry],
    outdir,
    write: false,
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    mainFields: ["module", "main"],
    minifyWhitespace: true,
    banner: { js: COMMON_JS },
    alias: { [CEDAR]: `${CEDAR}/nodejs` },
    plugins: [withCore(core, join(source, entry))],
  });
  Deno.mkdirSync(outdir, { recursive: true });
  const wasm = "cedar_wasm_bg.wasm";
  cpSync(join(source, "node_modules", CEDAR, "nodejs", wasm), join(outdir, wasm));
  for (const { path, text } of outputFiles) {
    Deno.writeTextFileSync(path, text.replace(LAZY_CHUNK, "import(String($1))"));
  }
}

/** esbuild makes a chunk for each set of modules that share their importers. If all import the core, it is one chunk. */
function withCore(core: string, entry: string): esbuild.Plugin {
  return {
    name: "core",
    setup({ onResolve, onLoad }): void {
      onResolve({ filter: /^\..*\.ts$/ }, ({ kind, path, resolveDir }) => {
        return kind === "dynamic-import" ? { path: resolve(resolveDir, path), namespace: "lazy" } : undefined;
      });
      onLoad({ filter: /./, namespace: "lazy" }, ({ path }) => {
        return { contents: `${core}export * from ${JSON.stringify(path)};`, resolveDir: "/" };
      });
      onLoad({ filter: /\.ts$/, namespace: "file" }, ({ path }) => {
        return { contents: (path === entry ? core : "") + withoutDefer(Deno.readTextFileSync(path)), loader: "ts" };
      });
    },
  };
}

/** esbuild cannot bundle `import defer`, but what is required runs only then. Our own modules cost nothing to run. */
function withoutDefer(code: string): string {
  return code.replace(
    /^import defer \* as (\w+) from ("(\.)?[^"]+");/gm,
    (_, name, specifier, isOurs) =>
      isOurs
        ? `import * as ${name} from ${specifier};`
        : `const ${name} = new Proxy({}, { get: (_, key) => require(${specifier})[key] });`,
  );
}
