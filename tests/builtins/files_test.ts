import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { Session } from "../../mod.ts";
import { scratchProject, scratchSession } from "../support/project.ts";

const EFFECTS = {
  read: ["read_file(PATH)", "read_csv(PATH)", "read_json(PATH)", "list_files(PATH)"],
  write: ['write_file(PATH, "x")', "write_results(1, PATH)"],
};

Deno.test("every file builtin keeps to the boundary, though the embedder has every permission", async () => {
  using project = scratchProject({ ".env.json": "1", ".symbiont/a.json": "1", "policies/a.json": "1" });
  const secret = join(project.outside, "secret.json");
  Deno.writeTextFileSync(secret, "1");
  project.link("out.json", secret);
  project.link("dangling.json", "../new.json");
  project.link("up", "..");
  project.link("alias.json", ".env.json");
  await using session = await Session.open({ root: project.root });
  const rules = {
    "../secret.json": "it is outside the project root",
    [secret]: "it is outside the project root",
    "out.json": "a link leads outside the project root",
    "dangling.json": "a link leads outside the project root",
    "up/secret.json": "a link leads outside the project root",
    "alias.json": "no script may touch .env files",
    ".symbiont/a.json": "no script may touch the .symbiont folder",
  };
  for (const [access, calls] of Object.entries(EFFECTS)) {
    for (const [path, rule] of Object.entries(rules)) {
      const message = `Policy violation: cannot ${access} "${path}": ${rule}`;
      for (const call of calls) await assert.rejects(session.evaluate(call.replace("PATH", `"${path}"`)), { message });
    }
  }
  await assert.rejects(session.evaluate('write_results(2, "policies/a.json")'), /no script may write the folders of/);
  assert.deepEqual(readdirSync(project.outside).sort(), ["project", "secret.json"]);
  assert.deepEqual([Deno.readTextFileSync(secret), project.read(".env.json"), project.read("policies/a.json")], [
    "1",
    "1",
    "1",
  ]);
});

Deno.test("an agent needs a capability for each kind of effect, in nested calls too", async () => {
  await using repl = await scratchSession({ "d.json": "1" });
  const allowed = { "": [], "data_read": ["read"], "data_write": ["write"], "filesystem": ["read", "write"] };
  for (const [capability, kinds] of Object.entries<string[]>(allowed)) {
    await repl.run(":clear");
    await repl.run(`agent A { capabilities = [${capability && `"${capability}"`}] }`);
    await repl.run(":agent start A");
    for (const [kind, calls] of Object.entries(EFFECTS)) {
      for (const call of calls) {
        const path = call.startsWith("list") ? '"."' : kind === "read" ? '"d.json"' : '"out.json"';
        await repl.run(`behavior Do { steps { return map([1], x => ${call.replace("PATH", path)}) } }`);
        const outcome = repl.run(":agent execute A Do");
        if (kinds.includes(kind)) await outcome;
        else await assert.rejects(outcome, { message: `Missing capability: data_${kind} (or filesystem)` });
      }
    }
    assert.equal(existsSync(join(repl.root, "out.json")), kinds.includes("write"));
  }
});

Deno.test("effects are traced, whether done, denied or failed", async () => {
  await using repl = await scratchSession();
  for (const input of ['read_file(write_file("a", ""))', 'read_file("../a")', 'read_file("b")']) {
    await repl.run(input).catch(() => {});
  }
  assert.match(
    await repl.run(":monitor traces"),
    /FileWritten.*write_file\("a"\)\n.*FileRead.*\n.*EffectDenied.*outside the project root\n.*EffectFailed.*no such file/,
  );
});

Deno.test("writing replaces the file whole, keeps its mode, and leaves nothing behind", async () => {
  await using repl = await scratchSession({ "a.txt": "old", "locked.txt": "old", "folder/b": "" });
  const path = (name: string) => join(repl.root, name);
  Deno.chmodSync(path("a.txt"), 0o640);
  Deno.chmodSync(path("locked.txt"), 0o444);
  Deno.linkSync(path("a.txt"), join(repl.outside, "twin"));
  await repl.run('write_file("a.txt", "new")');
  assert.deepEqual([repl.read("a.txt"), repl.read("../twin"), Deno.statSync(path("a.txt")).mode! & 0o777], [
    "new",
    "old",
    0o640,
  ]);
  await assert.rejects(repl.run('write_file("locked.txt", "new")'), /Cannot write "locked.txt": it is read-only/);
  await assert.rejects(repl.run('write_file("folder", "")'), /it is a folder/);
  await assert.rejects(repl.run('write_file("new/", "")'), /it names a folder/);
  await assert.rejects(repl.run('write_results([len], "a.json")'), /Cannot write a function/);
  assert.deepEqual(readdirSync(repl.root).sort(), ["a.txt", "folder", "locked.txt"]);
});

Deno.test("list_files gives what a script may read", async () => {
  await using repl = await scratchSession({
    "b.txt": "",
    "a.symbi": "",
    ".env": "",
    ".git/x": "",
    "in/deep/c": "",
    "in/d": "",
  });
  repl.link("in/loop", "..");
  repl.link("in/e", "d");
  repl.link("gone", "nowhere");
  repl.link("out", repl.outside);
  assert.equal(await repl.run("list_files()"), '["a.symbi", "b.txt"]');
  assert.equal(await repl.run('list_files("./in/")'), '["in/d", "in/e"]');
  assert.equal(
    await repl.run('list_files(".", {recursive: true})'),
    '["a.symbi", "b.txt", "in/d", "in/deep/c", "in/e"]',
  );
  await assert.rejects(repl.run('list_files("b.txt")'), /Cannot read "b.txt": not a directory/);
});

Deno.test("a file over the limit is refused before it is read", async () => {
  await using repl = await scratchSession({ "big": "" });
  Deno.truncateSync(join(repl.root, "big"), 256 * 2 ** 20 + 1);
  await assert.rejects(repl.run('read_file("big")'), { code: "limit", message: /limit of 256MB/ });
});

Deno.test("read_json reads JSON, comments and lines, and names the line of a fault", async () => {
  const two = "[{a: 1}, {a: 2.0}]";
  const readings: [name: string, content: string, expected: string | RegExp][] = [
    ["a.json", '[{"a": 1}, {"a": 2.0}]', two],
    ["a.json", '\uFEFF// note\r\n[\r\n  {"a": 1}, /* more */\r\n  {"a": 2.0},\r\n]\r\n', two],
    ["a.json", '{"a": 1}\n{"a": 2.0}\n', two],
    ["a.JSONL", '\uFEFF{"a": 1}\r\n\r\n// note\r\n{"a": 2.0}', two],
    ["a.jsonl", '[\n{"a": 1},\n{"a": 2.0}\n]', two],
    ["a.ndjson", '{"a": 1}\n', "[{a: 1}]"],
    ["a.jsonl", "/* note */\n[1]\n", "[[1]]"],
    ["a.jsonl", "", "[]"],
    ["a.json", '{"2": 9007199254740993, "1": "//"}', '{"2": 9007199254740993, "1": "//"}'],
    ["a.json", "", /"a.json": it is empty/],
    ["a.json", "```json\n[]\n```", /line 1, column 1: unexpected text at "```json"/],
    ["a.jsonl", '1\n{"a": NaN}', /line 2, column 7: unexpected text at "NaN}"/],
    ["a.json", '{\n"a": 1\n"b": 2}', /line 3, column 1: expected ","/],
    ["a.jsonl", '{"a": 1}\n\n{"a": }\n', /line 3, column 7: expected a value/],
    ["a.json", "[\n99999999999999999999]", /line 2, column 1: integer overflow/],
  ];
  await using repl = await scratchSession();
  for (const [name, content, expected] of readings) {
    repl.write(name, content);
    const outcome = repl.run(`read_json("${name}")`);
    if (typeof expected === "string") assert.equal(await outcome, expected, content);
    else await assert.rejects(outcome, expected);
  }
});

Deno.test("write_results writes each format", async () => {
  await using repl = await scratchSession();
  await repl.run('let rows = [{name: "a|b, *c*", n: -1.0, wait: 3s}, {name: "x\\ny <b>", tags: [1], n: null}]');
  const formats = {
    "r.csv": 'name,n,wait,tags\n"a|b, *c*",-1.0,3s,\n"x\ny <b>",,,[1]\n',
    "r.TSV": 'name\tn\twait\ttags\n"a|b, *c*"\t-1.0\t3s\t\n"x\ny <b>"\t\t\t[1]\n',
    "r.jsonl": '{"name":"a|b, *c*","n":-1.0,"wait":"3s"}\n{"name":"x\\ny <b>","tags":[1],"n":null}\n',
    "r.md":
      "| name | n | wait | tags |\n| --- | ---: | --- | --- |\n| a\\|b, \\*c\\* | -1.0 | 3s |  |\n| x<br>y \\<b\\> |  |  | \\[1\\] |\n",
  };
  for (const [name, text] of Object.entries(formats)) {
    assert.equal(await repl.run(`write_results(rows, "${name}")`), `"${name}"`);
    assert.equal(repl.read(name), text);
  }
  await assert.rejects(repl.run('write_results(rows, "r.xlsx")'), /Cannot tell the format of "r.xlsx"/);
  const paths = JSON.parse(await repl.run("[write_results({a: 1}), write_results(2)]"));
  assert.match(paths[0], /^results\/\d{8}-\d{6}-[\da-f]{8}\.json$/);
  assert.deepEqual(paths.map(repl.read), ['{\n  "a": 1\n}\n', "2\n"]);
});

Deno.test("text that a spreadsheet would run stays text, in names too", async () => {
  await using repl = await scratchSession();
  await repl.run(
    'write_results(map(["=1", "+1", "-1", "@a", " =1", "\\tx", "＝1", "a=1", -1], v => ({"=k": v})), "f.csv")',
  );
  assert.deepEqual(repl.read("f.csv").split("\n"), [
    "'=k",
    "'=1",
    "'+1",
    "'-1",
    "'@a",
    "' =1",
    '"\'\tx"',
    "'＝1",
    "a=1",
    "-1",
    "",
  ]);
});
