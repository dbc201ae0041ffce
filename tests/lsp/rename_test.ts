import assert from "node:assert/strict";
import { TextDocument, type TextEdit } from "vscode-languageserver-textdocument";
import { rename } from "../../lib/front/lsp/rename.ts";
import { Workspace } from "../../lib/front/lsp/workspace.ts";

/** A `|` marks the cursor. */
function renamed(marked: string, name = "z"): string {
  const workspace = new Workspace(assert.fail);
  workspace.didOpen({ uri: "test", languageId: "symbi", version: 0, text: marked.replace("|", "") });
  const file = workspace.open.get("test")!;
  const [{ edits }] = rename(file, marked.indexOf("|"), name, workspace)!;
  return TextDocument.applyEdits(file.text, edits as TextEdit[]);
}

const RENAMED: Record<string, [before: string, after: string][]> = {
  "a top-level variable goes with the locals that start from it": [
    ["let |n = 1\nfunction f() { n += 1; n }", "let z = 1\nfunction f() { z += 1; z }"],
    ["let n = 1\nfunction f(c) { if c { |n = 2 }; n }", "let z = 1\nfunction f(c) { if c { z = 2 }; z }"],
    [
      "let |n = 1\nfunction f(c) { if c { n = 2 } else { n = 3 }; n }",
      "let z = 1\nfunction f(c) { if c { n = 2 } else { n = 3 }; n }",
    ],
  ],
  "a field is not the function of its name": [
    [
      "function |size2(x) { x }\nlet m = {size2: x => 0}\nm.size2(1); [1].size2()",
      "function z(x) { x }\nlet m = {size2: x => 0}\nm.size2(1); [1].z()",
    ],
    ["function |f(x) { x }\nfunction g(m) { m.f(); {f: 1} }", "function z(x) { x }\nfunction g(m) { m.z(); {f: 1} }"],
  ],
  "a variable that holds a function is renamed where it is called": [
    ["let |twice = x => x * 2\n[1].twice()", "let z = x => x * 2\n[1].z()"],
    ["function g(|f, x) { x.f() }", "function g(z, x) { x.z() }"],
    ["let |len = x => 0\nlen([])", "let z = x => 0\nz([])"],
  ],
  "a variable that holds none is not": [
    ["let |max = max([1])\nmax", "let z = max([1])\nz"],
    ["function f(|len: int) { len([len]) }", "function f(z: int) { len([z]) }"],
  ],
  "named arguments, through aliases": [
    ["function f(|a) { a }\nlet g = f\nlet h = g\nh(a: 1)", "function f(z) { z }\nlet g = f\nlet h = g\nh(z: 1)"],
    ["let g = (|a) => a\ng(a: 1); crm(a: 2)", "let g = (z) => z\ng(z: 1); crm(a: 2)"],
    ["function f(|a) { a }\nlet m = {k: f}\nm.k(a: 1)", "function f(z) { z }\nlet m = {k: f}\nm.k(z: 1)"],
    ["function f(|a) { a }\nfunction g(h) { h(a: 1) }", "function f(z) { z }\nfunction g(h) { h(a: 1) }"],
  ],
  "an agent's name in quotes": [
    [
      'agent |A { name: "A" }\nwebhook w { agent "A" }\nask("A", 1); race([{agent: "A", message: 1}])',
      'agent z { name: "A" }\nwebhook w { agent "z" }\nask("z", 1); race([{agent: "z", message: 1}])',
    ],
    ['agent A {}\ndelegate(message: 1, agent: "|A")', 'agent z {}\ndelegate(message: 1, agent: "z")'],
  ],
  "an agent's parameter, in the guards of its policy": [[
    "agent A(|p) { policy q { allow: read(x) if x == p\nrequire: p > 0\ndeny: write(p) if p } with { p } }",
    "agent A(z) { policy q { allow: read(x) if x == z\nrequire: z > 0\ndeny: write(p) if p } with { z } }",
  ]],
};

for (const [title, cases] of Object.entries(RENAMED)) {
  Deno.test(`rename: ${title}`, { permissions: "none" }, () => {
    for (const [before, after] of cases) assert.equal(renamed(before), after);
  });
}

Deno.test("rename: what cannot be known safe is refused, with the reason", { permissions: "none" }, () => {
  const refused: [text: string, name: string, reason: RegExp][] = [
    ["let n = 1\nfunction f(c) { if c { |k = 2 }; k }", "n", /would change what a name means/],
    [
      "function |f(x) { x }\nfunction g(m) { m.f() }\ng({f: () => 1})",
      "z",
      /call on line 2 may be of a map's field "f"/,
    ],
    ["function |f(x) { x }\nfunction g(m) { m.f() }\ng({z: () => 1})", "z", /map's field "z"/],
    ["function |f(x) { x }\nlet m = {f: x => 0}\nm.f = 1\nm.f()", "z", /map's field "f"/],
    ["function |find(x) { x }\ncrm.find(1)", "z", /map's field "find"/],
    ["function |f() {}\nfunction g(f) { f() }", "z", /of the variable or of the function "f"/],
    ["function f(|a) { a }\nfunction g(h) { h(a: 1) }\ng(f)", "z", /names an argument "a"/],
    ["agent A(|a, b) { with { a } }\nask(A, {a: 1, b: 2})", "z", /may give "a" as a field/],
    ['agent |A {}\nlet who = "A"\nask(who, 1)', "z", /string on line 2 may refer to "A"/],
    ['agent |A {}\nspawn_agent("z", "")', "z", /string on line 2 may refer to "z"/],
    ["agent |A {}\nagent B { policy p { deny: delegate::A } }", "z", /rule on line 2/],
    ["agent B { policy p { deny: [read(|x), write(x)] if x } }", "z", /rule on line 1/],
    ['struct |P {}\nllm_call({prompt: "", returns: "list<P>"})', "z", /string on line 2/],
    ['memory |notes {}\nmemory_write("notes", 1)', "z", /string on line 2/],
    ["struct |P {}", "string", /name of a builtin type/],
    ["type |P = int", "Option", /name of a builtin type/],
    ["agent A { policy p { deny: read if princi|pal.name } }", "z", /Every guard has "principal"/],
  ];
  for (const [text, name, reason] of refused) assert.throws(() => renamed(text, name), reason, text);
});
