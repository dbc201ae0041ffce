import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { Session } from "../../mod.ts";
import { runs } from "../support/arbitrary.ts";
import { CHECKOUT, symbi } from "../support/process.ts";
import { scratchProject, scratchSession, sessionIn } from "../support/project.ts";

const VERSION_1 = Deno.readTextFileSync(`${CHECKOUT}tests/fixtures/snapshot_v1.json`);

Deno.test("a version 1 snapshot is restored whole", async () => {
  await using repl = await scratchSession({ "old.json": VERSION_1 });
  assert.equal(
    await repl.run(":restore old.json"),
    'Restored snapshot "old.json": 3 agents, 4 definitions, 8 variables',
  );
  const [{ id }] = JSON.parse(VERSION_1).session.agents;
  const expected = {
    "Clerk": `Agent(id: ${id}, state: Running)`,
    "[Idle.state, gone.state]": '["Paused", "Destroyed"]',
    [`:agent execute ${id} Quote 2`]: '"2 at 2.50"',
    ":agent execute Clerk own": '"mine"',
    "scalars":
      '[1, 1.0, -0.0, 9223372036854775807, "é😀\\n", true, null, 1.5h, 2KB, 2030-05-06T09:00:00Z, Function(len)]',
    "record": '{z: [1], "2": [1], a: {…}}',
    'push(record.z, 2); record["2"]': "[1, 2]",
    "[counter.next(), counter.peek()]": "[2, 2]",
    "bump(); total": "6",
    "Point { x: 1 }": "{x: 1}",
  };
  for (const [input, shows] of Object.entries(expected)) assert.equal(await repl.run(input), shows, input);
  assert.match(await repl.run(":agent debug Clerk"), /2\.1\.0[^]*data_read/);
  assert.match(await repl.run(":agents"), /scout +Spawned/);
  await assert.rejects(repl.run('ids = ["a"]'), /must be list<Id>\?/);
  await repl.run("agent Next {}");
  assert.match(await repl.run(":agent debug Next"), /pending/);
});

Deno.test("a restored session saves as it was", async () => {
  await using repl = await scratchSession({ "old.json": VERSION_1 });
  await repl.run(":restore old.json");
  await repl.run(":snapshot new.json");
  assert.equal(repl.read("new.json"), VERSION_1.replace('"version":1', '"version":2'));
});

Deno.test("a new process gets the session back, and nothing runs again", () => {
  using project = scratchProject({ "a.symbi": 'print("ran"); write_file("mark", "")\nagent A {}\nlet f = () => A.id' });
  const first = symbi(project.root, [], ":load a.symbi\n:agent start A\n:snapshot one\nf()\n");
  Deno.removeSync(join(project.root, "mark"));
  const second = symbi(project.root, [], ":restore one\nA.state\nf()\n");
  assert.deepEqual(second.stdout.split("\n").slice(1), ['"Running"', ...first.stdout.split("\n").slice(-2)]);
  assert.deepEqual([first.stderr, second.stderr], ["ran\n", ""]);
  assert.deepEqual(readdirSync(project.root).sort(), [".symbiont", "a.symbi"]);
  assert.equal(project.read(".symbiont/.gitignore"), "*\n");
  assert.equal(Deno.statSync(join(project.root, ".symbiont/snapshots/one.json")).mode! & 0o777, 0o600);
});

Deno.test("any values come back with their types, order and sharing", async () => {
  const text = fc.string({
    unit: fc.oneof(fc.integer({ min: 0, max: 0x10FFFF }), fc.constantFrom(0, 34, 0xD800)).map((point) =>
      point >= 0xD800 && point < 0xE000 ? "x" : `\\u{${point.toString(16)}}`
    ),
  }).map((escaped) => `"${escaped}"`);
  const scalar = fc.oneof(
    text,
    fc.bigInt({ min: 1n - 2n ** 63n, max: 2n ** 63n - 1n }).map(String),
    fc.integer().map(String),
    fc.double({ noNaN: true, noDefaultInfinity: true }).map((n) => Object.is(n, -0) ? "-0.0" : n.toExponential()),
    fc.tuple(fc.nat(1e6), fc.constantFrom("ms", ".5s", "h", "B", "GB")).map((parts) => parts.join("")),
    fc.integer().map((seconds) => `parse_time(${seconds})`),
    fc.constantFrom("null", "true", "false", "len", "A", "shared[0]", "shared[1]", "shared"),
  );
  const key = fc.oneof(text, fc.constantFrom('"2"', '"1"', "__proto__", "list", "keys"));
  const { value } = fc.letrec<{ value: string }>((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      scalar,
      fc.array(tie("value")).map((items) => `[${items}]`),
      fc.uniqueArray(fc.tuple(key, tie("value")), { selector: ([k]) => k }).map((entries) =>
        `{${entries.map((entry) => entry.join(": "))}}`
      ),
      tie("value").map((held) => `(held => () => held)(${held})()`),
    ),
  }));
  await using repl = await scratchSession();
  await fc.assert(
    fc.asyncProperty(value, async (source) => {
      await repl.run(
        `agent A {}; let shared = [[], {}]; push(shared, shared); let v = ${source}; let get = (x => () => x)(v); 0`,
      );
      await repl.run(":snapshot p");
      // A change to what is shared shows wherever it is shared.
      const probe = "push(shared[0], 1); shared[1].k = 2; [v, get()]";
      const before = await repl.run(probe);
      await repl.run(":clear");
      await repl.run(":restore p");
      assert.equal(await repl.run(probe), before);
    }),
    runs(100),
  );
});

Deno.test("nesting of any depth is saved", async () => {
  await using repl = await scratchSession();
  await repl.run("let chain = null; for i in range(50000) { chain = {next: chain} }");
  await repl.run(":snapshot deep");
  await repl.run(":restore deep");
  assert.equal(await repl.run("let n = 0; while chain != null { chain = chain.next; n += 1 }; n"), "50000");
});

Deno.test("a value that cannot be saved is named, and the earlier snapshot stays", async () => {
  using project = scratchProject();
  await using session = await Session.open({ root: project.root, functions: { lookup: () => 1 } });
  await session.evaluate(":snapshot one");
  const before = project.read(".symbiont/snapshots/one.json");
  await session.evaluate("let fine = 1; let tools = {find: [lookup]}; 0");
  await assert.rejects(session.evaluate(":snapshot one"), /variable "tools": it holds the host's function lookup\(\)/);
  assert.equal(project.read(".symbiont/snapshots/one.json"), before);
});

/** The fixture with a change, and a checksum that agrees. */
function edited(change: (session: ReturnType<typeof JSON.parse>) => void) {
  const file = JSON.parse(VERSION_1);
  change(file.session);
  return JSON.stringify({ ...file, sha256: createHash("sha256").update(JSON.stringify(file.session)).digest("hex") });
}

Deno.test("a damaged, newer or unsafe snapshot is refused, and the session stays as it was", async () => {
  const refusals: [string, RegExp][] = [
    [VERSION_1.slice(0, 900), /damaged: it is cut short/],
    [VERSION_1.replace("mine", "mind"), /damaged: its checksum does not match/],
    [VERSION_1.replace('"version":1', '"version":3'), /format version 3, and this symbi reads up to version 2/],
    ["", /not a snapshot/],
    ["null", /not a snapshot/],
    [edited((session) => session.agents[0].state = "Flying"), /damaged: session.agents.0.state is not valid/],
    [edited((session) => session.heap.pop()), /damaged: .* is missing/],
    [edited((session) => session.heap[0] = 7), /damaged: a value is malformed/],
    [edited((session) => session.declarations[0].start++), /damaged: a declaration is missing/],
    [
      edited(({ sources }) =>
        sources.forEach((each: { text: string }) =>
          each.text = each.text.replace('capabilities: ["data_read"]', 'tier: "Tier3"'.padEnd(27))
        )
      ),
      /security\.tier/,
    ],
  ];
  await using repl = await scratchSession();
  await repl.run("agent Mine {}; let kept = 1");
  const before = await repl.run(":defs");
  for (const [text, message] of refusals) {
    repl.write("bad.json", text);
    await assert.rejects(repl.run(":restore bad.json"), message);
    assert.equal(await repl.run(":defs"), before);
  }
});

Deno.test("a snapshot survives a formatter", async () => {
  await using repl = await scratchSession({
    "a.json": JSON.stringify(JSON.parse(VERSION_1), null, 2).replaceAll("\n", "\r\n"),
  });
  assert.match(await repl.run(":restore a.json"), /^Restored/);
});

Deno.test("restored agents must pass today's limit on capabilities", async () => {
  using project = scratchProject({ "old.json": VERSION_1, "symbiont.toml": "[capabilities]\nallow = []" });
  await using repl = await sessionIn(project.root);
  await assert.rejects(repl.run(":restore old.json"), /Missing capability: data_read/);
  assert.equal(await repl.run(":defs"), "No definitions");
});

Deno.test("names, paths and the list", async () => {
  await using repl = await scratchSession({ "data.json": "[1]" });
  assert.equal(await repl.run(":snapshots"), "No snapshots");
  const unnamed = [await repl.run(":snapshot"), await repl.run(":snapshot")];
  for (const report of unnamed) assert.match(report, /^Saved snapshot "\d{8}-\d{6}(-2)?"/);
  await repl.run(':snapshot "before 変更"');
  assert.match(await repl.run(":snapshot before 変更"), /^Replaced/);
  await repl.run(":snapshot saved/here");
  assert.match(repl.read("saved/here"), /^\{"format":"symbi-snapshot"/);
  assert.match(await repl.run(":snapshots"), /^Name +Saved +Size\n(\d{8}.*\n){2}before 変更 +\d{4}-.*Z +1KB$/);
  assert.deepEqual(repl.session.complete(":restore bef").candidates, ["before 変更"]);
  const refusals = {
    ":snapshot data.json": /exists, and is not a snapshot/,
    ":snapshot ../out.json": /Policy violation: .*outside the project root/,
    ":snapshot ./symbiont.toml": /Policy violation/,
    ":snapshot ..": /cannot be named "\.\."/,
    ":restore nope": /There is no snapshot named "nope"/,
  };
  for (const [input, message] of Object.entries(refusals)) await assert.rejects(repl.run(input), message);
  assert.equal(repl.read("data.json"), "[1]");
});

Deno.test("a background run is said not to be saved, and restoring cancels it", async () => {
  await using repl = await scratchSession();
  await repl.run("agent A {}; behavior Wait { steps { sleep(1h) } }");
  await repl.run(":agent start A");
  await repl.run(":agent execute --background A Wait");
  assert.match(await repl.run(":snapshot one"), /agent "A" is running in the background is not part of it/);
  await repl.run(":restore one");
  assert.match(repl.stderr.join(), /Cancelled: a snapshot was restored/);
});
