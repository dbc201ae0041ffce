import assert from "node:assert/strict";
import { Debugging } from "../support/debugging.ts";
import { PERMIT_ALL } from "../support/provider.ts";

const MAIN = { program: "main.symbi" };

Deno.test("Microsoft's client hits a breakpoint by its own sequence, and the program runs to its end", async () => {
  await using dap = new Debugging({ "main.symbi": 'let a = 1\nprint("Content-Length: 3\\r\\n\\r\\né", a)\na + 1' });
  const path = dap.path("main.symbi");
  await dap.hitBreakpoint({ program: path }, { path, line: 2 });
  assert.equal((await dap.stopped()).reason, "breakpoint");
  assert.deepEqual(await dap.values("Top level"), { a: "1" });
  await Promise.all([dap.waitForEvent("terminated"), dap.go()]);
  assert.equal(await dap.exited(), 0);
  assert.equal(dap.output, "Content-Length: 3\n\né 1\n2\n");
});

Deno.test("steps go over, into and out of functions, loops and callbacks", async () => {
  await using dap = new Debugging({
    "main.symbi": `function double(n) {
  let twice = n * 2
  return twice
}
let a = double(1)
let b = double(a)
while b > 3 {
  b -= 1
}
let c = [1, 2].map((n) =>
  n + b)
print(c)`,
  });
  await dap.begin({ ...MAIN, stopOnEntry: true });
  const { reason, stack } = await dap.stopped();
  assert.deepEqual([reason, stack], ["entry", ["top level main.symbi:5"]]);
  const route = [
    ["next", "top level", 6],
    ["stepIn", "double", 2],
    ["next", "double", 3],
    ["stepOut", "top level", 7],
    ["next", "top level", 8],
    ["next", "top level", 7],
    ["next", "top level", 10],
    ["stepIn", "lambda", 11],
    ["next", "lambda", 11],
    ["stepOut", "top level", 12],
  ] as const;
  for (const [command, name, line] of route) assert.equal(await dap.step(command), `${name} main.symbi:${line}`);
  await dap.go("next");
  assert.equal(await dap.exited(), 0);
  assert.equal(dap.output, "[4, 5]\n");
});

Deno.test("a stack goes across agents and imported files, and each frame has its own variables", async () => {
  await using dap = new Debugging({
    ...PERMIT_ALL,
    "lib/words.symbi": 'let mark = "!"\nfunction shout(text) {\n  return upper(text) + mark # break\n}',
    "main.symbi": `import { shout } from "lib/words.symbi"
agent inner(word: string) {
  with timeout = 5s { return shout(word) }
}
agent outer(name: string) {
  let greeting = "hi " + name
  return inner(greeting)
}`,
  });
  await dap.begin({ ...MAIN, agent: "outer", input: { name: "Ann" } }, { marked: ["lib/words.symbi"] });
  assert.deepEqual((await dap.stopped()).stack, [
    "shout (as inner) words.symbi:3",
    "agent inner main.symbi:3",
    "agent outer main.symbi:7",
  ]);
  assert.equal((await dap.frames())[0].source!.path, dap.path("lib/words.symbi"));
  assert.deepEqual(await dap.values("Top level"), { mark: '"!"' });
  assert.deepEqual(await dap.values("Locals", 2), { name: '"Ann"', greeting: '"hi Ann"' });
  assert.equal((await dap.values("Run", 1)).agent, '"inner"');
  assert.equal(await dap.ask("shout(name)", 2), '"ANN!"');
  const { stackFrames, totalFrames } = (await dap.stackTraceRequest({ threadId: 1, startFrame: 1, levels: 1 })).body;
  assert.deepEqual([stackFrames.map(({ name }) => name), totalFrames], [["agent inner"], 3]);
  await dap.go();
  assert.equal(await dap.exited(), 0);
  assert.equal(dap.output, '"HI ANN!"\n');
});

Deno.test("parallel tasks and messages are threads, and a step stays in its own", async () => {
  await using dap = new Debugging({
    ...PERMIT_ALL,
    "main.symbi": `agent listener(news: string) {
  print(news) # break
}
parallel_map([1, 2], (n) => {
  sleep(1ms)
  let square = n * n
  sleep(1ms)
  square
})
send_to("listener", "done")`,
  });
  await dap.begin(MAIN, { at: { "main.symbi": [{ line: 2 }, { line: 6, condition: "n == 2" }] } });
  assert.deepEqual((await dap.stopped()).stack, ["lambda main.symbi:6", "top level main.symbi:4"]);
  const { threads } = (await dap.threadsRequest()).body;
  assert.deepEqual(threads.map(({ name }) => name), ["main", "task 1.0", "task 1.1"]);
  assert.equal(dap.threadId, threads[2].id);
  assert.deepEqual(await dap.stack(threads[0].id), ["top level main.symbi:4"]);
  for (const line of [7, 8]) {
    assert.equal(await dap.step("next"), `lambda main.symbi:${line}`);
    assert.equal(await dap.ask("square"), "4");
  }
  assert.equal(await dap.step("next"), "top level main.symbi:10");
  await dap.go();
  assert.deepEqual((await dap.stopped()).stack, ["agent listener main.symbi:2"]);
  assert.equal((await dap.threadsRequest()).body.threads.at(-1)!.name, "message 1 (listener)");
  await dap.go();
  assert.equal(await dap.exited(), 0);
});

Deno.test("breakpoints move to a statement, and have conditions, hit counts and log messages", async () => {
  await using dap = new Debugging({
    "main.symbi": `# sums
let total = 0
for n in range(10) {
  total += n
  let size = len([
    n,
  ]) + total
}
let ys = ["😀"].map((x) => x + "!")
function unused() {}`,
  });
  await dap.launch(MAIN);
  const placed = await dap.breakAt("main.symbi", [
    { line: 1, logMessage: "a `${ start" },
    { line: 4, condition: "n % 2 == 1", hitCondition: "3" },
    { line: 6, hitCondition: "% 4", logMessage: "n is {n}, {[total]}" },
    { line: 9, column: 20 },
    { line: 10 },
    { line: 2, condition: "n =" },
    { line: 2, condition: "n = 1" },
    { line: 2, hitCondition: "often" },
  ]);
  assert.deepEqual(
    placed.map(({ verified, line, column }: Record<string, unknown>) => verified && `${line}:${column}`),
    [
      ...["2:1", "4:3", "5:3", "9:28"],
      ...[false, false, false, false],
    ],
  );
  assert.match(placed[6].message, /assigns nothing/);
  const { body } = await dap.send("breakpointLocations", { source: { path: dap.path("main.symbi") }, line: 9 });
  assert.deepEqual(body.breakpoints, [{ line: 9, column: 1 }, { line: 9, column: 28 }]);
  await dap.configurationDoneRequest();
  assert.deepEqual((await dap.stopped()).hitBreakpointIds, [placed[1].id]);
  assert.equal(await dap.ask("n"), "5");
  assert.equal(await dap.step("continue"), "lambda main.symbi:9");
  assert.equal(dap.output, "a `${ start\nn is 3, [6]\nn is 7, [28]\n");
});

Deno.test("a condition that fails stops the program, and says why", async () => {
  await using dap = new Debugging({ "main.symbi": "let a = 1\nprint(a)" });
  await dap.begin(MAIN, { at: { "main.symbi": [{ line: 2, condition: 'write_file("x.txt", "x")' }] } });
  assert.equal((await dap.stopped()).reason, "breakpoint");
  assert.match(dap.output, /The breakpoint has failed.\nError: The debugger does not call write_file\(\)/);
});

for (const [doing, text] of [["computes", "while true {\n  n += 1\n}"], ["waits", "sleep(1h)"]]) {
  Deno.test(`a program that ${doing} can be paused, and terminated`, async () => {
    await using dap = new Debugging({ "main.symbi": `let n = 0\nprint("begun")\n${text}\nprint("over")` });
    await Promise.all([dap.waitForEvent("output"), dap.begin(MAIN)]);
    for (let times = 0; times < 2; times++) {
      await dap.go("pause");
      const { reason, stack } = await dap.stopped();
      assert.equal(reason, "pause");
      assert.match(stack[0], /main.symbi:[34]/);
      if (times === 0) await dap.go();
    }
    await dap.terminateRequest();
    assert.equal(await dap.exited(), 1);
    assert.equal(dap.output, "begun\n");
  });
}

Deno.test("time spent paused counts against no limit", async () => {
  await using dap = new Debugging({
    "symbiont.toml": '[limits]\ntimeout = "2s"',
    "main.symbi": `agent slow(n: int) {
  with timeout = 2s {
    let total = 0 # break
    for i in range(50000) { total += i }
    sleep(1ms)
    return total
  }
}`,
  });
  await dap.begin({ ...MAIN, input: 1 });
  await dap.stopped();
  await new Promise((resolve) => setTimeout(resolve, 2200));
  await dap.go();
  assert.equal(await dap.exited(), 0);
});

Deno.test("a time-out still strikes, and shows where the work stood", async () => {
  await using dap = new Debugging({
    "main.symbi": "agent slow(n: int) {\n  with timeout = 20ms {\n    sleep(1h)\n  }\n}",
  });
  await dap.begin({ ...MAIN, input: 1 });
  const { text, stack } = await dap.stopped();
  assert.deepEqual([text, stack], ['Agent "slow" exceeded its timeout of 20ms', ["agent slow main.symbi:3"]]);
});

Deno.test("lines may count from 0, and the root may be reached through a link", async () => {
  await using dap = new Debugging({ "main.symbi": "print(1)\nprint(2)" });
  const rootAlias = `${dap.project.outside}/link`;
  Deno.symlinkSync(dap.project.root, rootAlias);
  const path = `${rootAlias}/main.symbi`;
  await dap.initializeRequest({ adapterID: "symbi", linesStartAt1: false, columnsStartAt1: false });
  await dap.send("launch", { program: path, rootAlias });
  await dap.setBreakpointsRequest({ source: { path }, breakpoints: [{ line: 1 }] });
  await dap.configurationDoneRequest();
  await dap.stopped();
  const [{ source, line, column }] = await dap.frames();
  assert.deepEqual([source!.path, line, column, dap.output], [path, 1, 0, "1\n"]);
});
