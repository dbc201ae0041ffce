import assert from "node:assert/strict";
import { LEGEND } from "../../lib/front/lsp/semantic_tokens.ts";
import { SNIPPETS } from "../../lib/front/lsp/snippets.ts";
import { parse } from "../../mod.ts";
import { openEditor, startServer } from "../support/editor.ts";
import { until } from "../support/process.ts";
import { scratchProject } from "../support/project.ts";
import { ECHO, type Json } from "../support/provider.ts";

function test(title: string, body: (editor: Awaited<ReturnType<typeof openEditor>>) => Promise<void>) {
  Deno.test(`lsp: ${title}`, async () => {
    using project = scratchProject({ ...ECHO, "lib/shared.symbi": "function shared_helper() {}" });
    await using editor = await openEditor(project.root);
    await body(editor);
  });
}

Deno.test("lsp: the life cycle", async () => {
  await using server = startServer();
  await assert.rejects(server.request("workspace/symbol", { query: "" }), { code: -32002 });
  const { capabilities } = await server.request("initialize", {
    processId: 2 ** 22 + 1,
    rootUri: null,
    capabilities: {},
  });
  assert.equal(capabilities.textDocumentSync.change, 2);
  await assert.rejects(server.request("no/such"), { code: -32601 });
  await assert.rejects(server.request("textDocument/hover", {}));
  assert.equal(await server.request("shutdown"), null);
  await assert.rejects(server.request("workspace/symbol", { query: "" }), { code: -32600 });
  await server.connection.sendNotification("exit");
  assert.equal(await server.exited, 0);

  await using abrupt = startServer();
  await abrupt.connection.sendNotification("exit");
  assert.equal(await abrupt.exited, 1);
});

Deno.test("lsp: without permission to read, it works on the open files", async () => {
  using project = scratchProject({ "a.symbi": "function saved() {}" });
  await using editor = await openEditor(project.root, []);
  assert.equal((await editor.open("function opened() { nope }").diagnostics()).length, 1);
  assert.deepEqual((await editor.request("workspace/symbol", { query: "" })).map(({ name }: Json) => name), ["opened"]);
});

test("diagnostics have exact ranges after wide text, are fixed, and are cleared", async (editor) => {
  const file = editor.open(
    'function f(合計) {\r\n  return "😀日本語" + 合計 + uper("a")\r\n}\r\nfunction g() { 1 + * }',
  );
  const found = await file.diagnostics();
  assert.deepEqual(found.map(({ range, severity }) => [file.text.getText(range), severity]), [["uper", 2], ["*", 1]]);
  const [fix] = await file.ask("codeAction", { range: found[0].range, context: { diagnostics: [] } });
  assert.match(file.applied(fix.edit), /合計 \+ upper\("a"\)/);
  file.replace("uper", "upper");
  file.replace("*", "2");
  assert.deepEqual(await file.diagnostics(), []);
  file.replace("2", "");
  assert.equal((await file.diagnostics()).length, 1);
  await editor.connection.sendNotification("textDocument/didClose", { textDocument: { uri: file.uri } });
  await until(() => editor.published.get(file.uri).diagnostics.length === 0);
});

test("completion goes by context, in half-typed text", async (editor) => {
  const cases: [text: string, offered: string, withheld: string][] = [
    [
      "function f(param) {\n  let early = 1\n  if a { let inner = 2 }\n  |\n  let late = 3\n}",
      "param early f upper while echo",
      "inner late agent",
    ],
    ["function f(rows) {\n  let n = map(rows, row => ro|", "row rows", "while"],
    ["let top = 1\nfunction broken() {\n  foo(1,\n}\nfunction g(x) { x + | }", "x top broken", ""],
    ["struct P { size: int }\nfunction f(p: P) { p.| }", "size upper", "p if"],
    ["http.|", "get post", "upper"],
    ["struct P {}\nfunction f(a: |) {}", "P string", "upper"],
    ["struct P {}\nfunction f() -> |", "P list", "upper"],
    ["agent A {\n  |\n}", "capabilities security policy with", "upper"],
    ["agent A {\n  security { cap| }\n}", "capabilities", "policy"],
    ['agent A { capabilities = ["network", "|"] }', "data_read", "upper"],
    ["agent a(x: T) {\n  with timeout = 5s, |", "sandbox budget_tokens", "upper"],
    ["agent a(x: T) {\n  with timeout = 5s {\n    |\n  }\n}", "x upper", "sandbox"],
    ["agent A {\n  policy p {\n    |\n  }\n}", "allow deny", "upper"],
    ["behavior B { | }", "input steps", "upper"],
    ["behavior B { input { n: int } steps { require capability(|) } }", "filesystem", "n"],
    ['tool_call("e|', "echo", "upper"],
    ['tool_call("echo", {|})', "text", "upper"],
    ["schedule s {\n  |\n}", "cron at agent", "upper"],
    ['channel c { platform: "slack", | }', "default_agent workspace", "upper"],
    ["agent A {}\nschedule s { agent: | }", "A", "upper cron"],
    ["struct P {}\nagent A(x: |", "P string", "upper"],
    ["struct P {}\nagent A(x: int, y: map<string, list<|)", "P string", "upper"],
    ["struct P {}\nbehavior B { input { a: |", "P string", "upper"],
    ["function f(a: list<int>) { g(a < 1, x: |", "a upper", "string"],
    ["webhook w {\n  provider |\n}", "github custom", "upper path"],
    ['webhook w { path "/a" provider: "s|" }', "stripe slack", "upper path"],
    ["webhook w {\n  provider github\n  |\n}", "path", "github"],
    ["agent a(x: T) {\n  with sandbox = |", "Tier1 none", "upper timeout"],
    ['agent a(x: T) { with timeout = 5s, sandbox = "|" {} }', "Tier1", "upper"],
    ["struct P { x: int, y: int }\nlet p = P { |", "x y", "upper"],
    ["struct P { x: int, y: int, z: int }\nlet p = P {\n  x: 1\n  |\n  z: 1\n}", "y", "x z upper"],
    ["struct P { x: int }\nlet p = P { x: | }", "upper", "x"],
    ["struct P { x: int }\nfunction f() -> P { | }", "upper", "x"],
    ['"a |"', "", "upper"],
    ["# a |", "", "upper"],
    ["let |", "", "upper"],
  ];
  for (const [text, offered, withheld] of cases) {
    const labels = (await editor.open(text).ask("completion")).map(({ label }: Json) => label);
    assert.deepEqual(
      `${offered} ${withheld}`.split(" ").filter((label) => labels.includes(label)),
      offered.split(" ").filter(Boolean),
      text,
    );
  }
  assert(
    (await editor.open("|").ask("completion")).some(({ label, insertTextFormat }: Json) =>
      label === "agent" && insertTextFormat === 2
    ),
  );
});

Deno.test("lsp: every snippet parses", () => {
  for (const [word, snippet] of Object.entries(SNIPPETS)) {
    const text = snippet.replace(/\$\{\d:([^}]*)\}|\$\d/g, "$1");
    assert.deepEqual(parse(word === "with" ? `agent a { ${text} }` : text).diagnostics, [], word);
  }
});

test("hover gives a signature, a doc comment, and effects through calls", async (editor) => {
  const hover = async (text: string) => (await editor.open(text).ask("hover"))?.contents.value;
  const library =
    "# Not this.\n\n# Loads it.\n# Twice.\nfunction load(p: string) -> string { return read_file(p) }\nfunction pure() { pure() }\n";
  assert.match(
    await hover(`${library}lo|ad("a")`),
    /^```symbi\nfunction load\(p: string\) -> string\n```\n\nLoads it.\nTwice.\n\n\*\*Effects/,
  );
  assert.match(await hover(`${library}pur|e()`), /\*\*Effects:\*\* none$/);
  const behavior = await hover(
    `${library}/**\n * Does it.\n */\nbehavior |B { steps { require capability("audit"); map([], load); echo(); llm_call("a"); crm(() => vault://pay/key) } }`,
  );
  for (
    const line of [
      "\n\nDoes it.\n",
      "- read: read_file, through load",
      "- execute: tool echo",
      "- model: llm_call",
      "- secret: vault://pay/key",
      "- data_read or filesystem: read_file",
      "- audit: require",
      "also calls crm",
    ]
  ) {
    assert(behavior.includes(line), `${line} in ${behavior}`);
  }
  const held = "let fetch = u => http.get(u)\nlet load = read_file\nlet made = make()\n";
  assert.match(await hover(`${held}function |f() { fetch("u") }`), /network: http\.get, through fetch/);
  assert.match(await hover(`${held}function |f() { load("p") }`), /read: read_file, through load/);
  assert.match(await hover(`${held}function |f() { made() }`), /none that can be seen[^]*also calls made/);
  assert.match(await hover(`${held}fet|ch`), /network: http\.get/);
  assert.match(await hover("http.g|et(u)"), /http\.get\(url[^]*needs network/);
  assert.match(await hover('function f() { let 名 = "😀"; 名| }'), /let 名: string/);
  assert.match(await hover('tool_call("ec|ho")'), /tool echo\(text\)[^]*Does echo/);
  assert.match(await hover("agent a { with time|out = 5s {} }"), /longest/);
  assert.equal(await hover("1 |+ 2"), undefined);
});

test("signature help marks the argument that is being typed", async (editor) => {
  const active = async (text: string) => {
    const help = await editor.open(`function f(a: map<string, int>, b = [1, 2], c = 3) {}\n${text}`).ask(
      "signatureHelp",
    );
    return help && help.signatures[0].label.slice(...help.signatures[0].parameters[help.activeParameter].label);
  };
  const expected = {
    "f(|": "a: map<string, int>",
    "f(g(1, 2), [1, |": "b = [1, 2]",
    "f(c: |)": "c = 3",
    '"a".split(|)': "separator?: string",
    "print(1, 2, |)": "...values: any",
    "http.post(u, |)": "body?: any",
    "f(1) |": null,
  };
  for (const [text, label] of Object.entries(expected)) assert.equal(await active(text), label, text);
});

test("definition and references know scopes, and reach tools and other files", async (editor) => {
  const file = editor.open("let x = 1\nfunction f(x) {\n  let g = x => x\n  return |x + g(x)\n}\nx");
  const places = (locations: Json[]) => locations.map(({ range: { start } }) => `${start.line}:${start.character}`);
  assert.deepEqual(places(await file.ask("definition")), ["1:11"]);
  assert.deepEqual(places(await file.ask("references", { context: { includeDeclaration: false } })), ["3:9", "3:15"]);
  assert.match((await editor.open("shared_hel|per()").ask("definition"))[0].uri, /lib\/shared.symbi$/);
  assert.match((await editor.open('tool_call("ec|ho")').ask("definition"))[0].uri, /echo.clad.toml$/);
});

test("rename changes every use and nothing else, or refuses", async (editor) => {
  const renamed = async (text: string, newName = "z") => {
    const file = editor.open(text);
    return file.applied(await file.ask("rename", { newName }));
  };
  const expected = {
    'function f(|a) { {a: a.a, "a": "a"} } # a\nf(a: 1)': 'function f(z) { {a: z.a, "a": "a"} } # a\nf(z: 1)',
    "function |f(f) { f }\nlet v = [1].f()\nagent A { function f() { f() } }":
      "function z(f) { f }\nlet v = [1].z()\nagent A { function f() { f() } }",
    "struct |P {}\nfunction f(p: list<P>) -> P { P {} }": "struct z {}\nfunction f(p: list<z>) -> z { z {} }",
    "n = 1\nlet g = () => |n += 1\nfunction f() { n = 2; n }": "z = 1\nlet g = () => z += 1\nfunction f() { n = 2; n }",
    "try { 1 } catch (|error) { error(error.message) }": "try { 1 } catch (z) { error(z.message) }",
    "agent |a {}\nwebhook w { agent a }": "agent z {}\nwebhook w { agent z }",
  };
  for (const [text, result] of Object.entries(expected)) assert.equal(await renamed(text), result);
  await assert.rejects(renamed("function f(|a, b) { a + b }", "b"), /would change what a name means/);
  await assert.rejects(renamed("function |f() { len([]) }", "len"), /would change what a name means/);
  await assert.rejects(renamed("let |a = 1", "if"), /cannot be a name/);
  await assert.rejects(renamed("l|en([])"), /builtin/);
  await assert.rejects(renamed("function |f() {}\nfunction g() { f(*) }"), /syntax error/);
});

test("symbols, folding and formatting", async (editor) => {
  const file = editor.open(
    "# a\n# b\nagent A {\n  policy p {}\n  function own() {\n1+1\n  }\n}\nstruct S { x: int }\nlet broken = (",
  );
  const outline = (symbols: Json[]): string =>
    symbols.map(({ name, children }) => name + (children?.length ? `(${outline(children)})` : "")).join(" ");
  assert.equal(outline(await file.ask("documentSymbol")), "A(p own) S(x)");
  assert.equal(outline(await editor.request("workspace/symbol", { query: "ShHelp" })), "shared_helper");
  assert.deepEqual((await file.ask("foldingRange")).map(({ startLine, endLine }: Json) => [startLine, endLine]), [
    [0, 1],
    [2, 6],
    [4, 5],
  ]);
  assert.deepEqual(await file.ask("formatting"), []);
  file.replace("let broken = (", "");
  const edits = await file.ask("formatting");
  assert.deepEqual([edits[0].newText, file.applied(edits).includes("{\n    1 + 1\n  }")], ["    1 + 1\n", true]);
});

test("semantic tokens", async (editor) => {
  const file = editor.open('function f(type: T) { # 😀\n  return len("😀\n日") + type.k }');
  const { data } = await file.ask("semanticTokens/full");
  const found: string[] = [];
  for (let [i, line, character] = [0, 0, 0]; i < data.length; i += 5) {
    [line, character] = [line + data[i], (data[i] === 0 ? character : 0) + data[i + 1]];
    found.push(
      `${file.text.getText({ start: { line, character }, end: { line, character: character + data[i + 2] } })}=${
        LEGEND.tokenTypes[data[i + 3]]
      }`,
    );
  }
  assert.equal(
    found.join(" "),
    'function=keyword f=function type=parameter T=type # 😀=comment return=keyword len=function "😀=string 日"=string +=operator type=parameter k=property',
  );
});

Deno.test("lsp: a test block is a symbol, is checked, and knows the names of agents/", async () => {
  using project = scratchProject({ "agents/a.symbi": "agent Clerk {}" });
  await using editor = await openEditor(project.root);
  const file = editor.open('test   "it works"{\nrun_as(Clerk,len,Clerc)\n|\n}');
  assert.deepEqual((await file.diagnostics()).map(({ message }) => message), [
    'Undefined variable "Clerc"\nDid you mean "Clerk"?',
  ]);
  assert.deepEqual((await file.ask("documentSymbol")).map(({ name }: Json) => name), ["it works"]);
  assert((await file.ask("completion")).some(({ label }: Json) => label === "Clerk"));
  assert.equal(file.applied(await file.ask("formatting")), 'test "it works" {\n  run_as(Clerk, len, Clerc)\n}\n');
  assert.equal((await editor.open("Clerk").diagnostics()).length, 1);
});
