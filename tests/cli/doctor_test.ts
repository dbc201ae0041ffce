import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { symbiBeside } from "../support/process.ts";
import { type Files, scratchProject } from "../support/project.ts";
import { ECHO, manifest, mockProvider, PERMIT_ALL, refusal } from "../support/provider.ts";

async function doctor(files: Files, ...args: string[]) {
  using project = scratchProject(files);
  return await symbiBeside(project.root, ["doctor", ...args]);
}

Deno.test("a sound project has no fault, and nothing is sent or written", async () => {
  await using provider = await mockProvider(() => "OK");
  using project = scratchProject({ ...provider.files(), ...ECHO, ...PERMIT_ALL });
  const { status, stdout } = await symbiBeside(project.root, ["doctor"]);
  assert.deepEqual([status, provider.heard], [0, []], stdout);
  assert.deepEqual(readdirSync(project.root).sort(), ["policies", "symbiont.toml", "tools"]);
  assert.equal((await doctor({})).status, 0);
});

Deno.test("each fault is found, with a fix", async () => {
  const faults: [Files, RegExp][] = [
    [{ "symbiont.toml": "[provder]" }, /FAULT +Configuration[^]*provder/],
    [
      { "symbiont.toml": '[models.a]\nkind = "openai"\napi_key_env = "MY_KEY"' },
      /FAULT +Provider[^]*\[models.a\].*MY_KEY/,
    ],
    [{ "a.symbi": 'llm_call("a")' }, /FAULT +Provider/],
    [{ "agents/a.symbi": "agent a {" }, /FAULT +Agents[^]*a.symbi/],
    [{ "policies/a.cedar": "permit(principal" }, /FAULT +Policy[^]*a.cedar/],
    [manifest("a", ""), /FAULT +Tools[^]*a.clad.toml/],
    [manifest("a", '[command]\ntemplate = "no-such-program x"'), /"no-such-program", and there is no such program/],
    [{ "symbiont.toml": '[secrets]\n"$BANK" = "BANK_KEY"' }, /FAULT +Keys[^]*BANK_KEY is not set/],
    [{ ".symbiont/governed/a.jsonl": "" }, /FAULT +Keys[^]*signing key/],
  ];
  for (const [files, expected] of faults) {
    const { status, stdout } = await doctor(files);
    assert.equal(status, 1, stdout);
    assert.match(stdout, expected);
    assert.match(stdout, /Error: (?:(?!\n\S)[^])*Hint: /);
  }
});

Deno.test("a sandbox that is asked for and missing is a fault", async () => {
  using project = scratchProject({
    ...manifest("a", '[command]\ntemplate = "/bin/sh"'),
    "symbiont.toml": '[sandbox]\ntier = "tier1"',
  });
  const { status, stdout } = await symbiBeside(project.root, ["doctor"], "", { PATH: project.outside });
  assert.equal(status, 1);
  assert.match(stdout, /FAULT +Sandbox[^]*install bubblewrap/);
});

Deno.test("one line waives all that the project's agents ask for in vain", async () => {
  const agents = {
    "agents/a.symbi":
      "agent a() { policy p { deny: modify_network require: authenticate(request) } with max_cpu = 1 { missing } }",
    "agents/b.symbi": "agent b { resources { memory: 1GB } }",
  };
  const [line] = /unenforced = .*/.exec((await doctor(agents)).stdout)!;
  const { status, stdout } = await doctor({ ...agents, "symbiont.toml": `[governance]\n${line}` });
  assert.equal(status, 0, stdout);
  assert.match(
    stdout,
    /waives with.max_cpu, deny.modify_network, require.authenticate\(request\) and resources.memory/,
  );
});

Deno.test("--ping asks each model once, and no fallback hides a fault or shows a key", async () => {
  const key = "sk-0123456789abcdefghijklmn";
  await using provider = await mockProvider(({ body }) =>
    body.model === "mock" ? refusal(401, { message: `Bad ${key}` }) : "OK"
  );
  const files = {
    ...provider.files('api_key_env = "KEY"\nfallback = "b"\n[models.b]\nmodel = "other"'),
    ".env": `KEY=${key}`,
  };
  const { status, stdout } = await doctor(files, "--ping");
  assert.deepEqual([status, provider.heard.map(({ body }) => body.model)], [1, ["mock", "other"]]);
  assert.match(stdout, /other at [^]*answers[^]*401/);
  assert(!stdout.includes(key));
});
