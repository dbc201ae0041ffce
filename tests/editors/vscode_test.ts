/** What of the extension can be tested without VS Code. `scripts/try_vscode.ts` tries the rest in a real one. */

import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { delimiter, join, relative } from "node:path";
import oniguruma from "vscode-oniguruma";
import textmate from "vscode-textmate";
import { findExecutable, runWords, testWords } from "../../editors/vscode/src/words.ts";
import { Source } from "../../lib/base/source.ts";
import { REQUESTS } from "../../lib/front/dap/requests.ts";
import { VERSION } from "../../lib/project/version.ts";
import { lex, LITERAL_WORDS, RESERVED_WORDS } from "../../lib/syntax/lexer.ts";
import { check } from "../../mod.ts";
import { CHECKOUT, symbi } from "../support/process.ts";
import { EXAMPLES, scratchProject } from "../support/project.ts";

const read = (path: string) => Deno.readTextFileSync(join(CHECKOUT, "editors/vscode", path));
const manifest = JSON.parse(read("package.json"));

await oniguruma.loadWASM(
  Deno.readFileSync(createRequire(import.meta.url).resolve("vscode-oniguruma/release/onig.wasm")).buffer,
);
const [{ path, scopeName }] = manifest.contributes.grammars;
const grammar = (await new textmate.Registry({
  onigLib: Promise.resolve(oniguruma),
  loadGrammar: () => Promise.resolve(textmate.parseRawGrammar(read(path), path)),
}).loadGrammar(scopeName))!;

/** The innermost scope of each character, as VS Code finds it. */
function scopesOf(text: string): string[] {
  let state = textmate.INITIAL;
  return text.split("\n").flatMap((line) => {
    const { tokens, ruleStack } = grammar.tokenizeLine(line, state);
    state = ruleStack;
    const scopes = Array<string>(line.length + 1).fill(tokens.at(-1)!.scopes.at(-1)!);
    for (const token of tokens) scopes.fill(token.scopes.at(-1)!, token.startIndex, token.endIndex);
    return scopes;
  });
}

Deno.test("the grammar colours a word by what it is where it stands", () => {
  const cases = [
    ["«agent» clerk(a: string) {}", "storage.type"],
    ["agent «clerk»(a: string) {}", "entity.name.type"],
    ["agent clerk(a: «string») {}", "support.type"],
    ["let «agent» = 1", "variable.other"],
    ["run.«agent» in names", "variable.other"],
    ["{«if»: 1}", "variable.other"],
    ["«match» x { _ => 1 }", "keyword.control"],
    ["«match» = 1", "variable.other"],
    ["function «合計»(a) {}", "entity.name.function"],
    ['«test» "adds" {}', "storage.type"],
    ["policy p { «deny»: write }", "keyword.control.rule"],
    ['import { a } «from» "b.symbi"', "keyword.control.import"],
    ["sleep(30«ms»)", "keyword.other.unit"],
    ["«1_000.5e3»", "constant.numeric"],
    ["f(«vault://a/b», 1)", "variable.other.constant.secret"],
    ['"a«\\n»"', "constant.character.escape"],
    ['"""a«\\n»"""', "string.quoted.triple"],
    ['"http:«//a # b»"', "string.quoted.double"],
    ["`${ {a: `${«b»}`} } c`", "variable.other"],
    ["`${ {a: `${b}`} }« c»`", "string.template"],
    ["/* a\n«let» */ let", "comment.block"],
    ...RESERVED_WORDS.map((word) => [`«${word}» a`, word === "let" ? "storage.type" : "keyword"]),
    ...[...LITERAL_WORDS.keys()].map((word) => [`«${word}»`, "constant.language"]),
  ];
  for (const [marked, scope] of cases) {
    const found = scopesOf(marked.replace(/[«»]/g, "")).slice(marked.indexOf("«"), marked.indexOf("»") - 1);
    assert(found.every((each) => each.startsWith(`${scope}.`)), `${marked}: ${[...new Set(found)]}`);
  }
});

Deno.test("the grammar finds the comments, strings, numbers and names that the lexer does", () => {
  const scripts = [...Deno.readDirSync(`${CHECKOUT}tests/language`)].map(({ name }) => `tests/language/${name}`);
  const files = [...Object.keys(EXAMPLES), ...scripts].filter((file) => file.endsWith(".symbi"));
  let compared = 0;
  for (const file of files) {
    const text = Deno.readTextFileSync(join(CHECKOUT, file));
    const { tokens, comments, diagnostics } = lex(new Source(file, text));
    if (diagnostics.length > 0) continue;
    const scopes = scopesOf(text);
    const expect = (at: number, scope: RegExp) =>
      assert.match(scopes[at], scope, `${file}: ${scopes[at]} at ${text.slice(at, at + 40)}`);
    for (const { start, end } of comments) for (const at of [start, end - 1]) expect(at, /^comment/);
    for (const { kind, scalar, start, end } of tokens) {
      if (scalar?.type === "string") { for (const at of [start, end - 1]) expect(at, /^string/); }
      else if (kind === "literal") expect(start, /^constant/);
      else if (kind === "name") expect(start, /^(?:variable|entity|keyword|storage|support)/);
    }
    compared += tokens.length;
  }
  assert(compared > 5000, `Only ${compared} tokens`);
});

Deno.test("each snippet is right as it is inserted", () => {
  for (const [name, { body }] of Object.entries<{ body: string[] }>(JSON.parse(read("snippets.json")))) {
    const text = body.join("\n").replace(/\$\{\d:([^}]*)\}/g, "$1");
    assert.deepEqual(
      check(text).filter(({ code, severity }) => severity === "error" && code !== "undefined"),
      [],
      name,
    );
  }
});

Deno.test("the manifest has symbi's version and launch options, and lets no workspace choose a program", () => {
  const { version, contributes: { debuggers, configuration, commands } } = manifest;
  assert.equal(version, VERSION);
  // The extension uses `cwd` and `env` itself, and the user writes neither `noDebug` nor `rootAlias`.
  assert.deepEqual(
    [...Object.keys(debuggers[0].configurationAttributes.launch.properties), "noDebug", "rootAlias"].sort(),
    [...Object.keys(REQUESTS.launch.shape), "cwd", "env"].sort(),
  );
  for (const { scope } of Object.values<{ scope: string }>(configuration.properties)) assert.equal(scope, "machine");
  for (const { enablement } of commands) assert.equal(enablement, "isWorkspaceTrusted");
});

Deno.test("the lock file names no registry", () => {
  assert.doesNotMatch(read("package-lock.json"), /"resolved":/);
});

Deno.test("a lens's file, input and title stay text", () => {
  using project = scratchProject({
    "--help.symbi": 'agent echo(text: string) { return text }\ntest "--json" {}\ntest "other" { assert(false) }',
  });
  const target = { root: project.root, file: join(project.root, "--help.symbi") };
  for (const input of ["@a.txt", "-", "--version", "$(touch x)"]) {
    const { stdout } = symbi(project.root, runWords({ ...target, agent: "echo", input }));
    assert.equal(JSON.parse(stdout), input);
  }
  assert.match(symbi(project.root, testWords(target, "--json")).stdout, /1 test: 1 passed/);
});

Deno.test("a relative entry of the PATH finds no program", () => {
  using project = scratchProject({ "bin/symbi": "" });
  const bin = join(project.root, "bin");
  assert.equal(findExecutable("symbi", bin), undefined);
  Deno.chmodSync(join(bin, "symbi"), 0o755);
  assert.equal(findExecutable("symbi", relative(".", bin)), undefined);
  assert.equal(findExecutable("symbi", ["", ".", bin].join(delimiter)), join(bin, "symbi"));
});
