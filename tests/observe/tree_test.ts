import assert from "node:assert/strict";
import * as fc from "fast-check";
import { displayWidth } from "../../lib/base/style.ts";
import type { RunEvent } from "../../lib/eval/events.ts";
import { abridged } from "../../lib/runtime/reports.ts";
import { Trace } from "../../lib/runtime/trace/trace.ts";
import { showTree } from "../../lib/runtime/trace/tree.ts";
import { Session } from "../../mod.ts";
import { stage } from "../durable/stage.ts";
import { runs } from "../support/arbitrary.ts";
import { sessionIn } from "../support/project.ts";
import type { Heard, Scripted } from "../support/provider.ts";
import { onBothStores } from "../support/stores.ts";

const NO_YACHT = 'forbid (principal, action == Action::"tool_call::pay", resource)\n' +
  'when { context.invocation.arguments.what == "yacht" };';

const TEAM = {
  beside: `function taxed(what: string) { return llm_call("tax " + what) }
    agent inner(t: string) { with { print("hi")\nreturn reason("Be brief", t, {tools: ["pay", taxed]}).response } }
    agent later(t: string) { with { llm_call("later " + t) } }`,
  body: 'parallel_map(["a", "b"], (w) => llm_call(w))\nsend_to("later", "x")\nsleep(50ms)\nreturn inner("go")',
  files: { "policies/no.cedar": NO_YACHT },
  model: ({ user }: Heard): Scripted =>
    user === "go"
      ? { text: "Paying", calls: [["taxed", { what: "rent" }], ["pay", { what: "yacht" }], ["pay", { what: "rent" }]] }
      : "done",
};

/** The last part of the output, without its times. */
const treeIn = (output: string) =>
  output.trimEnd().split("\n\n").at(-1)!.replace(/ +[\d.]+m?s\b/g, "").replace(/ +(\d+ tokens)/g, "  $1");

onBothStores("a run that waits for a person and goes on is one tree", async (database) => {
  await using job = await stage({ ...TEAM, database, tool: "human_approval = true" });
  await job.run();
  const shown = async (...options: string[]) =>
    (await job.symbi("runs", "show", (await job.newest()).id, ...options)).stdout;
  assert.match(
    treeIn(await shown()),
    /^… agent job[^]*└─ … approval to call the tool "pay"\n +tools\/pay.clad.toml sets/,
  );

  await job.symbi("approvals", "approve", (await job.data("approvals"))[0].id);
  await job.resume();
  assert.equal(
    treeIn(await shown()),
    `✓ agent job(x: 1)  60 tokens
├─ ✓ model mock  10 tokens
├─ ✓ model mock  10 tokens
├─ ✓ message  10 tokens
│  └─ ✓ agent later(t: "x")  10 tokens
│     │ permitted by policies/all.cedar:1
│     └─ ✓ model mock  10 tokens
└─ ✓ agent inner(t: "go")  30 tokens
   │ permitted by policies/all.cedar:1
   ├─ ✓ model mock  10 tokens
   ├─ ✓ approval to call the tool "pay"
   │    approved by kim
   ├─ ✓ tool taxed(what: "rent")  10 tokens
   │  │ permitted by policies/all.cedar:1
   │  └─ ✓ model mock  10 tokens
   ├─ ✗ tool pay(what: "yacht")
   │    forbidden by policies/no.cedar:1
   ├─ ✓ tool pay(what: "rent")
   │    approved by kim
   └─ ✓ model mock  10 tokens`,
  );
  const full = await shown("--full");
  for (const part of ["system: Be brief", "reply: Paying", '"paid": "rent"', 'what == "yacht" };', "    hi"]) {
    assert.equal(full.split(part).length, 2, part);
  }
  assert.equal(JSON.parse(await shown("--full", "--json")).spans[0].tokens, 60);
});

Deno.test("a run that is cancelled while it waits has nothing still running, and one that is resumed is mended", async () => {
  await using job = await stage({ body: 'return pay("rent")', tool: "human_approval = true" });
  const shown = async () => treeIn((await job.symbi("runs", "show", (await job.newest()).id)).stdout);
  await job.run();
  await job.symbi("runs", "cancel", (await job.newest()).id);
  assert.match(await shown(), /^- agent job\(x: 1\)\n└─ - approval/);

  job.setTool("idempotent = true");
  job.statuses.set("rent", 500);
  await job.run();
  assert.match(await shown(), /^✗ agent job\(x: 1\)\n[^]*└─ ✗ tool pay/);
  job.statuses.clear();
  await job.resume();
  assert.match(await shown(), /^✓ agent job\(x: 1\)\n├─ ✗ tool pay[^]*└─ ✓ tool pay/);
});

Deno.test(":trace draws the last run that did something, with labels, and with no secret or control", async () => {
  await using job = await stage({
    body: 'pay("rent")\npay("tax")\nreturn llm_call("ask") + $PIN',
    config: '[secrets]\n"$PIN" = "PIN"',
    files: { ".env": "PIN=hunter2-hunter2" },
    model: () => "\x1b[2Jone\n└─ ✓ tool two",
  });
  await using session = await sessionIn(job.root);
  assert.equal(await session.run(":trace"), "No run has called an agent or had an effect yet");
  for (const input of [":load agents/job.symbi", "job(1)", "1 + 1"]) await session.run(input);
  const lines = (await session.run(":trace")).split("\n");
  assert.deepEqual(lines.filter((line) => line.includes("permitted")), [
    "│    permitted by policies/all.cedar:1",
    "│    permitted by policies/all.cedar:1, having seen untrusted",
  ]);
  const full = await session.run(":trace --full");
  assert(full.includes("│    reply: \\u{1b}[2Jone\n│      └─ ✓ tool two") && !full.includes("hunter2"), full);
});

Deno.test("a long text loses its middle", () => {
  assert.equal(abridged(`begin${"x".repeat(1000)}end`, 12), "beginx\n[996 characters left out]\nxxxend");
  assert(abridged("😀".repeat(100), 10).isWellFormed());
});

Deno.test("whatever events a crash has lost, the rest make a tree that fits, with no token counted twice", async () => {
  await using job = await stage(TEAM);
  await using session = await Session.open({ root: job.root, onOutput() {} });
  await session.evaluate(":load agents/job.symbi");
  const events: RunEvent[] = await Array.fromAsync(session.start("job(1)").events);
  fc.assert(
    fc.property(fc.subarray(events), (kept) => {
      const trace = new Trace();
      kept.forEach((event) => trace.add(event));
      trace.close("stopped", Date.now());
      const { spans } = trace;
      const total = (parts: { tokens?: number }[]) => parts.reduce((sum, { tokens = 0 }) => sum + tokens, 0);
      assert.equal(total(spans.filter(({ parent }) => parent === undefined)), total(kept));
      assert(spans.every(({ id, parent = -1, status }) => parent < id && status !== "running"));
      assert(showTree(spans, { width: 60 }).split("\n").every((line) => displayWidth(line) <= 60));
    }),
    runs(200),
  );
});
