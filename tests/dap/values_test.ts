import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { Debugging } from "../support/debugging.ts";
import { PERMIT_ALL, TOUCH } from "../support/provider.ts";

const MAIN = { program: "main.symbi" };

Deno.test("the locals are those in sight, as the code has them", async () => {
  await using dap = new Debugging({
    "main.symbi": `let hidden = "top"
function f(x, scale = 1.5) {
  let ratio = 0.5
  let count = 0
  let hidden = "local"
  let bump = () => {
    count += 1 # break
  }
  if true { let gone = 1 }
  made = [x]
  for x in ["inner"] {
    bump() # break
    let later = 2
  }
}
f(7)`,
  });
  await dap.begin(MAIN);
  await dap.stopped();
  const locals = {
    x: '"inner"',
    scale: "1.5",
    ratio: "0.5",
    count: "0",
    hidden: '"local"',
    bump: "Lambda()",
    made: "[7]",
  };
  assert.deepEqual(await dap.values(), locals);
  assert.equal(await dap.ask("[ratio * scale, hidden, bump()]"), '[0.75, "local", 1]');
  await dap.step("continue");
  assert.deepEqual(await dap.values(), { count: "0" });
  await assert.rejects(dap.ask("hidden"), /This function does not use "hidden"/);
});

Deno.test("large values are shown in brief, and come in pages", async () => {
  await using dap = new Debugging({
    "main.symbi": `let rows = map(range(200000), (i) => ({id: i, "a b": [i]}))
let index = {}
for i in range(1500) { index["k" + to_string(i)] = i }
let ring = [1]
push(ring, ring)
print(1) # break`,
  });
  await dap.begin(MAIN);
  await dap.stopped();
  const { rows, index, ring } = Object.fromEntries((await dap.scope("Top level")).map((each) => [each.name, each]));
  assert.deepEqual([rows.indexedVariables, rows.type, ring.value], [200000, "list", "[1, […]]"]);
  assert.match(rows.value, /^\[\{…\}, .{0,90}… 199,9\d\d more\]$/);
  assert.deepEqual(await dap.children(rows.variablesReference, { filter: "named" }), []);
  const page = await dap.children(rows.variablesReference, { filter: "indexed", start: 199998, count: 100 });
  assert.deepEqual(page.map(({ name }) => name), ["199998", "199999"]);
  const [, field] = await dap.children(page[1].variablesReference);
  assert.equal(field.evaluateName, 'rows[199999]["a b"]');
  assert.equal(await dap.ask(field.evaluateName!), "[199999]");
  const unpaged = await dap.children(index.variablesReference);
  assert.deepEqual([unpaged.length, unpaged.at(-1)!.value], [1001, "500 more items"]);
  assert.equal((await dap.children(unpaged.at(-1)!.variablesReference))[0].name, "k1000");
  assert.equal(await dap.ask("rows[0:2]", 0, "clipboard"), '[{id: 0, "a b": [0]}, {id: 1, "a b": [1]}]');
  await dap.go();
  await assert.rejects(dap.children(rows.variablesReference), /not paused/);
});

Deno.test("secrets are masked wherever they are shown, and before they are cut short", async () => {
  const secret = "figs-and-pears-4711-and-then-some-more-fruit";
  await using dap = new Debugging({
    "symbiont.toml": '[secrets]\n"vault://pay/key" = "PAY_KEY"',
    "main.symbi": `let key = vault://pay/key
let all = {(key): ["Bearer " + key]}
print(key)
throw "Bad " + key`,
  }, { PAY_KEY: secret });
  await dap.begin(MAIN, { at: { "main.symbi": [{ line: 3, logMessage: "{key}" }] } });
  assert.equal((await dap.stopped()).text, "Bad [secret]");
  const [key, all] = await dap.scope("Top level");
  assert.deepEqual([key.value, all.value], ['"[secret]"', '{"[secret]": […]}']);
  assert.equal((await dap.children(all.variablesReference))[0].value, '["Bearer [secret]"]');
  for (const context of ["repl", "clipboard"]) {
    assert.match(await dap.ask("[print(key), key]", 0, context), /\[secret\]/);
  }
  await assert.rejects(dap.ask("to_int(key)"));
  await assert.rejects(dap.ask("vault://pay/key"), /does not read vault:\/\/pay\/key/);
  await dap.exceptionInfoRequest({ threadId: dap.threadId });
  await dap.go();
  assert.equal(await dap.exited(), 1);
  assert(!dap.process.output.stdout.includes(secret.slice(0, 10)));
});

Deno.test("an expression has no effect, and changes nothing of the program's", async () => {
  await using dap = new Debugging({
    ...PERMIT_ALL,
    ...TOUCH,
    "main.symbi": `agent helper(n: int) { return n }
function save() { try { write_file("ran", "") } catch (e) { false } }
let held = write_file
let items = [1]
let count = 0
let bump = () => { count += 1 }
print([items, count]) # break`,
  });
  await dap.begin(MAIN);
  await dap.stopped();
  const effects = [
    ...[
      'write_file("ran", "")',
      "save()",
      'held("ran", "")',
      'read_file("main.symbi")',
      "touch()",
      'tool_call("touch", {})',
    ],
    ...[
      "helper(1)",
      'ask("helper", 1)',
      'send_to("helper", 1)',
      'llm_call("hi")',
      "sleep(1s)",
      'spawn_agent("a", "b")',
    ],
  ];
  for (const text of effects) {
    await assert.rejects(dap.ask(text), /^Error: The debugger does not .*: an expression may have no effect$/, text);
  }
  for (const text of ["count = 1", "items[0] += 1"]) await assert.rejects(dap.ask(text), /assigns nothing/);
  for (const text of ["let a = 1", "1; 2", "", "function f() {}"]) {
    await assert.rejects(dap.ask(text), /not one expression/);
  }
  await assert.rejects(dap.ask("if true { break }"), /outside a loop/);
  await assert.rejects(dap.ask("nothing(1)"), /Unknown function "nothing"/);
  await assert.rejects(dap.ask("(() => { while true {} })()"), /Time limit of 5s exceeded/);
  assert.equal(await dap.ask("[push(items, 2).len(), bump(), count, random() < 1]"), "[2, 1, 1, true]");
  await dap.go();
  assert.equal(await dap.exited(), 0);
  assert.equal(dap.output, "[[1], 0]\n");
  assert(!existsSync(dap.path("ran")) && !existsSync(dap.path(".symbiont/governed")));
});

Deno.test("an expression in an agent's frame has the agent's capabilities and copies", async () => {
  await using dap = new Debugging({
    "main.symbi": `let shared = [1]
function needs(name) { require capability(name); true }
agent a(n: int) {
  capabilities = ["network"]
  push(shared, n)
  return n # break
}
a(2)`,
  });
  await dap.begin(MAIN);
  await dap.stopped();
  assert.deepEqual([await dap.ask("shared"), await dap.ask("shared", 1)], ["[1, 2]", "[1]"]);
  assert.equal(await dap.ask('needs("network")'), "true");
  await assert.rejects(dap.ask('needs("filesystem")'), /Missing capability/);
});
