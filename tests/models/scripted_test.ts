import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { providerLine } from "../../lib/front/terminal/banner.ts";
import { openProject } from "../../lib/project/project.ts";
import { symbi } from "../support/process.ts";
import { scratchProject, scratchSession } from "../support/project.ts";

const SCRIPTED = '[provider]\nscript = "replies.toml"\n';

const REPLIES = `
  [[reply]]
  when = ["capital", "France"]
  say = "Paris"
  [[reply]]
  when = "Sort"
  say = { urgent = true }
  [[reply]]
  when = "Double"
  tool_call = "double"
  arguments = { n = 21 }
  [[reply]]
  when = "42"
  say = "It is 42"`;

const FILES = { "symbiont.toml": SCRIPTED, "replies.toml": REPLIES };
const NOTICE = 'scripted, not a real model. Its replies are read from "replies.toml"';

Deno.test("a script gives text, data and tool calls, and costs nothing", async () => {
  await using repl = await scratchSession(FILES);
  await repl.run("struct Verdict { urgent: boolean }; function double(n: integer) { n * 2 }");
  assert.equal(await repl.run('llm_call("The capital of France?")'), '"[scripted] Paris"');
  assert.equal(await repl.run('llm_call("The capital of France?", {returns: "string"})'), '"Paris"');
  assert.equal(await repl.run('llm_call("Sort this", {returns: Verdict})'), "{urgent: true}");
  await repl.run(`agent a() { with budget_usd = 0.01 {
    let result = reason("Be brief", "Double it", {tools: [double]})
    return [result.response, result.cost_usd]
  } }`);
  assert.equal(await repl.run("a()"), '["[scripted] It is 42", 0.0]');
  await assert.rejects(repl.run('llm_call("The capital of Spain?")'), /has no reply to "The capital of Spain\?"/);
});

Deno.test("a script says what it is wherever a model is named", async () => {
  await using repl = await scratchSession(FILES);
  await repl.run('[llm_call("42"), llm_call("42")]');
  assert.deepEqual(repl.stderr, [`Warning: The model is ${NOTICE}`]);
  // The warning comes during the first call, which is one span all the same.
  assert.deepEqual((await repl.run(":trace")).match(/. model \w+/g), ["✓ model scripted", "✓ model scripted"]);
  const journal = readdirSync(`${repl.root}/.symbiont/governed`).find((name) => name.endsWith(".jsonl"));
  assert.match(repl.read(`.symbiont/governed/${journal}`), /"model":"scripted".*"provider":"script"/);
  assert.equal(providerLine(await openProject(repl.root)), `Model: ${NOTICE}`);
  assert(symbi(repl.root, ["doctor"]).stdout.includes(NOTICE));
});

Deno.test("a script never answers under another name, nor for a model that is down", async () => {
  await using repl = await scratchSession({ ...FILES, "symbiont.toml": `${SCRIPTED}[models.deep]\nmodel = "opus"` });
  await assert.rejects(repl.run('llm_call("42", {model: "gpt-5"})'), /Cannot call the model "gpt-5"/);
  await assert.rejects(repl.run('llm_call("42", {model: "deep"})'), /Cannot call the model "opus"/);
  const refused: [string, RegExp][] = [
    [`${SCRIPTED}model = "gpt-5"`, /provider.model cannot stand beside provider.script/],
    [`${SCRIPTED}kind = "openai"`, /provider.kind cannot stand beside/],
    ['[provider]\nfallback = "a"\n[models.a]\nscript = "r.toml"', /names "a", which is scripted/],
    [`${SCRIPTED}[models.a]\n[models.b]\nkind = "openai"\nfallback = "a"`, /names "a", which is scripted/],
    ['[provider]\nscript = ".env"', /must be a TOML file/],
  ];
  for (const [text, message] of refused) {
    using project = scratchProject({ "symbiont.toml": text });
    await assert.rejects(openProject(project.root), message);
  }
});

Deno.test("a named script answers only when it is named, and no agent can rewrite it", async () => {
  const config = '[provider]\napi_key_env = "SYMBI_TEST_UNSET"\n[models.dry]\nscript = "replies.toml"';
  await using repl = await scratchSession({ ...FILES, "symbiont.toml": config });
  await assert.rejects(repl.run('llm_call("42")'), /No inference provider configured/);
  assert.equal(await repl.run('llm_call("42", {model: "dry"})'), '"[scripted] It is 42"');
  await assert.rejects(repl.run('write_file("replies.toml", "")'), /no script may write configuration files/);
});

Deno.test("a fault in a script is named, by a call and by the doctor", async () => {
  await using repl = await scratchSession({ "symbiont.toml": SCRIPTED });
  await assert.rejects(repl.run('llm_call("a")'), /Cannot read "replies.toml": no such file/);
  const faults: [string, RegExp][] = [
    ["[[reply]", /Cannot read "replies.toml": line 1/],
    ["", /reply must be one or more \[\[reply\]\] tables/],
    ['[[reply]]\nwhen = 1\nsay = "a"', /when of reply 1 must be a text or a list of texts/],
    ['[[reply]]\nsay = "a"\ntool_call = "b"', /reply 1 needs either say or tool_call/],
    ['[[reply]]\nsay = "a"\narguments = {}', /reply 1 has arguments and no tool_call/],
    ['[[reply]]\nsay = "a"\n[[reply]]\nwhne = "a"\nsay = "b"', /reply 2 has the unknown key "whne"/],
  ];
  for (const [text, message] of faults) {
    repl.write("replies.toml", text);
    await assert.rejects(repl.run('llm_call("a")'), message);
  }
  assert.match(symbi(repl.root, ["doctor"]).stdout, /FAULT +Provider[^]*"whne"/);
});
