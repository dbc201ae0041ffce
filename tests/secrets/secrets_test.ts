import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { symbi } from "../support/process.ts";
import { scratchProject, scratchSession } from "../support/project.ts";
import { ECHO, journalsIn, loopback, manifest, mockProvider, PERMIT_ALL } from "../support/provider.ts";
import { serverIn } from "../support/webhooks.ts";

const KEY = "figs-and-pears-4711";
const SECRETS = '[secrets]\n"vault://pay/key" = "SYMBI_TEST_A"\n"vault://pay/pin" = "SYMBI_TEST_B"\n';
const DOT_ENV = { ".env": `SYMBI_TEST_A=${KEY}\nSYMBI_TEST_B=1234\nTOOLCLAD_SECRET_BANK=plums-and-limes` };
const MAPPED = { "symbiont.toml": SECRETS, ...DOT_ENV };
const REFUSED = { code: "policy", message: /would give away the secret/ };

const withVariables = (variables: string, rest = "") =>
  manifest("pay", `${rest}[command]\ntemplate = "printenv KEY"\n[command.env]\n${variables}`);
const PAY = withVariables('KEY = "Bearer {_secret:bank}"');

Deno.test("a secret is read only if it is mapped, and is masked wherever it would be shown", async () => {
  await using repl = await scratchSession({
    "symbiont.toml":
      '[secrets]\n"vault://api/keys/a" = "SYMBI_TEST_A"\nTOKEN = "SYMBI_TEST_A"\n"api/unset" = "SYMBI_TEST_UNSET"',
    ".env": 'SYMBI_TEST_A=hun"ter2\nOTHER=x',
  });
  assert.equal(
    await repl.run('let s = vault://api/keys["a"]; [len(s), s == $TOKEN, {(s): "Bearer " + s}]'),
    '[8, true, {"[secret]": "Bearer [secret]"}]',
  );
  await assert.rejects(repl.run("$OTHER"), /not mapped/);
  await assert.rejects(repl.run("vault://api/unset"), /SYMBI_TEST_UNSET is not set/);
  await assert.rejects(repl.run("throw s"), { message: "[secret]" });
  await assert.rejects(repl.run(":snapshot"), /variable "s": it holds a secret/);
  await repl.run(
    "print([s]); log(s); try { read_file(s) } catch (e) {}",
  );
  const shown = [...repl.stderr];
  for (const command of [":defs", ":monitor traces"]) shown.push(await repl.run(command));
  for (const text of shown) assert(text.includes("[secret]") && !text.includes("ter2"), text);
});

Deno.test("a secret is masked when it is cut short, or escaped again", async () => {
  await using repl = await scratchSession({
    ...ECHO,
    ...PERMIT_ALL,
    "symbiont.toml": '[secrets]\nLONG = "SYMBI_TEST_A"\nQUOTED = "SYMBI_TEST_B"',
    ".env": `SYMBI_TEST_A=${"ter2".repeat(50)}\nSYMBI_TEST_B=hun"ter2`,
  });
  await repl.run(`function typed() { "${"ter2".repeat(50)}" }`);
  await assert.rejects(repl.run(":snapshot"), /it holds the text of a secret/);
  await assert.rejects(repl.run("int($LONG)"), { message: 'Cannot read "[secret]…" as an integer' });
  assert.doesNotMatch(await repl.run('tool_call("echo", {text: $QUOTED})'), /ter2/);
});

Deno.test("reading a secret is traced, and an agent's rules decide on it", async () => {
  await using repl = await scratchSession(MAPPED);
  const attempt = (rules: string, read = "vault://pay/key") =>
    repl.run(`function size() { len(${read}) }\nagent a() { policy p { ${rules} } with { return size() } }\na()`);
  const denying = [
    ...["any", "secret", 'secret("pay/key")', "secret(vault://pay/key)", 'secret("vault://pay")'],
    'secret(name) if ends_with(name, "key")',
  ];
  for (const rules of [...denying.map((what) => `deny: ${what}`), "allow: read"]) {
    await assert.rejects(attempt(rules), { code: "policy", message: /may not read the secret "pay\/key"/ }, rules);
  }
  await assert.rejects(attempt('deny: secret("pay/pin")', "vault://pay"), /the secret "pay\/pin"/);
  for (const rules of ['deny: secret("pay/pin")', 'allow: secret("pay")', 'require: vault://pay/pin == "1234"']) {
    assert.equal(await attempt(rules), "19");
  }
  assert.match(await repl.run(":monitor traces"), /EffectDenied.*secret\("pay\/key"\)[^]*SecretRead.*"pay\/key"/);
  await attempt("audit: all_operations");
  assert.equal(journalsIn(repl.root)[0].events.ToolDispatchStarted.call_id, "pay/key");
});

Deno.test("a secret stays one after its variable has changed", async () => {
  await using repl = await scratchSession(MAPPED);
  await repl.run("let old = vault://pay/key");
  repl.write(".env", "SYMBI_TEST_A=another-key");
  assert.equal(await repl.run("[old, vault://pay/key]"), '["[secret]", "[secret]"]');
  repl.write(".env", new Uint8Array([0xff]));
  assert.equal(await repl.run('"another-key"'), '"[secret]"');
});

Deno.test("a model gets no request that holds a secret, and a tool's result masked", async () => {
  await using provider = await mockProvider((_, i) => i === 0 ? { calls: [["pay", {}]] } : "51234, or 1234");
  await using repl = await scratchSession({ ...provider.files(SECRETS), ...DOT_ENV, ...PAY, ...PERMIT_ALL });
  const asks = ['llm_call("The PIN is " + vault://pay/pin)', "llm_call(pay().raw_output)"];
  for (const ask of [...asks, 'ask(spawn_agent("a", vault://pay/key), "hi")']) {
    await assert.rejects(repl.run(ask), REFUSED);
  }
  assert.equal(provider.heard.length, 0);
  assert.equal(await repl.run('reason("Pay", "Order 51234").response == "51234, or " + vault://pay/pin'), "true");
  assert.match(provider.heard[1].user, /Bearer \[secret\]/);
});

Deno.test("a write that holds a secret is refused, and the file is left whole", async () => {
  const csv = `name,key\nshop,${KEY}\n`;
  await using repl = await scratchSession({ ...MAPPED, "in.csv": csv });
  const writes = ['write_file("in.csv", read_file("in.csv"))', 'write_results(read_csv("in.csv"), "in.csv")'];
  for (const write of [...writes, 'write_file(vault://pay/key, "")', "memory_write({a: vault://pay/pin})"]) {
    await assert.rejects(repl.run(write), REFUSED);
  }
  assert.deepEqual([repl.read("in.csv"), existsSync(`${repl.root}/data`)], [csv, false]);
  await repl.run('write_results({id: 51234}, "out.json")');
  assert.deepEqual(JSON.parse(repl.read("out.json")), { id: 51234 });
});

Deno.test("a script sees what a tool, a server or a model sent, and journals stay sound", async () => {
  const json = '{"id": 51234, "n": 1234}';
  await using server = await loopback(() => new Response(json));
  await using provider = await mockProvider(() => "Run lm-studio");
  await using repl = await scratchSession({
    ...provider.files(`api_key_env = "SYMBI_TEST_KEY"\n${SECRETS}[network]\nallow = ["${server.host}"]`),
    ...manifest("rows", '[command]\ntemplate = "cat rows.json"\n[output]\nformat = "json"'),
    ...PERMIT_ALL,
    "rows.json": json,
    ".env": `SYMBI_TEST_A=${new Date().getUTCFullYear()}\nSYMBI_TEST_B=1234\nSYMBI_TEST_KEY=lm-studio`,
  });
  assert.equal(
    await repl.run(`[rows().id, rows().n, parse_json(http.get("${server.url}").body), llm_call("lm-studio?")]`),
    '[51234, 1234, {id: 51234, n: 1234}, "Run lm-studio"]',
  );
  assert(journalsIn(repl.root).every(({ entries }) => entries.every(({ timestamp }) => Date.parse(timestamp))));
  assert.equal(symbi(repl.root, ["audit", "verify"]).status, 0);
});

Deno.test("a script may send a mapped secret on, and no other", async () => {
  const bodies: string[] = [];
  await using server = await loopback(async (request) => new Response(String(bodies.push(await request.text()))));
  const config = { "symbiont.toml": `${SECRETS}[network]\nallow = ["${server.host}"]` };
  await using repl = await scratchSession({ ...config, ...DOT_ENV, ...PAY, ...ECHO, ...PERMIT_ALL });
  await assert.rejects(repl.run(`http.post("${server.url}", pay())`), REFUSED);
  await assert.rejects(repl.run("echo(pay().raw_output)"), { message: REFUSED.message });
  await repl.run(`http.post("${server.url}", echo(vault://pay/key).raw_output)`);
  assert.deepEqual(bodies, [KEY]);
});

Deno.test("[command.env] gives a program its secret, or says what is wrong", async () => {
  await using repl = await scratchSession({ ...DOT_ENV, ...PAY, ...PERMIT_ALL });
  assert.equal(await repl.run('pay().raw_output == "Bearer plums-" + "and-limes\\n"'), "true");
  const faults: [Record<string, string>, RegExp][] = [
    [withVariables('KEY = "{_secret:other}"'), /set TOOLCLAD_SECRET_OTHER/],
    [withVariables('KEY = "{_secrets:bank}"'), /command.env.KEY: The only placeholder/],
    [withVariables('KEY = "{v}"', '[args.v]\ntype = "text"\n'), /The argument "v" may be in the template/],
    [withVariables('"A=B" = "c"'), /A variable's name/],
    [manifest("pay", '[command.env]\nA = "b"\n[mcp]\nserver = "s"\ntool = "t"'), /Only a tool with a command/],
  ];
  for (const [files, message] of faults) {
    repl.write(...Object.entries(files)[0]);
    await assert.rejects(repl.run("pay()"), message);
  }
});

Deno.test("serve names each secret that is needed and unset", async () => {
  using project = scratchProject({
    ...PAY,
    ...manifest("shop", '[http]\nmethod = "GET"\nurl = "https://a.invalid"\nheaders = {k = "{_secret:shop}"}'),
    "symbiont.toml": `[http]\nport = 0\n${SECRETS}`,
    "agents/a.symbi": 'import "../b.symbi"\nagent a(event) { with { try { vault://pay/pin } catch (e) {}; key() } }',
    "b.symbi": "function key() { vault://pay/key }",
  });
  const { status, stderr } = symbi(project.root, ["serve"]);
  assert.deepEqual([status, stderr.match(/\w+(?= is not set)/g)], [1, [
    "TOOLCLAD_SECRET_BANK",
    "TOOLCLAD_SECRET_SHOP",
    "SYMBI_TEST_A",
  ]]);
  project.write(".env", `${DOT_ENV[".env"]}\nTOOLCLAD_SECRET_SHOP=s`);
  await using server = await serverIn(project.root);
  assert.match(server.output.stdout, /^Serving 1 agent/);
});

Deno.test("even a short key of a webhook stays out of snapshots and recordings, which still work", async () => {
  const code = (name: string) =>
    `webhook ${name} { path "/${name}" secret "kiwi" agent ${name} } agent ${name}(n) { with { return n + 1 } }`;
  await using repl = await scratchSession({ "symbiont.toml": "[http]\nport = 0", "a.symbi": code("a") });
  for (const input of [":load a.symbi", ":record on r.jsonl", code("b"), "a(b(1))", ":record off"]) {
    await repl.run(input);
  }
  await repl.run(":snapshot s.json");
  assert.doesNotMatch(repl.read("r.jsonl") + repl.read("s.json"), /kiwi/);
  await repl.run(":restore s.json");
  assert.deepEqual([await repl.run("a(b(1))"), await repl.run(":webhook list")], ["3", "No webhooks"]);
  assert.equal(symbi(repl.root, ["replay", "r.jsonl"]).stdout, "No difference: 2 inputs replayed\n");
});

Deno.test("a refusal replays, whether or not the secret is set", async () => {
  await using provider = await mockProvider(() => "");
  await using repl = await scratchSession({ ...provider.files(SECRETS), ...DOT_ENV });
  await repl.run(":record on r.jsonl");
  for (const input of ["llm_call(vault://pay/key)", 'write_file("a", vault://pay/key)']) {
    await assert.rejects(repl.run(input), REFUSED);
  }
  await repl.run(":record off");
  for (const text of [DOT_ENV[".env"], ""]) {
    repl.write(".env", text);
    assert.equal(symbi(repl.root, ["replay", "r.jsonl"]).stdout, "No difference: 2 inputs replayed\n");
  }
});

Deno.test("a test is refused what a run would be", () => {
  using project = scratchProject({
    ...MAPPED,
    "tests/a.symbi": `test "leaks" {
      mock_llm("ok")
      assert_fails(() => llm_call(vault://pay/key), "give away")
      assert_fails(() => write_file("a", vault://pay/key), "give away")
    }`,
  });
  assert.match(symbi(project.root, ["test"]).stdout, /1 passed, 0 failed/);
});
