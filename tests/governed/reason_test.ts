import assert from "node:assert/strict";
import { fitted } from "../../lib/bridge/models/context_window.ts";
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
      /^hi$/,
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

Deno.test("no call is forgotten: old results are shortened with a mark, and what still does not fit is an error", () => {
  const turn = (n: number) => [
    { role: "assistant", content: "", calls: [{ call_id: `${n}`, name: "pay", arguments: "{}" }] },
    { role: "tool", call_id: `${n}`, content: String(n).repeat(3300) },
  ];
  const conversation = [{ role: "user", content: "u" }, ...[1, 2, 3].flatMap(turn)];
  assert.deepEqual(fitted(conversation, 4000), conversation);
  const shortened = fitted(conversation, 2500);
  assert.deepEqual(shortened.with(2, conversation[2]), conversation);
  assert.match(shortened[2].content, /^1+…\n\[Shortened.*3300 characters\]$/);
  assert.throws(() => fitted(conversation, 1000), /has room for 1,000/);
});

Deno.test("a call that is left in the text is neither run nor the answer", async () => {
  const json = '{"name": "touch", "arguments": {}}';
  for (
    const text of [
      `<tool_call>\n${json}\n</tool_call>`,
      json,
      `\`\`\`json\n[${json}]\n\`\`\``,
      "<function=touch>",
      "<function=imagined>",
    ]
  ) {
    await using provider = await mockProvider((_, i) => i === 0 ? text : "Use touch for that");
    await using repl = await scratchSession({ ...provider.files(), ...TOUCH, ...PERMIT_ALL });
    assert.equal(await repl.run('reason("s", "u").response'), '"Use touch for that"');
    assert.match(provider.heard[1].user, /was not run/);
    assert.throws(() => repl.read("ran"));
  }
});

Deno.test("reads of one turn run together, none passes a write, and one that fails goes back to the model", async () => {
  // Each read ends only when the other has begun.
  const meet = 'touch "$1"; until [ -e a ] && [ -e b ]; do sleep 0.01; done; ls ran';
  const calls: [string, Json][] = [["look", { at: "a" }], ["look", { at: "b" }], ["touch", {}], ["look", { at: "a" }]];
  await using provider = await mockProvider((_, i) => i === 0 ? { calls } : "done");
  await using repl = await scratchSession({
    ...provider.files(),
    ...manifest("look", 'read_only = true\n[args.at]\ntype = "string"\n[command]\ntemplate = "sh meet.sh {at}"'),
    "meet.sh": meet,
    ...TOUCH,
    ...PERMIT_ALL,
  });
  assert.equal(await repl.run('reason("s", "u").termination_reason'), '"Completed"');
  const told = provider.heard[1].body.messages.slice(-4).map(({ content }: Json) => content);
  for (const text of told.slice(0, 2)) assert.match(text, /^\[Error\] exit_code: \d\nstderr: .*No such file/);
  assert.deepEqual(told.slice(2), ["(No output)", "ran\n"]);
});

const STOCK = `struct Count { n: integer }
# Gives the stock of a fruit.
function stock(fruit: string, shop: string = "north", note: string?) {
  if fruit == "fig" { return {n: 7, shop: shop} }
  if fruit == "file" { return read_file("symbiont.toml") }
  throw "No such fruit"
}
# Doubles a number.
agent twice(n: integer) { with { return n * 2 } }`;

Deno.test("functions and agents are tools, and only what is listed is offered or run", async () => {
  const calls: [string, Json][] = [
    ["stock", { fruit: "fig", shop: null }],
    ["stock", { fruit: "fgi" }],
    ["stock", { fruit: 1 }],
    ["stock", { friut: "fig" }],
    ["touch", {}],
    ["twice", { n: 4 }],
    ["echo", { text: "hi" }],
  ];
  await using provider = await mockProvider((_, i) => [{ calls }, "Seven", '{"n": 7}'][i]);
  await using repl = await scratchSession({ ...provider.files(), ...TOUCH, ...ECHO, ...PERMIT_ALL });
  await repl.run(STOCK);
  assert.equal(await repl.run('reason("s", "u", {tools: [stock, twice, "echo"], returns: Count}).value'), "{n: 7}");

  const offered = provider.heard[0].body.tools.map((tool: Json) => tool.function);
  assert.deepEqual(offered.map(({ name, description }: Json) => `${name}: ${description}`), [
    "echo: Does echo",
    "stock: Gives the stock of a fruit.",
    "twice: Doubles a number.",
  ]);
  const { properties, required } = offered[1].parameters;
  assert.deepEqual([properties.fruit, required], [{ type: "string" }, ["fruit"]]);
  assert.deepEqual(provider.heard[1].body.messages.slice(-7).map(({ content }: Json) => content), [
    '{"n":7,"shop":"north"}',
    "[Error] No such fruit",
    '[Schema validation failed] Argument "fruit" must be string, but is an integer',
    '[Schema validation failed] stock() has no argument "friut". Did you mean "fruit"?',
    '[Schema validation failed] There is no tool "touch". The tools are echo, stock and twice',
    "8",
    "hi",
  ]);
  assert.equal(journalsIn(repl.root)[0].kinds.filter((kind) => kind === "ToolDispatchFinished").length, 4);
  await assert.rejects(repl.run('reason({user: "u", tools: [x => x]})'), /not a lambda/);
  await assert.rejects(repl.run('function echo() {}; reason({user: "u", tools: [echo]})'), /Two tools would have/);
});

Deno.test("a function needs no permit, has its caller's rights, and obeys a forbid or a deny", async () => {
  const calls: [string, Json][] = ["fig", "file", "kiwi"].map((fruit) => ["stock", { fruit }]);
  await using provider = await mockProvider(({ body }) => body.messages.length === 1 ? { calls } : "done");
  await using repl = await scratchSession({
    ...provider.files(),
    "policies/a.cedar": `forbid (principal, action == Action::"tool_call::stock", resource)
      when { context.invocation.arguments.fruit == "kiwi" };`,
  });
  const told = async (policy: string) => {
    await repl.run(`${STOCK}\nagent a() { ${policy} with { reason({user: "u", tools: [stock]}) } }\na()`);
    return provider.heard.at(-1)!.body.messages.slice(-3).map(({ content }: Json) => content).join("\n");
  };
  assert.match(await told(""), /^\{"n":7.*\n\[Error\] Missing capability: data_read.*\n\[Policy denied\].*forbidden/);
  assert.match(await told('policy p { deny: stock("fig") }'), /^\[Policy denied\].*denies it/);
});
