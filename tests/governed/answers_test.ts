import assert from "node:assert/strict";
import { scratchSession } from "../support/project.ts";
import { mockProvider } from "../support/provider.ts";

const TYPES = "struct Place { city: string, n: integer }; struct Maybe { owner: string?, days: integer? }";
const [OSLO, ROME] = ['{"city": "Oslo", "n": 2}', '{"city": "Rome", "n": 1}'];
const SHOWN = '{city: "Oslo", n: 2}';

const CASES: [type: string, reply: string, outcome: string | RegExp][] = [
  ["Place", `Sure [see below], it's:\n${OSLO}\nAsk if {anything} is "unclear".`, SHOWN],
  ["Place", `As [1] says:\n\`\`\`json\n${OSLO}\n\`\`\`\nThat is ${OSLO}`, SHOWN],
  ["Place", '{"city": "O\nslo }", "n": 2.0,}', '{city: "O\\nslo }", n: 2}'],
  ["Place", `{"Place": ${OSLO}}`, SHOWN],
  ["[Place]", `{"items": [${OSLO}]}`, `[${SHOWN}]`],
  ['"integer"', "It is\n```\n9007199254740993\n```", "9007199254740993"],
  ["Maybe", '{"result": {"days": 3}}', "{owner: null, days: 3}"],
  ["Maybe", "{}", "{owner: null, days: null}"],
  ["Place", `Either ${ROME} or ${OSLO}`, /more than one answer/],
  ["Place", `Not ${ROME}, but {"city": "Oslo", "n": }`, /more than one answer/],
  ["Place", `{"places": [${OSLO}, {"ci`, /not JSON/],
  ["Place", `[${OSLO}, ${ROME}]`, /a list/],
  ["Maybe", '{"type": "object", "properties": {"owner": {"type": "string"}}}', /the schema itself/],
  ["Maybe", '{"name": "Ada", "age": 3}', /none of the fields/],
  ['"string"', '{"error": "I cannot"}', /a map/],
  ['"integer"', "About 12", /not JSON/],
];

Deno.test("a typed answer is found where it is clear, and is otherwise asked for again", async () => {
  let reply = "";
  await using provider = await mockProvider(() => reply);
  await using repl = await scratchSession(provider.files());
  await repl.run(TYPES);
  for (const [type, text, outcome] of CASES) {
    [reply, provider.heard.length] = [text, 0];
    const call = repl.run(`llm_call("q", {returns: ${type}})`);
    if (typeof outcome === "string") assert.equal(await call, outcome, text);
    else await assert.rejects(call, outcome, text);
    assert.equal(provider.heard.length, typeof outcome === "string" ? 1 : 3, text);
  }
});

Deno.test("a reply that was cut off or is empty is an error, which has what there was", async () => {
  await using provider = await mockProvider(({ user }) => user === "empty" ? " " : { text: "12", finish: "length" });
  await using repl = await scratchSession(provider.files());
  for (const options of ["{}", '{returns: "integer"}']) {
    assert.equal(
      await repl.run(`try { llm_call("q", ${options}) } catch (e) { [e.message, e.partial] }`),
      '["The reply was cut off after \\"12\\"", "12"]',
    );
  }
  assert.equal(await repl.run('let r = reason("s", "q"); [r.response, r.partial]'), '["", "12"]');
  await assert.rejects(repl.run('llm_call("empty")'), /neither text nor tool calls/);
});

Deno.test("an enum limits an answer, and the comments on types are told to the model", async () => {
  const replies = ['{"level": "mid", "owner": null}', '{"level": "high"}'];
  await using provider = await mockProvider(() => replies.shift()!);
  await using repl = await scratchSession(provider.files());
  await repl.run(`# How soon
enum Level {
  low, # This week
  high
}
// A sorted ticket
struct Ticket {
  # Judge by the harm
  level: Level
  owner: string? /* A first name */
}`);
  assert.equal(await repl.run('llm_call("q", {returns: Ticket})'), '{level: "high", owner: null}');
  assert.match(JSON.stringify(provider.heard[1].body.messages.at(-1)), /mid.*not .*low.* or .*high/);
  assert.deepEqual(JSON.parse(/\{.*/.exec(provider.heard[0].system!)![0]), {
    title: "Ticket",
    description: "A sorted ticket",
    type: "object",
    required: ["level"],
    properties: {
      level: {
        title: "Level",
        type: "string",
        enum: ["low", "high"],
        description: "Judge by the harm\nHow soon\nlow: This week",
      },
      owner: { anyOf: [{ type: "string" }, { type: "null" }], description: "A first name" },
    },
  });
});
