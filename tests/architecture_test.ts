/** The rules of docs/architecture.md. */

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { VERSION } from "../lib/project/version.ts";
import { CHECKOUT } from "./support/process.ts";

const ORDER = "base syntax catalog analysis project eval bridge builtins runtime session".split(" ")
  .concat(["terminal", "rpc", "lsp", "mcp", "dap", "http", "cli", "library"].map((name) => `front/${name}`));

/** Each of these is one recursive definition, cut into files. */
const CIRCLES = [
  ["eval/callables.ts", "eval/context.ts", "eval/copy.ts", "eval/globals.ts", "eval/linker.ts"],
  ["eval/compiler/calls.ts", "eval/compiler/expressions.ts", "eval/compiler/statements.ts"],
  ["eval/compiler/emitter.ts", "eval/compiler/variables.ts"],
  ["eval/map.ts", "eval/values.ts"],
];

const modules = new Map(
  readdirSync(`${CHECKOUT}lib`, { recursive: true, encoding: "utf8" }).filter((path) => path.endsWith(".ts"))
    .map((path) => [path, Deno.readTextFileSync(`${CHECKOUT}lib/${path}`).replace(/^ *(?:\/\*\*| \*).*/gm, "")]),
);

const rank = (path: string) => ORDER.findIndex((folder) => path.startsWith(`${folder}/`));
const STATIC = /^(?:import|export) (?!type |defer )[^;]*? from "(.+)";/gm;
const AT_RUN_TIME = /^(?:import|export) (?!type )[^;]*? from "(.+)";|(?<!typeof )import\("(.+?)"\)/gm;
const ANY = /from "(.+)";|import\("(.+?)"\)/g;

function imports(path: string, pattern: RegExp) {
  return [...modules.get(path)!.matchAll(pattern)].map((match) => match.slice(1).find(Boolean)!)
    .map((name) => name.startsWith(".") ? join(dirname(path), name) : name);
}

function reachedFrom(roots: string[], pattern: RegExp) {
  const reached = new Set(roots);
  for (const path of reached) if (modules.has(path)) imports(path, pattern).forEach((name) => reached.add(name));
  return reached;
}

const isPackage = (name: string) => !modules.has(name) && !name.startsWith("node:");

Deno.test("a folder imports only from those listed before it", () => {
  for (const path of modules.keys()) {
    assert(rank(path) >= 0, `${path} is in no known folder`);
    for (const name of imports(path, ANY)) assert(rank(name) <= rank(path), `${path} imports ${name}`);
  }
});

Deno.test("every import() names its module, so that these tests can follow it", () => {
  for (const [path, text] of modules) assert.doesNotMatch(text, /\bimport\((?!"[^"]+"\))/, path);
});

Deno.test("no modules import one another in a circle, but for those that are listed", () => {
  const reach = new Map([...modules.keys()].map((path) => [path, reachedFrom(imports(path, ANY), ANY)]));
  const circleOf = (path: string) => [...reach.get(path)!].filter((other) => reach.get(other)?.has(path)).sort();
  const circles = [...modules.keys()].sort().map(circleOf).filter((circle) => circle.length > 0);
  assert.deepEqual([...new Map(circles.map((circle) => [circle[0], circle])).values()], CIRCLES);
});

Deno.test("only the runtime makes a run or its context, and nothing asks which handler it has", () => {
  const having = (pattern: RegExp) => [...modules].filter(([, text]) => pattern.test(text)).map(([path]) => path);
  assert.deepEqual(having(/new Run(?:Context)?[(<]/).sort(), ["eval/context.ts", "runtime/runtime.ts"]);
  assert.deepEqual(having(/new Scheduler\(/), ["runtime/runtime.ts"]);
  assert.deepEqual(having(/instanceof (?:\w*Handler|Recorder|Player)\b/), []);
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
  const loaded = reachedFrom(["front/lsp/main.ts"], AT_RUN_TIME);
  assert(loaded.has("analysis/check.ts"));
  assert.deepEqual(
    [...loaded].filter((path) => /^(?:bridge|builtins|runtime|session|eval\/compiler)\//.test(path)),
    [],
  );
});

Deno.test("Parsimmon is the only package that loads at start-up", () => {
  const entries = ["cli/main.ts", "cli/repl.ts", "terminal/terminal.ts", "library/session.ts"];
  const loaded = reachedFrom(entries.map((path) => `front/${path}`), STATIC);
  assert.deepEqual([...loaded].filter(isPackage), ["parsimmon"]);
});

Deno.test("symbi run loads no database, and no other package, until a run needs it", () => {
  const loaded = reachedFrom(["front/cli/run.ts", "session/stored/first_run.ts"], STATIC);
  assert.deepEqual([...loaded].filter((path) => isPackage(path) || /sqlite|postgres|node:crypto/.test(path)), [
    "parsimmon",
  ]);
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
