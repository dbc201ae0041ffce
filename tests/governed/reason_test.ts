import assert from "node:assert/strict";
import { scratchSession } from "../support/project.ts";
import {
  ECHO,
  journalsIn,
  type Json,
  manifest,
  mockProvider,
  PERMIT_ALL,
  type Scripted,
  TOUCH,
} from "../support/provider.ts";

const PERMIT_ECHO = { "policies/a.cedar": 'permit (principal, action == Action::"tool_call::echo", resource);' };
const SUMMARY = "; [r.response, r.iterations, r.total_tokens, r.termination_reason]";

for (const kind of ["openai", "anthropic"]) {
  Deno.test(`${kind}: the loop runs what is permitted, and a denied tool never starts`, async () => {
    const calls: [string, Json][] = [["touch", {}], ["echo", { text: "hi" }], ["echo", { wrong: 1 }], ["made_up", {}]];
    await using provider = await mockProvider((_, i) => i === 0 ? { calls } : "done");
    await using repl = await scratchSession({
      ...provider.files(`kind = "${kind}"`),
      ...ECHO,
      ...TOUCH,
      ...PERMIT_ECHO,
    });
    assert.equal(await repl.run(`let r = reason("s", "u")${SUMMARY}`), '["done", 2, 20, "Completed"]');
    assert.throws(() => repl.read("ran"));
    assert.match(await repl.run(":why"), /^Denied: .*"made_up"/);

    const [first, { body: { messages } }] = provider.heard;
    const schema = { type: "object", properties: { text: { type: "string" } }, required: ["text"] };
    assert.deepEqual(first.body.tools[0].input_schema ?? first.body.tools[0].function.parameters, schema);
    const results = kind === "openai" ? messages.slice(-4) : messages.at(-1).content;
    assert.deepEqual(results.map((each: Json) => each.tool_call_id ?? each.tool_use_id), [
      "call_0",
      "call_1",
      "call_2",
      "call_3",
    ]);
    [
      /^\[Policy denied\] Policy violation/,
      /"raw_output": "hi"/,
      /^\[Schema validation failed\]/,
      /There is no tool "made_up"/,
    ]
      .forEach((pattern, i) => assert.match(results[i].content, pattern));

    const [{ path, entries, kinds }] = journalsIn(repl.root);
    assert.equal(await repl.run("r.audit.path"), `"${path}"`);
    const { action_count, denied_count } = entries[kinds.indexOf("PolicyEvaluated")].event.PolicyEvaluated;
    assert.deepEqual([action_count, denied_count, kinds.filter((kind) => kind === "ToolDispatchStarted").length], [
      4,
      3,
      1,
    ]);
    assert.deepEqual(JSON.parse(await repl.run(":audit")).entries, []);
  });
}

Deno.test("each way that the loop ends is a result, and is journaled", async () => {
  const echo: Scripted = { calls: [["echo", { text: "a" }]] };
  const endings: [reply: Scripted, call: string, summary: RegExp, policy?: string][] = [
    [echo, '"s", "u", 2', /^\["", 2, 20, "MaxIterations"\]/],
    [echo, '"s", "u", 99', /^\["", 25, /],
    [echo, '{system: "s", user: "u", max_tokens: 25}', /^\["", 3, 30, "MaxTokens"\]/],
    [
      { calls: [["echo", { text: "a" }]], tokens: 0 },
      '{system: "s", user: "u", max_tokens: 25}',
      /^\["", 1, \d\d, "MaxTokens"\]/,
    ],
    [{ calls: [["echo", "{broken"]] }, '"s", "u", 1', /MaxIterations/],
    [{ text: "half", finish: "length" }, '"s", "u"', /^\["", 0, 10, "MaxTokens"\]/],
    [{ calls: [["fail", {}], ["touch", {}]] }, '"s", "u"', /^\["", 1, 10, "UnconfirmedEffects"\]/],
    [{ text: "" }, '"s", "u"', /Error \{ message: .*neither text nor tool calls/],
    [new Response("", { status: 400 }), '"s", "u"', /Error \{ message: .*400/],
    [
      "x",
      '"s", "u"',
      /^\["", 1, 10, "PolicyDenial .*may not respond/,
      'forbid (principal, action == Action::"respond", resource);',
    ],
    ["x", '"s", "u"', /PolicyDenial/, 'forbid (principal, action == Action::"terminate", resource);'],
  ];
  for (const [reply, call, summary, policy = ""] of endings) {
    await using provider = await mockProvider(() => reply);
    const tools = { ...ECHO, ...TOUCH, ...manifest("fail", '[command]\ntemplate = "false"') };
    await using repl = await scratchSession({
      ...provider.files(),
      ...tools,
      ...PERMIT_ALL,
      "policies/b.cedar": policy,
    });
    assert.match(await repl.run(`let r = reason(${call})${SUMMARY}`), summary);
    assert.equal(journalsIn(repl.root)[0].kinds.at(-1), "Terminated");
    assert.throws(() => repl.read("ran"));
  }
});

Deno.test("old turns are dropped whole, and the task is kept", async () => {
  await using provider = await mockProvider((_, i) =>
    i < 4 ? { calls: [["echo", { text: String(i).repeat(20_000) }]] } : "done"
  );
  await using repl = await scratchSession({ ...provider.files(), ...ECHO, ...PERMIT_ALL });
  await repl.run('reason("s", "u")');
  const { messages } = provider.heard[4].body;
  assert.deepEqual(messages.map(({ role }: Json) => role), ["system", "user", "assistant", "tool"]);
  assert.match(messages[3].content, /3333/);
});
