import assert from "node:assert/strict";
import type { Database } from "../support/postgres.ts";
import { until } from "../support/process.ts";
import { journalsIn } from "../support/provider.ts";
import { NO_TERMINAL, openTerminal } from "../support/terminal.ts";
import { onBothStores } from "../support/stores.ts";
import { stage, succeeded } from "./stage.ts";

const ASKS = "human_approval = true";
const CALL = 'let call = tool_call("pay", {what: "rent"})\nreturn call.reason ?? call.status';

const approvedIn = (root: string, database?: Database) =>
  journalsIn(root, database).flatMap(({ events }) => events.PolicyEvaluated?.approved_calls ?? []).map((call) =>
    call.approved_by
  );

onBothStores("a call that needs a person parks its run, and is decided once, by name", async (database) => {
  await using job = await stage({ database, body: `llm_call("before")\n${CALL}`, tool: ASKS });
  const parked = await job.run();
  const [{ id, run, tool, arguments: args }] = await job.data("approvals", "list");
  assert.deepEqual([parked.status, tool, args, job.paid()], [3, "pay", { what: "rent" }, []]);
  assert(parked.stderr.includes(run) && parked.stderr.includes(`symbi approvals approve ${id.slice(0, 8)}`));
  assert.deepEqual([(await job.resume()).status, (await job.newest()).status], [3, "waiting"]);

  assert.equal((await job.symbi("approvals", "approve", id.slice(0, 8))).status, 0);
  assert.match((await job.symbi("approvals", "deny", id)).stderr, /can no longer be decided: kim has approved it/);
  assert.deepEqual(await job.resume(), succeeded("success"));
  assert.deepEqual([job.paid(), job.prompts(), approvedIn(job.root, database)], [["rent"], ["before"], ["kim"]]);
  assert.equal((await job.symbi("audit", "verify")).status, 0);
});

onBothStores("a denial gives its reason, and one that nobody gives expires", async (database) => {
  await using job = await stage({ database, body: CALL, tool: ASKS });
  await job.run();
  await job.symbi("approvals", "deny", (await job.data("approvals"))[0].id, "--reason", "Too much");
  assert.match((await job.resume()).stdout, /kim denied it: Too much/);

  job.write("symbiont.toml", `${job.read("symbiont.toml")}\n[approvals]\nexpire = "1s"`);
  await job.run();
  await until(async () => (await job.data("approvals")).length === 0);
  assert.match((await job.resume()).stdout, /nobody gave it within 1s/);
  assert.deepEqual(job.paid(), []);
});

onBothStores("an approval does not cover a manifest that has changed since", async (database) => {
  await using job = await stage({ database, body: CALL, tool: ASKS });
  await job.run();
  const [first] = await job.data("approvals");
  await job.symbi("approvals", "approve", first.id);
  job.setTool(`${ASKS}\ntimeout_seconds = 7`);
  assert.equal((await job.resume()).status, 3);
  assert.notEqual((await job.data("approvals"))[0].id, first.id);
  assert.deepEqual(job.paid(), []);
});

onBothStores("parallel work goes as far as it can before it parks, and asks for all at once", async (database) => {
  await using job = await stage({
    database,
    body: 'return parallel_map(["a", "b"], (w) => pay(llm_call(w)).paid)',
    tool: ASKS,
  });
  await job.run();
  const pending = await job.data("approvals");
  assert.equal(pending.length, 2);
  await job.symbi("approvals", "approve", pending[1].id);
  assert.deepEqual([(await job.resume()).status, job.paid()], [3, [pending[1].arguments.what]]);
  await job.symbi("approvals", "approve", pending[0].id);
  assert.deepEqual(await job.resume(), succeeded(["re a", "re b"]));
  assert.deepEqual([job.paid().length, job.prompts().length], [2, 2]);
});

onBothStores("the approval of a write is journaled too", async (database) => {
  await using job = await stage({
    database,
    members: 'capabilities = ["data_write"]',
    body: 'write_file("out.txt", "x")',
    files: {
      "policies/w.cedar":
        'forbid (principal, action == Action::"write", resource) unless { context.has_human_approval };',
    },
  });
  await job.run();
  await job.symbi("approvals", "approve", (await job.data("approvals"))[0].id);
  await job.resume();
  assert.deepEqual([job.read("out.txt"), approvedIn(job.root, database)], ["x", ["kim"]]);
});

onBothStores("cancelling a parked run closes its approval", async (database) => {
  await using job = await stage({ database, body: CALL, tool: ASKS });
  await job.run();
  const [{ id, run }] = await job.data("approvals");
  await job.symbi("runs", "cancel", run);
  assert.match((await job.symbi("approvals", "approve", id)).stderr, /its run has ended/);
  assert.match((await job.resume()).stderr, /was cancelled/);
});

onBothStores("a server goes on with a run once it is approved", async (database) => {
  const hook = 'webhook w {\npath "/in"\nsecret "a-long-test-key"\nagent job\n}';
  await using job = await stage({ database, body: CALL, tool: ASKS, beside: hook, config: "[http]\nport = 0" });
  await job.run();
  const stop = job.start("serve");
  await job.symbi("approvals", "approve", (await job.data("approvals"))[0].id);
  await until(async () => (await job.newest()).status === "completed").finally(() => stop("SIGTERM"));
  assert.deepEqual(job.paid(), ["rent"]);
});

Deno.test({
  name: "waiting at a terminal counts against no time limit",
  ignore: NO_TERMINAL,
  async fn() {
    const waits = 'agent asker() { with timeout = 4s { return pay("rent").paid } }';
    await using job = await stage({ beside: waits, body: "return asker()", tool: ASKS });
    await using terminal = await openTerminal(job.root, {}, undefined, ["run", "job", "--input", "1"]);
    await terminal.type("", "Allow this call? [y/N]");
    await new Promise((resolve) => setTimeout(resolve, 4200));
    assert.equal(await terminal.leave("y\n"), 0);
    assert.deepEqual([job.paid(), await job.data("approvals")], [["rent"], []]);
  },
});
