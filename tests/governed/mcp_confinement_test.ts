/** A server outlasts its call, so the project changes around it. */

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { pathWithOnly, symbiWith } from "../support/confinement.ts";
import { mcpTool, SERVER_COMMAND, SERVER_FILE, serverConfig } from "../support/mcp.ts";
import { isAlive, NO_BUBBLEWRAP, NO_PS, shell, symbi, symbiArguments, until } from "../support/process.ts";
import { type Files, scratchProject } from "../support/project.ts";
import { PERMIT_ALL } from "../support/provider.ts";
import { NO_TERMINAL, openTerminal } from "../support/terminal.ts";
import { withTools } from "../support/tools.ts";

const CONFINED = { ignore: NO_BUBBLEWRAP || NO_PS };

const served = (mark = "unmarked"): Files => ({
  ...PERMIT_ALL,
  ...SERVER_FILE,
  ...serverConfig([...SERVER_COMMAND, mark]),
  ...mcpTool("tally", "", "count"),
  ...mcpTool("peek", '[args.file]\ntype = "text"', "read"),
  ...mcpTool("linger", "", "wait"),
  ...mcpTool("raw", '[args.out]\ntype = "text"'),
});

async function withServer(files: Files = {}) {
  const mark = crypto.randomUUID();
  const tools = await withTools({ ...served(mark), ...files });
  return {
    ...tools,
    isAlive: () => isAlive(mark),
    /** As an editor does that renames. */
    save(name: string, text: string) {
      tools.write("draft", text);
      Deno.renameSync(join(tools.root, "draft"), join(tools.root, name));
    },
  };
}

Deno.test("saving policies, agents and data, a first memory and a new server cost no session", CONFINED, async () => {
  await using tools = await withServer({ "agents/a.symbi": "1", ".env": "A=b", "listed.json": "[]" });
  await tools.run("tally()");
  tools.save("policies/more.cedar", "");
  tools.save("agents/a.symbi", "2");
  tools.save("notes.txt", "fig");
  tools.write(".env", "A=in place");
  await tools.run('memory_write("kept")');
  assert.equal(symbi(tools.root, ["mcp", "add", "other", "--", ...SERVER_COMMAND]).status, 0);
  assert.equal(symbi(tools.root, ["run", "a"]).stdout, "2\n");
  assert.equal(await tools.run('[peek("notes.txt"), peek(".env"), tally()].map(r => r[0].text)'), '["fig", "", "2"]');
  const [{ name }] = Deno.readDirSync(join(tools.root, "data/agents"));
  await assert.rejects(tools.run(`peek("data/agents/${name}/memory.md")`), /no such file/);
  assert.deepEqual([await tools.run(":trust"), tools.stderr], ["No file is held", []]);
});

Deno.test("a server is stopped when a protected file is replaced, which can then be trusted", CONFINED, async () => {
  for (const name of [".env", "symbiont.toml", "main.symbi", "deep/prod.env"]) {
    await using tools = await withServer({ [name]: "" });
    await tools.run("tally()");
    tools.save(name, "# fig");
    await until(() => tools.stderr.length > 0);
    assert.deepEqual([tools.isAlive(), symbi(tools.root, ["trust", name]).stdout], [false, "No file is held\n"]);
    await assert.rejects(
      tools.run("tally()"),
      new RegExp(`protected "${name}", which is new or was replaced. Its session is lost`),
    );
    assert.equal(await tools.run(`peek("${name}")[0].text`), name.endsWith("env") ? '""' : '"# fig"');
  }
});

Deno.test("no call reaches a server that could read a new hidden file, wherever that is", CONFINED, async () => {
  for (const name of ["far/away/.env", "tools/.env", "far/away/id_rsa"]) {
    await using tools = await withServer({ "far/away/notes": "" });
    await tools.run("tally()");
    tools.write(name, "fig");
    await assert.rejects(tools.run(`peek("${name}")`), /it was stopped, to keep it from the protected/);
    assert.equal(await tools.run(`peek("${name}")[0].text`), '""');
  }
});

Deno.test("a call that is under way finishes first, and the server takes no other", CONFINED, async () => {
  await using tools = await withServer({ "prod.env": "" });
  const calls = tools.run(`parallel_map([1, 2], n => {
    if n == 1 { return linger()[0].text }
    while !("saved" in list_files()) { sleep(5ms) }
    try { peek("prod.env") } catch (e) { write_file("go", ""); return "stopped" in e.message }
  })`);
  await until(() => existsSync(join(tools.root, "life")) && tools.read("life").includes("waiting"));
  tools.save("prod.env", "fig");
  tools.write("saved", "");
  assert.equal(await calls, '["done", true]');
  await until(() => !tools.isAlive());
});

Deno.test("a server's error has the hint only if it speaks of a file, in any call", CONFINED, async () => {
  await using tools = await withServer();
  const failure = async (text: string) => {
    const result = { content: [{ type: "text", text }], isError: true };
    return (await tools.call("raw", { out: `{"jsonrpc":"2.0","id":ID,"result":${JSON.stringify(result)}}\n` }))
      .envelope;
  };
  assert.equal((await failure("No such row")).hint, undefined);
  assert.match((await failure("EROFS: /srv/a")).hint, /The server ran confined/);
  const out = '{"jsonrpc":"2.0","id":ID,"result":{"content":[{"type":"text","text":"EROFS"}],"isError":true}}\n';
  await assert.rejects(tools.run(`raw(${JSON.stringify(out)})`), { hint: /The server ran confined/ });
});

Deno.test("a server that needs a path is added with it, and all its tools have it", CONFINED, () => {
  using project = scratchProject({
    ...PERMIT_ALL,
    "listed.json": '[{"name": "count", "inputSchema": {"type": "object"}}]',
  });
  const script = join(project.outside, "server.js");
  Deno.writeTextFileSync(script, SERVER_FILE["tools/server.js"]);
  const add = (...options: string[]) =>
    symbi(project.root, ["mcp", "add", "s", ...options, "--", ...SERVER_COMMAND.with(-1, script)]);
  assert.match(add().stderr, /The server ran confined.* with --read or --write/);
  assert.equal(add("--read", script).status, 0);
  assert.match(symbi(project.root, [], ":tools\ns_count()[0].text").stdout, /mcp, reads ".*\n"1"\n$/);
  assert.equal(symbi(project.root, ["mcp", "sync"]).stdout, "s: 1 tool unchanged\n");
});

Deno.test("without bubblewrap, a folder with a hidden file is refused to a server that is already running", () => {
  using project = scratchProject({ ...served(), ...mcpTool("search", '[args.in]\ntype = "path"'), ".env": "A=b" });
  const { stdout, stderr } = symbiWith(
    project.root,
    { PATH: pathWithOnly(project.outside) },
    'tally()[0].text\nsearch(".")',
  );
  assert.deepEqual([stdout, /which no tool may read/.test(stderr)], ['"1"\n', true], stderr);
});

for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
  Deno.test(`${signal} ends a busy script and its server, and leaves nothing behind`, { ignore: NO_PS }, async () => {
    const mark = crypto.randomUUID();
    using project = scratchProject({
      ...served(mark),
      "symbiont.toml": '[limits]\ntimeout = "1h"',
      "main.symbi": 'function spin() { while true {} }\ntally(); print("busy"); spin()',
    });
    const child = spawn(Deno.execPath(), symbiArguments(["run", "main.symbi"]), { cwd: project.root });
    using _lastResort = { [Symbol.dispose]: () => child.kill("SIGKILL") };
    assert.equal(String(await once(child.stderr, "data")), "busy\n");
    child.kill(signal);
    assert.deepEqual(await once(child, "close", { signal: AbortSignal.timeout(60_000) }), [null, signal]);
    await until(() => !isAlive(mark));
    assert.deepEqual([".vscode", "data"].filter((name) => existsSync(join(project.root, name))), []);
    project.write("later.symbi", "");
    assert.equal(symbi(project.root, ["trust"]).stdout, "No file is held\n");
  });
}

Deno.test("closing the terminal leaves nothing of its server behind", { ignore: NO_TERMINAL }, async () => {
  using project = scratchProject(served());
  {
    await using terminal = await openTerminal(project.root);
    await terminal.type("tally()[0].text\r", '"1"\nsymbi>');
    assert(existsSync(join(project.root, "data")));
  }
  await until(() => !existsSync(join(project.root, "data")));
});

Deno.test("nor does a reader of the output that has gone", () => {
  using project = scratchProject({ ...served(), "main.symbi": 'tally(); while true { print("more") }' });
  assert.equal(shell(project.root, "symbi run main.symbi 2>&1 | head -1").stdout, "more\n");
  assert(!existsSync(join(project.root, "data")));
});
