/** The rules of docs/architecture.md. */

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { VERSION } from "../lib/project/version.ts";
import { CHECKOUT } from "./support/process.ts";

const ORDER = [
  ...["base", "syntax", "catalog", "analysis", "project", "eval", "bridge", "builtins", "runtime", "session"],
  ...["terminal", "rpc", "lsp", "cli", "library"],
];

const modules = new Map(
  readdirSync(`${CHECKOUT}lib`, { recursive: true, encoding: "utf8" }).filter((path) => path.endsWith(".ts"))
    .map((path) => [path, Deno.readTextFileSync(`${CHECKOUT}lib/${path}`).replace(/^ *(?:\/\*\*| \*).*/gm, "")]),
);

const rank = (path: string) => ORDER.indexOf(path.split("/")[0]);
const STATIC = /^(?:import|export) (?!type )[^;]*? from "(.+)";/gm;
const AT_RUN_TIME = /^import (?!type )[^;]*? from "(.+)";|await import\("(.+?)"\)|=> import\("(.+?)"\)/gm;
const ANY = /from "(.+)";|import\("(.+?)"\)/g;

function imports(path: string, pattern: RegExp) {
  return [...modules.get(path)!.matchAll(pattern)].map((match) => match.slice(1).find(Boolean)!)
    .map((name) => name.startsWith(".") ? join(dirname(path), name) : name);
}

const isPackage = (name: string) => !modules.has(name) && !name.startsWith("node:");

Deno.test("a folder imports only from those listed before it", () => {
  for (const path of modules.keys()) {
    assert(rank(path) >= 0, `${path} is in no known folder`);
    for (const name of imports(path, ANY)) assert(rank(name) <= rank(path), `${path} imports ${name}`);
  }
});

Deno.test("the language and its builtins reach the outside only through the bridge", () => {
  const outside =
    /\bDeno\.|\bconsole\.|\bfetch\(|Date\.now|new Date\(\)|Math\.random|randomUUID|setTimeout|"node:(?!process"|crypto")/;
  for (const [path, text] of modules) {
    if (rank(path) < ORDER.indexOf("project") || path.startsWith("builtins/")) assert.doesNotMatch(text, outside, path);
  }
});

Deno.test("no module has a variable of its own", () => {
  for (const [path, text] of modules) assert.doesNotMatch(text, /^(?:export )?(?:let|var) (?!\$\{)/m, path);
});

Deno.test("the language server loads neither the bridge nor the compiler", () => {
  const loaded = new Set(["lsp/main.ts"]);
  for (const path of loaded) if (modules.has(path)) imports(path, AT_RUN_TIME).forEach((name) => loaded.add(name));
  assert(loaded.has("analysis/check.ts"));
  assert.deepEqual([...loaded].filter((path) => /^(?:bridge|builtins|session|eval\/compiler)\//.test(path)), []);
});

Deno.test("Parsimmon is the only package that loads at start-up", () => {
  const loaded = new Set(["cli/main.ts", "cli/repl.ts", "terminal/terminal.ts", "library/session.ts"]);
  for (const path of loaded) if (modules.has(path)) imports(path, STATIC).forEach((name) => loaded.add(name));
  assert.deepEqual([...loaded].filter(isPackage), ["parsimmon"]);
});

Deno.test("each stand-in for a @std package is imported by one module", () => {
  for (const name of ["smol-toml", "jsonc-parser"]) {
    assert.equal([...modules.keys()].filter((path) => imports(path, AT_RUN_TIME).includes(name)).length, 1, name);
  }
  assert.equal([...modules.values()].filter((text) => text.includes("parseArgs")).length, 1);
});

Deno.test("the version is the package's", () => {
  assert.equal(VERSION, JSON.parse(Deno.readTextFileSync(`${CHECKOUT}deno.json`)).version);
});
