import assert from "node:assert/strict";
import { check, Session } from "../../mod.ts";
import { scratchProject, scratchSession } from "../support/project.ts";
import { ECHO, journalsIn, loopback, manifest, mockProvider, PERMIT_ALL } from "../support/provider.ts";

const agent = (rules: string, body: string) =>
  `agent a(n: int = 1, list: list = []) {\n capabilities = ["filesystem", "network"]\n policy p { ${rules} }\n with { ${body} }\n}`;

Deno.test("a rule names effects by builtin, tool, class or spelling", async () => {
  await using provider = await mockProvider(() => "x");
  await using server = await loopback(() => new Response());
  const fetch = manifest("fetch", `[http]\nmethod = "GET"\nurl = "${server.url}"`);
  await using repl = await scratchSession({
    ...provider.files(`[network]\nallow = ["${server.host}"]`),
    ...ECHO,
    ...fetch,
    ...PERMIT_ALL,
    "in": "",
  });
  await repl.run('spawn_agent("s", "s"); agent other() { with { 1 } }');
  const effects = {
    read: 'read_file("in")',
    write: 'write_file("out", "")',
    get: `http.get("${server.url}")`,
    echo: 'echo("a")',
    fetch: 'tool_call("fetch").reason == null || 1 / 0',
    model: 'llm_call("a")',
    ask: 'ask("s", "m")',
    call: "other()",
    memory: 'memory_search("a")',
    pure: 'let _ = upper("a")',
  };
  const body = `let done = []\n${
    Object.entries(effects).map(([name, code]) => `try { ${code}; push(done, "${name}") } catch (e) {}`).join("\n")
  }\njoin(done, " ")`;
  const allowed = {
    "allow: read": "read memory pure",
    'allow: ["write_file", "echo", http.get]': "write get echo pure",
    "allow: [message]": "ask call pure",
    'allow: "delegate::other"': "call pure",
    "allow: true deny: [read_data, write_data, execute_code]": "get model ask call pure",
    "deny: [network_access, file_access, use_llm]": "echo call memory pure",
    'allow: invoke("echo") allow: "https_request"': "echo pure",
    "deny: true allow: true": "pure",
    "allow: read for auditors": "pure",
  };
  for (const [rules, expected] of Object.entries(allowed)) {
    await repl.run(agent(rules, body));
    assert.equal(await repl.run("a()"), `"${expected}"`, rules);
  }
});

Deno.test("guards see the target and the agent's arguments, and one that cannot be evaluated counts against the effect", async () => {
  const show = manifest("show", '[args.file]\ntype = "path"\n[command]\ntemplate = "cat {file}"');
  await using repl = await scratchSession({ ...ECHO, ...show, ...PERMIT_ALL, "public/a": "", "private/b": "" });
  repl.link("public/link", "../private/b");
  await repl.run("let names = []");
  const inPublic = 'allow: read(p) if starts_with(p, "public/")';
  const cases: [rules: string, body: string, denial?: RegExp][] = [
    [inPublic, 'read_file("./public/a")'],
    [inPublic, 'read_file("public/../private/b")', /no allow of the policy "p" at <input>:3:2 matches/],
    [inPublic, 'read_file("public/link")', /no allow/],
    ['deny: read("private/b")', 'read_file("public/a")'],
    ['deny: read("./private/b")', 'read_file("public/link")', /denies it/],
    ['deny: show(f) if starts_with(f, "private/")', 'show("public/link")', /denies it/],
    ['deny: show("./private/b")', 'show("private/b")', /denies it/],
    ['deny: network("http://UNLISTED.invalid")', 'http.get("http://unlisted.invalid")', /denies it/],
    ['deny: write_file(p, t) if t == "no"', 'write_file("x", "no")', /write_file has no operand 2/],
    ['allow: read(p, unused) if p == "public/a"', 'read_file("public/a")'],
    ['deny: echo(t) if t == "no"', 'echo("no")', /may not call the tool "echo": the deny at <input>:3:13 denies it/],
    ['deny: execute(t) if t != "echo" || request.arguments.text != "a" || principal.name != "a"', 'echo("a")'],
    ["deny: read if n > 0", 'n = 0; read_file("public/a")', /denies it/],
    ["allow: read if len(list) + len(names) > 0", 'push(list, 1); push(names, 1); read_file("public/a")', /no allow/],
    ["deny: read if user.role == 1", 'read_file("public/a")', /cannot be evaluated: Undefined variable "user"/],
    ["allow: read", 'spawn_agent("read", "s"); ask("read", "x")', /no allow/],
    ["deny: scout", 'spawn_agent("scout", "s"); ask("scout", "x")', /denies it/],
    ["deny: read if 0", 'read_file("public/a")', /not a boolean/],
    ['allow: read if read_file("public/a") == ""', 'read_file("public/a")', /A guard may not call read_file/],
    ["deny: read on weekends if false", 'read_file("public/a")', /denies it/],
    ["require: n > 5", "1", /may not run: the require at .* is not met/],
    ["require: [n > 0, n < 5]", 'read_file("public/a")'],
  ];
  for (const [rules, body, denial] of cases) {
    await repl.run(agent(rules, body));
    if (denial) {
      await assert.rejects(repl.run("a()"), {
        code: "policy",
        message: new RegExp(`^Policy violation: agent "a".*${denial.source}`),
      }, rules);
    } else await repl.run("a()");
  }
  await repl.run(agent("deny: write(any)", 'write_file("x", "")'));
  await assert.rejects(repl.run("a()"));
  assert.match(
    await repl.run(":why"),
    /^Denied: agent "a" may not call write_file\("x"\).*\n<input>:3:13\n {2}deny: write\(any\)$/,
  );
});

Deno.test("policy only narrows, every block must pass, and a file's applies to its agents after a restore too", async () => {
  await using repl = await scratchSession({ ...ECHO, "in": "" });
  await repl.run(
    'agent a() { policy p { allow: true } with { echo("a") } }\nagent b() { policy p { allow: true } with { read_file("in") } }',
  );
  await assert.rejects(repl.run("a()"), /no rule permits it/);
  await assert.rejects(repl.run("b()"), /Missing capability/);
  await repl.run(`policy all { allow: write }\n${agent("allow: read", 'read_file("in")')}`);
  await repl.run(":snapshot s");
  await repl.run(":restore s");
  await assert.rejects(repl.run("a()"), /no allow of the policy "all"/);
  await repl.run('behavior Read { steps { read_file("in") } }');
  await repl.run(":agent start a");
  await assert.rejects(repl.run(":agent execute a Read"), /no allow of the policy "all"/);
  await assert.rejects(repl.run("policy alone { deny: true }"), /would govern nothing/);
});

Deno.test("only a deny that names a host's function stops it", async () => {
  using project = scratchProject();
  await using session = await Session.open({ root: project.root, functions: { restart: () => "done" } });
  await session.evaluate(agent("allow: read deny: [execute, true] deny: restart(x) if x > 1", "restart(n)"));
  assert.equal((await session.evaluate("a(1)")).value, "done");
  await assert.rejects(session.evaluate("a(2)"), /Policy violation: agent "a" may not call restart\(\)/);
});

Deno.test("an audit rule journals the agent's effects, and their denials", async () => {
  await using repl = await scratchSession({ "in": "" });
  await repl.run(
    agent("audit: all_operations deny: write", 'read_file("in"); try { write_file("out", "") } catch (e) {}'),
  );
  await repl.run('a(); read_file("in")');
  await repl.session.close();
  const [read, write, other] = journalsIn(repl.root).map(({ events }) => events);
  assert.deepEqual([
    read.ToolDispatchStarted.tool_name,
    read.ToolDispatchStarted.call_id,
    read.Terminated.reason,
    other,
  ], ["read_file", "in", "Completed", undefined]);
  assert.match(write.Terminated.reason.PolicyDenial.reason, /write_file\("out"\)/);
});

Deno.test("check warns of a rule that can match nothing, and of a guard that cannot be evaluated", () => {
  const found = check(
    agent("allow: [read, reed, upper] deny: [restart, other] deny: write(p) if p == user || n > 1", "restart()"),
  )
    .filter(({ severity }) => severity !== "hint").map(({ severity, message }) =>
      `${severity}: ${message.split(/[:,]/)[0]}`
    );
  assert.deepEqual(found, [
    ...["reed", "upper", "other"].map((name) => `warning: This rule can match nothing by "${name}"`),
    'warning: Undefined variable "user"',
    'warning: Unknown function "restart"',
  ]);
});
