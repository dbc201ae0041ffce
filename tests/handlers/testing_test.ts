import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { symbi } from "../support/process.ts";
import { scratchProject, scratchSession } from "../support/project.ts";
import { ECHO, manifest, mockProvider, PERMIT_ALL, TOUCH } from "../support/provider.ts";

const AGENTS = {
  "agents/a.symbi": `let greeting = "hi"
    agent Clerk { capabilities = ["filesystem"]\n behavior Own { steps { return "own " + args } } }
    agent Guest {}
    behavior Echo { steps { return echo(args).raw_output } }
    agent notes(note: string) { with { memory_write(note); return memory_search(note) } }
    throw "a script's statement"`,
};

/** Deno itself would stop a test that used the network, a process or a write. */
const test = (root: string, ...args: string[]) => symbi(root, ["test", ...args], "", ["--allow-read=."]);

Deno.test("tests see agents/ and their own file, and mocks leave capabilities and policy to decide", () => {
  using project = scratchProject({
    ...AGENTS,
    ...ECHO,
    ...manifest("risky", 'human_approval = true\n[command]\ntemplate = "true"'),
    "policies/a.cedar": 'permit (principal, action, resource) when { principal.name != "Guest" };',
    "symbiont.toml": '[network]\nallow = ["a.invalid"]\n[secrets]\nKEY = "SYMBI_TEST_UNSET"',
    "data/old.txt": "old",
    "tests/a.symbi": `let seen = []
      struct Pair { a: integer }
      agent thrifty() { with budget_tokens = 5 { return llm_call("a prompt that is too long for its budget") } }
      test "policy" {
        mock_tool("echo", args => { push(seen, args.text); upper(args.text) })
        assert_eq(run_as(Clerk, Echo, greeting), "HI")
        assert_fails(() => run_as(Guest, Echo, "no"), "Policy violation")
        assert_fails(() => run_as("Guest", read_file, "data/old.txt"), "capability")
        assert_fails(() => echo(), "must be given")
        assert_eq(seen, ["hi"])
        assert_eq(run_as(Clerk, "Own", "x"), "own x")
      }
      test "models" {
        mock_tool("echo", {n: 1})
        mock_llm("a", {a: 1}, [{tool_call: "echo", arguments: {text: "x"}}], asked => asked.messages[-1].content)
        assert_eq([llm_call("1"), llm_call({prompt: "2", returns: Pair})], ["a", {a: 1}])
        assert_eq(parse_json(reason("s", "u").response), {n: 1})
        assert_eq(llm_call("again"), "again")
        assert_fails(() => thrifty(), "budget")
        mock_llm(_ => { throw "down" })
        assert_fails(() => llm_call("x"), "down")
      }
      test "approval, failure, HTTP and secrets" {
        mock_tool("risky", "")
        assert_eq(tool_call("risky").status, "denied")
        mock_tool("risky", _ => { throw "broke" }, approved: true)
        assert_eq(tool_call("risky").result, "broke")
        mock_tool("http.post", request => ({status: 404, body: request.body}))
        assert_eq(http.post("https://a.invalid", $KEY).body, "[secret]")
        assert_fails(() => http.post("https://b.invalid"), "policy")
      }
      test "writes" {
        write_file("data/old.txt", "new"); write_results([{a: 1}], "data/deep/b.csv")
        assert_eq([read_file("data/old.txt"), read_csv("data/deep/b.csv")], ["new", [{a: 1}]])
        assert_eq([list_files("data"), list_files("data/deep")], [["data/old.txt"], ["data/deep/b.csv"]])
        assert_eq(notes("pear"), ["pear"])
        assert_fails(() => write_file("agents/b.symbi", ""), "policy")
      }
      test "nothing is left of the others" {
        assert_eq([seen, read_file("data/old.txt"), notes("pear")], [[], "old", ["pear"]])
      }`,
  });
  const { status, stdout, stderr } = test(project.root);
  assert.match(stdout + stderr, /\n5 tests: 5 passed, 0 failed\n$/);
  assert.equal(status, 0);
  assert.match(test(project.root, "tests", "--filter", "POLICY").stdout, /1 test: 1 passed/);
});

Deno.test("what is not mocked fails its test, even if that is caught or not waited for", async () => {
  await using provider = await mockProvider(() => "live");
  await using repl = await scratchSession({
    ...provider.files('[network]\nallow = ["a.invalid"]'),
    ...PERMIT_ALL,
    ...TOUCH,
  });
  const cases: [string, RegExp][] = [
    ['try { llm_call("x") } catch (e) {}', /no reply is mocked/],
    ['mock_llm("a"); llm_call("x"); assert_fails(() => llm_call("y"))', /no reply is mocked/],
    ['spawn_agent("s", "s"); send_to("s", "x")', /no reply is mocked/],
    ['mock_llm({tool_call: "touch"}); reason("s", "u")', /The tool "touch" is not mocked/],
    ['http.get("https://a.invalid")', /"http.get" is not mocked/],
    ['mock_tool("touch", _ => assert(false, "inside")); tool_call("touch")', /Assertion failed: inside/],
    ['mock_tool("tuoch", "")', /There is no tool "tuoch"[^]*Did you mean "touch"/],
    ['run_as(A, () => mock_llm("mine"))', /Agent "A" may not call mock_llm/],
    ['send_to("B", 0)', /Assertion failed: the condition is 0/],
    ['parallel([{agent: "B", message: 0}])', /Assertion failed/],
    ['send_to("B", "text")', /Cannot/],
    ["assert_fails(() => B(1, 2))", /takes 1 argument/],
    ['write_file(".", "")', /it is a folder/],
    ["assert_fails(() => 1)", /nothing failed, and the result is 1/],
    ["assert_fails(() => misspelt())", /Unknown function/],
    ['assert_fails(() => 1 / 0, "policy")', /does not mention "policy"/],
    ['print("clue"); assert_eq({b: [1, 2], a: "x"}, {a: "x", b: [1, 3]})', /clue[^]*- +3,\n +\+ +2,/],
  ];
  for (const [body, expected] of cases) {
    await repl.run(`agent A {}\nagent B(n) { with { assert(n); sleep(n / 1) } }\ntest "t" { ${body} }`);
    await assert.rejects(repl.run(":test"), { message: '1 test: 0 passed, 1 failed: "t"' }, body);
    assert.match(repl.stderr.splice(0).join(), expected);
  }
  assert.deepEqual([provider.heard, readdirSync(repl.root).sort()], [[], ["policies", "symbiont.toml", "tools"]]);
});

Deno.test(":test runs the session's tests on copies, and they are skipped otherwise", async () => {
  await using repl = await scratchSession({ ...AGENTS, "t.symbi": 'test "old" {}' });
  await assert.rejects(repl.run(":test"), /has no tests/);
  await assert.rejects(repl.run("mock_llm(1)"), /works only in a test/);
  await assert.rejects(repl.run("agent A {}; run_as(A, len, [])"), /works only in a test/);
  await repl.run("let list = []; let save = write_file");
  assert.equal(await repl.run('7\ntest "a" { push(list, Guest); save("x", ""); assert_eq(len(list), 1) }'), "7");
  await repl.run(":load t.symbi");
  repl.write("t.symbi", 'test "new" {}\ntest "new" {}');
  await repl.run(":load t.symbi");
  const report = "ok     a\nok     new\nok     new\n3 tests: 3 passed, 0 failed";
  assert.equal(await repl.run(":test"), report);
  assert.equal(await repl.run("[list, list_files()]"), '[[], ["t.symbi"]]');
  for (const command of [":snapshot s", ":clear", ":restore s"]) await repl.run(command);
  assert.equal(await repl.run(":test"), report);
  assert.equal(await repl.run(":test A"), "ok     a\n1 test: 1 passed, 0 failed");
  await repl.run('test "endless" { while true {} }');
  await assert.rejects(repl.run(":test endless", { signal: AbortSignal.timeout(50), cooperative: true }), {
    code: "cancelled",
  });
});

Deno.test("symbi test fails when it finds no test or a broken file, and writes JUnit XML", () => {
  using project = scratchProject({ "a.symbi": "1", "unrelated.symbi": "(" });
  assert.deepEqual([test(project.root).status, test(project.root).stderr.split("\n")[0]], [1, "Error: Found no test"]);
  project.write("a.symbi", 'test "<a> & \\"b\\"" { print("\\u{1b}]]>"); assert(null) }\ntest "c" {}');
  project.write("b.symbi", 'test "d" { 1 + }');
  const { status, stdout } = symbi(project.root, ["test", "--junit", "out/r.xml"]);
  assert.equal(status, 1);
  assert.match(stdout, /FAILED \(the file does not parse\)[^]*3 tests: 1 passed, 2 failed/);
  const xml = project.read("out/r.xml");
  assert.match(xml, /<testsuites tests="3" failures="2"/);
  assert.match(
    xml,
    /<testcase name="&#60;a&#62; &#38; &#34;b&#34;" classname="a.symbi"[^>]*>\n<failure message="Assertion failed/,
  );
  assert.match(xml, /<system-out>\\u\{1b\}\]\]&#62;<\/system-out>/);
  assert.equal(test(project.root, "a.symbi", "--filter", "zzz").status, 1);
});

Deno.test("the starter project passes its tests and its checks", () => {
  using project = scratchProject();
  symbi(project.root, ["init"]);
  assert.match(test(project.root).stdout, /2 passed, 0 failed/);
  assert.match(symbi(project.root, ["check", "."]).stdout, /0 errors, 0 warnings\n$/);
  assert.equal(symbi(project.root, ["fmt", "--check", "."]).status, 0);
});

Deno.test("a broken policy, an endless test or a misspelt one does not pass, and no source is taken for a report", () => {
  using project = scratchProject({
    ...TOUCH,
    "policies/a.cedar": "forbid (oops",
    "a.symbi": 'test "denied" { assert_fails(() => touch()) }',
    "tests/b.symbi": 'tset "typo" {}',
  });
  assert.match(
    test(project.root).stdout,
    /policies\/a.cedar:1 does not parse[^]*0 passed, 2 failed/,
  );
  assert.match(symbi(project.root, ["test", "--junit", "a.symbi"]).stderr, /it exists, and is not a report/);
  project.write("symbiont.toml", '[limits]\ntimeout = "100ms"');
  project.write("a.symbi", 'test "endless" { sleep(1h) }');
  assert.match(test(project.root, "a.symbi").stdout, /did not end within 100ms/);
});
