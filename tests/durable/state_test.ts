import assert from "node:assert/strict";
import { symbi } from "../support/process.ts";
import { scratchProject, scratchSession, sessionIn } from "../support/project.ts";
import { onBothStores, storedIn } from "../support/stores.ts";
import { stage, succeeded } from "./stage.ts";

onBothStores("a value comes back exactly, in another session", async (database) => {
  await using first = await scratchSession(storedIn(database));
  const value = '[1, 1.0, 9007199254740993, "1", 90s, 2KB, parse_time("2030-01-02T03:04:05Z"), {list: ["map"]}, null]';
  const shown = await first.run(`state.set("k", ${value})\n${value}`);
  await using second = await sessionIn(first.root);
  assert.equal(await second.run('state.get("k")'), shown);
  assert.equal(
    await second.run('state.set("n", null)\n[state.get("n", 1), state.get("no", 1), state.keys()]'),
    '[null, 1, ["k", "n"]]',
  );
});

Deno.test("what is no data, or no key, is refused", async () => {
  await using repl = await scratchSession({ ".env": "K=a-long-enough-secret", "symbiont.toml": '[secrets]\nk = "K"' });
  await assert.rejects(repl.run('state.set("k", [() => 1])'), /Cannot write a lambda/);
  await assert.rejects(repl.run('let l = []\npush(l, l)\nstate.set("k", l)'), /contains itself/);
  await assert.rejects(repl.run('state.set("", 1)'), /A key must have/);
  await assert.rejects(repl.run('state.set("k", {a: vault://k})'), /would give away the secret K/);
  await assert.rejects(repl.run('state.update("k", (n) => state.get("k"))'), /may not call state.get\(\)/);
  assert.equal(await repl.run("state.keys()"), "[]");
});

onBothStores("no update is lost between tasks or processes", async (database) => {
  await using job = await stage({
    database,
    body: 'parallel_map(range(40), (i) => state.update("n", (n) => (n ?? 0) + 1))',
  });
  await Promise.all([job.run(), job.run(), job.run()]);
  assert.deepEqual(await job.data("state", "list", "job"), [{ agent: "job", kind: "state", key: "n", value: 120 }]);
});

onBothStores("a resumed run neither writes again nor sees what was written since", async (database) => {
  await using job = await stage({
    database,
    body: 'let n = state.update("n", (n) => (n ?? 0) + 1)\nllm_call("ask " + x)\nreturn [n, state.get("n")]',
  });
  await job.killAt("ask 1");
  const { id } = await job.newest();
  assert.deepEqual(await job.run(2), succeeded([2, 2]));
  assert.deepEqual(await job.symbi("runs", "resume", id), succeeded([1, 2]));
});

Deno.test("each test has a store of its own, which leaves the project's alone", () => {
  const test = (name: string) =>
    `test "${name}" { assert_eq(state.get("k"), null); state.set("k", 2); assert_eq(once("o", () => "${name}"), "${name}") }`;
  using project = scratchProject({ "set.symbi": 'state.set("k", 1)', "a_test.symbi": `${test("a")}\n${test("b")}` });
  symbi(project.root, ["run", "set.symbi"]);
  assert.match(symbi(project.root, ["test", "a_test.symbi"]).stdout, /2 passed/);
  assert.match(symbi(project.root, ["state"]).stdout, /^Agent +Kind +Key +Value\n<prompt> +state +k +1\n$/);
});

Deno.test("a variable named state is still the script's", async () => {
  await using repl = await scratchSession();
  assert.equal(await repl.run('function f(state) { return [state.get("a"), state.keys()] }\nf({a: 1})'), '[1, ["a"]]');
  assert.equal(
    await repl.run('let state = {b: 2}\nfunction g() { return state.keys() }\n[state.get("b"), g()]'),
    '[2, ["b"]]',
  );
});
