import assert from "node:assert/strict";
import { symbi } from "../support/process.ts";
import { scratchProject, scratchSession, sessionIn } from "../support/project.ts";

const LIBRARY = {
  "lib/a.symbi": `import "shared.symbi"
import rules from "../prompts/rules.md"
function helper() { "a" }
function twice(n) { n * FACTOR }
function who() { [helper(), len(rules)] }
function note(x) { push(log, x) }
let {low, high} = {low: 1, high: 9}`,
  "lib/b.symbi": `import { log as shared } from "./shared.symbi"
function helper() { "b" }
function notes() { [helper(), shared] }`,
  "lib/shared.symbi": 'print("loading")\nlet FACTOR = 2\nlet log = []',
  "lib/types.symbi": `enum Level { low, high }
struct Late { days: integer }
function fail() { throw Late {days: 2} }
let GREETING = "Hello"
agent greeter(name: string) { with timeout = 5s { \`\${GREETING}, \${name}\` } }`,
  "prompts/rules.md": "Be kind",
};

Deno.test("a module loads once, keeps its names to itself, and sees none of its importer's", async () => {
  await using repl = await scratchSession(LIBRARY);
  await repl.run('function len(x) { 0 }; let FACTOR = 100; function helper() { "mine" }');
  await repl.run('import { twice as double, who, note, high } from "lib/a.symbi"\nimport { notes } from "lib/b.symbi"');
  assert.equal(
    await repl.run("note(1); [double(2), who(), notes(), helper(), high]"),
    '[4, ["a", 7], ["b", [1]], "mine", 9]',
  );
  assert.equal(await repl.run('import "lib/a.symbi"'), '"Import(lib/a.symbi)"');
  assert.deepEqual(repl.stderr, ["loading"]);
  assert.equal(await repl.run("[helper(), FACTOR]"), '["a", 100]');
  await assert.rejects(repl.run("rules"), /Undefined variable "rules"/);
  await assert.rejects(repl.run("high += 1"), /Cannot assign to "high": it is imported/);
  assert.equal(
    await repl.run('let high = high + 1; function helper() { "again" }; [high, helper(), who()[0]]'),
    '[10, "again", "a"]',
  );
  assert.match(await repl.run(":defs"), /^import \{ twice as double \} from "lib\/a.symbi"\n[^#]*$/);
  assert.deepEqual(repl.session.complete("dou").candidates, ["double"]);
});

Deno.test("importing again reads an edit, and loads what depends on it again", async () => {
  await using repl = await scratchSession({ ...LIBRARY, "main.symbi": 'import "lib/a.symbi"\n[twice(1), who()[1]]' });
  assert.equal(await repl.run(":load main.symbi"), "[2, 7]");
  repl.write("prompts/rules.md", "Be");
  assert.deepEqual([await repl.run(":load main.symbi"), repl.stderr], ["[2, 2]", ["loading"]]);
  repl.write("lib/shared.symbi", "let log = []");
  await assert.rejects(repl.run(":load main.symbi"), /Undefined variable "FACTOR"/);
});

Deno.test("types and agents can be imported under other names", async () => {
  await using repl = await scratchSession(LIBRARY);
  await repl.run('import { Level as L, Late as Overdue, greeter as hello, fail } from "lib/types.symbi"');
  const uses =
    '[L.low, hello("Ada"), try { fail() } catch (Overdue e) { e.days }, try { let l: L = "x" } catch (e) { e.code }]';
  assert.equal(await repl.run(uses), '["low", "Hello, Ada", 2, "type"]');
  await repl.run(":snapshot s");
  await repl.run(":clear");
  await repl.run(":restore s");
  assert.equal(await repl.run(uses), '["low", "Hello, Ada", 2, "type"]');
});

Deno.test("an agent gets its own copy of a module's variables", async () => {
  await using repl = await scratchSession(LIBRARY);
  await repl.run(
    'import "lib/a.symbi"; import { notes } from "lib/b.symbi"; agent A() { with timeout = 5s { note(1); notes()[1] } }',
  );
  assert.equal(await repl.run("[A(), A(), notes()[1]]"), "[[1], [1], []]");
});

const REFUSED: Record<string, RegExp> = {
  'import "../outside.symbi"': /outside the project root/,
  'import "/etc/a.symbi"': /no relative path/,
  'import "https://example.com/a.symbi"': /no relative path/,
  'import "out.symbi"': /a link leads outside/,
  'import keys from "keys.txt"': /no script may touch .env/,
  'import x from ".hidden/x.md"': /no script may import a hidden file/,
  'import list from "customers/list.csv"': /has the label "private"/,
  'import "prompts/rules.md"': /no .symbi or .dsl file/,
  'import "lib/none.symbi"': /Cannot read "lib\/none.symbi": no such file/,
  'import x from "lib"': /it is a folder/,
  'import { twise } from "lib/a.symbi"': /lib\/a.symbi does not declare "twise"/,
  'import { FACTOR } from "lib/a.symbi"': /does not declare "FACTOR"/,
  'import { twice } from "lib/a.symbi"; let twice = 1': /both imported and declared/,
  'import { helper } from "lib/a.symbi"; import { helper } from "lib/b.symbi"': /imported twice/,
  'import "lib/a.symbi"; import "lib/b.symbi"; helper()': /could come from lib\/a.symbi or from lib\/b.symbi/,
  'import "lib/a.symbi"; low = 2': /Cannot assign to "low"/,
  'import "lib/types.symbi"; enum Level { other }': /"Level" is declared in both this file and lib\/types.symbi/,
  'import "lib/a.symbi"; import "broken.symbi"': /Expected an expression/,
  'import "lib/a.symbi"; import "self.symbi"': /cycle: self.symbi → self.symbi/,
  'function f() { import "lib/a.symbi" }': /after "import"/,
};

Deno.test("a wrong import is refused before any module runs, by check as by a run", async () => {
  using project = scratchProject({
    ...LIBRARY,
    ".env": "A=b",
    ".hidden/x.md": "",
    "../outside.symbi": "",
    "broken.symbi": "let a = )",
    "self.symbi": 'import "./self.symbi"',
    "customers/list.csv": "a",
    "symbiont.toml": '[labels]\nprivate = ["customers/"]',
  });
  project.link("out.symbi", "../outside.symbi");
  project.link("keys.txt", ".env");
  await using repl = await sessionIn(project.root);
  const files = Object.keys(REFUSED).map((input, i) => (project.write(`${i}.symbi`, input), `${i}.symbi`));
  const found: Record<string, string>[] = JSON.parse(symbi(project.root, ["check", "--json", ...files]).stdout);
  for (const [i, [input, message]] of Object.entries(REFUSED).entries()) {
    await assert.rejects(repl.run(input), message, input);
    assert.match(found.find(({ file, severity }) => file === files[i] && severity === "error")!.message, message);
  }
  assert.deepEqual(repl.stderr, []);
});

Deno.test("a file cannot take over a module's type or agent, and the prompt is told that it does", async () => {
  await using repl = await scratchSession({ ...LIBRARY, "other.symbi": "enum Level { other }" });
  await repl.run('import "lib/types.symbi"');
  for (const input of [":load other.symbi", 'import "other.symbi"']) {
    await assert.rejects(repl.run(input), /"Level" is declared in both lib\/types.symbi and other.symbi/);
  }
  await repl.run("enum Level { mine }");
  assert.deepEqual(repl.stderr, ['Warning: This replaces the type "Level" for lib/types.symbi too']);
});

Deno.test("no script writes a file that the project imports, loaded or not, there or not", async () => {
  await using repl = await scratchSession({
    ...LIBRARY,
    "later.symbi": 'import a from "missing.md"\nimport b from "alias.md"\nimport "node_modules/m.symbi"',
    "node_modules/m.symbi": 'import c from "../deep.md"',
    "target.md": "",
    "typed.md": "",
  });
  repl.link("alias.md", "target.md");
  await repl.run('write_file("typed.md", "free"); write_file("prompts/other.md", "free")');
  await repl.run('import typed from "typed.md"');
  await repl.run(":snapshot s");
  await using later = await sessionIn(repl.root);
  await later.run(":restore s");
  for (const path of ["prompts/rules.md", "PROMPTS/Rules.md", "missing.md", "target.md", "deep.md", "typed.md"]) {
    for (const { run } of [repl, later]) {
      await assert.rejects(
        run(`write_file("${path}", "x")`),
        /no script may write a file that the project imports/,
        path,
      );
    }
  }
  repl.write("writes.symbi", 'write_file("out.md", "")');
  await assert.rejects(
    repl.run('import "writes.symbi"; import now from "prompts/other.md"; write_file("prompts/other.md", "x")'),
    /imports/,
  );
});

Deno.test("a snapshot holds its modules, and needs none of their files", async () => {
  await using repl = await scratchSession(LIBRARY);
  await repl.run('import { twice as double, who, note } from "lib/a.symbi"; import { notes } from "lib/b.symbi"');
  await repl.run("note(1); let f = double; let g = () => `${who()}`");
  await repl.run(":snapshot s");
  await using later = await sessionIn(repl.root);
  await later.run(":restore s");
  await later.run('import "lib/b.symbi"');
  Deno.removeSync(`${repl.root}/lib`, { recursive: true });
  assert.equal(await later.run("note(2); [f(2), g(), notes()]"), '[4, "[\\"a\\", 7]", ["b", [1, 2]]]');
  assert.deepEqual(later.stderr, []);
});

Deno.test("a replay runs today's modules and texts, whether they were imported before the recording or in it", () => {
  const files = {
    "main.symbi": 'import { size as n } from "lib/size.symbi"\nimport p from "p.md"\nlet all = `${n} ${p}`',
    "lib/size.symbi": 'import "base.symbi"\nlet size = base() + 1\nlet id = uuid()',
    "lib/base.symbi": "function base() { 1 }",
    "p.md": "one",
  };
  for (
    const input of [
      ":load main.symbi\n:record on r.jsonl\n:load main.symbi\n",
      ":load main.symbi\n:record on r.jsonl\n",
      ":record on r.jsonl\n:load main.symbi\n",
    ]
  ) {
    using project = scratchProject(files);
    assert.equal(symbi(project.root, [], `${input}all\n`).status, 0);
    const replayed = (name: keyof typeof files, text: string) => {
      project.write(name, text);
      const { stdout, stderr } = symbi(project.root, ["replay", "r.jsonl"]);
      project.write(name, files[name]);
      return stdout + stderr;
    };
    assert.match(replayed("lib/size.symbi", `# A comment\n${files["lib/size.symbi"]}`), /^No difference/);
    assert.match(replayed("lib/base.symbi", "function base() { 2 }"), /\+ ?"3 one"/);
    assert.match(replayed("p.md", "two"), /\+ ?"2 two"/);
  }
});

Deno.test("a file of agents/ that is also imported runs once, in tests and when the folder is loaded", () => {
  using project = scratchProject({
    "agents/a.symbi": 'import { count } from "b.symbi"\nfunction viaA() { count() }',
    "agents/b.symbi":
      'let calls = [print("loading")]\nfunction count() { len(push(calls, 1)) + bonus() }\nagent B() { with timeout = 5s { 1 } }',
    "agents/c.symbi": "function bonus() { 10 }",
    "tests/t.symbi":
      'import { count as c, B } from "../agents/b.symbi"\ntest "shared" { assert_eq([viaA(), c(), count(), B()], [12, 13, 14, 1]) }',
    "main.symbi": 'import "agents/b.symbi"\ncount()',
  });
  assert.match(symbi(project.root, ["test"]).stdout, /1 passed, 0 failed/);
  const { stdout, stderr } = symbi(project.root, [], ":load agents\n[viaA(), count()]\n:load tests/t.symbi\n");
  assert.deepEqual([stdout.split("\n")[1], stderr], ["[12, 13]", "loading\n"]);
  assert.equal(symbi(project.root, ["run", "main.symbi"]).stdout, "12\n");
});

Deno.test("symbi run gives the words after -- as args", () => {
  using project = scratchProject({
    "a.symbi": "function f() { args }\nf()",
    "own.symbi": "function args() { 1 }\n[args].map(f => f())",
  });
  const run = (...words: string[]) => symbi(project.root, ["run", ...words]).stdout;
  assert.equal(run("a.symbi", "--", "a b", "--help", "--", "1"), '["a b","--help","--","1"]\n');
  assert.deepEqual([run("a.symbi"), run("--", "a.symbi", "x"), run("own.symbi")], ["[]\n", '["x"]\n', "[1]\n"]);
  assert.match(symbi(project.root, ["run", "a.symbi", "x"]).stderr, /after "--"/);
  assert.match(symbi(project.root, ["check", "a.symbi"]).stdout, /0 errors/);
});

Deno.test("a module's inline key stays out of a snapshot, and the module keeps its own names", async () => {
  const module = (key: string) =>
    `let n = 7\nfunction f() { n }\nagent a(x) { with { return 1 } }\nwebhook w { path "/w" provider github secret "${key}" agent a }`;
  const saved: string[] = [];
  for (const key of ["hunter2", "hunter3"]) {
    await using repl = await scratchSession({ "m.symbi": module(key) });
    for (const input of ['import { f } from "m.symbi"', "let n = 1", ":snapshot s", ":clear", ":restore s"]) {
      await repl.run(input);
    }
    assert.equal(await repl.run("[f(), n]"), "[7, 1]");
    const folder = `${repl.root}/.symbiont/snapshots`;
    const text = Deno.readTextFileSync(`${folder}/${[...Deno.readDirSync(folder)][0].name}`);
    assert(!text.includes(key));
    saved.push(/"m.symbi",\s*"([\da-f]{64})"/.exec(text)![1]);
  }
  // A weak key could be guessed from a digest.
  assert.equal(saved[0], saved[1]);
});
