import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { canonicalJson } from "../../lib/bridge/journal/canonical.ts";
import { verifyingKey } from "../../lib/bridge/journal/keys.ts";
import { inspect } from "../../lib/bridge/journal/verify.ts";
import { CHECKOUT, lacks, symbi, symbiArguments, until } from "../support/process.ts";
import { scratchProject, scratchSession } from "../support/project.ts";
import { journalsIn, mockProvider, never, PERMIT_ALL, PERMIT_MESSAGES, TOUCH } from "../support/provider.ts";

const OPENING = ["Started", "DirectInferenceRequested"];

function start(cwd: string, input: string) {
  const child = spawn(Deno.execPath(), symbiArguments([]), { cwd, stdio: ["pipe", "ignore", "inherit"] });
  child.stdin.end(input);
  return { child, exited: once(child, "close").then(([status]) => status) };
}

Deno.test("canonical JSON sorts keys by their UTF-8 bytes", () => {
  assert.equal(
    canonicalJson({ "😀": 1, "\uFFFD": [{ b: null, a: "\n\uD800" }], 10: 0, 9: 0 }),
    '{"10":0,"9":0,"\uFFFD":[{"a":"\\n\uFFFD","b":null}],"😀":1}',
  );
});

Deno.test("the signed start is on disk before the request arrives, and :audit refers to it", async () => {
  let seen: string[] = [];
  await using provider = await mockProvider(() => (seen = journalsIn(repl.root)[0].kinds, "secret reply"));
  await using repl = await scratchSession(provider.files());
  await repl.run('llm_call("secret prompt")');
  assert.deepEqual(seen, OPENING);
  const [{ path, kinds, events }] = journalsIn(repl.root);
  assert.deepEqual(kinds, [...OPENING, "DirectInferenceResponseReceived", "DirectInferenceFinished", "Terminated"]);
  const { entries: [{ audit, ...entry }], omitted } = JSON.parse(await repl.run(":audit"));
  assert.deepEqual([entry, omitted], [{
    agent_id: events.Started.agent_id,
    operation: "llm_call",
    call_id: events.DirectInferenceRequested.call_id,
  }, 0]);
  assert.deepEqual([audit.path, path.split("/").at(-1)], [path, `${entry.agent_id}.${audit.run_id}.jsonl`]);
  const text = Deno.readTextFileSync(path);
  assert(!text.includes("secret"));
  for (const line of text.trimEnd().split("\n")) assert.equal(canonicalJson(JSON.parse(line)), line);
  const modes = [dirname(path), path, join(dirname(path), "audit-signing.key")].map((each) =>
    Deno.statSync(each).mode! & 0o777
  );
  assert.deepEqual(modes, [0o700, 0o600, 0o600]);

  const { status, stdout } = symbi(repl.root, [
    "audit",
    "inspect",
    path,
    "--run-id",
    audit.run_id,
    "--public-key",
    audit.public_key,
  ]);
  const { journal_complete, terminal_reason, effects } = JSON.parse(stdout);
  assert.deepEqual([status, journal_complete, terminal_reason, effects[0].outcome], [
    0,
    true,
    "Completed",
    "result_recorded",
  ]);
  assert.equal(symbi(repl.root, ["audit", "inspect", path, "--public-key", "11".repeat(32)]).status, 1);
  assert.equal(symbi(repl.root, ["audit", "inspect", path, "--run-id", crypto.randomUUID()]).status, 1);
  assert.match(
    symbi(repl.root, ["audit", "list"]).stdout,
    /\n\S+ +[\da-f]{8} +<prompt> +llm_call +Completed +\.symbiont\/governed\//,
  );
});

Deno.test("with an unusable journal folder, nothing is sent or run", async () => {
  await using provider = await mockProvider(() => "x");
  const spoilers: ((folder: string, outside: string) => void)[] = [
    (folder) => Deno.writeTextFileSync(folder, ""),
    (folder, outside) => Deno.symlinkSync(outside, folder),
    (folder) => (Deno.mkdirSync(folder), Deno.chmodSync(folder, 0o777)),
    (
      folder,
    ) => (Deno.mkdirSync(folder, { mode: 0o700 }),
      Deno.writeTextFileSync(`${folder}/audit-signing.key`, "short", { mode: 0o600 })),
    (
      folder,
    ) => (Deno.mkdirSync(folder, { mode: 0o700 }),
      Deno.writeTextFileSync(`${folder}/audit-signing.key`, "k".repeat(32), { mode: 0o644 })),
  ];
  for (const spoil of spoilers) {
    await using repl = await scratchSession({
      ...provider.files(),
      ...PERMIT_ALL,
      ...TOUCH,
      ".symbiont/.gitignore": "*",
    });
    spoil(join(repl.root, ".symbiont/governed"), repl.outside);
    for (
      const call of ['llm_call("a")', 'reason("s", "u")', 'tool_call("touch")', 'send_to(spawn_agent("a", "s"), "m")']
    ) {
      await assert.rejects(repl.run(call), { code: "audit", message: /^Required DSL audit initialization failed/ });
    }
    assert.throws(() => repl.read("ran"));
  }
  assert.equal(provider.heard.length, 0);
});

Deno.test("a journal that is changed under a run stops it before its next effect", async () => {
  await using provider = await mockProvider(() => {
    Deno.writeTextFileSync(journalsIn(repl.root)[0].path, "x", { append: true });
    return { calls: [["touch", {}]] };
  });
  await using repl = await scratchSession({ ...provider.files(), ...PERMIT_ALL, ...TOUCH });
  await assert.rejects(repl.run('reason("s", "u")'), { code: "audit", message: /something else has changed it/ });
  assert.throws(() => repl.read("ran"));
});

Deno.test("changing, dropping or reordering any line fails verification", async () => {
  await using provider = await mockProvider(() => "x");
  await using repl = await scratchSession(provider.files());
  await repl.run('llm_call("a"); llm_call("b")');
  const [{ audit }, other] = JSON.parse(await repl.run(":audit")).entries;
  const linesOf = (path: string) => Deno.readTextFileSync(path).split(/(?<=\n)/);
  const lines = linesOf(audit.path);
  const key = verifyingKey(audit.public_key);
  const state = (text: string) => {
    try {
      return inspect(new TextEncoder().encode(text), key, audit.run_id).inspection.journal_complete
        ? "complete"
        : "incomplete";
    } catch {
      return "invalid";
    }
  };
  const whole = lines.join("");
  assert.equal(state(whole), "complete");
  for (let at = 0; at < whole.length - 1; at += at < whole.length - 120 ? 7 : 1) {
    assert.equal(
      state(whole.slice(0, at) + String.fromCharCode(whole.charCodeAt(at) ^ 1) + whole.slice(at + 1)),
      "invalid",
      `byte ${at}`,
    );
  }
  lines.forEach((line, i) => {
    assert.equal(state(lines.toSpliced(i, 1).join("")), i === lines.length - 1 ? "incomplete" : "invalid");
    assert.equal(state(lines.toSpliced(i, 0, line).join("")), "invalid");
    assert.equal(state(lines.with(i, linesOf(other.audit.path)[i]).join("")), "invalid");
    if (i > 0) assert.equal(state(lines.toSpliced(i - 1, 2, line, lines[i - 1]).join("")), "invalid");
  });
  assert.deepEqual([state(""), state(whole.slice(0, -1)), state(`${whole}x`)], ["invalid", "incomplete", "incomplete"]);

  assert.equal(symbi(repl.root, ["audit", "verify"]).status, 0);
  Deno.writeTextFileSync(audit.path, whole.replace("llm_call", "llm_cell"));
  const { status, stdout } = symbi(repl.root, ["audit", "verify"]);
  assert.equal(status, 1);
  assert.match(
    stdout,
    /is invalid: line 1 has a signature that does not match\n2 journals: 1 complete, 0 incomplete, 1 invalid/,
  );
});

Deno.test("a kill in mid-call leaves a valid, incomplete journal", async () => {
  await using provider = await mockProvider(never);
  using project = scratchProject(provider.files());
  const { child, exited } = start(project.root, 'llm_call("a")\n');
  await until(() => provider.heard.length === 1);
  child.kill("SIGKILL");
  await exited;
  const [{ path, kinds }] = journalsIn(project.root);
  assert.deepEqual(kinds, OPENING);
  assert.equal(symbi(project.root, ["audit", "verify"]).status, 2);
  const { status, stdout } = symbi(project.root, ["audit", "inspect", path]);
  assert.deepEqual([status, JSON.parse(stdout).effects[0].outcome], [2, "unknown"]);
});

Deno.test("what a kill can leave is harmless: an empty journal is incomplete, and a draft is cleared", async () => {
  await using repl = await scratchSession();
  await repl.run('tool_call("a")');
  const [{ path }] = journalsIn(repl.root);
  Deno.writeTextFileSync(path.replace(/[^.]+\.jsonl$/, `${crypto.randomUUID()}.jsonl`), "");
  const { status, stdout } = symbi(repl.root, ["audit", "verify"]);
  assert.deepEqual([status, /1 complete, 1 incomplete, 0 invalid/.test(stdout)], [2, true]);

  for (const folder of [".", ".symbiont/governed"]) repl.write(`${folder}/.symbi-draft`, "half");
  await repl.run('tool_call("a"); write_file("a.txt", "whole")');
  assert.deepEqual(readdirSync(repl.root, { recursive: true }).filter((name) => name.includes("draft")), []);
});

Deno.test("a signing key that is lost is not replaced, and nothing is done without it", async () => {
  await using repl = await scratchSession({ ...TOUCH, ...PERMIT_ALL });
  await repl.run('tool_call("a")');
  Deno.removeSync(`${repl.root}/.symbiont/governed/audit-signing.key`);
  await assert.rejects(repl.run("touch()"), { message: /signing key .* is missing/, hint: /Put the key back/ });
  assert.deepEqual(readdirSync(repl.root).sort(), [".symbiont", "policies", "tools"]);
});

Deno.test("each journal names its run and that run's parent, and audit list groups them", async () => {
  await using repl = await scratchSession({ ...TOUCH, ...PERMIT_ALL });
  await repl.run("agent inner() { with { touch() } }; agent outer() { with { inner() } }");
  for (const input of ["touch(); outer()", "touch()"]) await repl.run(input);
  const [own, message, tool, later] = journalsIn(repl.root).map(({ events }) => events.Started.execution_context);
  assert.deepEqual([message.parent_run, tool.parent_run], [own.run, message.run]);
  assert.deepEqual([own, message, tool, later].map(({ root_run }) => root_run), [own.run, own.run, own.run, later.run]);
  const groups = symbi(repl.root, ["audit", "list"]).stdout.split(/^Run /m).slice(1);
  assert.deepEqual(groups.map((text) => [text.split("\n")[0], text.match(/\.jsonl/g)!.length]), [
    [own.run, 3],
    [later.run, 1],
  ]);
});

Deno.test("processes share a new project, and each waits for the message that it sent", async () => {
  await using provider = await mockProvider(({ user }) =>
    new Promise((resolve) => setTimeout(resolve, user === "last" ? 300 : 0, "x"))
  );
  using project = scratchProject({ ...provider.files(), ...PERMIT_MESSAGES });
  const input = 'parallel_map(range(9), n => llm_call("a"))\nsend_to(spawn_agent("a", "s"), "last")\n';
  assert.deepEqual(await Promise.all([1, 2, 3].map(() => start(project.root, input).exited)), [0, 0, 0]);
  assert.match(symbi(project.root, ["audit", "verify"]).stdout, /^30 journals: 30 complete/);
  assert(journalsIn(project.root).every(({ events }) => events.Terminated.reason === "Completed"));
});

Deno.test("a version 2 journal from an earlier release still verifies", () => {
  const { run_id, public_key } = JSON.parse(
    Deno.readTextFileSync(`${CHECKOUT}tests/fixtures/journal_v2.reference.json`),
  );
  const { inspection } = inspect(
    Deno.readFileSync(`${CHECKOUT}tests/fixtures/journal_v2.jsonl`),
    verifyingKey(public_key),
    run_id,
  );
  assert.deepEqual([inspection.terminal_reason, inspection.requires_reconciliation, inspection.effects.length], [
    "Completed",
    false,
    1,
  ]);
});

const NO_OPENSSL = lacks("openssl", /^OpenSSL [3-9]/, "version");

Deno.test("openssl verifies a line by the manual's own commands", { ignore: NO_OPENSSL }, async () => {
  await using repl = await scratchSession();
  const audit = JSON.parse(JSON.parse(await repl.run('to_json(tool_call("é", {}).audit)')));
  const [, script] = /```sh\n([^`]*openssl[^`]*)```/.exec(Deno.readTextFileSync(`${CHECKOUT}docs/reference/audit.md`))!;
  const env = { PATH: Deno.env.get("PATH"), JOURNAL: audit.path, KEY: audit.public_key };
  const verify = () => spawnSync("sh", ["-ec", script], { cwd: repl.outside, env, encoding: "utf8" });
  assert.equal(verify().stdout, "Signature Verified Successfully\n");
  Deno.writeTextFileSync(audit.path, Deno.readTextFileSync(audit.path).replaceAll('"version":2', '"version":3'));
  assert.notEqual(verify().status, 0);
});
