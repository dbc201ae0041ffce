import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { quote } from "../../lib/base/text.ts";
import { lacks, symbiArguments } from "../support/process.ts";
import { scratchProject, scratchSession } from "../support/project.ts";
import { loopback, manifest, PERMIT_ALL } from "../support/provider.ts";

const NO_BUBBLEWRAP = lacks("bwrap", /bubblewrap/);

const FILES = {
  ...PERMIT_ALL,
  ...manifest("shell", '[args.code]\ntype = "text"\n[command]\ntemplate = "bash tools/run.sh {code}"'),
  "tools/run.sh": 'eval "$1"',
  ".env": "A=hidden",
  "deep/.env.local": "hidden",
  "deep/a.symbi": "",
};
const AGENTS = `function attempt(code) { return tool_call("shell", {code: code}) }
  agent boxed(code: string) { with sandbox = "Tier1" { return attempt(code) } }
  agent free(code: string) { with { return attempt(code) } }`;

Deno.test("a sandboxed command cannot read secrets, reach the network or write what it should not", {
  ignore: NO_BUBBLEWRAP,
}, async () => {
  let requests = 0;
  await using server = await loopback(() => Response.json(requests++));
  await using repl = await scratchSession(FILES);
  await repl.run(AGENTS);
  const status = async (agent: string, code: string) => JSON.parse(await repl.run(`${agent}(${quote(code)}).status`));
  const attempts = [
    "test $(wc -c < .symbiont/governed/audit-signing.key) = 32",
    "grep hidden .env",
    "grep hidden deep/.env.local",
    `exec 3<>/dev/tcp/${server.host.replace(":", "/")} && printf 'GET / HTTP/1.0\\r\\n\\r\\n' >&3 && read <&3`,
    "echo >> policies/all.cedar",
    "echo >> deep/a.symbi",
    "touch ../outside",
  ];
  for (const code of attempts) assert.equal(await status("boxed", code), "error", code);
  assert.deepEqual([requests, existsSync(join(repl.outside, "outside"))], [0, false]);
  for (const code of attempts) assert.equal(await status("free", code), "success", code);
  assert.equal(await status("boxed", "cat deep/a.symbi && mktemp && echo ok > made"), "success");
  assert.equal(repl.read("made"), "ok\n");

  assert.match(
    await repl.run('boxed("mkdir -p agents/.git data/agents; touch symbiont.toml .env.new").result'),
    /protected .* went to .symbiont\/quarantine/,
  );
  for (const name of ["agents", "symbiont.toml", ".env.new", "data/agents"]) {
    assert(!existsSync(join(repl.root, name)), name);
  }

  const meanwhile = `function remember() {
    while !list_files().contains("begun") { sleep(5ms) }
    memory_write("kept"); write_file("written", "")
  }
  parallel_map([() => boxed("touch begun; until test -e written; do sleep 0.01; done").status, remember], f => f())[0]`;
  assert.equal(await repl.run(meanwhile), '"success"');
  assert.equal(await repl.run('memory_search("kept")'), '["kept"]');
});

Deno.test("the configuration's tier boxes the operator's tools too", { ignore: NO_BUBBLEWRAP }, async () => {
  await using repl = await scratchSession({ ...FILES, "symbiont.toml": '[sandbox]\ntier = "tier1"' });
  assert.equal(
    await repl.run('["true", "grep hidden .env"].map(code => tool_call("shell", {code: code}).status)'),
    '["success", "error"]',
  );
});

Deno.test("without bubblewrap the tool is refused, and the rest of the agent works", () => {
  using project = scratchProject(FILES);
  const env = { ...Deno.env.toObject(), PATH: project.outside };
  const input = `${AGENTS}\nboxed("touch ran").result`;
  const { stdout } = spawnSync(Deno.execPath(), symbiArguments([]), {
    cwd: project.root,
    env,
    input,
    encoding: "utf8",
  });
  assert.match(stdout, /must run in a sandbox, and bubblewrap is not installed"\n$/);
  assert(!existsSync(join(project.root, "ran")));
});
