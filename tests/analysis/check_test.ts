import assert from "node:assert/strict";
import { check } from "../../lib/analysis/check.ts";
import { Document } from "../../lib/analysis/document.ts";
import { Source } from "../../lib/base/source.ts";

const CASES: Record<string, [source: string, findings: string[]]> = {
  "order of declaration does not matter": ["function f() { g(x) }\nfunction g(a) { len(a) }\nlet x = 1", []],
  "an undefined variable is an error": ["function f(total) { totl }", ["error undefined totl"]],
  "a variable ends with its block": ["if true { let a = 1; a }\na", ["error undefined a"]],
  "an unknown function is a warning, since a host may supply it": ["f(1); crm.find(2)", [
    "warning undefined f",
    "warning undefined crm",
  ]],
  "dotted builtins are known": ['json.parse("1")', []],
  "assignment declares": ["function f() { r = 1; r }", []],
  "an agent's functions are its own": ["agent A { function h() { h() } }\nh()", ["warning undefined h"]],
  "registration is foreseen": ["agent A { security { tier: Tier1 } }", ["error registration tier: Tier1"]],
  "so is the project's ceiling": ['agent A { capabilities = ["network", "execute"] }', ['error capability "execute"']],
  "a syntax error hides no other, and causes none": ["let a = *\nlet b = a\nlet c = *", [
    "error syntax *",
    "error syntax *",
  ]],
  "a syntax error leaves other declarations checked": ["function f() { let = }\nfunction g() { f(); nope }", [
    "error syntax =",
    "error undefined nope",
  ]],
  "names are found in the newer forms": [
    "function f(m) { let {a, b: [c]} = m; for [k, v] in m { print(`${k}${w}`) }; try { [...x, m?.[y], m[z:]] } finally { print(a) } }",
    ["warning unused c", "error undefined w", "error undefined x", "error undefined y", "error undefined z"],
  ],
  "the values of an enum": [
    'enum L { low, high }\nfunction f(l: L, ls: list<L>) { match l { low => L.lwo, L.high => f("mid", [L.low, 1]) } }',
    ["error value low", "error missing lwo", 'error type "mid"', "error type 1"],
  ],
  "a spread may give any field, and only its own kind is taken apart": [
    "struct P { x: int }\nfunction f(m) { let [a] = `${m}`; P {...m, y: a} }",
    ["error type `${m}`", "error type y"],
  ],
  "habits in the newer forms": [
    'function f(a) { a[1:]; let b = a or "x"; try { b } finally { a.sort() } }',
    ["error unused a[1:]", "error type or", "error unused a.sort()"],
  ],
  "without its project, an import is taken on trust": ['import { a as b } from "x.symbi"\nimport t from "t"\nb(t, a)', [
    "error undefined a",
  ]],
  "a tool is no unknown function": ["search(1)", []],
  "counts and names of arguments": [
    'function f(a, b = 1) { a + b }\nf(); f(1, 2, 3); f(1, c: 2); f(b: 1, a: 2); upper(); "a".upper(1)',
    [
      "error argument f()",
      "error argument f(1, 2, 3)",
      "error argument c",
      "error argument upper()",
      'error argument "a".upper(1)',
    ],
  ],
  "a variable or a field may hold any function": [
    "function f(len, m) { len(1, 2); m.upper(1, 2); for x in len(m) { x } }",
    [],
  ],
  "types of arguments": [
    'type Id = int\nfunction f(a: Id, b: number, c: Other) { let s = "s"; f(s, 1, 1); f(1, len([]), a); upper(b + 1) }',
    [
      "error type s",
      "error type b + 1",
    ],
  ],
  "types of variables, results and fields": [
    'struct P { x: int }\nfunction f() -> string { let a: int? = "a"; a = null; a = []; P { x: true, y: a }; return 1 }',
    ['error type "a"', "error type []", "error type true", "error type y", "error type 1"],
  ],
  "operands": ['"a" - 1; [1] + 1; 1s < 1KB; "a" + 1 + null; 2 * 1s + 1m; now() - 1d; let n: int = 4 / 2', [
    'error type "a" - 1',
    "error type [1] + 1",
    "error type 1s < 1KB",
  ]],
  "a variable that changes could be anything": ['function f() { let a = 1; a = "s"; upper(a) }', []],
  "unused variables": ["function f(p) { let a = 1; b = 2; b = 3; let _c = 4; let d = 5; function g() {}; () => d }", [
    "warning unused a",
    "warning unused b",
    "warning unused g",
  ]],
  "unreachable code": ["function f(a) { if a { return 1 }; if a { return 2 } else { throw 3 }; a; a }", [
    "warning unreachable a; a",
  ]],
  "a capability that an agent's body lacks, through its calls": [
    'function save() { write_file("a", "") }\nagent A { capabilities = ["network"] with { each([1], x => save()); http.get("u"); require capability c } }',
    ["warning capability save", "warning capability c"],
  ],
  "or through a top-level lambda, alias or field": [
    `let fetch = u => http.get(u)\nlet load = read_file\nlet again = load\nlet io = {save: t => write_file("a", t)}
agent A { with { fetch("u"); again("p"); io.save("") } }`,
    ["warning capability fetch", "warning capability again", "warning capability io"],
  ],
  "but not for what was done at top level": [
    `let rows = map(["a"], p => read_file(p))\nlet io = {name: "n", get: u => http.get(u)}
agent A { with { [rows, io.name] } }`,
    [],
  ],
  "a read before any assignment": [
    `total += 1\nprint(late)\nlet late = 1
function f(xs) { for x in xs { acc = acc + x; count += 1 }; print(b); b = 1 }`,
    [
      "error undefined total",
      "error undefined late",
      "error undefined acc",
      "error undefined count",
      "error undefined b",
    ],
  ],
  "a read that some assignment may precede": [
    `function f(xs) { n += 1; for x in xs { if x { print(last) }; last = x }; let g = () => k; k = 1; g() }
function h() { size = map([], len); len = 1; size }\nlet n = 0\nlet set = () => { m = 1 }\nset()\nprint(m)\nm = 2`,
    ["error value n"],
  ],
  "the value of a body's last statement is its result": [
    `function f(a) -> int { if a { "s" } else { match a { 1 => 1, _ => [] } } }
function g() -> string { let _a = 1 }\nagent A -> int { with { true } }`,
    ['error type "s"', "error type []", "error type string", "error type true"],
  ],
  "a result that may be right": [
    `function f(a) -> int { for x in a { return x } }\nfunction g(a) -> int { if a { 1 } else { throw "s" } }
function h() -> int? {}\nagent A -> string {}`,
    [],
  ],
  "loops": ['for i in 5 { i }\nfor c in "s" { c }\nfunction f(n: int, a) { for i in n { i }; for i in a { i } }', [
    "error type 5",
    "error type n",
  ]],
  "calls of what is no function": [
    'let n = 5\nn(); (1)(); let len = 1; len([]); let search = "s"; search()\nfunction f(k: int) { k(); n() }',
    ["warning type n", "error type (1)", "warning type k", "warning type n"],
  ],
  "a top-level variable has a type only after its let, and while nothing assigns to it": [
    "map([], upper)\nlet upper = 1\nlet a = 1\nlet f = () => a = []\nf()\nfor x in a { x }",
    [],
  ],
  "items of lists and maps": [
    `type Ids = list<int>\nlet x: list<integer> = [1, "a"]\nlet y: map<string, Option<Ids>> = {a: null, b: [true]}
function f(a: Ids) { a }\nf([1s]); let z: list<Other> = [1]; let w: map<string, int> = {a: "s", a: 1}`,
    ['error type "a"', "error type true", "error type 1s"],
  ],
  "missing fields": [
    `struct P { x: int, y: int?, z: Option<int> }\nP {}; P {"x": 1}; P {("x"): 1}
let a: P = {y: 1}; let b: P = {x: 1, more: 2}; let c: list<P> = [P {y: 1}]`,
    ["error type P", "error type {y: 1}", "error type P"],
  ],
  "a tool that the project lacks": ['tool_call("search"); tool_call("serach"); tool_call(args: {}, name: "x")', [
    'warning tool "serach"',
    'warning tool "x"',
  ]],
};

const CONTEXT = { allowedCapabilities: ["network"], tools: new Set(["search"]), portability: true };

const analysed = (text: string) => check(new Document(new Source("test", text)), CONTEXT);

for (const [title, [text, expected]] of Object.entries(CASES)) {
  Deno.test(title, { permissions: "none" }, () => {
    const found = analysed(text).filter(({ severity }) => severity !== "hint");
    assert.deepEqual(
      found.map(({ severity, code, location }) => `${severity} ${code} ${location!.source.slice(location!.span)}`),
      expected,
    );
  });
}

Deno.test("what neither of Symbiont's parsers would take is a hint, once for each kind", () => {
  const hints = (text: string) =>
    analysed(text).filter(({ code }) => code === "portability").map(({ message }) =>
      /the (\w+) dialect would reject (.*)/.exec(message)!.slice(1).join(": ")
    );
  assert.deepEqual(hints("# c\nagent a(x: T) { with timeout = 5s { for y in x { f(y); } return x; } }"), []);
  assert.deepEqual(hints("/* c */\nbehavior B { input { a: number } steps { let b = a\nreturn b } }"), []);
  assert.deepEqual(hints("agent a(x: T) { with { while x { f(x) } f(x)\nwhile x {} f(500ms); } }"), [
    'canonical: "while"',
    'canonical: a statement without ";"',
    "canonical: this unit",
  ]);
  for (const code of ["f(1,\n2)", "f(\n1)", "[1,\n2]", 'f({"a": 1\n})', "1 +\n2", "if a {}\nelse {}"]) {
    assert.deepEqual(hints(`behavior B { steps { ${code} } }`), ["REPL: a line break here"], code);
  }
  assert.deepEqual(hints("behavior B { steps { f(1 /* c */) } }"), ["REPL: a comment here"]);
  assert.deepEqual(
    hints("function f(\na: T, // c\nb: T\n) {\n/* c */ a\n}\nbehavior B {\ninput {\na: T,\nb: T\n}\nsteps {\na\n}\n}"),
    [],
  );
  assert.deepEqual(hints("agent A { behavior B { steps {} } }"), ["canonical: a behavior inside an agent"]);
  assert.deepEqual(hints("behavior B { steps { let a: list<T>= [] } }"), [
    'REPL: ">" and "=" without a space between them',
  ]);
  assert.deepEqual(hints("behavior B { steps { let name = 1; } }"), ['REPL: "name" as a name', 'REPL: ";"']);
});

Deno.test("a project without tools is not told that one is missing", () => {
  const findings = check(new Document(new Source("test", 'tool_call("a")')), { tools: new Set() });
  assert.deepEqual(findings.filter(({ severity }) => severity !== "hint"), []);
});

Deno.test("a wrong argument of a builtin says that the builtin is meant", () => {
  assert.match(analysed("analyze({})").find(({ code }) => code === "type")!.hint!, /^It is the builtin analyze\(rows/);
});

Deno.test("each fix mends what it is for", () => {
  const fixes = {
    "function f(total) { totl }": "function f(total) { total }",
    'join([], seperator: "")': 'join([], separator: "")',
    "agent A { securty {} }": "agent A { security {} }",
    "function f() { a = 1; a = 2 }": "function f() { _a = 1; _a = 2 }",
    "function f(_a) { let a = 1; _a }": "function f(_a) { let _a2 = 1; _a }",
    "let _a = 1\nfunction f() { a = 2; _a }": "let _a = 1\nfunction f() { _a2 = 2; _a }",
    'tool_call("serach")': 'tool_call("search")',
    "function f() { return 1; f(); }": "function f() { return 1; }",
    'agent A {\n  with { http.get("u") }\n}': 'agent A {\n  capabilities = ["network"]\n  with { http.get("u") }\n}',
    'agent A { capabilities = [] with { http.get("u") } }':
      'agent A { capabilities = ["network"] with { http.get("u") } }',
    'agent A { function f() { http.get("u") } }':
      'agent A { security { capabilities: ["network"] } function f() { http.get("u") } }',
    'agent A { security {} function f() { http.get("u") } }':
      'agent A { security {capabilities: ["network"] } function f() { http.get("u") } }',
    "function f(m) { let {a, b} = m; a }": "function f(m) { let {a, b: _b} = m; a }",
  };
  for (const [text, expected] of Object.entries(fixes)) {
    const { edits } = analysed(text).find(({ fix }) => fix)!.fix!;
    const mended = edits.reduceRight(
      (text, edit) => text.slice(0, edit.start) + edit.text + text.slice(edit.end),
      text,
    );
    assert.equal(mended, expected);
    assert.deepEqual(analysed(mended).filter(({ severity }) => severity !== "hint"), []);
  }
});

Deno.test("a long way to a capability is cut short, and each agent hears of its nearest", () => {
  const chain = Array.from({ length: 20 }, (_, i) => `function f${i}() { f${i + 1}(); f0() }`).join("\n");
  const text = `${chain}\nfunction f20() { read_file("a") }
agent far() { with { f0() } }\nagent near() { with { f0(); f19() } }`;
  assert.deepEqual(check(new Document(new Source("a", text))).map(({ message }) => message.split(", through ")[1]), [
    "f0 → f1 → f2 → f3 → f4 → f5 → f6 → f7 → …",
    "f19 → f20",
  ]);
});
