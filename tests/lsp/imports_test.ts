import assert from "node:assert/strict";
import { LEGEND } from "../../lib/front/lsp/semantic_tokens.ts";
import { openEditor } from "../support/editor.ts";
import { scratchProject } from "../support/project.ts";
import type { Json } from "../support/provider.ts";

const FILES = {
  "lib/a.symbi": `import { fetch as get_it } from "b.symbi"
# Gives a page.
function page(url: string) { get_it(url) }
let {handler} = {handler: () => read_file("x")}
enum Level { low, high }`,
  "lib/b.symbi": "function fetch(url) { http.get(url) }",
  "p.md": "",
};

const IMPORTS = 'import { page as load, Level, handler } from "lib/a.symbi"\nimport prompt from "p.md"\n';

Deno.test("the editor follows imports", async (t) => {
  using project = scratchProject(FILES);
  await using editor = await openEditor(project.root);
  const open = (text: string) => editor.open(IMPORTS + text);

  await t.step(
    "diagnostics see signatures and capabilities through modules, and a module's edit once it is saved",
    async () => {
      const file = open("agent A() { with { load(prompt); handler() } }\nload(1); fetch");
      assert.deepEqual((await file.diagnostics()).map(({ message }: Json) => message.split("\n")[0]), [
        'Missing capability: network. Agent "A" needs it for http.get, through load → get_it',
        'Missing capability: data_read. Agent "A" needs it for read_file, through handler',
        'Argument "url" of page() must be a string, but is an integer',
        'Undefined variable "fetch"',
      ]);
      project.write("lib/b.symbi", "let = 1");
      editor.connection.sendNotification("textDocument/didSave", { textDocument: { uri: file.uri } });
      file.replace("fetch", "1");
      const [{ message, relatedInformation: [{ location }] }] = await file.diagnostics();
      assert.match(message, /^Cannot import "lib\/a.symbi". Expected/);
      assert.deepEqual([location.uri.endsWith("/lib/b.symbi"), location.range.start], [true, {
        line: 0,
        character: 4,
      }]);
      project.write("lib/b.symbi", FILES["lib/b.symbi"]);
    },
  );

  await t.step("hover and definition", async () => {
    const file = open('lo|ad("u")');
    assert.match((await file.ask("hover")).contents.value, /function page\(url: string\)[^]*Gives a page[^]*network/);
    const [{ uri, range }] = await file.ask("definition");
    assert.deepEqual([uri.endsWith("/lib/a.symbi"), range.start], [true, { line: 2, character: 9 }]);
    assert.match((await editor.open('import p from "p|.md"').ask("definition"))[0].uri, /\/p.md$/);
  });

  await t.step("completion", async () => {
    const labels = async (file: ReturnType<typeof open>) =>
      (await file.ask("completion")).map(({ label }: Json) => label);
    assert.deepEqual(await labels(open("Level.|")), ["low", "high"]);
    assert.deepEqual(await labels(editor.open('import { page, | } from "lib/a.symbi"')), ["handler", "Level"]);
    assert.deepEqual((await labels(open("for [k, v] in [] { `a ${|} b` }"))).slice(0, 2), ["v", "k"]);
    assert.deepEqual(await labels(open("`a ${1} |b`")), []);
    assert((await labels(open("|"))).includes("load"));
  });

  await t.step("rename", async () => {
    const renamed = async (file: ReturnType<typeof open>) => file.applied(await file.ask("rename", { newName: "z" }));
    assert.equal(await renamed(open("`${lo|ad(1)}`")), IMPORTS.replace("load", "z") + "`${z(1)}`");
    assert.equal(await renamed(open("prom|pt")), IMPORTS.replace("prompt", "z") + "z");
    assert.equal(await renamed(editor.open("let {a, b: [c]} = {}\n[...a|]")), "let {a: z, b: [c]} = {}\n[...z]");
    assert.equal(
      await renamed(editor.open("enum E| { a }\nmatch 1 { E.a => E }")),
      "enum z { a }\nmatch 1 { z.a => z }",
    );
  });

  await t.step("outline and highlighting", async () => {
    const file = editor.open('import t from "p.md"\nenum E { a }\nlet [x] = [`${E.a or t}.`]');
    const symbols = await file.ask("documentSymbol");
    assert.deepEqual(
      symbols.flatMap(({ name, children = [] }: Json) => [name, ...children.map(({ name }: Json) => name)]),
      ["t", "E", "a", "x"],
    );
    const { data } = await file.ask("semanticTokens/full");
    assert.equal(
      data.filter((_: number, i: number) => i % 5 === 3).map((type: number) => LEGEND.tokenTypes[type]).join(" "),
      "keyword variable keyword string keyword type enumMember keyword variable operator string type enumMember keyword variable string",
    );
  });
});
