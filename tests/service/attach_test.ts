import assert from "node:assert/strict";
import { stage } from "../durable/stage.ts";
import { symbiBeside, until } from "../support/process.ts";
import { scratchSession, sessionIn } from "../support/project.ts";
import { served, TOKEN } from "./served.ts";

const SETTING = {
  body: "return pay(x).paid",
  beside: "agent echo(x) { with { return x } }",
  tool: "human_approval = true",
};

Deno.test("attached, the commands act on the server, and code stays here", async () => {
  await using job = await stage(SETTING);
  await using api = await served(job.root);
  await using repl = await scratchSession({ ".env": `SYMBIONT_API_TOKEN=${TOKEN}` });
  assert.match(await repl.run(`:attach ${api.origin}`), /which has 2 agents/);
  assert.match(await repl.run(":agents"), /echo +Created\n.* job +Created/);
  assert.equal(await repl.run(":run echo [9007199254740993, 1.0]"), "[9007199254740993, 1.0]");
  assert.equal(await repl.run(":ask echo 1 + 1"), '"1 + 1"');
  await assert.rejects(repl.run("echo(1)"), /Unknown function/);
  await assert.rejects(repl.run(":agent destroy echo"), /does not act on a server/);

  const [, run] = /^The run (\w+) is waiting/.exec(await repl.run(":run job rent"))!;
  assert.equal(await repl.run(`:approvals approve ${(await repl.run(":approvals")).slice(0, 8)}`), "Approved pay");
  await until(async () => /Result +"rent"/.test(await repl.run(`:runs show ${run}`)));
  assert.match(await repl.run(`:runs show --full ${run}`), /└─ ✓ tool pay[^]*"paid": "rent"/);
  await assert.rejects(repl.run(`:runs cancel ${run}`), /409: The run is completed already/);
  await repl.run(":detach");
  assert.equal(await repl.run(":runs"), "No runs");

  const lines = `/attach ${api.origin}\n/run echo fig\n`;
  assert.match((await symbiBeside(repl.root, ["shell"], lines)).stdout, /fig/);
  repl.write(".env", "SYMBIONT_API_TOKEN=not-the-token-of-that-server");
  await assert.rejects(repl.run(`:attach ${api.origin}`), /401/);
  await assert.rejects(repl.run(":attach http://agents.invalid"), /in the clear/);
});

Deno.test("otherwise they act on the project's store, and looking makes none", async () => {
  await using job = await stage(SETTING);
  await using repl = await sessionIn(job.root);
  assert.equal(await repl.run(":runs"), "No runs");
  await job.run("rent");
  const [{ id, run }] = await job.data("approvals");
  await repl.run(`:approvals approve ${id}`);
  assert.match(await repl.run(`:runs resume ${run.slice(0, 8)}`), /Status +completed[^]*Result +"rent"/);
});
