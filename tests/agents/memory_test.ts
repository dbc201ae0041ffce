import assert from "node:assert/strict";
import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { memoryId } from "../../lib/bridge/memory/folder.ts";
import { itemsIn, withItem } from "../../lib/bridge/memory/markdown.ts";
import { CHECKOUT, symbi } from "../support/process.ts";
import { scratchProject, scratchSession } from "../support/project.ts";

const keeper = (name: string, attributes = "", store = "") =>
  `agent ${name}(item: any, query: string = "") { with ${attributes} {
    if item != null { memory_write(${store}item) }
    return memory_search(${store}query)
  } }`;

Deno.test("an agent of the same name finds its memory in a later process, and no other can", () => {
  using project = scratchProject({
    "a.symbi": `memory notes { path "var/notes" }\n${keeper("a", "", "notes, ")}\n${keeper("b", "", "notes, ")}`,
  });
  const run = (agent: string, input: object) =>
    symbi(project.root, ["run", "a.symbi", "--agent", agent, "--input", JSON.stringify(input)]).stdout;
  run("a", { item: { fruit: "fig", n: 1 } });
  assert.deepEqual(["a", "b"].map((name) => run(name, { item: null, query: "Fig" })), [
    '[{"fruit":"fig","n":1}]\n',
    "[]\n",
  ]);
  const folder = `var/notes/${memoryId("a")}`;
  assert.match(
    project.read(`${folder}/memory.md`),
    /^# Agent Memory: [\da-f-]{36}\nUpdated: [\d-]{10}T[\d:]{8}Z\n\n## Facts\n- \{"fruit":"fig","n":1\}\n$/,
  );
  const [log] = readdirSync(join(project.root, folder, "logs"));
  assert.match(project.read(`${folder}/logs/${log}`), /^### \S+\n- Memory items: 0\n- Knowledge items: 1\n\n$/);
  assert.match(
    symbi(project.root, [], `read_file("${folder}/memory.md")`).stderr,
    /no script may touch agents' memory/,
  );
});

Deno.test("memory from an earlier release is found", async () => {
  await using repl = await scratchSession();
  cpSync(`${CHECKOUT}tests/fixtures/memory`, join(repl.root, "data/agents"), { recursive: true });
  await repl.run(keeper("keeper"));
  assert.equal(
    await repl.run('[keeper(null, "figs"), keeper(null, "pear")]'),
    '[["Figs ripen in August"], [{fruit: "pear"}]]',
  );
});

Deno.test("search ranks, reads Japanese, and gives items back as they were written", async () => {
  await using repl = await scratchSession();
  const items = [
    '"disk is full"',
    '"the disk on the db server is slow"',
    '"東京のサーバーが停止した"',
    '"大阪の天気は晴れ"',
    '"odd 1\\n## Facts\\n- x"',
    '"[\\"odd\\"]"',
    '" odd "',
  ];
  await repl.run(`each([${items}], item => memory_write(item))`);
  assert.equal(await repl.run('memory_search("slow disk")'), `[${items[1]}, ${items[0]}]`);
  assert.equal(
    await repl.run(
      '[memory_search("サーバー停止", limit: 1), memory_search("nothing"), memory_search("disk", 1).length]',
    ),
    `[[${items[2]}], [], 1]`,
  );
  assert.equal(await repl.run(`sort(memory_search("odd")) == sort([${items.slice(4)}])`), "true");
  await assert.rejects(repl.run('memory_write("nope", 1)'), /There is no memory block "nope"/);
});

Deno.test("what a person adds survives, and sections keep their order", () => {
  const edited =
    "# Agent Memory: x\r\nUpdated: then\r\n\r\nA note.\r\n\r\n## learned patterns\r\n* mine\r\n  more\r\n\r\n## Mine\r\ntext\r\n";
  const text = withItem(withItem(edited, "x", "now", "patterns", "p"), "x", "now", "facts", "f");
  assert.equal(
    text,
    edited.replace("then", "now").replace("note.\r\n", "note.\r\n\r\n## Facts\r\n- f\r\n").replace(
      "more\r\n",
      "more\r\n- p\r\n",
    ),
  );
});

Deno.test("ephemeral memory touches no disk", async () => {
  await using repl = await scratchSession();
  await repl.run(keeper("a", 'memory = "ephemeral"'));
  assert.equal(await repl.run('a("fig"); a(null, "fig")'), '["fig"]');
  assert.deepEqual([await repl.run(":memory inspect a"), await repl.run(":memory purge a")], [
    "Ephemeral:\n- fig",
    "Forgot 1 ephemeral item",
  ]);
  assert.deepEqual([await repl.run('a(null, "fig")'), readdirSync(repl.root)], ["[]", []]);
});

Deno.test(":memory inspects, compacts and purges one agent's folder, and nothing else", async () => {
  await using repl = await scratchSession({ "kept/memory.md": "" });
  await repl.run(`memory m { retention 2d }\n${keeper("a")}\n${keeper("b")}\n${keeper("c")}\na("fig"); b("pear")`);
  const folder = `data/agents/${memoryId("a")}`;
  repl.write(`${folder}/logs/old.md`, "");
  Deno.utimeSync(join(repl.root, folder, "logs/old.md"), 0, Date.now() / 1000 - 3 * 86_400);
  assert.match(await repl.run(`:memory inspect ${JSON.parse(await repl.run("a.id"))}`), /memory.md:\n[^]*- fig$/);
  assert.equal(await repl.run(":memory compact a"), `Deleted 1 log older than 2d from ${folder}, and kept 1`);
  assert.equal(await repl.run(":memory purge a"), `Deleted ${folder}`);
  assert.equal(await repl.run(":memory inspect a"), '"a" has no memory');
  await assert.rejects(repl.run(":memory purge ../../kept"), /not found/);
  repl.link(`data/agents/${memoryId("c")}`, "../../kept");
  for (const input of [":memory purge c", 'c("x")']) await assert.rejects(repl.run(input), /is a link/);
  assert.deepEqual([repl.read("kept/memory.md"), await repl.run('b(null, "pear")')], ["", '["pear"]']);
  for (const path of ["../out", "policies"]) {
    await assert.rejects(repl.run(`memory bad { path "${path}" }\nmemory_write(bad, 1)`), /Policy violation/);
  }
});

Deno.test("a person's code and headings are searched, and no item lands among them", () => {
  const text = withItem("## Procedures\n```\n# restart\n```\n### Plums\n", "id", "now", "procedures", "new");
  assert.equal(text, "## Procedures\n```\n# restart\n```\n### Plums\n- new\n");
  assert.deepEqual(itemsIn(text), ["restart", "Plums", "new"]);
});

Deno.test("memory that is ambiguous or not UTF-8 gets a message that says so", async () => {
  await using repl = await scratchSession({ [`data/agents/${memoryId("a")}/memory.md`]: new Uint8Array([10, 0xE9]) });
  await assert.rejects(repl.run('agent a() { with { memory_search("x") } }\na()'), /line 2 is not UTF-8/);
  const blocks = 'memory m { path "m" }\nmemory n { path "n" }\n';
  await assert.rejects(repl.run(`${blocks}agent b() { with { memory_write(1) } }\nb()`), /several memory blocks/);
});

Deno.test("search finds a word whatever particle or article is written with it", async () => {
  await using repl = await scratchSession();
  const cases = [
    ["창고는 월요일에 닫습니다", "창고", "창고가", "월요일"],
    ["집에서는 쉽니다", "집", "집을"],
    ["고양이가 잡니다", "고양이", "고양이를"],
    ["L’entrepôt ferme", "entrepôt"],
    ["İzmir'de yağmur var", "izmir", "İzmir'in"],
    ["Ada's desk", "Ada"],
    ["البضاعة بِالمستودع", "مستودع", "المستودع"],
    ["הסחורה במחסן", "מחסן", "המחסן"],
  ];
  for (const [item] of cases) await repl.run(`memory_write("${item}")`);
  for (const [item, ...queries] of cases) {
    for (const query of queries) assert.equal(await repl.run(`memory_search("${query}")`), `["${item}"]`, query);
  }
});

Deno.test("a large memory is added to at its end, and a person's edits are still seen", async () => {
  const path = `data/agents/${memoryId("a")}/memory.md`;
  const old = `\uFEFF# Agent Memory: é\r\nUpdated: 2020-01-01T00:00:00Z\r\n\r\n## Facts\r\n${"- old\r\n".repeat(3000)}`;
  await using repl = await scratchSession({ [path]: old });
  await repl.run('agent a(item, section) { with { memory_write("default", item, section); memory_search("fig") } }');
  await repl.run('a("fig 1", "facts"); a("fig 2", "patterns")');
  assert.equal(await repl.run('a("fig 3", "facts")'), '["fig 3", "fig 2", "fig 1"]');
  const text = repl.read(path);
  const added = "- fig 1\r\n\r\n## Learned Patterns\r\n- fig 2\r\n\r\n## Facts\r\n- fig 3\r\n";
  assert.doesNotMatch(text, /2020/);
  assert.equal(text.replace(/Updated: \S{20}/, "Updated: 2020-01-01T00:00:00Z"), old + added);
  const logs = path.replace("memory.md", "logs");
  const log = repl.read(`${logs}/${readdirSync(join(repl.root, logs)).sort().at(-1)}`);
  assert.match(log, /Memory items: 1\n- Knowledge items: 3002\n\n$/);

  repl.write(path, text.replace("- fig 2\r\n", "").trimEnd());
  assert.equal(await repl.run('a("fig 4", "facts")'), '["fig 4", "fig 3", "fig 1"]');
});

Deno.test("memory is not written through a hard link", async () => {
  await using repl = await scratchSession();
  await repl.run(`${keeper("a")}\na("fig")`);
  Deno.linkSync(join(repl.root, `data/agents/${memoryId("a")}/memory.md`), join(repl.root, "backup.md"));
  assert.equal(await repl.run('a("pear", "pear")'), '["pear"]');
  assert.doesNotMatch(repl.read("backup.md"), /pear/);
});
