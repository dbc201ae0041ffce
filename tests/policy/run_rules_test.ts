import assert from "node:assert/strict";
import { symbi } from "../support/process.ts";
import { type Files, scratchProject, scratchSession } from "../support/project.ts";
import { journalsIn, loopback, manifest, mockProvider, PERMIT_ALL } from "../support/provider.ts";
import { forbid, PAY, SETTINGS, SHOP, valueOf } from "./project.ts";

async function shop(rules: string, more: Files = {}) {
  const repl = await scratchSession({
    ...SHOP,
    ...PERMIT_ALL,
    "symbiont.toml": SETTINGS,
    "policies/a.cedar": rules,
    ...more,
  });
  await repl.run(":load agents");
  return repl;
}

const pay = (...amounts: (number | string)[]) => `[${amounts.map((n) => `tool_call("pay", {amount: ${n}}).status`)}]`;
const on = (action: string) => `action == Action::"${action}"`;

/** Someone who gives these answers in turn. */
function person(...answers: boolean[]) {
  const asked: string[] = [];
  const confirm = (question: string) => (asked.push(question), Promise.resolve(answers.shift() ?? false));
  return { asked, progress() {}, waiting: () => new DisposableStack(), confirm };
}

Deno.test("arguments have their types, and are exact", async () => {
  await using repl = await shop(
    forbid("context.args.amount > 9007199254740992") +
      forbid('context.args.to.isInRange(ip("10.0.0.0/8"))', on("tool_call::ping")) +
      forbid('context.args.file like "customers/*"', on("tool_call::show")),
  );
  assert.deepEqual(await valueOf(repl, pay("9007199254740992", "9007199254740993", '" +9007199254740993"')), [
    "success",
    "denied",
    "denied",
  ]);
  const each = (tool: string, name: string, values: string[]) =>
    valueOf(repl, `map(${JSON.stringify(values)}, v => tool_call("${tool}", {${name}: v}).status)`);
  assert.deepEqual(await each("ping", "to", ["10.1.2.3", "::ffff:10.1.2.3", "::FFFF:a01:203", "11.1.2.3", "fe80::1"]), [
    "denied",
    "denied",
    "denied",
    "success",
    "success",
  ]);
  repl.link("alias", "customers");
  assert.deepEqual(await each("show", "file", ["notes/../customers/ada.txt", "alias/ada.txt", "notes/a.txt"]), [
    "denied",
    "denied",
    "success",
  ]);
});

Deno.test("a function's arguments are typed too, and none can pass for an entity", async () => {
  const calls = [{ rate: 1, codes: [] }, { rate: 0.50004, codes: ["a"] }, { rate: 0.5001, codes: [] }, {
    rate: 1e300,
    codes: [],
  }];
  const forged = { data: { who: { __entity: { type: "Agent", id: "clerk" } } } };
  await using provider = await mockProvider((_, i) =>
    i > 0 ? "done" : { calls: [...calls.map((args): [string, object] => ["tax", args]), ["keep", forged]] }
  );
  await using repl = await shop(
    forbid('context.args.rate.greaterThan(decimal("0.5"))', on("tool_call::tax")) +
      forbid("context.args.data.who != principal", on("tool_call::keep")),
    provider.files(),
  );
  await repl.run("function keep(data: map) { 1 }");
  const denials = await valueOf(repl, 'reason("s", "u", {tools: [tax, keep]}).denials');
  assert.deepEqual(denials.map(({ tool, arguments: args }: never) => [tool, JSON.parse(args).rate]), [
    ["tax", 1],
    ["tax", 0.5001],
    ["tax", 1e300],
    ["keep", undefined],
  ]);
  assert.match(denials[3].reason, /has the key "__entity"/);
  assert.match(
    repl.stderr.at(-2)!,
    /^Warning: In reason\(\): Policy violation: .*"tax": it is forbidden by policies\/a.cedar:1$/,
  );
});

Deno.test("no other way to write a URL or a number gets past a forbid", async () => {
  await using repl = await shop(
    forbid('context.args.url like "https://example.com/admin/*"', on("tool_call::visit")) +
      forbid("context.args.ports.contains(22)", on("tool_call::open")) +
      forbid('context.sums.coin.size.greaterThan(decimal("0.0002"))', on("tool_call::coin")),
    {
      ...manifest("open", '[args.ports]\ntype = "array"\nrequired = true\n[command]\ntemplate = "true"'),
      ...manifest("coin", '[args.size]\ntype = "number"\nrequired = true\n[command]\ntemplate = "true"'),
    },
  );
  const each = (tool: string, name: string, values: string) =>
    valueOf(repl, `join(map(${values}, v => tool_call("${tool}", {${name}: v}).status), " ")`);
  const urls = ["HTTPS://Example.com.:443/admin/", "https://a@example.com/x/../%61dmin/", "https://example.com/%ff"];
  assert.equal(await each("visit", "url", JSON.stringify(urls)), "denied denied success");
  assert.equal(await each("open", "ports", "[[22], [22.0], [22.5]]"), "denied denied success");
  assert.equal(await each("coin", "size", "[0.00004, -0.00004, 0.00004]"), "success success denied");
});

Deno.test("a rule sees the default of an argument that a model leaves out", async () => {
  await using provider = await mockProvider((_, i) =>
    i > 0 ? "done" : { calls: [["tip", {}], ["tip", { amount: 1 }], ["gift", {}], ["gift", {}]] }
  );
  await using repl = await shop(
    forbid("context.args has amount && context.args.amount > 100", on("tool_call::tip")) +
      forbid("context.sums.gift.amount > 100", on("tool_call::gift")),
    provider.files(),
  );
  await repl.run("function tip(amount: int = 500) { 1 }\nfunction gift(amount: int = 60) { 1 }");
  const denied = 'map(reason("s", "u", {tools: [tip, gift]}).denials, each => each.tool)';
  assert.deepEqual(await valueOf(repl, denied), ["tip", "gift"]);
});

Deno.test("a link sheds no label", async () => {
  await using repl = await shop(forbid('context.seen.contains("private")'), {
    "symbiont.toml": '[labels]\nprivate = ["customers/**", "staff/*.txt"]',
    "store/bo.txt": "Bo",
    "inbox/a.txt": "a",
  });
  repl.link("staff", "store");
  repl.link("alias", "customers");
  repl.link("inbox/ada.txt", "../customers/ada.txt");
  const after = (effect: string) => valueOf(repl, `[${effect}, ${pay(1)}][1][0]`);
  const show = (path: string) => `tool_call("show", {file: "${path}"})`;
  for (const effect of [show("inbox"), show("staff/bo.txt"), 'read_file("store/bo.txt")', 'list_files("alias")']) {
    assert.equal(await after(effect), "denied", effect);
  }
  assert.equal(await after(show("notes")), "success");
});

Deno.test("a delegation has its recipient as the resource, or Symbiont's default", async () => {
  for (const resource of ['Agent::"clerk"', 'Resource::"default"']) {
    await using repl = await scratchSession({
      ...SHOP,
      "policies/a.cedar": `permit (principal, ${on("delegate::clerk")}, resource == ${resource});`,
    });
    await repl.run(":load agents");
    assert.equal(await repl.run("desk(1)"), '"denied"', resource);
  }
});

Deno.test("an agent is matched by its name or its id, and a message in either form", async () => {
  await using repl = await shop("");
  const id = /[\da-f-]{36}/.exec(await repl.run("clerk"))![0];
  const outcomes = {
    [`forbid (principal == Agent::"clerk", ${PAY}, resource);`]: ["success", "denied", "denied"],
    [`forbid (principal == Agent::"${id}", ${PAY}, resource);`]: ["success", "denied", "denied"],
    [`forbid (principal == Agent::"00000000-0000-0000-0000-000000000000", action, resource);`]: [
      "denied",
      "success",
      "success",
    ],
    'forbid (principal, action, resource == Agent::"clerk");': ["success", "success", "policy"],
    [`forbid (principal, ${on("delegate::clerk")}, resource);`]: ["success", "success", "policy"],
    [`forbid (principal, ${on("delegate::desk")}, resource);`]: ["success", "success", "success"],
    'forbid (principal == Agent::"desk", action, resource) unless { action == Action::"message" };': [
      "success",
      "success",
      "success",
    ],
  };
  const tried = `[${pay(1)}[0], clerk(1), try { desk(1) } catch (e) { e.code }]`;
  for (const [rule, expected] of Object.entries(outcomes)) {
    repl.write("policies/a.cedar", rule);
    assert.deepEqual(await valueOf(repl, tried), expected, rule);
  }
  repl.write("policies/all.cedar", "");
  const permits = {
    [`permit (principal, ${on("delegate::clerk")}, resource);`]: ["denied", "denied", "denied"],
    [`permit (principal, action, resource) unless { ${on("delegate::clerk")} };`]: ["success", "success", "policy"],
    [`permit (principal, action, resource) unless { ${PAY} };`]: ["denied", "denied", "denied"],
  };
  for (const [rule, expected] of Object.entries(permits)) {
    repl.write("policies/a.cedar", rule);
    assert.deepEqual(await valueOf(repl, tried), expected, rule);
  }
});

Deno.test("the folders for symbi run and for deliveries apply only there", async () => {
  const files = {
    "policies/run/a.cedar": forbid("context.args.amount == 1"),
    "policies/http-input/a.cedar": forbid("context.args.amount == 2"),
  };
  await using repl = await shop(forbid('context.args.amount == 3 && context.seen.contains("untrusted")'), {
    ...files,
    "symbiont.toml": "[http]\nport = 0",
  });
  await repl.run(":webhook add /in desk key-of-the-sender");
  const statuses = async (run: (n: number) => string | Promise<string>) =>
    (await Promise.all([1, 2, 3].map(run))).map((text) => /success|denied/.exec(text)![0]).join();
  assert.equal(await statuses((n) => repl.run(`desk(${n})`)), "success,success,success");
  assert.equal(
    await statuses((n) => symbi(repl.root, ["run", "shop", "--agent", "desk", "--input", `${n}`]).stdout),
    "denied,success,success",
  );
  assert.equal(await statuses((n) => repl.run(`:webhook test /in ${n}`)), "success,denied,denied");
});

Deno.test("a run's tree shares what it has seen, and the next input starts clean", async () => {
  await using server = await loopback(({ url }) =>
    url.endsWith("/a") ? new Response(null, { status: 302, headers: { location: "/b" } }) : new Response("page")
  );
  const fetcher = (name: string, more: string) =>
    manifest(name, `${more}\n[http]\nmethod = "GET"\nurl = "${server.url}"`);
  await using repl = await shop(
    forbid('context.args.amount == 1 && context.seen.contains("untrusted")') +
      forbid('context.args.amount == 2 && context.seen.contains("private")') +
      forbid('context.seen.contains("untrusted")', on("http")),
    {
      ...fetcher("news", ""),
      ...fetcher("ours", "labels = []"),
      "symbiont.toml": `${SETTINGS}[network]\nallow = ["${server.host}"]`,
      "Customers/.b": "",
    },
  );
  repl.link("alias", "customers/ada.txt");
  const seenAfter = {
    "browse()": "untrusted",
    "news()": "untrusted",
    "ours()": "",
    [`http.get("${server.url}/a")`]: "untrusted",
    'try { http.get("https://unlisted.invalid") } catch (e) { 1 }': "",
    'read_file("notes/a.txt")': "",
    'read_file("notes/../customers/ada.txt")': "private",
    'read_file("Customers/.b")': "private",
    'read_file("alias")': "private",
    'list_files("customers")': "private",
    'show("notes")': "",
    'show("customers")': "private",
    "parallel_map([1, 2], n => browse())": "untrusted",
  };
  for (const [first, expected] of Object.entries(seenAfter)) {
    const [, ...statuses] = await valueOf(repl, `[${first}, desk(1), desk(2)]`);
    assert.equal(["untrusted", "private"].filter((_, i) => statuses[i] === "denied").join(), expected, first);
  }
});

Deno.test("a thread keeps its labels, and a later call of one turn sees those of an earlier", async () => {
  await using provider = await mockProvider(({ user }) =>
    user === "both" ? { calls: [["browse", {}], ["pay", { amount: 1 }]] } : "ok"
  );
  await using repl = await shop(forbid('context.seen.contains("untrusted")'), provider.files());
  assert.deepEqual(await valueOf(repl, 'reason("s", "both", {thread: "t"}).denials.map(d => d.tool)'), ["pay"]);
  const after = (thread: string) => valueOf(repl, `[llm_call("hi", {thread: "${thread}"}), clerk(1)][1]`);
  assert.deepEqual([await after("t"), await after("u"), await after("t")], ["denied", "success", "denied"]);
});

Deno.test("counts and sums are of permitted calls, include the one in question, and hold side by side", async () => {
  await using repl = await shop(
    forbid("context.sums.pay.amount > 10 || context.calls.pay > 4") +
      forbid("context.calls.pay == 0", on("tool_call::browse")),
  );
  assert.deepEqual(await valueOf(repl, pay(6, 5, -4, 1, 0, 0, 0)), [
    "success",
    "denied",
    "success",
    "denied",
    "success",
    "success",
    "denied",
  ]);
  assert.deepEqual(await valueOf(repl, pay("9223372036854775807", 1)), ["denied", "success"]);
  assert.equal(await valueOf(repl, 'parallel_map(range(20), n => desk(1)).count(s => s == "success")'), 4);
  assert.deepEqual(await valueOf(repl, '[tool_call("browse").status, clerk(1), tool_call("browse").status]'), [
    "denied",
    "success",
    "success",
  ]);
});

Deno.test("requests, writes and secrets obey a forbid that names them, and no other", async () => {
  await using server = await loopback(() => new Response("page"));
  await using repl = await shop("forbid (principal, action, resource);", {
    "symbiont.toml": `${SETTINGS}"other" = "SYMBI_TEST_OTHER"\n[network]\nallow = ["${server.host}"]`,
    ".env": "SYMBI_TEST_BANK=bank-secret-1\nSYMBI_TEST_OTHER=other-secret-2",
  });
  repl.link("alias", "notes");
  const effects = [
    `http.get("${server.url}")`,
    `http.post("${server.url}", "")`,
    'write_file("a", "")',
    'write_results([1], "alias/b.json")',
    "vault://other",
    "vault://bank/key",
    "vault://bank",
  ];
  const tried = `[${effects.map((each) => `try { let _ = ${each}; "done" } catch (e) { e.code }`)}].join(" ")`;
  assert.equal(await valueOf(repl, tried), "done done done done done done done");
  repl.write(
    "policies/a.cedar",
    forbid('context.host == "127.0.0.1" && context.method == "POST"', on("http")) +
      forbid('context.path like "notes/*"', on("write")) + forbid('context.name == "bank/key"', on("secret")),
  );
  assert.equal(await valueOf(repl, tried), "done policy done policy done policy policy");
});

Deno.test("a call that only an approval would permit asks for one, and no other does", async () => {
  const rules =
    `@id("large")\nforbid (principal, ${PAY}, resource) when { context.args.amount > 100 } unless { context.has_human_approval };
    ${forbid("context.sums.pay.amount > 1000")}`;
  await using repl = await shop(rules);
  const user = person(true, false, true);
  assert.deepEqual(await valueOf(repl, pay(5, 200, 300, 2000, 700), user), [
    "success",
    "success",
    "denied",
    "denied",
    "success",
  ]);
  assert.deepEqual(user.asked.map((text) => /amount: "(\d+)"/.exec(text)![1]), ["200", "300", "700"]);
  const approved = journalsIn(repl.root).flatMap(({ events }) => events.PolicyEvaluated.approved_calls);
  assert.deepEqual(approved.map(({ human_approval }) => human_approval), [false, true, true]);
  assert.match(
    await valueOf(repl, 'tool_call("pay", {amount: 200}).reason'),
    /it needs approval under "large" at policies\/a.cedar:1, and there is no terminal/,
  );
  // Both are asked about before either is counted.
  const both = await valueOf(repl, "parallel_map([600, 600], n => clerk(n))", person(true, true));
  assert.deepEqual(both.sort(), ["denied", "success"]);

  repl.write("policies/a.cedar", `forbid (principal, ${on("write")}, resource) unless { context.has_human_approval };`);
  await repl.run(
    'agent own(n: int) { policy p { deny: pay(amount) if amount > 9 && !context.has_human_approval }\n with { tool_call("pay", {amount: n}).status } }',
  );
  const other = person(true, true, false);
  assert.deepEqual(await valueOf(repl, '[write_file("a", ""), own(9), own(10), own(11)].slice(1)', other), [
    "success",
    "success",
    "denied",
  ]);
  assert.equal(other.asked[0], 'Approval needed: the operator wants to write "a"\n  text: ""');
});

Deno.test("a person sees what would be written, and :why does not say that a refusal was an approval", async () => {
  await using repl = await shop(forbid("!context.has_human_approval", on("write")));
  const user = person(false);
  await assert.rejects(valueOf(repl, 'write_file("out", "figs")', user), /it was not given/);
  assert.match(user.asked[0], /write "out"\n {2}text: "figs"/);
  assert.match(await repl.run(":why"), /Cedar was asked, supposing an approval:/);
});

Deno.test("a denial names the permit that nearly matched, and suggests none that would lift a limit", async () => {
  await using repl = await shop("", { "policies/all.cedar": "" });
  const permit = (rest: string, who = "principal") => `permit (${who}, ${PAY}, resource) ${rest};`;
  const causes = {
    [`@id("small")${permit('when { context.args.currency == "EUR" && // why\n context.args.amount <= 3 }')}`]:
      '(the permit "small" at policies/a.cedar:1 needs { context.args.amount <= 3 })',
    [permit("unless { context.args.amount == 1 || context.args.amount > 3 }")]:
      "(the permit at policies/a.cedar:1 excludes { context.args.amount > 3 })",
    [permit("when { context.args.amount < 99 }", 'principal == Agent::"clerk"')]:
      '(the permit at policies/a.cedar:1 needs { principal == Agent::"clerk" })',
    [permit('when { principal.name == "clerk" }')]: "To allow it, add this",
    'permit (principal, action, resource) when { resource has tool_name && resource.tool_name == "ping" && context.calls.ping < 3 };':
      "To allow it, add this",
  };
  for (const [rule, expected] of Object.entries(causes)) {
    repl.write("policies/a.cedar", rule);
    const reason = await valueOf(repl, 'tool_call("pay", {amount: 9}).reason');
    assert(reason.includes(expected) && reason.includes("add this") === expected.includes("add this"), reason);
  }
});

Deno.test("a chain of thousands of terms means what it says", async () => {
  const terms = (operator: string) =>
    Array.from({ length: 3000 }, (_, i) => `context.args.amount ${operator} ${i * 2}`);
  await using repl = await shop(forbid(`${terms("==").join(" || ")} && false`));
  assert.deepEqual(await valueOf(repl, pay(0, 1, 5996, 5998)), ["denied", "success", "denied", "success"]);
  repl.write("policies/a.cedar", forbid(`if context.args.amount < 0 then false else ${terms("!=").join(" && ")}`));
  assert.deepEqual(await valueOf(repl, pay(-1, 1, 5998)), ["success", "denied", "success"]);
});

Deno.test("symbi policy explain and matrix answer as a run would", () => {
  using project = scratchProject({
    ...SHOP,
    "symbiont.toml": SETTINGS,
    "agents/own.symbi": "agent own() { policy p { deny: browse\n deny: pay(amount) if amount == 7 }\n with { 1 } }",
    "policies/run/a.cedar": forbid("context.args.amount == 2"),
    "policies/a.cedar":
      `permit (principal, action, resource) unless { principal == Agent::"desk" || action == Action::"tool_call::ping" };
      forbid (principal, ${PAY}, resource) when { context.seen.containsAll(["private", "untrusted"]) };
      forbid (principal == Agent::"clerk", ${PAY}, resource) when { context.args.amount > 9 && !context.has_human_approval };`,
  });
  const explain = (line: string) => {
    const { status, stdout, stderr } = symbi(project.root, ["policy", "explain", ...line.split(" ")]);
    return `${status} ${(stdout || stderr.replace(/^Hint.*\n/, "")).split(/[:,\n]/)[0]}`;
  };
  const answers = {
    '--agent clerk --tool pay --args {"amount":2} --seen private': "0 Allowed",
    '--agent clerk --tool pay --args {"amount":2} --seen private --seen untrusted': "1 Denied",
    '--agent clerk --tool pay --args {"amount":2} --under run': "1 Denied",
    '--agent clerk --tool pay --args {"amount":10}': "1 Only with approval",
    '--agent own --tool pay --args {"amount":7}': "1 Denied",
    "--agent clerk --tool show": "0 Allowed",
    "--agent clerk --tool pay": "1 Allowed only",
    "--agent clrek --tool pay": "1 Error",
  };
  for (const [line, expected] of Object.entries(answers)) assert.equal(explain(line), expected, line);
  assert.throws(() => Deno.statSync(`${project.root}/.symbiont`));
  assert.equal(
    symbi(project.root, ["policy", "matrix"]).stdout,
    `        <prompt>  own     clerk   desk
browse  always    never   always  never
pay     if [1]    if [2]  if [3]  never
ping    never     never   never   never
show    always    always  always  never
visit   always    always  always  never

[1] unless context.seen.containsAll(["private", "untrusted"])
[2] unless context.seen.containsAll(["private", "untrusted"])
    unless pay(amount) if amount == 7
[3] unless context.seen.containsAll(["private", "untrusted"])
    unless context.args.amount > 9 && !context.has_human_approval
`,
  );
});
