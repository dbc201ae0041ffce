import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { CHECKOUT, symbi } from "../support/process.ts";
import { scratchProject, scratchSession } from "../support/project.ts";
import { journalsIn } from "../support/provider.ts";

const CHAIN = ".symbiont/governed/chain";

function verify(root: string, ...options: string[]) {
  const { status, stdout, stderr } = symbi(root, ["audit", "verify", ...options]);
  return `${status} ${stdout}${stderr}`;
}

async function withThreeJournals() {
  const repl = await scratchSession();
  for (const name of "abc") await repl.run(`tool_call("${name}"); sleep(2ms)`);
  return repl;
}

Deno.test("a journal that is deleted is missed, be it the first, the last or all", async () => {
  await using repl = await withThreeJournals();
  const paths = journalsIn(repl.root).map(({ path }) => path);
  assert.match(verify(repl.root), /^0 3 journals: 3 complete/);
  for (const [i, path] of [paths[2], paths[0], paths[1]].entries()) {
    Deno.removeSync(path);
    assert.match(verify(repl.root), new RegExp(`^1 [^]*${path.slice(-20)} is missing[^]*, ${i + 1} missing`));
  }
});

Deno.test("a chain that is edited, cut or deleted is noticed, and a new one does not hide that", async () => {
  await using repl = await withThreeJournals();
  const [first, second, third] = repl.read(CHAIN).split(/(?<=\n)/);
  repl.write(CHAIN, first + third);
  assert.match(verify(repl.root), /^1 .*chain is invalid: line 2 does not follow/);
  repl.write(CHAIN, first + second);
  assert.match(verify(repl.root), /^1 .*jsonl is invalid: the chain does not list it/);
  Deno.removeSync(`${repl.root}/${CHAIN}`);
  await repl.run('tool_call("d")');
  assert.match(verify(repl.root), /^1 [^]*1 complete, 0 incomplete, 3 invalid/);
});

Deno.test("a head that was kept shows that the latest journal has gone together with its line", async () => {
  await using repl = await withThreeJournals();
  const [head] = /(?<=Chain head: ).*/.exec(verify(repl.root))!;
  await repl.run('tool_call("d")');
  assert.match(verify(repl.root, "--head", head), /^0 /);
  for (const { path } of journalsIn(repl.root).slice(2)) Deno.removeSync(path);
  repl.write(CHAIN, repl.read(CHAIN).split(/(?<=\n)/).slice(0, 2).join(""));
  assert.match(verify(repl.root, "--head", head), /^1 [^]*its end has been cut off/);
});

Deno.test("a line that a crash has cut short is harmless", async () => {
  await using repl = await withThreeJournals();
  repl.write(CHAIN, `${repl.read(CHAIN)}{"payload":{"jour`);
  assert.match(verify(repl.root), /^0 3 journals/);
  await repl.run('tool_call("d")');
  assert.match(verify(repl.root), /^0 4 journals/);
});

Deno.test("journals from before there was a chain are taken into it", async () => {
  await using repl = await scratchSession();
  await repl.run('tool_call("a")');
  Deno.removeSync(journalsIn(repl.root)[0].path);
  Deno.removeSync(`${repl.root}/${CHAIN}`);
  cpSync(`${CHECKOUT}tests/fixtures/8b4cc51/state/governed`, `${repl.root}/.symbiont/governed`, { recursive: true });
  const [{ path }] = journalsIn(repl.root);
  await repl.run('tool_call("b")');
  Deno.removeSync(path);
  assert.match(verify(repl.root), new RegExp(`${path.slice(-20)} is missing`));
});

Deno.test("with nothing to verify, verify does not succeed", () => {
  using project = scratchProject();
  assert.match(verify(project.root), /^1 Error: There is nothing to verify/);
});
