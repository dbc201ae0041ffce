import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { wilson } from "../../lib/session/evals/summary.ts";
import { stage } from "../durable/stage.ts";
import { journalsIn, type Json, refusal } from "../support/provider.ts";
import { onBothStores } from "../support/stores.ts";
import { NO_TERMINAL, openTerminal } from "../support/terminal.ts";

const CASES = "x,expected\na,re a\nb,re b\nc,wrong\nd,re d\n";

async function evalStage(setting: Parameters<typeof stage>[0]) {
  const project = await stage({ ...setting, files: { "cases.csv": CASES, ...setting.files } });
  const evaluate = (...options: string[]) => project.symbi("eval", "job", "cases.csv", ...options);
  const models = async (...options: string[]): Promise<Json[]> => {
    const { stdout, stderr } = await evaluate("--json", ...options);
    assert(stdout, stderr);
    return JSON.parse(stdout).models;
  };
  return { ...project, evaluate, models };
}

Deno.test("the interval is Wilson's, as in Newcombe's examples of 1998", () => {
  const rounded = (passed: number, count: number) => wilson(passed / count, count).map((end) => end.toFixed(4));
  assert.deepEqual(rounded(81, 263), ["0.2553", "0.3662"]);
  assert.deepEqual(rounded(0, 20), ["0.0000", "0.1611"]);
  assert.deepEqual(rounded(1, 29), ["0.0061", "0.1718"]);
});

Deno.test("it shows the cases that failed and the pass rate, and exits 1 under --min", async () => {
  await using project = await evalStage({ body: "return llm_call(x)" });
  const { status, stdout, stderr } = await project.evaluate("--min", "0.75");
  assert.deepEqual([status, stderr, stdout.replace(/[\d.]+m?s +[\d.]+m?s\n/, "TIMES").split("\n")], [0, "", [
    "FAILED line 4",
    '  input     {x: "c"}',
    '  expected  "wrong"',
    '  actual    "re c"',
    "",
    "job: 4 cases",
    stdout.split("\n")[6],
    "mock   75%        30–96%        3/4     0       unknown  40      TIMES",
  ]]);
  const under = await project.evaluate("--min", "76%", "--json");
  assert.deepEqual([under.status, JSON.parse(under.stdout).ok], [1, false]);
  assert.equal(under.stderr, "The pass rate of 75% is under 76%\n");
  for (const wrong of [["--min", "90"], ["--repeat", "0"], ["--jobs", "1.5"]]) {
    assert.equal((await project.evaluate(...wrong)).status, 2);
  }
  project.write("symbiont.toml", "");
  const unconfigured = await project.evaluate();
  assert.deepEqual([unconfigured.stdout, /stopped .* No inference provider/.test(unconfigured.stderr)], ["", true]);
});

Deno.test("each model has its row, repeats do not narrow the interval, and a judge is counted apart", async () => {
  await using project = await evalStage({
    body: "return llm_call(x)",
    files: {
      "agents/judge.symbi": 'function judge(actual, expected) { llm_call("judge"); return actual == expected }',
    },
    model: ({ user, body }) => body.model === "gpt-4o" ? { text: `re ${user}`, tokens: 2000 } : "no",
  });
  const [good, bad] = await project.models("--model", "gpt-4o", "--model", "poor", "--repeat", "2", "--score", "judge");
  assert.deepEqual([good.model, good.runs, good.pass_rate, good.interval], ["gpt-4o", 8, 0.75, wilson(0.75, 4)]);
  assert.deepEqual([good.tokens, good.calls, good.scoring.calls], [16_000, { "gpt-4o": 8 }, { mock: 8 }]);
  assert.deepEqual([bad.pass_rate, bad.cost, bad.failures.length], [0, null, 8]);
});

Deno.test("the cost is the provider's, and calls that went to another model are told", async () => {
  const reply = { choices: [{ message: { content: "a" }, finish_reason: "stop" }] };
  await using project = await evalStage({
    body: 'return llm_call(x, {model: "own"})',
    model: () => Response.json({ ...reply, usage: { total_tokens: 5, cost: 0.25 } }),
  });
  project.write("symbiont.toml", project.provider.files('kind = "openrouter"')["symbiont.toml"]);
  assert.match(
    (await project.evaluate("--model", "m")).stdout,
    / \$1\.00 .*\nIn the row of m, 4 calls went to own, and none to m\n/,
  );
});

Deno.test("a score may be a fraction, and an error scores nothing", async () => {
  await using project = await evalStage({
    body: 'if x == "a" { return error("No") }\nreturn llm_call(x)',
    beside: `function half(actual, expected, row) { assert(row.x != "d", "not d"); return 0.5 }
      function wordy(actual) { return "good" }`,
    model: ({ user }) => user === "b" ? refusal(500, { message: "Down" }) : user,
  });
  const [{ pass_rate, passed, errors, failures }] = await project.models("--score", "half");
  assert.deepEqual([pass_rate, passed, errors], [0.125, 0, 3]);
  assert.match(
    failures.map(({ error, score }: Json) => error ?? score).join("|"),
    /^No\|.*Down.*\|0.5\|In half\(\): .*not d$/,
  );
  assert.match((await project.evaluate("--score", "wordy")).stderr, /must give true, false or a number from 0 to 1/);
  assert.match((await project.evaluate("--score", "halt")).stderr, /no function "halt"[^]*"half"/);
});

Deno.test("a tool that is not read-only must be mocked or allowed, and policy applies either way", async () => {
  await using project = await evalStage({
    body: "try { pay(x) } catch (e) { return e.code }\nreturn `re ${x}`",
    files: { "mocks.symbi": 'mock_tool("pay", args => ({paid: args.what}))', "llm.symbi": 'mock_llm("a")' },
  });
  const { status, stderr } = await project.evaluate();
  assert.match(
    stderr,
    /stopped at line \d. The tool "pay" is not read-only, and is neither mocked nor allowed[^]*--allow pay/,
  );
  assert.match((await project.evaluate("--allow", "pya")).stderr, /"pya"[^]*"pay"/);
  assert.match((await project.evaluate("--setup", "llm.symbi")).stderr, /mock_llm\(\) cannot be used in an eval/);
  assert.equal((await project.models("--setup", "mocks.symbi", "--allow", "pay"))[0].passed, 3);
  assert.deepEqual([status, project.paid()], [1, []]);
  assert.equal((await project.models("--allow", "pay"))[0].passed, 3);
  project.setTool("read_only = true");
  assert.equal((await project.models())[0].passed, 3);
  project.setTool("human_approval = true");
  assert.equal((await project.models("--allow", "pay"))[0].passed, 0);
  project.write("policies/all.cedar", "");
  assert.equal((await project.models("--setup", "mocks.symbi"))[0].failures[0].actual, '"policy"');
  project.write("policies/all.cedar", "permit (");
  assert.deepEqual([(await project.evaluate()).status, project.paid().length], [1, 8]);
});

Deno.test("a score function can read what a mock has noted in its own run", async () => {
  await using project = await evalStage({
    body: 'if x != "a" { pay(x) }',
    tool: "human_approval = true",
    files: {
      "cases.csv": "x\na\nb\nc\n",
      "setup.symbi": `let calls = []
        mock_tool("pay", args => { push(calls, args.what); return {} }, approved: true)
        function paid_once(actual, expected, row) { return calls == [row.x] }`,
    },
  });
  const [{ passed, failures }] = await project.models("--setup", "setup.symbi", "--score", "paid_once");
  assert.deepEqual([passed, failures.map(({ place }: Json) => place)], [2, ["line 2"]]);
});

Deno.test("neither a model, a message nor a POST gets past the need to be mocked or allowed", async () => {
  await using project = await evalStage({
    body: 'return reason("s", x)',
    members: 'capabilities = ["network"]',
    beside: `agent sender(x) { with { send_to(payer, x) } }
      agent payer(x) { with { sleep(50ms); pay(x) } }
      agent web(x) { capabilities = ["network"]\n with { http.get(read_url + "got"); http.post(read_url + "posted", x) } }`,
    model: () => ({ calls: [["pay", { what: "a" }]] }),
  });
  const [bank] = /http:\/\/[\d.:]+\/\?what=/.exec(project.read("tools/pay.clad.toml"))!;
  project.write("agents/job.symbi", `let read_url = "${bank}"\n${project.read("agents/job.symbi")}`);
  const refusalOf = async (agent: string) => (await project.symbi("eval", agent, "cases.csv", "--jobs", "1")).stderr;
  assert.match(await refusalOf("job"), /"pay" is not read-only/);
  assert.match(await refusalOf("sender"), /"pay" is not read-only/);
  assert.match(await refusalOf("web"), /http.post\(\) is not read-only/);
  assert.deepEqual(project.paid(), ["got"]);
  await project.symbi("eval", "web", "cases.csv", "--allow", "http.post");
  assert.equal(project.paid().filter((what) => what === "posted").length, 4);
});

onBothStores(
  "no case sees another's files, memory, state or thread, and the project keeps only journals",
  async (database) => {
    await using project = await evalStage({
      database,
      members: 'capabilities = ["filesystem"]',
      body: `let before = [len(memory_search("fig")), state.get("k"), once("k", () => x), read_file("a.txt")]
      memory_write("fig"); state.set("k", 1); write_file("a.txt", "new"); llm_call(x, {thread: "t"})
      return before == [0, null, x, "old"] && read_file("a.txt") == "new" && len(memory_search("fig")) == 1`,
      files: { "a.txt": "old", "cases.csv": "x,expected\na,true\nb,TRUE\n" },
    });
    assert.equal((await project.models("--repeat", "2", "--jobs", "1"))[0].passed, 4);
    assert.deepEqual(project.provider.heard.map(({ body }) => body.messages.length), [1, 1, 1, 1]);
    assert.deepEqual([await project.data("runs"), existsSync(`${project.root}/data`)], [[], false]);
    assert.equal(journalsIn(project.root, database).length, 4);
    assert.equal((await project.run("real")).stdout, "true\n");
    project.write("a.txt", "old");
    assert.equal((await project.models("--allow", "write_file"))[0].passed, 1);
    assert.equal((await project.symbi("audit", "verify")).status, 0);
  },
);

Deno.test("the report holds no secret and no control character", async () => {
  await using project = await evalStage({
    body: 'print(vault://k)\nreturn vault://k + llm_call("a")',
    config: '[secrets]\n"k" = "KEY"',
    files: { ".env": "KEY=figs-and-pears" },
    model: () => "\x1b[2J",
  });
  for (const { stdout } of [await project.evaluate(), await project.evaluate("--json")]) {
    assert.deepEqual(["[secret]", "figs", "\x1b"].map((text) => stdout.includes(text)), [true, false, false]);
  }
});

Deno.test({ name: "a terminal shows the progress, which is gone afterwards", ignore: NO_TERMINAL }, async () => {
  const held = Promise.withResolvers<void>();
  await using project = await evalStage({
    body: "return llm_call(x)",
    model: async ({ user }) => (user === "d" && await held.promise, `re ${user}`),
  });
  await using terminal = await openTerminal(project.root, {}, undefined, ["eval", "job", "cases.csv"]);
  await terminal.type("", "job: 3 of 4 runs, 1 failed 75%");
  held.resolve();
  await terminal.type("", /^FAILED line 4[^]*3\/4/);
});
