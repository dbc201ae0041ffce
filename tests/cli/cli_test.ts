import assert from "node:assert/strict";
import { VERSION } from "../../lib/project/version.ts";
import { symbi } from "../support/process.ts";
import { scratchProject } from "../support/project.ts";

Deno.test("piped input has no prompts, goes on after an error, and exits 1 for it", () => {
  using project = scratchProject({ "my lib.symbi": "function twice(n) {\n  n * 2\n}" });
  assert.deepEqual(symbi(project.root, ["repl"], ':load "my lib.symbi"\nprint("note")\n# comment\ntwice(\n4)'), {
    status: 0,
    stdout: "Function(twice)\nnull\n8\n",
    stderr: "note\n",
  });
  const { status, stdout, stderr } = symbi(project.root, [], "1 / 0\n2\n:quit\n3\n");
  assert.deepEqual([status, stdout, stderr.split("\n")[0]], [1, "2\n", "Error: Division by zero"]);
});

Deno.test("run prints the last value as JSON, and a failure with its place", () => {
  using project = scratchProject({
    "good.symbi": 'print("working")\n{n: 9007199254740993, wait: 2s}',
    "quiet.symbi": "let secret = 1",
    "bad.symbi": "function f() {\n  1 / 0\n}\nf()",
    "latin.symbi": new Uint8Array([34, 233, 34]),
  });
  const run = (file: string) => symbi(project.root, ["run", file]);
  assert.deepEqual(run("good.symbi"), {
    status: 0,
    stdout: '{"n":9007199254740993,"wait":"2s"}\n',
    stderr: "working\n",
  });
  assert.deepEqual(run("quiet.symbi"), { status: 0, stdout: "", stderr: "" });
  const failures = { "bad.symbi": /at f \(bad.symbi:2:5\)/, "latin.symbi": /not UTF-8/, "../x.symbi": /permissions/ };
  for (const [file, message] of Object.entries(failures)) {
    const { status, stderr } = run(file);
    assert.equal(status, 1);
    assert.match(stderr, message);
  }
});

Deno.test("check reads files and folders, and exits 1 for an error but not for a warning", () => {
  using project = scratchProject({
    "good/a.symbi": "host_function()",
    "bad/deep/b.dsl": "let x = 1\nlet = 2",
    "bad/notes.txt": "?",
    "bad/.hidden/c.symbi": "?",
    "empty/notes.txt": "",
  });
  const good = symbi(project.root, ["check", "good"]);
  assert.equal(good.status, 0);
  assert.match(good.stdout, /^Warning: Unknown function[^]*Checked 1 file: 0 errors, 1 warning\n$/);

  const { status, stdout } = symbi(project.root, ["check", "--json", "bad", "absent.symbi", "empty"]);
  const error = { line: 1, column: 1, severity: "error", code: "file" };
  assert.equal(status, 1);
  assert.deepEqual(JSON.parse(stdout), [
    { ...error, file: "absent.symbi", message: 'Cannot read "absent.symbi": no such file or directory' },
    { ...error, file: "empty", message: 'There is no .symbi or .dsl file in "empty"' },
    {
      ...error,
      file: "bad/deep/b.dsl",
      line: 2,
      column: 5,
      code: "syntax",
      message: 'Expected a variable name, found "="',
    },
  ]);
});

Deno.test("check --json escapes what would drive a terminal, and still gives the file's name exactly", () => {
  const name = "a\x9b2J\u202e.symbi";
  using project = scratchProject({ [name]: "let = 1" });
  const { stdout } = symbi(project.root, ["check", "--json", name]);
  assert.doesNotMatch(stdout, /[\x9b\u202e]/);
  assert.equal(JSON.parse(stdout)[0].file, name);
});

Deno.test("--config is followed", () => {
  using project = scratchProject({ "strict.toml": "[capabilities]\nallow = []" });
  const { status, stderr } = symbi(project.root, ["--config", "strict.toml"], 'agent A { capabilities = ["network"] }');
  assert.equal(status, 1);
  assert.match(stderr, /^Error: Missing capability: network/);
});

Deno.test("help, version and wrong command lines", () => {
  using project = scratchProject();
  assert.match(symbi(project.root, ["check", "--help"]).stdout, /Usage:/);
  assert.equal(symbi(project.root, ["--version"]).stdout, `symbi ${VERSION}\n`);
  const mistakes = {
    "chek": /Did you mean "check"/,
    "repl --stdoi": /Did you mean "--stdio"/,
    "run": /needs a FILE/,
    "run a b": /Unexpected argument "b"/,
    "--config": /needs a value/,
  };
  for (const [line, message] of Object.entries(mistakes)) {
    const { status, stdout, stderr } = symbi(project.root, line.split(" "));
    assert.deepEqual([status, stdout], [2, ""]);
    assert.match(stderr, message);
  }
});

Deno.test("run prints JSON that cannot drive a terminal", () => {
  using project = scratchProject({ "d.txt": "\x1b\x9b\u202E", "a.symbi": 'read_file("d.txt")' });
  assert.equal(symbi(project.root, ["run", "a.symbi"]).stdout, '"\\u001b\\u009b\\u202e"\n');
});

Deno.test("the files of agents/ use one another: in run, which loads only those it needs, in check and in :load", () => {
  using project = scratchProject({
    "agents/payer.symbi": "agent payer(n: Amount) { with { return Bill { total: double(n) } } }",
    "agents/common.symbi": 'struct Bill { total: integer }\nfunction double(n) { n * rate }\nprint("a statement")',
    "agents/rates.symbi": "let rate = 2",
    "agents/types.symbi": "type Amount = integer",
    "agents/unused.symbi": 'let never = print("unused")',
  });
  const run = (input: string) => symbi(project.root, ["run", "payer", "--input", input]);
  assert.deepEqual(run("4"), { status: 0, stdout: '{"total":8}\n', stderr: "" });
  assert.match(run('"4"').stderr, /must be Amount/);
  assert.match(symbi(project.root, ["check", "."]).stdout, /0 errors, 0 warnings/);
  const { stdout, stderr } = symbi(project.root, [], "payer(1)\n:load agents\npayer(1)\n");
  assert.match(stderr, /agents\/payer.symbi declares it/);
  assert.equal(stdout, 'Loaded 5 files from "agents"\n{total: 2}\n');
});

Deno.test("check of the root finds broken policies and manifests, and an update that would be lost", () => {
  using project = scratchProject({
    "a.symbi": "let total = 0\nfunction add(n) { total += n }",
    "policies/a.cedar": "permit (",
    "tools/a.clad.toml": "[tool]",
  });
  const { status, stdout } = symbi(project.root, ["check", "--json", "."]);
  const found = JSON.parse(stdout).filter(({ severity }: { severity: string }) => severity !== "hint");
  assert.deepEqual([status, found.map(({ code }: { code: string }) => code)], [1, ["policy", "tool", "value"]]);
});

Deno.test("check gives hints on portability only when asked, and related places as JSON", () => {
  using project = scratchProject({ "a.symbi": 'import "b.symbi"\nf()', "b.symbi": "function f(x) { x }" });
  const found = (...options: string[]) =>
    JSON.parse(symbi(project.root, ["check", "--json", ...options, "a.symbi"]).stdout);
  const [{ related }, ...others] = found();
  assert.deepEqual([related, others], [[{ message: "f is declared here", file: "b.symbi", line: 1, column: 10 }], []]);
  assert(found("--portability").some(({ code }: { code: string }) => code === "portability"));
});
