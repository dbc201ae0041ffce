/** Each habit is the same error in `check` and at the prompt, and its fix gives what the writer meant. */

import assert from "node:assert/strict";
import { check } from "../../lib/analysis/check.ts";
import { Document } from "../../lib/analysis/document.ts";
import { isError } from "../../lib/base/diagnostic.ts";
import { Source } from "../../lib/base/source.ts";
import { parse } from "../../mod.ts";
import { scratchSession } from "../support/project.ts";
import { manifest, PERMIT_ALL } from "../support/provider.ts";

const MERGE = manifest("merge", '[args.number]\ntype = "integer"\n[command]\ntemplate = "printf {number}"');

const errorsIn = (text: string) =>
  check(new Document(new Source("test", text)), { tools: new Set(["merge"]) }).filter(isError);

const HABITS: [source: string, message: RegExp, fixed?: string][] = [
  ['function f(name) { let s = "Hello, " name\ns }\nf("Ada")', /side by side/, '"Hello, Ada"'],
  ['function f(name) { "Hi " upper(name) }\nf("a")', /side by side/, '"Hi A"'],
  ['let name = 1; let s = f"Hi {name}"', /no prefix/],
  ['let s = "a"\n  "b"\ns', /not joined/, '"ab"'],
  ["function f(xs) { xs.sort()\nxs }\nf([2, 1])", /result of sort\(\) is not used/, "[1, 2]"],
  ['let m = {s: " a"}\nfor i in [1] { if true { trim(m.s) } }\nm', /result of trim/, '{s: "a"}'],
  ["let xs = [1]\nxs.map(x => abs(x) * 2)\nxs", /result of map/, "[2]"],
  ['function f() { if true { error("no") }\n1 }\nf().message', /result of error/, '"no"'],
  ["let n = 1\nn == 2\nn", /not used/, "2"],
  ["function f(n) { n + 1\nn }", /not used/],
  ["function f(a, b) { let n = a\n- b\nn }", /not used/],
  ["let i = 2\nwhile i > 0 { i--\nprint(i) }", /no "--"/],
  ["7 // 2", /begins a comment/, "3"],
  ["function f(a, b) { return 1 + 2 * a // b - 1 # why\n}\nf(-7, 4)", /begins a comment/, "-4"],
  ["let xs = [1, 2, 3]; let k = 2\nlet half = len(xs) // k\nhalf", /begins a comment/, "1"],
  ["let n = 9\nn //= 2\nn", /begins a comment/, "4"],
  ["let xs = [1]\nxs[len(xs) // 2]", /begins a comment|Expected "]"/],
  ['function f(name) { name || "anon" }\nf(null)', /gives true or false/, '"anon"'],
  ['let x = "c"; if x == "a" || "b" { 1 }', /gives true or false/],
  ['function f(a) { let s = a || "no " + a\ns }', /gives true or false/],
  ["!1 in [2]", /applies only to the value before/, "true"],
  ["1 == 1 == 1", /cannot be chained/],
  ["let total = 0\nfunction add(x) { total = total + x }", /cannot assign to the top-level variable "total"/],
  ["function reset() { total = 0 }\nlet total = 1", /cannot assign/],
  ["let n = 0\nagent a(x) { with { n += x } }", /cannot assign/],
  ["[2, 1].sort_by((a, b) => b - a)", /does not compare two/],
  ["parse_time(1767225600000)", /milliseconds/, "2026-01-01T00:00:00Z"],
  ["merge({number: 5}).status", /both a builtin and a tool/, '"success"'],
  ["let out = []\nfor k, v in {a: 1}.items() { push(out, [k, v]) }\nout", /would be an index/, '[["a", 1]]'],
  ["for k, v in sort(entries({a: 1})) {}", /would be an index/],
  ["for a, b in zip([1], [2]) {}", /would be an index/],
];

for (const [source, message, fixed] of HABITS) {
  Deno.test(`habit: ${JSON.stringify(source)}`, async () => {
    await using repl = await scratchSession({ ...MERGE, ...PERMIT_ALL });
    const found = errorsIn(source).find((error) => message.test(error.message));
    assert(found?.hint, JSON.stringify(errorsIn(source).map(({ message }) => message)));
    await assert.rejects(repl.run(`write_file("ran", "")\n${source}`), { message: found.message });
    assert.equal(await repl.run('"ran" in list_files()'), "false");
    if (fixed === undefined) return;
    const mended = found.fix!.edits.reduceRight(
      (text, edit) => text.slice(0, edit.start) + edit.text + text.slice(edit.end),
      source,
    );
    assert.equal(await repl.run(mended), fixed, mended);
  });
}

const ORDINARY = [
  "let n = 0 // 2 of them\nlet m = 5 // tail\nlet total = 3 // total\nlet day = 1 // 2030-01-02\nlet t = 60 // 1m",
  'function add(a, b) { a + b }\nadd(1, 2) // 3\nprint(1) // 1\nlet s = upper("a") // 1',
  "let a = 1 let b = 2 print(a) print(b) if a { 1 } b",
  'function f(s) { try { parse_json(s); s.x; true } catch (e) { false } }\nlet _ = len("a")',
  "let xs = [1]; xs.map(x => print(x)); push(xs, 2); xs.pop(); remove(xs, 0); xs",
  "function sort(xs) { print(xs) }\nsort([1]); 1",
  "let api = {get: k => print(k)}\napi.get(1); 1",
  'function f() {\n"Says what it does"\n1 }\n1 + 1\n2',
  "let total = 0\nfunction f() { let total = 1; total += 1 }\neach([1], x => total += x)",
  "let m = {a: 1}; m.merge({b: 2})",
  "for i, x in [[1, 2]] {}\nfor pair in enumerate([1]) {}\n1 == 1 == true",
];

Deno.test("ordinary code is no habit", async () => {
  for (const source of ORDINARY) {
    await using repl = await scratchSession(MERGE);
    assert.deepEqual(errorsIn(source).map(({ message }) => message), [], source);
    await repl.run(source);
  }
});

Deno.test("a file loads whatever variables the prompt has", async () => {
  await using repl = await scratchSession({ "a.symbi": "function f() { result = 2; result }" });
  for (const input of ["let result = 1", ":load a.symbi"]) await repl.run(input);
  assert.equal(await repl.run("[f(), result]"), "[2, 1]");
});

Deno.test("the prompt does not wait for a bracket that // has swallowed", () => {
  assert.deepEqual(["print(n // 2)", "f(1, // first", "f(a // the first"].map((text) => parse(text).status), [
    "invalid",
    "incomplete",
    "incomplete",
  ]);
});
