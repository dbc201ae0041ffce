import assert from "node:assert/strict";
import * as library from "../../mod.ts";
import { check, parse, Session, SymbiError } from "../../mod.ts";
import { scratchProject } from "../support/project.ts";

const withCode = (code: string, message = /./) => (error: unknown) =>
  error instanceof SymbiError && error.diagnostic.code === code && message.test(error.message);

Deno.test("the public names", () => {
  assert.deepEqual(Object.keys(library), ["Session", "SymbiError", "check", "parse"]);
});

Deno.test("parse and check need no permission", { permissions: "none" }, () => {
  const { status, declarations, diagnostics } = parse("struct P { }\nlet = 1\nlet x = y", { file: "a.symbi" });
  assert.equal(status, "invalid");
  assert.deepEqual(declarations, [
    { kind: "type", name: "P", file: "a.symbi", line: 1, column: 8 },
    { kind: "variable", name: "x", file: "a.symbi", line: 3, column: 5 },
  ]);
  assert.deepEqual([...diagnostics, ...check("y")].map(({ code, line }) => [code, line]), [["syntax", 2], [
    "undefined",
    1,
  ]]);
});

Deno.test("values come out as plain copies", async () => {
  await using session = await Session.open();
  const { value, type } = await session.evaluate("let v = {__proto__: [1, 2.0, pow(2, 60), 3s, parse_time(0), null]}");
  assert.equal(type, "map");
  assert.deepEqual(Object.entries(value as object), [["__proto__", [1, 2, 2n ** 60n, "3s", new Date(0), null]]]);
  Object.values(value as object)[0].length = 0;
  assert.deepEqual(await session.evaluate("len(v.__proto__)"), { value: 6, type: "integer", output: "6" });
});

Deno.test("host functions get copies, may be asynchronous, and may fail", async () => {
  const kept = { rows: [1] };
  await using session = await Session.open({
    functions: {
      "crm.find": (...args: unknown[]) => Promise.resolve(args),
      spoil: (list: unknown[]) => void list.pop(),
      kept: () => kept,
      upper: () => 0.5,
      fail: () => Promise.reject(new Error("offline")),
      leak: () => Deno.exit,
    },
  });
  const shown = async (input: string) => (await session.evaluate(input)).output;
  assert.equal(await shown('crm.find("a", limit: 3)'), '["a", {limit: 3}]');
  assert.equal(await shown("let xs = [1]; push(kept().rows, 2); [spoil(xs), xs, xs.map(upper)]"), "[null, [1], [0.5]]");
  assert.deepEqual(kept, { rows: [1] });
  assert.equal(await shown("try { fail() } catch (e) { e.message }"), '"fail() failed: offline"');
  await assert.rejects(shown("leak()"), withCode("host", /cannot hold a function/));
  await assert.rejects(Session.open({ functions: { "two words": () => 1 } }), withCode("host"));
});

Deno.test("inputs run in order, and a signal stops one that computes or waits", async () => {
  await using session = await Session.open({ functions: { never: () => new Promise(() => {}) } });
  const [, { value }] = await Promise.all([session.evaluate("sleep(5ms); let a = 1"), session.evaluate("a + 1")]);
  assert.equal(value, 2);
  for (const input of ["while true {}", "never()"]) {
    const controller = new AbortController();
    setTimeout(() => controller.abort(), 10);
    await assert.rejects(session.evaluate(input, { signal: controller.signal }), withCode("cancelled"));
  }
  await session.close();
  await assert.rejects(session.evaluate("a"), /The session has ended/);
});

Deno.test("sessions share nothing, and each keeps to its root", async () => {
  using project = scratchProject({ "a.symbi": 'print("loaded"); let a = 1', "../b.symbi": "2" });
  const printed: string[] = [];
  await using first = await Session.open({ root: project.root, onOutput: (text) => printed.push(text) });
  await using second = await Session.open({ root: project.root });
  await first.evaluate(":load a.symbi");
  assert.deepEqual(printed, ["loaded"]);
  await assert.rejects(second.evaluate("a"), withCode("undefined"));
  await assert.rejects(first.evaluate(":load ../b.symbi"), withCode("policy"));
  await assert.rejects(Session.open({ root: `${project.root}/absent` }), withCode("file"));
});

Deno.test("several runs are live at once, each with its status, events and result", async () => {
  const gate = Promise.withResolvers<string>();
  await using session = await Session.open({ functions: { gate: () => gate.promise }, onOutput() {} });
  await session.evaluate('agent a(x) { with { print("in"); return gate() + x } }');
  const runs = ['a("!")', "while true {}", "1 / 0"].map((input) => session.start(input));
  const [waiting, endless, failing] = runs;
  await assert.rejects(failing.result, withCode("arithmetic"));
  assert.deepEqual(runs.map(({ status }) => status), ["running", "running", "failed"]);
  gate.resolve("open");
  assert.equal((await waiting.result).value, "open!");
  endless.cancel();
  await assert.rejects(endless.result, withCode("cancelled"));
  assert.deepEqual(runs.map(({ status }) => status), ["completed", "cancelled", "failed"]);

  const events = await Array.fromAsync(waiting.events);
  assert.deepEqual(events.map(({ type, run, parent }) => `${type} ${run === waiting.id} ${parent === waiting.id}`), [
    "RunStarted true false",
    ...["RunStarted", "BehaviorStarted", "Printed", "EffectStarted", "HostCalled", "BehaviorExecuted", "RunEnded"]
      .map((type) => `${type} false true`),
    "RunEnded true false",
  ]);
});

Deno.test("call takes and gives JavaScript values, and no text in them is code", async () => {
  await using session = await Session.open();
  await session.evaluate("agent a(text: string, times: int = 2) { with { return {text: text, times: times} } }");
  await session.evaluate("function f(row) { row.at }");
  const text = '"); throw "x" //\n:quit';
  assert.deepEqual(await session.call("a", { text }), { text, times: 2 });
  assert.deepEqual(await session.call("f", { row: { at: new Date(5) } }), new Date(5));
  await assert.rejects(session.call("a", { text: 1 }), withCode("type"));
  await assert.rejects(session.call("a", { text, tims: 1 }), /no argument named "tims"/);
  await assert.rejects(session.call("f", { rwo: 1 }), /no argument named "rwo"/);
  await assert.rejects(session.call(undefined), withCode("argument"));
  await assert.rejects(session.call("1 + 1"), withCode("undefined"));
});

Deno.test("a run that computes lets another's every wait through within a few of its turns", async () => {
  let laps = 0;
  await using session = await Session.open({
    functions: { lap: () => void laps++, io: () => new Promise((resolve) => setImmediate(resolve)) },
  });
  const busy = session.start("while true { for i in range(200000) {}; lap() }");
  await session.evaluate("for i in range(100) { io() }");
  busy.cancel();
  // With slices of 10ms, there would be thousands.
  assert(laps < 1000, `${laps} laps`);
});

Deno.test("a run that computes inside builtins lets another's many turns of the event loop through", async () => {
  let laps = 0;
  const turns = async () => {
    for (let i = 0; i < 100; i++) await new Promise((resolve) => setImmediate(resolve));
  };
  await using session = await Session.open({ functions: { lap: () => void laps++, turns } });
  await session.evaluate("let rows = range(300000).map(str); 0");
  const busy = session.start("while true { to_json(rows); lap() }");
  await session.evaluate("turns()");
  busy.cancel();
  assert(laps < 50, `${laps} laps`);
});
