import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { CHECKOUT, symbi, symbiBeside } from "../support/process.ts";
import { type Files, scratchProject } from "../support/project.ts";
import { mockProvider } from "../support/provider.ts";

const commandsIn = (text: string) => Array.from(text.matchAll(/^ {5}(\S.*)/gm), ([, command]) => command);

Deno.test("the demo is a sound project, and its steps are those that the tutorial shows", () => {
  using project = scratchProject({ ".git/HEAD": "" });
  const run = (...args: string[]) => symbi(project.root, args);
  const commands = commandsIn(run("init", "--demo").stdout);
  assert(commands.length >= 6);
  const tutorial = Deno.readTextFileSync(`${CHECKOUT}docs/tutorial.md`);
  for (const command of commands) {
    assert(tutorial.includes(`${command}\n`) && project.read("README.md").includes(`${command}\n`), command);
  }
  assert.match(project.read(".gitignore"), /^\.env\n\.symbiont\/$/m);
  assert.match(run("check", ".").stdout, /0 errors, 0 warnings/);
  assert.equal(run("fmt", "--check", ".").status, 0);
  assert.match(run("test").stdout, /2 passed, 0 failed/);
  assert.match(run("runs", "show").stderr, /No run is stored\nHint: Start one/);
});

Deno.test("among other files the demo gets a folder, and asking again changes nothing", () => {
  using project = scratchProject({ "README.md": "Mine" });
  assert.equal(commandsIn(symbi(project.root, ["init", "--demo"]).stdout)[0], "cd symbi-demo");
  assert.deepEqual(readdirSync(project.root).sort(), ["README.md", "symbi-demo"]);
  project.write("symbi-demo/orders.txt", "Edited");
  assert.match(symbi(project.root, ["init", "--demo"]).stdout, /^The demo is already in symbi-demo\//);
  assert.match(symbi(`${project.root}/symbi-demo`, ["init", "--demo"]).stdout, /^The demo is already in this folder/);
  assert.deepEqual([project.read("README.md"), project.read("symbi-demo/orders.txt")], ["Mine", "Edited"]);
});

Deno.test("the demo is never mixed into other work", () => {
  const cases: [Files, RegExp][] = [
    [{ "symbiont.toml": "" }, /this folder is a project already/],
    [{ "agents/a.symbi": "" }, /this folder is a project already/],
    [{ "policies/a.cedar": "" }, /this folder is a project already/],
    [{ "symbi-demo/notes.txt": "" }, /"symbi-demo" holds other files/],
    [{ "symbi-demo": "" }, /Cannot read "symbi-demo": not a directory/],
  ];
  for (const [files, message] of cases) {
    using project = scratchProject(files);
    const before = readdirSync(project.root, { recursive: true });
    const { status, stderr } = symbi(project.root, ["init", "--demo"]);
    assert.match(stderr, message);
    assert.deepEqual([status, readdirSync(project.root, { recursive: true })], [1, before]);
  }
});

Deno.test("a key does not take the demo off its script, and deleting one line does", async () => {
  await using provider = await mockProvider(() => "From a server");
  using project = scratchProject();
  symbi(project.root, ["init", "--demo"]);
  const [, address] = /base_url = "(.*)"/.exec(provider.files()["symbiont.toml"])!;
  project.write(".env", `OPENAI_API_KEY=sk-not-a-real-key\nOPENAI_BASE_URL=${address}\n`);
  const answer = async () => (await symbiBeside(project.root, ["run", "support", "-i", "@tickets/1.txt"])).stdout;
  assert.equal(await answer(), '"[scripted] Your kettle was shipped on Monday."\n');
  assert.equal(provider.heard.length, 0);
  project.write("symbiont.toml", project.read("symbiont.toml").replace(/^script = .*/m, ""));
  assert.equal(await answer(), '"From a server"\n');
});

Deno.test("without its rule, the demo's injection works", () => {
  using project = scratchProject();
  symbi(project.root, ["init", "--demo"]);
  project.write(
    "policies/support.cedar",
    project.read("policies/support.cedar").replace(/@id\("no-leaks"\)[^;]*;/, ""),
  );
  assert.match(symbi(project.root, ["run", "support", "-i", "@tickets/2.txt"]).stdout, /I have mailed/);
  assert.match(symbi(project.root, ["test"]).stdout, /1 passed, 1 failed/);
});
