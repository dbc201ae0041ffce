import assert from "node:assert/strict";
import { scratchSession } from "../support/project.ts";
import { ECHO, manifest, PERMIT_ALL, TOUCH } from "../support/provider.ts";

const FETCH = manifest(
  "fetch",
  '[tool.cedar]\nresource = "Tool::Fetch"\naction = "execute"\n[command]\ntemplate = "true"',
);

/** The status, or the reason of a denial. */
async function verdict(repl: Awaited<ReturnType<typeof scratchSession>>, call = '"touch"') {
  return JSON.parse(await repl.run(`let r = tool_call(${call}); r.reason ?? r.status`));
}

Deno.test("a tool is denied until the permit that the denial prints is added, from the next input on", async () => {
  await using repl = await scratchSession({ ...TOUCH, ...ECHO });
  const reason = await verdict(repl);
  assert.match(reason, /^Policy violation: the operator may not call the tool "touch": no rule permits it\./);
  assert.throws(() => repl.read("ran"));
  repl.write("policies/repl/mine.cedar", `// mine\n${/permit \(.*/.exec(reason)![0]}`);
  assert.equal(await verdict(repl), "success");
  assert.match(await repl.run(":why"), /^Allowed: .* permitted by policies\/repl\/mine.cedar:2\n/);
  assert.match(await verdict(repl, '"echo", {text: "a"}'), /no rule permits it/);
  await repl.run('agent A {}; behavior Try { steps { return tool_call("touch").status } }');
  await repl.run(":agent start A");
  assert.equal(await repl.run(":agent execute A Try"), '"denied"');
  assert.match(await repl.run(":why"), /^Denied: agent "A" may not[^]*principal\.name == "A"/);
});

Deno.test("the printed permit keeps an odd name as text", async () => {
  await using repl = await scratchSession();
  const call = String.raw`"a\"); permit (principal, action, resource); //\n\u{1b}"`;
  await verdict(repl, call);
  repl.write("policies/a.cedar", /This would allow it:\n(.*)/.exec(await repl.run(":why"))![1]);
  assert.equal(await verdict(repl, call), "error");
  assert.match(await verdict(repl, '"other"'), /no rule permits it/);
});

Deno.test("a denial names its forbid by file and line, among many and past commented copies", async () => {
  const forbid = (name: string) => `forbid (principal, action == Action::"tool_call::${name}", resource);`;
  const rules = [`// é ${forbid("touch")}`, ...[..."abcdefghijk"].map(forbid), forbid("touch")];
  await using repl = await scratchSession({
    ...TOUCH,
    ...PERMIT_ALL,
    "policies/no.CEDAR": `\uFEFF${rules.join("\r\n")}`,
  });
  assert.match(await verdict(repl), /it is forbidden by policies\/no.CEDAR:13$/);
  assert.deepEqual(
    (await repl.run(":policy")).match(/(?<=^policies\/no.CEDAR:)\d+/gm),
    rules.slice(1).map((_, i) => String(i + 2)),
  );
});

Deno.test("what cannot be read, parsed or evaluated denies", async () => {
  const faults = {
    "// é\n\nforbid (principal, action resource);": /cannot be used: policies\/b.cedar:3 does not parse/,
    "forbid (principal == ?principal, action, resource);": /has a template/,
    '[{"name": "x"}]': /neither Cedar nor a JSON list/,
    "forbid (principal, action, resource) when { context.missing };":
      /b.cedar:1:45: context has no attribute "missing"/,
    [`forbid (principal, action, resource) when { ${"(".repeat(200)}true${")".repeat(200)} };`]: /nests brackets/,
    [`forbid (principal, action, resource) when { 1 < ${"1 + ".repeat(1000)}1 };`]: /nested too deep/,
    [`forbid (principal, action, resource) when { ${"if false then true else ".repeat(1000)}true };`]:
      /nested too deep/,
    [`forbid (principal, action, resource) ${"when { true } ".repeat(1000)};`]: /nested too deep/,
    'forbid (principal, action, resource) when { context.message == "a" };':
      /the forbid at policies\/b.cedar:1 cannot be evaluated/,
  };
  await using repl = await scratchSession({ ...TOUCH, ...PERMIT_ALL });
  for (const [text, reason] of Object.entries(faults)) {
    repl.write("policies/b.cedar", text);
    assert.match(await verdict(repl), reason);
  }
  repl.write("policies/b.cedar", "");
  repl.link("policies/c.cedar", "gone");
  assert.match(await verdict(repl), /Cannot read "policies\/c.cedar"/);
  assert.match(await repl.run(":policy"), /^Broken, so everything is denied/);
  assert.throws(() => repl.read("ran"));
});

Deno.test("either encoding permits, and either forbids", async () => {
  const [old, own] = ['action == Action::"tool_call::fetch"', 'action == Tool::Fetch::Action::"execute"'];
  const rule = (effect: string, action: string) =>
    `${effect} (principal, ${action}, resource) when { resource.tool_name == "fetch" };`;
  await using repl = await scratchSession(FETCH);
  for (const [permitted, forbidden] of [[old, own], [own, old]]) {
    repl.write("policies/a.cedar", rule("permit", permitted));
    assert.equal(await verdict(repl, '"fetch"'), "success");
    repl.write("policies/a.cedar", rule("permit", permitted) + rule("forbid", forbidden));
    assert.match(await verdict(repl, '"fetch"'), /forbidden/);
  }
});

Deno.test("rules see capabilities and normalised arguments, in the JSON form and a configured folder too", async () => {
  const source = `permit (principal, action, resource) when {
    principal.capabilities.contains("count") && context.invocation.arguments.n == "5" && context.invocation.resolved.argv.contains("5")
  };`;
  await using repl = await scratchSession({
    ...manifest("count", '[args.n]\ntype = "integer"\nmax = 5\nclamp = true\n[command]\ntemplate = "echo {n}"'),
    "symbiont.toml": '[policy]\npolicy_dir = "rules"',
    "rules/a.cedar": JSON.stringify([{ name: "on", source, active: true }, {
      name: "off",
      source: "broken",
      active: false,
    }]),
  });
  await repl.run(
    'agent A { capabilities = ["count"] }; behavior Try { steps { return map([4, 9], n => tool_call("count", {n: n}).status) } }',
  );
  await repl.run(":agent start A");
  assert.equal(await repl.run(":agent execute A Try"), '["denied", "success"]');
  assert.equal(await repl.run("Try()"), '["denied", "denied"]');
});
