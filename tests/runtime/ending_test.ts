/** How runs end: what is allowed to finish, what is cut off, and what the exit status says. */

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { pathWithOnly } from "../support/confinement.ts";
import { isAlive, NO_PS, symbi, symbiArguments, until } from "../support/process.ts";
import { scratchProject, scratchSession } from "../support/project.ts";
import { manifest, PERMIT_ALL } from "../support/provider.ts";

/** Between its debit and its credit, it waits for the file `go`. */
const TRANSFER = {
  ...PERMIT_ALL,
  ...manifest("transfer", '[command]\ntemplate = "sh transfer.sh {_scan_id}"'),
  "transfer.sh": "echo $1 > mark; mv mark debit; until [ -e go ]; do sleep 0.01; done; touch credit",
};
const AFTER_DEBIT = 'while !("debit" in list_files()) { sleep(5ms) }';

Deno.test("a tool that has started finishes when a sibling fails, and nothing is started after it", async () => {
  await using repl = await scratchSession(TRANSFER);
  const failing = assert.rejects(
    repl.run(`parallel_map([1, 2], n => {
      if n == 1 { transfer(); write_file("later", "") } else { ${AFTER_DEBIT}; print("failing"); throw "no" }
    })`),
    { message: "no" },
  );
  await until(() => repl.stderr.includes("failing"));
  repl.write("go", "");
  await failing;
  assert.deepEqual(["credit", "later"].map((name) => existsSync(`${repl.root}/${name}`)), [true, false]);
  assert.equal(symbi(repl.root, ["audit", "verify"]).status, 0);
  assert.match(symbi(repl.root, ["audit", "list"]).stdout, /tool_call +Completed/);
});

Deno.test(
  "a tool that the operator cuts off is named, by the error and by audit verify",
  { ignore: NO_PS },
  async () => {
    await using repl = await scratchSession(TRANSFER);
    const operator = new AbortController();
    const cancelled = repl.run("transfer()", { signal: operator.signal });
    await until(() => existsSync(`${repl.root}/debit`));
    operator.abort();
    await assert.rejects(cancelled, /Cancelled. This cut off the tool "transfer", which may have done part/);
    assert(!isAlive(repl.read("debit")));
    const { status, stdout } = symbi(repl.root, ["audit", "verify"]);
    assert.deepEqual([status, /transfer/.test(stdout)], [2, true]);
  },
);

Deno.test("a tool that a deadline cuts off is named in the error that the caller catches", async () => {
  await using repl = await scratchSession(TRANSFER);
  await repl.run("agent payer() { with timeout = 1h { transfer() } }");
  // Loading the policy engine must not use up the time.
  repl.write("go", "");
  await repl.run("payer()");
  Deno.removeSync(`${repl.root}/go`);
  await repl.run("agent payer() { with timeout = 1500ms { transfer() } }");
  assert.match(await repl.run("try { payer() } catch (e) { e.message }"), /timeout.*cut off the tool ..transfer/);
});

Deno.test("a race that is won still tells of a loser's tool that was cut off", async () => {
  await using repl = await scratchSession(TRANSFER);
  await repl.run(`agent payer(x) { with timeout = 3s { transfer() } }
    agent quick(x) { capabilities = [data_read] with { ${AFTER_DEBIT}; return "won" } }`);
  assert.equal(await repl.run('race(["payer", "quick"].map(name => ({agent: name, message: 1})))'), '"won"');
  assert.match(repl.stderr.join(), /lost a race.*cut off the tool "transfer"/);
});

Deno.test("stopping an agent cancels the messages that it is working on", async () => {
  await using repl = await scratchSession(PERMIT_ALL);
  await repl.run('agent slow(x) { with { print("begun"); sleep(1h) } }');
  for (const input of [":agent start slow", 'send_to("slow", 1)']) await repl.run(input);
  await until(() => repl.stderr.includes("begun"));
  await repl.run(":agent stop slow");
  assert.equal(repl.stderr[1], 'Warning: The message to "slow" failed. Cancelled: the agent was stopped');
});

for (
  const [signal, isBare] of [["SIGTERM", false], ["SIGKILL", false], ["SIGTERM", true], ["SIGKILL", true]] as const
) {
  const machine = isBare ? ", without bubblewrap" : "";
  Deno.test(`a tool does not outlive a symbi that gets ${signal}${machine}`, { ignore: NO_PS }, async () => {
    using project = scratchProject(TRANSFER);
    const env = { ...Deno.env.toObject(), ...isBare && { PATH: pathWithOnly(project.outside, "sh", "mv", "sleep") } };
    const child = spawn(Deno.execPath(), symbiArguments([]), { cwd: project.root, env });
    child.stdin.end(`parallel_map([1, 2], n => { if n == 1 { transfer() } else { ${AFTER_DEBIT}; print("now") } })`);
    await once(child.stderr, "data");
    child.kill(signal);
    await once(child, "close");
    await until(() => !isAlive(project.read("debit")));
    assert.equal(symbi(project.root, ["audit", "verify"]).status, 2);
  });
}

Deno.test("the end of piped input waits for background work, and the exit status tells whether it was done", () => {
  using project = scratchProject(PERMIT_ALL);
  const after = (...inputs: string[]) => {
    const source = `agent A {}; agent failing(x) { with { throw "no" } }
      behavior Nap { input { time: duration } steps { sleep(time); 7 } }; behavior Fail { steps { sleep(5ms); 1 / 0 } }
      :agent start A`;
    const { status, stderr } = symbi(project.root, [], [source, ...inputs].join("\n"));
    return `${status} ${stderr.split("\n")[0]}`;
  };
  assert.equal(after(":agent execute --background A Nap 2500ms"), "0 [A] Nap finished: 7");
  assert.equal(after(":agent execute --background A Fail"), "1 [A] Fail failed.");
  assert.equal(after('send_to("failing", 1)'), '1 Warning: The message to "failing" failed. no');
  const endless = ":agent execute --background A Nap 1d";
  assert.equal(after(endless, ":quit"), "1 [A] Nap ended. Cancelled: the session ended");
  assert.equal(after(endless, ":agent pause A"), "1 [A] Nap ended. Cancelled: the session ended");
  assert.equal(after(endless, ":agent stop A"), "0 [A] Nap ended. Cancelled: the agent was stopped");
});

Deno.test("symbi run exits 1 if its agent returns an error value", () => {
  using project = scratchProject({ "a.symbi": 'agent a(x) { with { return x ? 1 : error("refused") } }' });
  const run = (input: string) => symbi(project.root, ["run", "a.symbi", "--input", input]);
  assert.deepEqual([run("true").status, run("false").status], [0, 1]);
  assert.match(run("false").stdout, /refused/);
});
