import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { agentFile, stage } from "../durable/stage.ts";
import { served } from "../service/served.ts";
import { symbi, until } from "../support/process.ts";
import { type Json, never, refusal } from "../support/provider.ts";
import { onBothStores } from "../support/stores.ts";
import { post, SECRET } from "../support/webhooks.ts";

type Stage = Awaited<ReturnType<typeof stage>>;

const SAME = { status: 0, stdout: "No difference: 1 input replayed\n", stderr: "" };

/** Gives the recording, and the function that replays it with no right but to read. */
async function exported(project: Stage, id?: string) {
  const file = `${crypto.randomUUID()}.jsonl`;
  const { status, stderr } = await project.symbi("runs", "export", id ?? (await project.newest()).id, file);
  assert.deepEqual([status, stderr], [0, ""]);
  return { text: project.read(file), replay: () => symbi(project.root, ["replay", file], "", ["--allow-read=."]) };
}

const MANY = `let began = now()
  memory_write("figs are ripe")
  state.set("n", (state.get("n") ?? 0) + 1)
  let order = []
  parallel_map(["slow", "a", "b"], word => { push(order, helper(word)); memory_search("figs") })
  let late = try { delegate({agent: helper, message: "never", timeout: 300ms}) } catch (e) { e.code }
  let paid = once("k", () => pay(uuid()))
  send_to(helper, "later")
  write_file("out.txt", llm_call("Dear customer", {thread: "t"}))
  return [began, order, late, paid, random(), memory_search("figs"), state.get("n"), now()]`;

const HELPER = "agent helper(word) { with { return llm_call(word) } }";
const RIGHTS = 'capabilities = ["filesystem"]';

onBothStores("a run replays as it went, and shows what an edit changes", async (database) => {
  await using project = await stage({
    database,
    body: MANY,
    beside: HELPER,
    members: RIGHTS,
    async model({ user }) {
      if (user === "slow") {
        await until(() => project.prompts().includes("b")).then(() => new Promise((go) => setTimeout(go, 100)));
      }
      return user === "never" ? never() : `re ${user}`;
    },
  });
  assert.equal((await project.run()).stderr, "");
  const { replay } = await exported(project);
  Deno.removeSync(`${project.root}/out.txt`);
  assert.deepEqual(replay(), SAME);

  const edit = (from: string, to: string) =>
    project.write("agents/job.symbi", agentFile(MANY.replace(from, to), RIGHTS, HELPER));
  edit("let order", "sleep(1ms)\nlet order");
  assert.deepEqual(replay(), SAME);
  edit("Dear customer", "Hello");
  assert.match(replay().stdout, /not recorded: model "Hello"[^]*- .*Dear customer[^]*\+ .*Hello/);
  edit("late, paid", "upper(late), paid");
  assert.match(replay().stdout, /- +"timeout",\n\+ +"TIMEOUT"/);
  edit("", "");
  project.write("policies/no.cedar", 'forbid (principal, action == Action::"tool_call::pay", resource);');
  const { status, stdout } = replay();
  assert.deepEqual([status, /Denied now:\n.*"pay"/.test(stdout)], [1, true]);
  assert.deepEqual([project.paid().length, existsSync(`${project.root}/out.txt`)], [1, false]);
});

Deno.test("a script replays, with its arguments, and so does a run that failed", async () => {
  await using project = await stage({
    body: 'pay("a")\nthrow `No ${llm_call("b")}`',
    files: { "s.symbi": "[llm_call(args[0]), pay(args[1])]" },
  });
  assert.equal((await project.symbi("run", "s.symbi", "--", "a", "b")).status, 0);
  assert.deepEqual((await exported(project)).replay(), SAME);
  assert.equal((await project.run()).status, 1);
  const { replay } = await exported(project);
  assert.deepEqual(replay(), SAME);
  project.write("agents/job.symbi", agentFile('pay("a")\nreturn llm_call("b")'));
  assert.match(replay().stdout, /- Error: No re b\n\+ "re b"/);
});

onBothStores("a run replays while it is parked, and when it has been resumed", async (database) => {
  const body = 'let a = llm_call("first")\npay(a)\nreturn llm_call("last")';
  await using project = await stage({ database, body, tool: "human_approval = true" });
  assert.equal((await project.run()).status, 3);
  const parked = await exported(project);
  assert.deepEqual(parked.replay(), SAME);
  const { id } = await project.newest();
  await project.symbi("approvals", "approve", (await project.data("approvals"))[0].id);
  await project.killAt("last", "SIGKILL", ["runs", "resume", id]);
  assert.deepEqual((await exported(project)).replay(), SAME);
  assert.equal((await project.resume()).status, 0);
  assert.deepEqual((await exported(project)).replay(), SAME);
  project.write("agents/job.symbi", agentFile(body.replace("first", "other")));
  assert.match(parked.replay().stdout, /not recorded: model "other"/);
});

Deno.test("a run replays that is in doubt, cancelled, or resumed after an outage", async () => {
  let isDown = true;
  const model = () => isDown ? refusal(503, { message: "Down" }) : "Up";
  await using project = await stage({ body: 'pay("a")\npay("b")\nreturn llm_call("c")', model });
  await project.killAt("b");
  await project.resume();
  assert.deepEqual([(await project.newest()).status, (await exported(project)).replay()], ["in_doubt", SAME]);
  await project.symbi("runs", "cancel", (await project.newest()).id);
  assert.deepEqual((await exported(project)).replay(), SAME);
  assert.equal((await project.run()).status, 1);
  assert.deepEqual((await exported(project)).replay(), SAME);
  isDown = false;
  assert.equal((await project.resume()).status, 0);
  assert.deepEqual((await exported(project)).replay(), SAME);
});

Deno.test("the runs of a webhook, a schedule and the API replay, with today's files", async () => {
  const beside = `let greeting = "Hello"
    webhook custom { path "/custom" provider custom secret "vault://hooks/key" agent job }
    schedule tick { cron: "* * * * * *"\nagent: job\ninput: {x: "tick"}\none_shot: true }`;
  const body = 'return [llm_call(`${greeting} ${x}`), pay("a")]';
  await using project = await stage({
    body,
    beside,
    config: '[secrets]\n"hooks/key" = "SYMBI_TEST_HOOK"',
    files: { ".env": `SYMBI_TEST_HOOK=${SECRET}` },
  });
  {
    await using server = await served(project.root);
    assert.match(await post(`${server.origin}/custom`, '{"n": 1}'), /^202/);
    await server.post("/agents/job/runs", { input: { x: "api" } });
    const completed = async () => (await server.get("/runs?status=completed"))[1];
    await until(async () => JSON.stringify(await completed()).match(/"completed"/g)?.length === 3);
  }
  const runs: Json[] = await project.data("runs");
  const recordings = await Promise.all(runs.map(({ id }) => exported(project, id)));
  assert.equal(recordings.length, 3);
  for (const { text, replay } of recordings) assert.deepEqual([text.includes(SECRET), replay()], [false, SAME]);
  project.write("agents/job.symbi", agentFile(body, "", beside.replace("Hello", "Hi")));
  for (const { replay } of recordings) assert.match(replay().stdout, /not recorded: model "Hi /);
});

Deno.test("a recording holds no secret, whether or not its variable is still set", async () => {
  const secret = "figs&pears/4711";
  await using project = await stage({
    body: 'return [len(x), read_file("note.txt") == vault://pay/key, llm_call("a"), x]',
    members: 'capabilities = ["filesystem"]',
    config: '[secrets]\n"pay/key" = "PAY_KEY"',
    files: { ".env": `PAY_KEY=${secret}`, "note.txt": secret },
    model: () => `It is ${encodeURIComponent(secret)}`,
  });
  assert.match((await project.run(secret)).stdout, /^\[15,true,/);
  const whileSet = await exported(project);
  project.write(".env", "");
  const whileUnset = await exported(project);
  project.write(".env", `PAY_KEY=${secret}`);
  for (const { text, replay } of [whileSet, whileUnset]) {
    assert.doesNotMatch(text, /figs|4711/);
    assert.deepEqual(replay(), SAME);
  }
});

Deno.test("an export overwrites nothing, and needs the large files that the run read", async () => {
  await using project = await stage({
    body: 'return [len(read_file("big.txt")), llm_call("a")]',
    members: 'capabilities = ["filesystem"]',
    files: { "big.txt": "x".repeat(2 ** 20 + 1) },
  });
  await project.run();
  const { id } = await project.newest();
  assert.match((await project.symbi("runs", "export", id, "big.txt")).stderr, /"big.txt": it exists/);
  const { replay } = await exported(project);
  project.write("big.txt", "y");
  assert.deepEqual(replay(), SAME);
  assert.match(
    (await project.symbi("runs", "export", id, "r.jsonl")).stderr,
    /"big.txt" has changed since it was read/,
  );
  assert(!existsSync(`${project.root}/r.jsonl`));
});
