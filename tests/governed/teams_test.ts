import assert from "node:assert/strict";
import { until } from "../support/process.ts";
import { scratchSession } from "../support/project.ts";
import { ECHO, journalsIn, type Json, mockProvider, never, PERMIT_MESSAGES, TOUCH } from "../support/provider.ts";

const tasks = (...messages: string[]) => `[${messages.map((message) => `{agent: "a", message: "${message}"}`)}]`;
const failure = () => Response.json({ error: { message: "no" } }, { status: 400 });

async function team(provider: Awaited<ReturnType<typeof mockProvider>>, files = {}) {
  const repl = await scratchSession({ ...provider.files(), ...PERMIT_MESSAGES, ...files });
  await repl.run('spawn_agent("a", "You are a")');
  return repl;
}

Deno.test("a message needs a registered recipient and a permit, and one denial stops a whole parallel", async () => {
  await using provider = await mockProvider(({ system, user }) => `${system}: ${user}`);
  await using repl = await team(provider, { "policies/messages.cedar": "" });
  await assert.rejects(repl.run('ask("b", "m")'), { message: "Unknown agent: b" });
  const denial = await repl.run('ask("a", "m")').catch(({ message }) => message);
  assert.match(denial, /^Policy violation: the operator may not message agent "a": no rule permits it/);
  repl.write("policies/messages.cedar", /permit \(.*/.exec(denial)![0]);
  await repl.run('spawn_agent("b", "You are b")');
  for (const name of ["parallel", "race"]) {
    await assert.rejects(repl.run(`${name}(${tasks("m")} + [{agent: "b", message: "m"}])`), { code: "policy" });
  }
  await assert.rejects(repl.run('send_to("b", "m")'), { code: "policy" });
  await assert.rejects(repl.run(`parallel(${tasks(...Array(33).fill("m"))})`), /at most 32 tasks/);
  assert.equal(provider.heard.length, 0);
  assert.equal(
    await repl.run('[ask("a", "1"), delegate({agent: "a", message: "2"})]'),
    '["You are a: 1", "You are a: 2"]',
  );
});

Deno.test("a name cannot be taken from the operator, a declared agent or another caller", async () => {
  await using provider = await mockProvider(() => "x");
  await using repl = await team(provider);
  await repl.run('agent A {}; behavior Spawn { steps { return spawn_agent(args, "s").name } }');
  await repl.run(":agent start A");
  for (const name of ["<prompt>", "A", "a"]) {
    await assert.rejects(repl.run(`:agent execute A Spawn ${name}`), { code: "policy" });
  }
  for (const _ of [1, 2]) assert.equal(await repl.run(":agent execute A Spawn mine"), '"mine"');
  await repl.run(":snapshot s");
  await repl.run(":clear");
  await assert.rejects(repl.run('ask("a", "m")'), /Unknown agent/);
  await repl.run(":restore s");
  assert.equal(await repl.run('ask("a", "m")'), '"x"');
  await assert.rejects(repl.run('spawn_agent("mine", "s")'), { code: "policy" });
});

Deno.test("parallel has all its calls under way at once, and keeps their order", async () => {
  await using provider = await mockProvider(async ({ user }) => {
    await until(() => provider.heard.length === 3);
    return user === "2" ? failure() : user;
  });
  await using repl = await team(provider);
  assert.match(await repl.run(`parallel(${tasks("1", "2", "3")})`), /^\["1", \{error: ".*400 no"\}, "3"\]$/);
});

Deno.test("race gives the first success, and its losers' connections close", async () => {
  await using provider = await mockProvider(async ({ user }) => {
    if (user !== "win") return user === "fail" ? failure() : never();
    await until(() => provider.heard.length === 4 && journalsIn(repl.root).some(({ events }) => events.Terminated));
    return "won";
  });
  await using repl = await team(provider);
  assert.equal(await repl.run(`race(${tasks("fail", "slow", "win", "slow")})`), '"won"');
  await Promise.all(provider.heard.filter(({ user }) => user === "slow").map(({ hungUp }) => hungUp));
  const endings = journalsIn(repl.root).map(({ events }) => events.Terminated.reason.Error?.message);
  assert.equal(endings.filter((message) => message === "caller cancelled").length, 2);
  await assert.rejects(
    repl.run(`race(${tasks("fail", "fail")})`),
    /Every task of race\(\) failed\. "a": .*400 no; "a": .*400 no/,
  );
  await assert.rejects(
    repl.run('delegate({agent: "a", message: "slow", timeout: 50ms})'),
    /did not answer within 50ms/,
  );
});

Deno.test("send_to returns once its start is on disk, and its journal gets the outcome", async () => {
  const reply = Promise.withResolvers<Response>();
  await using provider = await mockProvider(() => reply.promise);
  await using repl = await team(provider);
  assert.equal(await repl.run('send_to("a", "m")'), "null");
  assert.deepEqual(journalsIn(repl.root)[0].kinds, ["Started", "DirectInferenceRequested"]);
  reply.resolve(failure());
  await repl.session.close();
  assert.match(journalsIn(repl.root)[0].events.Terminated.reason.Error.message, /400 no/);
  assert.match(repl.stderr.join(), /The message to "a" failed/);
});

Deno.test("two overlapping agents never swap identity", async () => {
  const policy = 'permit (principal, action == Action::"tool_call::echo", resource) when { principal.name == "Yes" };';
  await using provider = await mockProvider(async ({ user }) => {
    await until(() => provider.heard.length >= 8);
    return user;
  });
  await using repl = await team(provider, { ...ECHO, "policies/tools.cedar": policy });
  await repl.run(`agent Yes {}; agent No {}
    function step(name) { return ask("a", name) + tool_call("echo", {text: name}).status }
    behavior Work { steps { return unique(parallel_map(range(8), n => step(args), limit: 4)) } }`);
  for (const name of ["Yes", "No"]) {
    await repl.run(`:agent start ${name}`);
    await repl.run(`:agent execute --background ${name} Work ${name}`);
  }
  await until(() => repl.stderr.length === 2);
  assert.deepEqual(repl.stderr.sort(), ['[No] Work finished: ["Nodenied"]', '[Yes] Work finished: ["Yessuccess"]']);
  const ids = new Map([[JSON.parse(await repl.run("Yes.id")), "Yes"], [JSON.parse(await repl.run("No.id")), "No"]]);
  for (const { events: { Started, PolicyEvaluated: verdict } } of journalsIn(repl.root)) {
    const [call] = [...verdict?.approved_calls ?? [], ...verdict?.denied_calls ?? []];
    assert.equal(
      ids.get(Started.agent_id),
      call ? JSON.parse(call.action.ToolCall.arguments).text : Started.execution_context.agent_name,
    );
  }
});

Deno.test("a spawned agent is offered only its tools, and uses them as its caller", async () => {
  await using provider = await mockProvider(({ user }, i) =>
    i % 2 === 0 ? { calls: [["echo", { text: "hi" }], ["touch", {}]] } : user
  );
  const policy = 'permit (principal, action, resource) when { principal.name == "<prompt>" };';
  await using repl = await team(provider, { ...ECHO, ...TOUCH, "policies/tools.cedar": policy });
  assert.match(await repl.run('ask(spawn_agent("b", "s", ["echo"]), "m")'), /There is no tool \\"touch/);
  assert.deepEqual(provider.heard[0].body.tools.map((tool: Json) => tool.function.name), ["echo"]);
  assert.match(provider.heard[1].body.messages.at(-2).content, /^hi$/);
  assert.throws(() => repl.read("ran"));
});

Deno.test("parallel_map keeps order and its limit, and a failure cancels the rest", async () => {
  await using repl = await scratchSession();
  await repl.run("let busy = 0; let most = 0");
  const work = "(n, i) => { busy += 1; most = max(most, busy); sleep(n); busy -= 1; return [n, i] }";
  assert.equal(
    await repl.run(`[parallel_map([9, 1, 5, 0], ${work}, limit: 3), most]`),
    "[[[9, 0], [1, 1], [5, 2], [0, 3]], 3]",
  );
  assert.equal(await repl.run("[parallel_map([], len), parallel_map([[1]], len)]"), "[[], [1]]");
  await assert.rejects(repl.run('parallel_map(range(9), n => { print(n); sleep(n * 1h); throw "no" }, limit: 2)'), {
    message: "no",
  });
  assert.deepEqual(repl.stderr, ["0", "1"]);
  await assert.rejects(repl.run("function f(n) { return parallel_map([n], f) }; f(1)"), { code: "depth" });
});

Deno.test("chain, debate and map_reduce pass each reply on", async () => {
  await using provider = await mockProvider(({ user }, i) => user === "bad" ? failure() : `r${i}`);
  await using repl = await team(provider);
  const asked = () =>
    provider.heard.splice(0).map(({ system, user, body }) =>
      `${body.model}|${system}|${user.match(/r\d|topic|\{.*|^p\d/g)}`
    );
  assert.equal(
    await repl.run('chain(["p1", {system: "s", prompt: "p2"}])'),
    '{output: "r1", steps: ["r0", "r1"], total_tokens: 20, cost_usd: null}',
  );
  assert.equal(asked()[1], "mock|s|p2,r0");
  await repl.run(
    'let setup = {writer_prompt: "w", critic_prompt: "c", topic: "topic", critic_model: "big", convergence: "r3", rounds: 9}',
  );
  assert.equal(
    await repl.run("debate(setup)"),
    '{final_answer: "r4", rounds_completed: 2, history: [{round: 1, writer: "r0", critic: "r1"}, {round: 2, writer: "r2", critic: "r3"}], total_tokens: 50, cost_usd: null}',
  );
  assert.deepEqual(asked(), ["mock|w|topic", "big|c|r0", "mock|w|topic,r0,r1", "big|c|r2", "mock|w|topic,r2,r3"]);
  assert.equal(
    await repl.run('map_reduce({inputs: [{a: 1}], mapper: "m", reducer: "r"})'),
    '{result: "r1", mapped_results: ["r0"], total_tokens: 20, cost_usd: null}',
  );
  assert.deepEqual(asked(), ['mock|m|{"a":1}', "mock|r|r0"]);
  assert.equal(journalsIn(repl.root).length, 9);
  await assert.rejects(repl.run('chain(["bad"])'), /in step 0 of chain/);
  await assert.rejects(repl.run("setup.rounds = 21; debate(setup)"), /at most 20 rounds/);
});

Deno.test("director follows a plan, and without one gives each worker the task", async () => {
  let plan = '```json\n{"assignments": [{"worker": "b", "subtask": "one"}, 7, {"worker": "z", "subtask": "two"}]}\n```';
  await using provider = await mockProvider(({ body, system, user }) =>
    body.response_format ? plan : `${system.slice(0, 3)}:${user.slice(0, 4)}`
  );
  await using repl = await team(provider);
  const call =
    'director({orchestrator_prompt: "o", task: "task", workers: [{name: "b", system: "B"}]}).worker_results.map("result")';
  assert.equal(await repl.run(call), '["B:one", "You:two"]');
  plan = "no plan";
  assert.equal(await repl.run(call), '["B:task"]');
  plan = JSON.stringify({ assignments: Array(21).fill({}) });
  await assert.rejects(repl.run(call), /more than 20 assignments/);
});
