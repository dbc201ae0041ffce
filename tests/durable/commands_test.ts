import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { symbi, until } from "../support/process.ts";
import { scratchProject } from "../support/project.ts";
import { onBothStores } from "../support/stores.ts";
import { stage, succeeded } from "./stage.ts";

onBothStores("runs are listed newest first, and shown with their exact input and result", async (database) => {
  await using job = await stage({ database, body: 'if x == 0 { throw "Nothing" }\nreturn [x, 1.0]' });
  await job.symbi("run", "job", "--input", "9007199254740993");
  await job.run(0);
  const [failed, completed] = await job.data("runs", "list");
  assert.deepEqual([failed.status, completed.status, completed.agent], ["failed", "completed", "job"]);
  const { stdout } = await job.symbi("runs", "show", completed.id.slice(0, 8).toUpperCase(), "--json");
  assert.match(stdout, /"input": 9007199254740993,\s+"result": \[\s+9007199254740993,\s+1\.0\s+\]/);
  assert.match((await job.symbi("runs", "show", failed.id)).stdout, /Error +Nothing \(at agents\/job.symbi:5:/);
  assert.deepEqual(await job.data("runs", "list", "--status", "failed"), [failed]);
  assert.match((await job.symbi("runs", "--limit", "1")).stdout, /failed.*\nThere are earlier runs/);
  assert.match((await job.symbi("runs", "show", "zz")).stderr, /There is no run "zz"/);
  assert.match((await job.symbi("runs", "cancel", completed.id)).stderr, /it is completed already/);
});

Deno.test("a plain script, a look at the store and store = false each make nothing", () => {
  using project = scratchProject({
    "plain.symbi": "[now(), random()]",
    "agent.symbi": "agent a(x) { with { return x } }",
    "off.toml": "[runs]\nstore = false",
  });
  assert.equal(symbi(project.root, ["run", "plain.symbi"]).status, 0);
  assert.deepEqual(symbi(project.root, ["run", "agent.symbi", "--input", "1", "--config", "off.toml"]), succeeded(1));
  for (const name of ["runs", "approvals", "state"]) {
    assert.deepEqual(symbi(project.root, [name, "--json"]), succeeded([]));
  }
  assert(!existsSync(`${project.root}/.symbiont`));
});

onBothStores(
  "no second process takes a run that is being executed, and cancelling stops the first",
  async (database) => {
    await using job = await stage({ database, body: 'llm_call("wait")\npay("rent")' });
    job.stalls.add("wait");
    const first = job.run();
    await until(() => job.prompts().length > 0);
    assert.match((await job.resume()).stderr, /is being executed by another process/);
    await job.symbi("runs", "cancel", (await job.newest()).id);
    assert.match((await first).stderr, /was cancelled/);
    assert.deepEqual([(await job.newest()).status, job.paid()], ["cancelled", []]);
  },
);

onBothStores("a run keeps the configuration file that it was given", async (database) => {
  await using job = await stage({ database, body: 'return llm_call("wait")' });
  job.write("other.toml", job.read("symbiont.toml"));
  job.write("symbiont.toml", "");
  await job.killAt("wait", "SIGKILL", ["run", "job", "--input", "1", "--config", "other.toml"]);
  assert.deepEqual(await job.resume(), succeeded("re wait"));
});
