import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { journalsIn, refusal } from "../support/provider.ts";
import { onBothStores } from "../support/stores.ts";
import { agentFile, stage, succeeded } from "./stage.ts";

onBothStores(
  "a killed run goes on with its own source, and repeats and prints nothing that it had finished",
  async (database) => {
    await using job = await stage({
      database,
      body: `print("begun")
      let id = uuid()
      let first = llm_call("first")
      pay(id)
      let second = llm_call("second")
      print("nearly")
      return [first, second, pay(id + "!").paid]`,
    });
    await job.killAt("second");
    assert.equal((await job.newest()).status, "queued");
    job.write("agents/job.symbi", agentFile("return 0"));
    const resumed = await job.resume();
    const [id] = job.paid();
    assert.deepEqual(resumed, { ...succeeded(["re first", "re second", `${id}!`]), stderr: "nearly\n" });
    assert.deepEqual([job.prompts(), job.paid()], [["first", "second", "second"], [id, `${id}!`]]);
    assert.deepEqual(await job.resume(), { ...resumed, stderr: "" });
  },
);

onBothStores("a loop is resumed in its middle, in a journal that names the one before", async (database) => {
  await using job = await stage({
    database,
    body: 'let r = reason("Pay", "Go")\nreturn [r.response, r.iterations, r.total_tokens]',
    model: ({ user }) => user === "Go" ? { calls: [["pay", { what: "a" }], ["pay", { what: "b" }]] } : "Done",
    tool: "idempotent = true",
  });
  await job.killAt("b");
  assert.deepEqual(await job.resume(), succeeded(["Done", 2, 20]));
  assert.deepEqual(job.paid(), ["a", "b", "b"]);
  const [a, b, again] = job.payments.map(({ key }) => key);
  assert(a !== b && b === again && /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/.test(a));

  const [before, after] = journalsIn(job.root, database);
  const { resumes, root_run } = after.events.Started.execution_context;
  assert(before.path.includes(resumes));
  assert.equal(root_run, (await job.newest()).id);
  assert.equal(after.kinds.filter((kind) => kind === "ToolDispatchStarted").length, 1);
  assert.equal((await job.symbi("audit", "inspect", after.path)).status, 0);
  assert.equal((await job.symbi("audit", "verify")).status, 2);
});

onBothStores("an unsafe call with no outcome leaves the run in doubt, until the operator says", async (database) => {
  await using job = await stage({ database, body: 'return try { pay("rent").paid } catch (e) { e.message }' });
  await job.killAt("rent");
  const doubt = await job.resume();
  assert.equal(doubt.status, 3);
  assert.match(doubt.stderr, /is in doubt: it was stopped during the tool "pay"[^]*--retry[^]*--fail/);
  assert.deepEqual([(await job.newest()).status, job.paid()], ["in_doubt", ["rent"]]);

  await job.killAt("rent", "SIGKILL", ["runs", "resume", (await job.newest()).id, "--retry"]);
  assert.equal(job.payments[0].key, job.payments[1].key);
  assert.equal((await job.resume()).status, 3);
  assert.match((await job.resume("--fail")).stdout, /the operator has marked that as failed/);
  assert.equal(job.paid().length, 2);
});

onBothStores("the past stands under a new policy, and what is still to do is put to it", async (database) => {
  await using job = await stage({
    database,
    body: 'let first = pay("a").paid\nreturn [first, tool_call("pay", {what: "b"}).status]',
    tool: "idempotent = true",
  });
  await job.killAt("b");
  job.write("policies/all.cedar", 'forbid (principal, action == Action::"tool_call::pay", resource);');
  assert.deepEqual(await job.resume(), succeeded(["a", "denied"]));
  assert.deepEqual(job.paid(), ["a", "b"]);
});

onBothStores("counts and the budget of tokens carry on", async (database) => {
  await using job = await stage({
    database,
    body: `pay("a")\nllm_call("one")\nllm_call("two")
      return [tool_call("pay", {what: "b"}).status, try { llm_call("three") } catch (e) { e.code }]`,
    config: "[limits]\ntokens = 2000",
    model: () => ({ text: "ok", tokens: 1000 }),
    files: {
      "policies/one.cedar":
        'forbid (principal, action == Action::"tool_call::pay", resource) when { context.calls.pay > 1 };',
    },
  });
  await job.killAt("two");
  assert.deepEqual(await job.resume(), succeeded(["denied", "limit"]));
});

onBothStores("a run that an outage or a denial has failed goes on from that call", async (database) => {
  let isDown = true;
  await using job = await stage({
    database,
    body: 'pay("a")\nlet reply = llm_call("hello")\npay("b")\nreturn reply',
    model: () => isDown ? refusal(503, { message: "Down" }) : "Up",
    files: {
      "policies/b.cedar":
        'forbid (principal, action == Action::"tool_call::pay", resource) when { context.args.what == "b" };',
    },
  });
  assert.equal((await job.run()).status, 1);
  const { status, error } = await job.data("runs", "show", (await job.newest()).id);
  assert.deepEqual([status, error.code], ["failed", "provider"]);
  isDown = false;
  assert.match((await job.resume()).stderr, /Policy violation/);
  job.write("policies/b.cedar", "");
  assert.deepEqual(await job.resume(), succeeded("Up"));
  assert.deepEqual([job.paid(), job.prompts().length], [["a", "b"], 2]);
});

onBothStores("an unsafe call that failed is not made again by a resume", async (database) => {
  await using job = await stage({ database, body: 'pay("a")' });
  job.statuses.set("a", 500);
  assert.equal((await job.run()).status, 1);
  job.statuses.clear();
  assert.equal((await job.resume()).status, 1);
  assert.deepEqual(job.paid(), ["a"]);
});

onBothStores("no secret is stored, and a resumed run sees it unmasked", async (database) => {
  const secret = "correct-horse-battery-staple";
  await using job = await stage({
    database,
    body: 'let echo = pay(vault://key).paid\nllm_call("wait")\nreturn [echo == vault://key, echo]',
    config: '[secrets]\n"vault://key" = "THE_KEY"',
    files: { ".env": `THE_KEY=${secret}` },
  });
  await job.killAt("wait");
  job.write(".env", database?.dotenv ?? "");
  assert.match((await job.resume()).stderr, /THE_KEY, which is not set/);
  job.write(".env", `${database?.dotenv ?? ""}THE_KEY=${secret}`);
  assert.deepEqual(await job.resume(), succeeded([true, "[secret]"]));
  if (database) return assert(database.dump().includes("[secret:THE_KEY") && !database.dump().includes(secret));
  const stored = readdirSync(`${job.root}/.symbiont`).filter((name) => name.startsWith("symbi.db"));
  assert(stored.length > 0);
  for (const name of stored) assert(!job.read(`.symbiont/${name}`).includes(secret));
});

onBothStores("a small file is stored, and a large one must be as it was", async (database) => {
  const large = "x".repeat(2 ** 21);
  await using job = await stage({
    database,
    members: 'capabilities = ["data_read"]',
    body: 'let texts = [read_file("small.txt"), len(read_file("large.txt"))]\nllm_call("wait")\nreturn texts',
    files: { "small.txt": "old", "large.txt": large },
  });
  await job.killAt("wait");
  job.write("small.txt", "new");
  job.write("large.txt", "y");
  assert.match((await job.resume()).stderr, /the file "large.txt" has changed since it was read/);
  job.write("large.txt", large);
  assert.deepEqual(await job.resume(), succeeded(["old", large.length]));
});

onBothStores("a message is part of its sender's run", async (database) => {
  await using job = await stage({
    database,
    beside: "agent helper(m) { with { pay(llm_call(m)) } }",
    body: 'send_to("helper", "later")\nreturn "sent"',
  });
  await job.killAt("later");
  assert.deepEqual(await job.resume(), succeeded("sent"));
  assert.deepEqual(job.paid(), ["re later"]);
});

onBothStores("a thread goes on from one process to the next, and a resumed call is in it once", async (database) => {
  await using job = await stage({ database, body: 'return llm_call("say " + x, {thread: "t"})' });
  await job.killAt("say 1");
  await job.resume();
  await job.run(2);
  const texts = job.provider.heard.at(-1)!.body.messages.map(({ content }: { content: string }) => content);
  assert.deepEqual(texts, ["say 1", "re say 1", "say 2"]);
});

onBothStores(
  "Ctrl-C fails a run, so that no server goes on with it, and it can be resumed by hand",
  async (database) => {
    await using job = await stage({ database, body: 'return llm_call("wait")' });
    await job.killAt("wait", "SIGINT");
    assert.equal((await job.newest()).status, "failed");
    assert.deepEqual(await job.resume(), succeeded("re wait"));
  },
);

onBothStores("imports and arguments are as they were when the run began", async (database) => {
  await using job = await stage({
    database,
    body: "",
    files: {
      "main.symbi": 'import { ask } from "lib/ask.symbi"\n[ask(), args]',
      "lib/ask.symbi": 'import prompt from "prompt.md"\nfunction ask() { return llm_call(prompt) }',
      "lib/prompt.md": "wait",
    },
  });
  await job.killAt("wait", "SIGKILL", ["run", "main.symbi", "--", "a"]);
  Deno.removeSync(`${job.root}/lib`, { recursive: true });
  assert.deepEqual(await job.resume(), succeeded(["re wait", ["a"]]));
});
