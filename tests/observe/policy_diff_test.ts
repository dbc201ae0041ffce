import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { stage } from "../durable/stage.ts";
import type { Json } from "../support/provider.ts";
import { onBothStores } from "../support/stores.ts";

type Stage = Awaited<ReturnType<typeof stage>>;

const PAY = 'action == Action::"tool_call::pay"';
const PERMIT = "permit (principal, action, resource);";

/** The exit status, and each change in short. */
async function diffWith(project: Stage, rules: string) {
  project.write("policies/all.cedar", rules);
  const { status, stdout } = await project.symbi("policy", "diff", "--json");
  const changes = JSON.parse(stdout).changes.map(({ action, before, now, decisions, runs }: Json) =>
    `${action}: ${before.verdict} to ${now.verdict}, ${decisions} in ${runs.length}`
  );
  return [status, ...changes];
}

onBothStores("it lists the decisions that would change, and does nothing again", async (database) => {
  await using project = await stage({ database, body: 'for what in ["a", x, x] { tool_call("pay", {what: what}) }' });
  assert.equal((await project.symbi("policy", "diff")).status, 3);
  await project.run("b");
  await project.run("c");
  assert.equal(
    (await project.symbi("policy", "diff")).stdout,
    "No decision would change. Judged: 6 decisions in 2 runs\n",
  );
  const forbidden = (condition: string) =>
    diffWith(project, `${PERMIT}\nforbid (principal, ${PAY}, resource) ${condition};`);
  const pay = 'call the tool "pay"';
  assert.deepEqual(await forbidden("when { context.calls.pay > 2 }"), [1, `${pay}: allowed to denied, 2 in 2`]);
  assert.deepEqual(await forbidden("unless { context.has_human_approval }"), [
    1,
    `${pay}: allowed to needs_approval, 6 in 2`,
  ]);
  assert.deepEqual(await forbidden('when { context.args.what == "b" }'), [1, `${pay}: allowed to denied, 2 in 1`]);
  assert.match(
    (await project.symbi("policy", "diff")).stdout,
    /^Stricter now\n {2}job: call the tool "pay" \(2 decisions in 1 run\)\n.*\n {4}now {2}denied: .*all.cedar:2\n.*{"what":"b"}\n/,
  );
  await project.run("b");
  assert.deepEqual(await diffWith(project, PERMIT), [1, `${pay}: denied to allowed, 2 in 1`]);
  assert.equal(project.paid().length, 7);
});

Deno.test("it judges messages, and writes from when there was no policy, without the events", async () => {
  await using project = await stage({
    body: 'if x == 1 { return helper("a") }\nwrite_file("a.txt", "a")',
    members: 'capabilities = ["filesystem"]',
    beside: "agent helper(word) { with { return word } }",
  });
  await project.run(1);
  Deno.removeSync(`${project.root}/policies`, { recursive: true });
  await project.run(2);
  const db = new DatabaseSync(`${project.root}/.symbiont/symbi.db`);
  db.exec("DELETE FROM events");
  db.close();
  const delegate = 'action == Action::"delegate::helper"';
  assert.deepEqual(
    await diffWith(
      project,
      `${PERMIT}\nforbid (principal, ${delegate}, resource) unless { resource == Agent::"helper" };`,
    ),
    [0],
  );
  assert.deepEqual(await diffWith(project, 'forbid (principal, action == Action::"write", resource);'), [
    1,
    "write a file: allowed to denied, 1 in 1",
    'message agent "helper": allowed to denied, 1 in 1',
  ]);
});

Deno.test("a call that a person approved counts once", async () => {
  await using project = await stage({ body: 'pay("a")', tool: "human_approval = true" });
  await project.run();
  await project.symbi("approvals", "approve", (await project.data("approvals"))[0].id);
  await project.resume();
  assert.deepEqual(await diffWith(project, PERMIT), [0]);
  assert.deepEqual(await diffWith(project, ""), [1, 'call the tool "pay": needs_approval to denied, 1 in 1']);
});

Deno.test("it does not pass when it could not judge", async () => {
  await using project = await stage({
    body: 'helper(repeat("x", 2000000))\nhelper("a")',
    beside: "agent helper(word) { with { return 1 } }",
  });
  assert.equal((await project.run()).stderr, "");
  const { status, stdout } = await project.symbi("policy", "diff");
  assert.equal(status, 3);
  assert.match(stdout, /^Not judged in full: 1 run, .* too large to store[^]*Judged: 1 decision in 1 run/);
  project.write("policies/all.cedar", "permit (principal");
  const broken = await project.symbi("policy", "diff");
  assert.deepEqual([broken.status, broken.stdout, /all\.cedar/.test(broken.stderr)], [1, "", true]);
});

Deno.test("a tool is known by the action that its manifest names today", async () => {
  await using project = await stage({ body: 'pay("a")' });
  await project.run();
  project.setTool('[tool.cedar]\nresource = "Bank"\naction = "send"');
  assert.deepEqual(
    await diffWith(project, `${PERMIT}\nforbid (principal, action == Bank::Action::"send", resource);`),
    [
      1,
      'call the tool "pay": allowed to denied, 1 in 1',
    ],
  );
});
