import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { Debugging } from "../support/debugging.ts";
import { isAlive, NO_BUBBLEWRAP, NO_PS, until } from "../support/process.ts";
import { ECHO, journalsIn, manifest, mockProvider, PERMIT_ALL, TOUCH } from "../support/provider.ts";

const MAIN = { program: "main.symbi" };
const ignore = NO_BUBBLEWRAP;

Deno.test("an uncaught error stops where it arose, and one that is caught does not", async () => {
  await using dap = new Debugging({
    "main.symbi": `function share(total, people) {
  return total / people
}
try { share(1, 0) } catch (e) { print("caught") }
parallel_map([0], (n) => share(2, n))`,
  });
  await dap.begin(MAIN);
  const { reason, stack } = await dap.stopped();
  assert.deepEqual([reason, stack], ["exception", [
    "share main.symbi:2",
    "lambda main.symbi:5",
    "top level main.symbi:5",
  ]]);
  assert.deepEqual(await dap.values(), { total: "2", people: "0" });
  const { exceptionId, breakMode } = (await dap.exceptionInfoRequest({ threadId: dap.threadId })).body;
  assert.deepEqual([exceptionId, breakMode], ["arithmetic", "unhandled"]);
  await dap.go();
  assert.equal(await dap.exited(), 1);
  assert.match(dap.output, /^caught\nError: Division by zero\n --> main.symbi:2/);
});

Deno.test("the filter for all errors stops once for each", async () => {
  await using dap = new Debugging({
    "main.symbi": 'function f() { throw "b" }\ntry { throw "a" } catch (e) {}\ntry { f() } finally { print(1) }',
  });
  await dap.begin(MAIN, { filters: ["error", "uncaught"] });
  assert.deepEqual((await dap.stopped()).stack, ["top level main.symbi:2"]);
  assert.equal(await dap.step("continue"), "f main.symbi:1");
  await dap.go();
  assert.equal(await dap.exited(), 1);
});

Deno.test("a denial stops once, whether it becomes a value or an error", async () => {
  await using dap = new Debugging({
    ...TOUCH,
    "main.symbi": `agent a(n: int) {
  let status = tool_call("touch", {}).status
  try { read_file("main.symbi") } catch (e) {}
  try { require capability("network") } catch (e) {}
  touch()
}`,
  });
  await dap.begin({ ...MAIN, input: 1 });
  for (const [line, words] of [[2, /may not call/], [3, /data_read/], [4, /network/], [5, /may not call/]] as const) {
    const { description, text, stack } = await dap.stopped();
    assert.deepEqual([description, stack], ["Paused on a denial", [`agent a main.symbi:${line}`]]);
    assert.match(text, words);
    await dap.go();
  }
  assert.equal(await dap.exited(), 1);
});

Deno.test("it stops before each effect of an agent that has no body, and shows the request", { ignore }, async () => {
  await using provider = await mockProvider((_, i) => i === 0 ? { calls: [["echo", { text: "plum" }]] } : "done");
  await using dap = new Debugging({
    ...provider.files(),
    ...PERMIT_ALL,
    ...ECHO,
    "main.symbi": '\nagent clerk(ticket: string) { description = "Helps" }',
  });
  await dap.begin({ ...MAIN, input: "@late" }, { filters: ["effect"] });
  assert.deepEqual((await dap.stopped()).stack, ["agent clerk main.symbi:2"]);
  assert.deepEqual([await dap.values(), provider.heard.length], [{ ticket: '"@late"' }, 0]);
  assert("conversation" in await dap.values("Effect"));
  await dap.go();
  assert.match((await dap.stopped()).description, /^Paused before .*echo/);
  assert.match((await dap.values("Effect")).arguments, /plum/);
  await dap.setExceptionBreakpointsRequest({ filters: [] });
  await dap.go();
  assert.equal(await dap.exited(), 0);
  assert.equal(dap.output, '"done"\n');
});

Deno.test("ending at a stop before an effect leaves it undone, and runs no cleanup", async () => {
  await using dap = new Debugging({
    "main.symbi": 'try { write_file("a.txt", "a") } finally { write_file("b.txt", "b") }',
  });
  await dap.begin(MAIN, { filters: ["effect"] });
  assert.equal((await dap.stopped()).description, 'Paused before write_file("a.txt")');
  await dap.disconnectRequest();
  await dap.process.ended;
  assert.deepEqual([...Deno.readDirSync(dap.project.root)].map(({ name }) => name), ["main.symbi"]);
});

const GUARDED = {
  ...PERMIT_ALL,
  ...manifest("touch", 'human_approval = true\n[command]\ntemplate = "touch ran"'),
  "main.symbi": 'print(tool_call("touch", {}).status)\n'.repeat(2),
};

Deno.test("a call that needs approval is denied unless the console allows it", { ignore }, async () => {
  await using dap = new Debugging(GUARDED);
  await dap.begin(MAIN, { filters: [] });
  assert.equal((await dap.stopped()).reason, "approval");
  assert.match(dap.output, /^Approval needed: .*touch.*type :approve/s);
  await assert.rejects(dap.ask(":approve", 0, "watch"));
  await dap.step("continue");
  assert(!existsSync(dap.path("ran")));
  assert.equal(await dap.ask(":approve"), "It will be allowed when you continue");
  await dap.go();
  assert.equal(await dap.exited(), 0);
  assert.deepEqual(dap.output.match(/^(?:denied|success)$/gm), ["denied", "success"]);
  assert(existsSync(dap.path("ran")));
});

Deno.test("an approval lapses if the editor goes, and none is given without debugging", async () => {
  await using left = new Debugging(GUARDED);
  await left.begin(MAIN);
  await left.stopped();
  await left.ask(":approve");
  await left.disconnectRequest();
  await using plain = new Debugging(GUARDED);
  await plain.begin({ ...MAIN, noDebug: true }, { at: { "main.symbi": [{ line: 1 }] } });
  assert.equal(await plain.exited(), 0);
  assert.equal(plain.output, "denied\ndenied\n");
  assert(!existsSync(left.path("ran")) && !existsSync(plain.path("ran")));
});

for (const way of ["disconnects", "closes its pipe"]) {
  Deno.test(`an editor that ${way} leaves no process, and no open journal`, { ignore: ignore || NO_PS }, async () => {
    const command = `sleep 600.${crypto.getRandomValues(new Uint32Array(1))}`;
    await using dap = new Debugging({
      ...PERMIT_ALL,
      ...manifest("nap", `[command]\ntemplate = "${command}"`),
      "main.symbi": "nap()",
    });
    await dap.begin(MAIN);
    await until(() => isAlive(command));
    if (way === "disconnects") await dap.disconnectRequest();
    else dap.process.child.stdin.end();
    await dap.process.ended;
    await until(() => !isAlive(command));
    assert.equal(journalsIn(dap.project.root)[0].kinds.at(-1), "Terminated");
  });
}

Deno.test("a request that is wrong gets a clear error, and the adapter goes on", async () => {
  const launches = [
    [{}, /Give either "program"/],
    [{ program: "main.symbi", recording: "r.jsonl" }, /Give either "program"/],
    [{ program: 3 }, /Cannot read "program" of the request "launch"/],
    [{ program: "missing.symbi" }, /Cannot read "missing.symbi"/],
    [{ recording: "missing.jsonl" }, /Cannot read "missing.jsonl"/],
    [{ program: "broken.symbi" }, /--> broken.symbi:1/],
  ] as const;
  await using dap = new Debugging({ "broken.symbi": "let = {", "main.symbi": "print(args)" });
  await dap.initializeRequest();
  for (const [launch, words] of launches) await assert.rejects(dap.send("launch", launch), words);
  await assert.rejects(dap.send("attach", {}), /The request "attach" is not supported/);
  await assert.rejects(dap.send("constructor", {}), /not supported/);
  for (const command of ["continue", "stackTrace"]) await assert.rejects(dap.go(command), /not paused/);
  assert.match((await dap.breakAt("../other.symbi", [{ line: 1 }]))[0].message, /outside the project root/);
  await dap.send("launch", { ...MAIN, args: ["a b"], agent: null });
  await assert.rejects(dap.send("launch", MAIN), /launched already/);
  await dap.configurationDoneRequest();
  assert.equal(await dap.exited(), 0);
  assert.equal(dap.output, '["a b"]\n');
});
