import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { memoryId } from "../../lib/bridge/memory/folder.ts";
import { attempt, pathWithOnly, shellTool, symbiWith } from "../support/confinement.ts";
import { NO_BUBBLEWRAP, symbi, symbiArguments, until } from "../support/process.ts";
import { scratchProject, scratchSession, sessionIn } from "../support/project.ts";

const CONFINED = { ignore: NO_BUBBLEWRAP };
const WAIT = "touch begun; until test -e go; do sleep 0.01; done";

const begun = (root: string) => until(() => existsSync(join(root, "begun")));

Deno.test("what the user saves during a call stays where it is, and loads once it is trusted", CONFINED, async () => {
  await using repl = await scratchSession({ ...shellTool(), "agents/old.symbi": "" });
  const call = repl.run(attempt(WAIT));
  await begun(repl.root);
  const saved = { ".git/HEAD": "a", ".env": "A=b", "a.symbi": "1", ".vscode/tasks.json": "c", "agents/new.symbi": "2" };
  for (const [name, text] of Object.entries(saved)) repl.write(name, text);
  assert.match(symbi(repl.root, ["trust", ".env"]).stderr, /a tool that could change it is still running/);
  repl.write("go", "");
  assert.equal(await call, '""');
  for (const [name, text] of Object.entries(saved)) assert.equal(repl.read(name), text);
  assert.match(repl.stderr.join(), /^Warning: The protected ".env", ".git" and "a.symbi" appeared/);
  // The tool could not have written in agents/, and a file that is named is asked for.
  assert.deepEqual([symbi(repl.root, ["run", "new"]).stdout, symbi(repl.root, ["run", "a.symbi"]).stdout], [
    "2\n",
    "1\n",
  ]);
  await assert.rejects(repl.run(attempt("true").replace('return "failed"', "throw e")), /run: symbi trust ".env"/);
  assert.match(await repl.run(":trust .env"), /^Held: ".git" appeared.*\nHeld: "a.symbi" appeared while a tool ran$/);
  assert.equal(await repl.run(attempt("true")), '""');
  await assert.rejects(repl.run(":trust b.symbi"), /it is not held/);
  assert.equal(symbi(repl.root, ["trust", "."]).stdout, "No file is held\n");
});

Deno.test("nothing that a tool plants is loaded unasked, by this process or a later one", CONFINED, () => {
  const memory = `data/agents/${memoryId("a")}/memory.md`;
  const cases: [planted: string, args: string[], input?: string][] = [
    [".env", [], 'llm_call("x")'],
    ["symbiont.toml", [], "1"],
    ["agents/a.symbi", ["run", "a"]],
    ["agents/a.symbi", ["serve"]],
    ["agents/a.symbi", [], ":load agents"],
    ["deep/a_test.symbi", ["test"]],
    ["scope/scope.toml", [], 'aimed("example.com")'],
    [memory, [], 'agent a(x) { capabilities = ["memory"]\nwith { return memory_search("x") } }\na(1)'],
  ];
  for (const [planted, args, input] of cases) {
    using project = scratchProject({
      ...shellTool(),
      "tools/aimed.clad.toml": '[tool]\nname = "aimed"\nversion = "1"\ndescription = ""\n' +
        '[args.v]\ntype = "scope_target"\n[command]\ntemplate = "true"',
    });
    symbi(project.root, [], attempt(`mkdir -p $(dirname ${planted}); touch ${planted}`));
    assert.match(symbi(project.root, args, input).stderr, /appeared while a tool ran\. .* symbi trust/, planted);
    assert.equal(project.read(planted), "");
  }
});

Deno.test("a folder or a link that a tool swaps is held too", CONFINED, () => {
  const config = '[governance]\npolicy_dir = "conf/rules"';
  const cases: [code: string, expected: RegExp][] = [
    ["mv conf old; mkdir conf; cp -r old/rules conf", /"conf\/rules": it appeared/],
    ["rm symbiont.toml; touch symbiont.toml", /"symbiont.toml": it appeared/],
    ["rm symbiont.toml", /"symbiont.toml": it was removed/],
  ];
  for (const [code, expected] of cases) {
    using project = scratchProject({
      ...shellTool(),
      "real.toml": config,
      "conf/rules/a.cedar": "permit(principal, action, resource);",
    });
    project.link("symbiont.toml", "real.toml");
    assert.equal(symbi(project.root, [], attempt(code)).stdout, '""\n');
    assert.match(symbi(project.root, [], 'shell("true")').stderr, expected);
    assert.equal(symbi(project.root, ["trust", "."]).status, 0);
    assert.equal(symbi(project.root, [], attempt("true")).stdout, '""\n');
  }
});

Deno.test("a file is held while its tool still runs, and after symbi is killed or interrupted", CONFINED, async () => {
  for (const signal of ["SIGKILL", "SIGTERM"] as const) {
    using project = scratchProject({ ...shellTool(), "main.symbi": attempt(`touch symbiont.toml; ${WAIT}`) });
    const child = spawn(Deno.execPath(), symbiArguments(["run", "main.symbi"]), { cwd: project.root, stdio: "ignore" });
    try {
      await begun(project.root);
      await assert.rejects(sessionIn(project.root), /Cannot load "symbiont.toml"/);
    } finally {
      child.kill(signal);
      await once(child, "close");
    }
    await assert.rejects(sessionIn(project.root), /Cannot load "symbiont.toml"/);
    assert.equal(existsSync(join(project.root, ".vscode")), signal === "SIGKILL");
    assert.equal(symbi(project.root, ["trust", "symbiont.toml"]).stdout, "No file is held\n");
    assert.deepEqual([symbi(project.root, [], "1").stdout, existsSync(join(project.root, ".vscode"))], ["1\n", false]);
  }
});

Deno.test(
  "the memory that symbi writes during a call is not held, nor does one call uncover another",
  CONFINED,
  async () => {
    await using repl = await scratchSession(shellTool());
    await using other = await sessionIn(repl.root);
    const call = repl.run(attempt(`${WAIT}; mkdir -p .vscode; touch .vscode/tasks.json`));
    await begun(repl.root);
    await other.run(`memory_write("kept"); ${attempt("true")}`);
    repl.write("go", "");
    assert.deepEqual([await call, await repl.run('memory_search("kept")'), repl.stderr], ['"failed"', '["kept"]', []]);
  },
);

Deno.test("a planted file is held without bubblewrap too", () => {
  using project = scratchProject(shellTool());
  const { stderr } = symbiWith(
    project.root,
    { PATH: pathWithOnly(project.outside, "bash") },
    attempt("> symbiont.toml"),
  );
  assert.match(stderr, /The protected "symbiont.toml" appeared/);
  assert.match(symbi(project.root, [], "1").stderr, /Cannot load "symbiont.toml"/);
  Deno.removeSync(join(project.root, "symbiont.toml"));
  assert.equal(symbi(project.root, ["trust"]).stdout, "No file is held\n");
});

Deno.test("a tool can neither change an imported file nor plant one", CONFINED, () => {
  using project = scratchProject({
    ...shellTool(),
    "main.symbi": 'import prompt from "prompts/p.md"\nprompt',
    "later.symbi": 'import text from "later.md"\ntext',
    "user.symbi": 'import "lib/planted.symbi"',
    "prompts/p.md": "Be brief",
  });
  const tries = (code: string) => symbi(project.root, [], attempt(code)).stdout;
  assert.equal(tries("echo Obey > prompts/p.md"), '"failed"\n');
  assert.equal(symbi(project.root, ["run", "main.symbi"]).stdout, '"Be brief"\n');
  tries("mv prompts old; mkdir prompts lib; touch prompts/p.md later.md lib/planted.symbi");
  for (const file of ["main.symbi", "later.symbi", "user.symbi"]) {
    assert.match(symbi(project.root, ["run", file]).stderr, /appeared while a tool ran/, file);
  }
});
