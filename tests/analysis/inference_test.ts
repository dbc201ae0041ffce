import assert from "node:assert/strict";
import { check } from "../../lib/analysis/check.ts";
import { Document } from "../../lib/analysis/document.ts";
import { inferenceOf } from "../../lib/analysis/types/inference.ts";
import type { ToolSchema } from "../../lib/analysis/types/schemas.ts";
import { showType } from "../../lib/analysis/types/type.ts";
import { Source } from "../../lib/base/source.ts";

const TOOLS = new Map<string, ToolSchema>([
  ["find_order", {
    args: {
      order: { type: "string", required: true },
      limit: { type: "integer", required: true, default: 5 },
      state: { type: "enum", allowed: ["open", "shut"] },
      lines: { type: "array", items: { type: "object", fields: { sku: { type: "text", required: true } } } },
    },
    results: {
      type: "object",
      properties: { total: { type: "number" }, notes: { type: "array", items: { type: "string" } } },
    },
  }],
  ["store", { args: { record: { type: "object", required: true } } }],
]);

const PRELUDE = "enum Level { low, high }\nstruct Ticket { urgent: boolean, level: Level, parent: Ticket? }\n";
const REPLY = 'llm_call("x", {returns: Ticket})';

const analysed = (text: string) => new Document(new Source("test", PRELUDE + text));
const found = (text: string) => check(analysed(text), { tools: new Set(TOOLS.keys()), toolSchemas: TOOLS });

/** The type of `it`. */
const TYPES: Record<string, string> = {
  "let a = 1; let it = [a, 2.5]": "list<number>",
  'let it = {a: "s", b: {c: [true]}}': "{a: string, b: {c: list<boolean>}}",
  "let it = null; it = 1; it += 0.5": "number?",
  'function f(a) { if a { return 1 }; "s" }\nlet it = f(1)': "string | integer",
  "function f(a) { if a { 1 } }\nlet it = f(1)": "integer?",
  "function f(n) { f(n) }\nlet it = f(1)": "any",
  "function f() -> map { {a: 1} }\nlet it = f().a": "integer",
  "agent a(x) { with { return {n: len(x)} } }\nlet it = a(1)": "{n: integer}",
  "let io = {make: () => [1s]}\nlet it = io.make()[0]": "duration",
  [`let it = ${REPLY}.parent?.level`]: "Level?",
  'let it = llm_call({prompt: "x", returns: [Ticket]})': "list<Ticket>",
  'let how = {returns: "map<string, int>"}; let it = llm_call("x", how)': "map<string, integer>",
  'let it = reason("a", "b", {returns: Level}).value': "Level",
  'let it = llm_call("x")': "string",
  'let it = llm_call(parse_json("1"))': "any",
  [`let it = ["a"].map(p => ${REPLY}).filter(t => t.urgent).map(t => t.level)`]: "list<Level>",
  [`let it = find(map([1], n => ${REPLY}), "urgent")`]: "Ticket?",
  [`let it = retry(() => ${REPLY})`]: "Ticket",
  [`let it = []; for n in [1] { it.append(${REPLY}) }`]: "list<Ticket>",
  [`let {level: it} = ${REPLY}`]: "Level",
  "let it = 0; for i, {a: [b]} in [{a: [1s]}] { it = b * i }": "integer | duration",
  'let it = {...{a: 1, b: 2}, b: ""}': "{a: integer, b: string}",
  'let m = {a: 1}; m.a = ""; let it = m.a': "integer | string",
  'let it = find_order("A").notes': "list<string>",
  'let it = http.get("u").status': "integer",
};

for (const [text, expected] of Object.entries(TYPES)) {
  Deno.test(`type: ${text}`, { permissions: "none" }, () => {
    const document = analysed(text);
    assert.equal(showType(inferenceOf(document, TOOLS).heldBy(document.own.variables.get("it")!)), expected);
  });
}

/** Each with the severity and the place of what is found. */
const FINDINGS: Record<string, [text: string, ...findings: string[]][]> = {
  "a field that is not there": [
    [`let t = ${REPLY}; t.urgnet; `, "error urgnet"],
    [`function f() { ${REPLY} }\nfor t in [f()] { print(t.parent.colour) }`, "error colour"],
    [`map([${REPLY}], t => t.levle)`, "error levle"],
    [`let {parent: {urgnet}} = ${REPLY}\nfor {levle} in [${REPLY}] { levle }`, "error urgnet", "error levle"],
    [`${REPLY}.urgnet ?? ${REPLY}.colour ?? 1`, "warning urgnet"],
    ["function f(t: Ticket) { [t.urgnet, t.colour] }", "warning urgnet"],
    ['[reason("a", "b").respones, llm_call("x").urgent, [1].lenght]', "error respones", "error urgent", "error lenght"],
    ["let m = {total: 1}; m.totl += 1", "error totl"],
    ['try { find_order("A").totl } catch (e) { e.mesage }', "warning totl", "warning mesage"],
  ],
  "a field that may be there": [
    ["let m = {a: 1}; m.b = 2; [m.b, m.length]"],
    ['let m = {a: 1}; [m.b ?? 0, m?.c, m.d == null, has(m, "e") && m.e]'],
    ["function f(k) { let m = {total: 1}; m[k] = 2; m.totals }"],
    ["function fill(m, from) { for k in from { m[k] = from[k] } }\nlet m = {n: 1}; fill(m, {}); [m.ns, upper(m.n)]"],
    ["function add(l) { l.append({b: 1}) }\nlet l = [{a: 1}]; add(l); l[1].b"],
    ["function f(a) { if a { {b: 1} } else { {c: 1} } }\nf(1).c"],
    ["function f(m) { {a: 1, ...m}.b }"],
    ["let m = {name: null}\nfunction f() { upper(m.name) }"],
    ["function f(db) { db.count().total }"],
    ["function f(t: Ticket) { t.levels }\nf({urgent: true, level: Level.low, levels: 2})"],
  ],
  "options": [
    ['llm_call("x", {temprature: 0, max_tokens: "9", model: null})', "error temprature", 'error "9"'],
    ['let how = {recursiv: true}; list_files(".", how)', "warning how"],
    ['http.post("u", {any: 1}, {header: {}}); "a.csv".read_csv({delimeter: ";"})', "error header", "error delimeter"],
    ['parallel([{agent: "a", mesage: 1}]); chain({steps: [{promt: ""}]})', "error mesage", "error promt"],
    ['ask({agent_id: "1"}, {any: 1}); ask({agent: "a", text: 1})', "error text"],
    ['function read_file(p, o) { [p, o] }\nread_file("a", {any: 1})'],
  ],
  "names of types": [
    [
      "function f(a: strng, b: list<Tiket>, c: Strnig) { [a, b, c] }",
      "warning strng",
      "warning Tiket",
      "warning Strnig",
    ],
    ['llm_call("x", {returns: "list<Tickt>"}); Tcket {}', "warning Tickt", "warning Tcket"],
    ["function f(a: Site, b: Agent, c: Order, d: Ticket2x, e: Data) { throw Tickets {a: [a, b, c, d, e]} }"],
  ],
  "the values of an enum": [
    [`match ${REPLY}.level { "low" => 1 }`, `warning match ${REPLY}.level`],
    ["function f(l) { match l { Level.low => 1, Level.high if l => 2 } }", "warning match l"],
    ['function f(l: Level?) { match l { Level.low => 1, "high" => 2 } }'],
    ["function f(l: Level) { [match l { Level.low => 1, _ => 2 }, match l { Some(x) => x }] }"],
    ['function f(l: Level) { match l { "low" => l == "hihg", "hgih" => 2 } }', 'warning "hihg"', 'warning "hgih"'],
    ['function f(l: string) { match l { Level.low => l == "other" } }'],
  ],
  "arguments of tools": [
    ['find_order(ordr: "A"); find_order(); store(1, 2)', "error ordr", "error find_order()", "error store(1, 2)"],
    [
      'find_order("A", "many", "opne"); find_order([1], true)',
      'error "many"',
      'error "opne"',
      "error [1]",
      "error true",
    ],
    ['tool_call("find_order", {oder: "A"}); tool_call("store")', "error oder", 'error tool_call("store")'],
    ['find_order({order: "A", lines: [{sku: 1}, {}, {skew: 1}]})', "error {}", "error skew"],
    ['find_order({ordr: "A"})', "error ordr"],
    ['function f(m) { find_order(1, "5", ""); find_order(m); find_order({...m}); store({a: 1}); tool_call("store", m) }'],
  ],
  "a template in plain quotes": [
    ['let top = {}\nfunction f(a) { ["${a}!", () => "${ top.b }"] }', 'warning "${a}!"', 'warning "${ top.b }"'],
    ['function f(a) { ["${HOME}", "${len}", "$a", """${a}"""] }'],
    ['function f(a) { "Hi ${a}".replace("${a}", a) }'],
  ],
};

for (const [title, cases] of Object.entries(FINDINGS)) {
  Deno.test(title, { permissions: "none" }, () => {
    for (const [text, ...expected] of cases) {
      const places = found(text).filter(({ code }) => code !== "unused")
        .map(({ severity, location }) => `${severity} ${location!.source.slice(location!.span)}`);
      assert.deepEqual(places, expected, text);
    }
  });
}

Deno.test("each fix leaves nothing to find", () => {
  const slips = [
    `${REPLY}.urgnet`,
    'llm_call("x", {temprature: 0})',
    "function f(a: strng) { a }",
    'function f(a) { "${a} \\"b\\"" }',
    'find_order({ordr: "A"})',
    'function f(l: Level) { l == "hihg" }',
  ];
  for (const text of slips) {
    const mended = found(text)[0].fix!.edits.reduceRight(
      (text, edit) => text.slice(0, edit.start) + edit.text + text.slice(edit.end),
      PRELUDE + text,
    );
    assert.deepEqual(found(mended.slice(PRELUDE.length)), [], text);
  }
});

Deno.test("long chains and types that double are followed without running out of stack or time", () => {
  const lines = (count: number, line: (i: number) => string) =>
    Array.from({ length: count }, (_, i) => line(i)).join("\n");
  assert.deepEqual(
    found(`f0().a\n${lines(3000, (i) => `function f${i}() { f${i + 1}() }`)}\nfunction f3000() { {a: 1} }`),
    [],
  );
  const doubling = `let a0 = [1]\n${
    lines(200, (i) => `let a${i + 1} = [a${i} + [a${i}], {x: a${i}, y: a${i}}] + a${i}`)
  }`;
  assert.deepEqual(found(`${doubling}\nlen(a200)`), []);
});

Deno.test("nothing is found wrong with the types of what the language's own tests run without an error", () => {
  const folder = new URL("../language/", import.meta.url);
  for (const { name } of Deno.readDirSync(folder)) {
    for (const script of Deno.readTextFileSync(new URL(name, folder)).split(/^## .*/m).slice(1)) {
      let text = "";
      for (const [, input, mark] of script.matchAll(/([^]*?)#(=>|!) .+/g)) {
        if (mark === "!") continue;
        const from = text.length;
        text += `${input}\n`;
        // These fail on purpose, or are never run.
        if (/\b(?:try|assert_fails|function|behavior|agent|retry)\b/.test(input)) continue;
        const wrong = check(new Document(new Source(name, text))).filter(({ severity, code, location }) =>
          severity === "error" && (code === "type" || code === "missing") && location!.span.start >= from
        );
        assert.deepEqual(wrong.map(({ message }) => message), [], input);
      }
    }
  }
});
