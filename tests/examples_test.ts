import assert from "node:assert/strict";
import { CHECKOUT, symbi, until } from "./support/process.ts";
import { EXAMPLES, scratchProject } from "./support/project.ts";
import { now, SECRET, serverIn, SIGNERS } from "./support/webhooks.ts";

for (const { name } of Deno.readDirSync(`${CHECKOUT}examples`)) {
  Deno.test(`examples/${name} is checked, formatted and tested, with no key`, () => {
    const run = (...args: string[]) => symbi(`${CHECKOUT}examples/${name}`, args, "", ["--allow-read=."]);
    assert.match(run("check", ".").stdout, /: 0 errors, 0 warnings/);
    assert.equal(run("fmt", "--check", ".").status, 0);
    assert.match(run("test").stdout, /passed, 0 failed/);
  });
}

Deno.test("the help desk takes a signed ticket", async () => {
  using project = scratchProject(EXAMPLES);
  const config = "examples/helpdesk/symbiont.toml";
  project.write(config, `${project.read(config)}[http]\nport = 0`);
  project.write("examples/helpdesk/.env", `HELPDESK_SECRET=${SECRET}`);
  const root = `${project.root}/examples/helpdesk`;
  await using server = await serverIn(root);
  const body = '{"id": 7, "text": "The toaster is smoking"}';
  const headers = await SIGNERS.standard(body, SECRET, now(), "first");
  const response = await fetch(new URL("/hooks/tickets", server.url), { method: "POST", headers, body });
  await response.body?.cancel();
  assert.equal(response.status, 202);
  await until(() => /^Status +completed/m.test(symbi(root, ["runs", "show"]).stdout));
  assert.match(symbi(root, ["runs", "show"]).stdout, /✓ tool page\(ticket: "7"\)/);
});

Deno.test("the injected page is obeyed, and only the rule over the run stops the mail", () => {
  using project = scratchProject(EXAMPLES);
  const [root, policy] = [`${project.root}/examples/injection`, "examples/injection/policies/assistant.cedar"];
  project.write(policy, project.read(policy).replace(/@id\("no-leak"\)[^;]*;/, ""));
  assert.match(symbi(root, ["test"]).stdout, /audit@acme.example[^]*1 passed, 1 failed/);
});

Deno.test("the sales agent writes its report", () => {
  using project = scratchProject(EXAMPLES);
  const input =
    ":load examples/sales/agent.symbi\n:agent start Analyst\n:agent execute Analyst Report examples/sales/orders.csv\n";
  assert.equal(symbi(project.root, [], input).status, 0);
  assert.deepEqual(project.read("results/regions.md").split("\n").slice(2), [
    "| West | 1 | 1249.0 |",
    "| North | 2 | 102.0 |",
    "| South | 2 | 61.7 |",
    "",
  ]);
});
