import assert from "node:assert/strict";
import { check as checkDocument } from "../../lib/analysis/check.ts";
import { Document } from "../../lib/analysis/document.ts";
import { Source } from "../../lib/base/source.ts";
import { contextOf } from "../../lib/project/context.ts";
import { openProject } from "../../lib/project/project.ts";
import { indexTools } from "../../lib/project/tool_index.ts";
import { check, Session } from "../../mod.ts";
import { scratchProject, scratchSession } from "../support/project.ts";
import { ECHO, journalsIn, loopback, manifest, mockProvider, PERMIT_ALL } from "../support/provider.ts";
import { SHOP } from "./project.ts";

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
    ...Array(3).fill("warning: This rule can match nothing by one name"),
    'warning: Undefined variable "user"',
    'warning: Unknown function "restart"',
  ]);
});

Deno.test("an operand has its argument's type, and one that is named like an argument is that argument", async () => {
  const send = manifest(
    "send",
    '[args.invoice]\ntype = "integer"\nposition = 1\n[args.amount]\ntype = "integer"\nposition = 2\n[command]\ntemplate = "true"',
  );
  await using repl = await scratchSession({ ...send, ...PERMIT_ALL });
  await repl.run('agent refunds(order: string, amount: int) { with { "success" } }');
  const tool = 'tool_call("send", {invoice: 7, amount: n}).reason ?? "success"';
  const message = 'try { refunds("A", n) } catch (e) { e.message }';
  const cases: [rules: string, body: string, small: RegExp, large: RegExp][] = [
    ["deny: send(amount) if amount > 50", tool, /success/, /denies it/],
    ["deny: send(amount, invoice) if to_number(amount) > 50 && invoice == 7", tool, /success/, /denies it/],
    ["deny: send(_, a) if a > 50", tool, /success/, /denies it/],
    ['deny: send("7", "4000")', tool, /success/, /denies it/],
    ["deny: send if request.arguments.amount > 50", tool, /success/, /denies it/],
    ["deny: refunds(amount) if amount > 50", message, /success/, /denies it/],
    ["deny: send(amuont) if amuont > 50", tool, /Did you mean \\"amount/, /cannot be evaluated/],
    ["deny: send if request.arguments.amuont == 4000", tool, /Did you mean \\"amount/, /cannot be evaluated/],
    ['deny: send(amount) if amount == "4000"', tool, /never equals/, /Write 4000/],
    ['deny: send(amount) if amount in ["4000"]', tool, /never equals/, /Write 4000/],
    [
      'deny: write_file(text) if contains(text, "x")',
      'try { write_file("a", "x") } catch (e) { e.message }',
      /cannot see the argument/,
      /cannot see/,
    ],
  ];
  for (const [rules, body, small, large] of cases) {
    await repl.run(agent(rules, body));
    assert.match(await repl.run("a(40)"), small, rules);
    assert.match(await repl.run("a(4000)"), large, rules);
  }
});

Deno.test("a deny's text covers what its author would take it to, and an allow's no more than it says", async () => {
  await using server = await loopback(() => new Response());
  await using repl = await scratchSession({
    ...SHOP,
    ...PERMIT_ALL,
    "symbiont.toml": `[network]\nallow = ["${server.host}"]`,
  });
  const [read, get] = ['read_file("customers/ada.txt")', `http.get("${server.url}/a/b")`];
  const [show, pay] = ['tool_call("show", {file: "customers/ada.txt"})', 'tool_call("pay", {amount: 3})'];
  const cases: [rules: string, effect: string, outcome: RegExp][] = [
    ['deny: read("customers")', read, /denies it/],
    ['deny: read("./customers/**")', read, /denies it/],
    ['deny: read("*.txt")', read, /denies it/],
    ['deny: read(".")', read, /denies it/],
    ['deny: read("custom")', read, /done/],
    ['allow: read("customers/*")', read, /no allow/],
    ['deny: read(p) if p == "./customers/ada.txt"', read, /never spelt/],
    ['deny: read(p) if p == "notes/a.txt"', read, /done/],
    ['deny: network("127.0.0.1")', get, /denies it/],
    [`deny: network("${server.url}/a")`, get, /denies it/],
    [`deny: network("${server.url}/b")`, get, /done/],
    ['deny: show("customers/")', `${show}.reason`, /denies it/],
    ['deny: pay(_, "eur")', `${pay}.reason`, /denies it/],
    ['deny: pay("EUR")', `${pay}.reason`, /is a number/],
    ['deny: pay(currency) if currency == "eur"', `${pay}.reason`, /Write \\"EUR/],
  ];
  for (const [rules, effect, outcome] of cases) {
    await repl.run(agent(rules, `try { [${effect}, "done"] } catch (e) { e.message }`));
    assert.match(await repl.run("a()"), outcome, rules);
  }
});

Deno.test("a deny that can match nothing denies every effect, and check says so", async () => {
  await using repl = await scratchSession({
    ...ECHO,
    ...PERMIT_ALL,
    "in": "",
    "agents/b.symbi": "agent elsewhere() { with { 1 } }",
  });
  const helpers = "function helper() { 1 }\nfunction offered() { 1 }\nfunction tools() { [offered] }\n";
  const isDead = {
    "deny: launch": true,
    "deny: ecoh": true,
    "deny: [write, file_system]": true,
    'deny: execute("ecoh")': true,
    'deny: message("elsewere")': true,
    "deny: helper": true,
    "deny: upper": true,
    "deny: [write, launch]": false,
    "deny: offered": false,
    "deny: elsewhere": false,
    'deny: message("anyone")': false,
  };
  for (const [rules, expected] of Object.entries(isDead)) {
    const source = helpers + agent(rules, 'try { read_file("in") } catch (e) { e.message }');
    await repl.run(source);
    assert.equal(/can match nothing/.test(await repl.run("a()")), expected, rules);
    repl.write("a.symbi", source);
    const project = await openProject(repl.root);
    const found = checkDocument(new Document(new Source("a.symbi", source)), contextOf(project, indexTools(project)));
    assert.equal(found.some(({ severity }) => severity === "error"), expected, rules);
  }
});

Deno.test("in an agent, catch cannot hide a name that does not exist", async () => {
  await using repl = await scratchSession();
  await repl.run("function careful(f) { try { f() } catch (e) { true } }");
  for (const call of ["notify(1)", "n.notify()", "slack.post(1)", "parallel_map([1], x => notify(x))"]) {
    for (const body of [`try { ${call} } catch (e) { true }`, `careful(() => ${call})`]) {
      await repl.run(agent("audit: true", body).replace(/policy.*/, ""));
      await assert.rejects(repl.run("a()"), /Unknown function|Undefined variable/, body);
    }
  }
  assert.equal(await repl.run("try { a() } catch (e) { e.code }"), '"undefined"');
});

Deno.test("and, or and not in join the values of a guard, and never what a rule is about", async () => {
  await using repl = await scratchSession({ "in": "text" });
  for (const rule of ["deny: read or write", "deny: (read or write)", "deny: [...list]", "require: mfa and approval"]) {
    await assert.rejects(repl.run(agent(rule, "1")), /cannot be enforced/, rule);
  }
  const outcomes = async (rule: string) => {
    await repl.run(agent(rule, 'read_file("in")'));
    return await repl.run("[1, 2, 3].map(n => try { a(n) } catch (e) { e.code })");
  };
  assert.equal(await outcomes("deny: read if n == 1 or n not in [1, 2]"), '["policy", "text", "policy"]');
  assert.equal(await outcomes("require: n > 1 and n < 3"), '["policy", "text", "policy"]');
  assert.equal(await outcomes("deny: read not in production"), '["policy", "policy", "policy"]');
  assert.equal(await outcomes("allow: read or write"), '["policy", "policy", "policy"]');

  await using waived = await Session.open({ root: repl.root, allowUnenforced: true });
  await waived.evaluate(agent("deny: read or write", 'read_file("in")'));
  await assert.rejects(waived.evaluate("a()"), /Policy violation/);
});
