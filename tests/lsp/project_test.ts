import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { TextDocument } from "vscode-languageserver-textdocument";
import { CAPABLE, openEditor } from "../support/editor.ts";
import { until } from "../support/process.ts";
import { scratchProject } from "../support/project.ts";
import { ECHO, type Json } from "../support/provider.ts";

const FILES: Record<string, string> = {
  "lib/tickets.symbi": `struct Ticket {
  urgent: boolean # Somebody could be hurt
  tags: list<string>
}
function triage(text) { llm_call(\`Sort \${text}\`, {returns: Ticket}) }`,
  "agents/desk.symbi": `import { triage as sort_out } from "../lib/tickets.symbi"
agent desk(mail) { with { return sort_out(text: mail) } }`,
  "agents/front.symbi": 'agent front(m) { with { return [desk(mail: m), ask("desk", m)] } }',
  "tests/desk.symbi": 'test "it" { desk("a") }',
  "other.symbi": "function triage() {}\nfunction desk() {}",
};

const IMPORT = 'import "lib/tickets.symbi"\n';

type Editor = Awaited<ReturnType<typeof openEditor>>;

const messagesOf = ({ published }: Editor, uri: string): string =>
  published.get(uri)?.diagnostics.map(({ message }: Json) => message.split("\n")[0]).join("; ");

function test(
  title: string,
  body: (editor: Editor, project: ReturnType<typeof scratchProject>) => Promise<void>,
  capabilities: object = CAPABLE,
) {
  Deno.test(`lsp: ${title}`, async () => {
    using project = scratchProject({ ...FILES, ...ECHO });
    await using editor = await openEditor(project.root, undefined, capabilities);
    await body(editor, project);
  });
}

test("hover, completion and definition know inferred types", async (editor) => {
  const open = (text: string) => editor.open(IMPORT + text);
  const hover = async (text: string) => (await open(text).ask("hover")).contents.value;
  assert.match(await hover('let a|ll = map(["a"], triage)'), /let all: list<Ticket>/);
  assert.match(await hover('[triage("a")].map(t| => t)'), /\nt: Ticket/);
  assert.match(await hover('tri|age("a")'), /function triage\(text\) -> Ticket/);
  assert.match(await hover('triage("a").urg|ent'), /urgent: boolean\n```\n\nSomebody could be hurt/);
  const firstOffered = async (text: string, count: number) =>
    (await open(text).ask("completion")).slice(0, count).map(({ label, detail }: Json) => `${label}: ${detail}`);
  for (const text of ['triage("a").|', 'for t in [triage("a")] {\n  print(t?.u|', '[triage("a")].map(t => `${t.|}`)']) {
    assert.deepEqual(await firstOffered(text, 2), ["urgent: boolean", "tags: list<string>"], text);
  }
  for (const text of ['llm_call({prompt: "a", |', 'llm_call({\n  sy|\n  prompt: "a"\n})']) {
    assert.deepEqual(await firstOffered(text, 2), ["system: string", "max_tokens: integer"], text);
  }
  const [{ uri, range }] = await open('triage("a").ta|gs').ask("definition");
  assert.deepEqual([uri.endsWith("/lib/tickets.symbi"), range.start], [true, { line: 2, character: 2 }]);
});

test("references and rename reach importers, the files of agents/ and tests", async (editor, { root }) => {
  const pathOf = (uri: string) => uri.slice(pathToFileURL(root).href.length + 1);
  /** Gives the texts that change. */
  async function renamed(path: string, marked: string, newName = "z"): Promise<Record<string, string>> {
    const file = editor.open(FILES[path].replace(marked.replace("|", ""), marked), path);
    const { changes } = await file.ask("rename", { newName });
    return Object.fromEntries(
      Object.entries<Json>(changes).map((
        [uri, edits],
      ) => [pathOf(uri), TextDocument.applyEdits(TextDocument.create(uri, "", 0, FILES[pathOf(uri)]), edits)]),
    );
  }
  const everywhere = (word: string, ...paths: string[]) =>
    Object.fromEntries(paths.map((path) => [path, FILES[path].replaceAll(word, "z")]));
  const [lib, desk, front, tests] = Object.keys(FILES);

  assert.deepEqual(await renamed(desk, "tri|age"), everywhere("triage", lib, desk));
  assert.deepEqual(await renamed(desk, "sort|_out"), everywhere("sort_out", desk));
  assert.deepEqual(await renamed(lib, "te|xt"), everywhere("text", lib, desk));
  assert.deepEqual(await renamed(tests, "de|sk"), everywhere("desk", desk, front, tests));
  assert.deepEqual(await renamed(desk, "ma|il"), everywhere("mail", desk, front));
  await assert.rejects(renamed(desk, "de|sk", "front"), /would change what a name means/);

  const user = editor.open(`${IMPORT}function own() {}\ntri|age(own())`, "user.symbi");
  const references = await user.ask("references", { context: { includeDeclaration: false } });
  assert.deepEqual(references.map(({ uri }: Json) => pathOf(uri)), [desk, desk, desk, "user.symbi"]);
  await assert.rejects(renamed(lib, "tri|age", "own"), /would change what a name means/);
  user.replace("own())", "*)");
  await assert.rejects(renamed(lib, "tri|age"), /statement of user.symbi with a syntax error/);
});

test("unsaved text stands in for the disk, for those that import or borrow it", async (editor) => {
  const user = editor.open(`${IMPORT}triage("a").urgnet`);
  const [{ message, relatedInformation: [related] }] = await user.diagnostics();
  assert.match(message, /^Ticket has no field "urgnet"/);
  assert.deepEqual([related.message, related.location.uri.endsWith("/lib/tickets.symbi")], [
    "Ticket is declared here",
    true,
  ]);
  const module = editor.open(FILES["lib/tickets.symbi"], "lib/tickets.symbi");
  await module.diagnostics();
  module.replace("urgent", "urgnet");
  await until(() => messagesOf(editor, user.uri) === "");
  await editor.connection.sendNotification("textDocument/didClose", { textDocument: { uri: module.uri } });
  await until(() => messagesOf(editor, user.uri) !== "");

  const front = editor.open(FILES["agents/front.symbi"], "agents/front.symbi");
  const desk = editor.open(FILES["agents/desk.symbi"], "agents/desk.symbi");
  await desk.diagnostics();
  desk.replace("agent desk", "agent gone");
  await until(() => messagesOf(editor, front.uri) === 'Unknown function "desk"');
});

for (const [watcher, capabilities] of Object.entries({ editor: CAPABLE, server: {} })) {
  test(`diagnostics follow the disk, which the ${watcher} watches`, async (editor, project) => {
    const file = editor.open('import prompt from "new/deep/p.md"\necho(words: prompt)');
    const uriOf = (path: string) => pathToFileURL(`${project.root}/${path}`).href;
    async function change(path: string, text: string, uri: string, expected: RegExp): Promise<void> {
      project.write(path, text);
      if (watcher === "editor") {
        editor.connection.sendNotification("workspace/didChangeWatchedFiles", {
          changes: [{ uri: uriOf(path), type: 2 }],
        });
      }
      await until(() => expected.test(messagesOf(editor, uri)));
    }
    assert.equal((await file.diagnostics()).length, 2);
    assert.equal(editor.registered.length, watcher === "editor" ? 1 : 0);
    await change("new/deep/p.md", "Hi", file.uri, /^echo\(\) has no argument named "words"$/);
    await change(
      "tools/echo.clad.toml",
      Object.values(ECHO)[0].replaceAll(/(?<=args\.|\{)text/g, "words"),
      file.uri,
      /^$/,
    );
    await change("symbiont.toml", '[labels]\nsecret = ["new/"]', file.uri, /it has the label "secret"/);
    await change("policies/a.cedar", "permit (", uriOf("policies/a.cedar"), /input/);
    await change("policies/a.cedar", "", uriOf("policies/a.cedar"), /^$/);
  }, capabilities);
}

test("an editor that claims nothing gets the plainest answers", async (editor) => {
  const file = editor.open(`${IMPORT}enum E { a }\nfunction f() { let unused = 1 }\ntriage(|).urgnet`);
  assert.deepEqual([editor.offered.renameProvider, editor.offered.codeActionProvider], [true, undefined]);
  const [unused, wrong] = await file.diagnostics();
  assert.deepEqual([unused.tags, wrong.relatedInformation], [undefined, undefined]);
  assert.match(wrong.message, /\ntriage is declared here: file:.*tickets.symbi:5:10$/);
  assert.deepEqual((await editor.open("function |f(a) { a * 2 }").ask("hover")).contents, {
    kind: "plaintext",
    value: "function f(a)\n\nEffects: none",
  });
  assert.deepEqual((await file.ask("signatureHelp")).signatures[0].parameters, [{ label: "text" }]);
  for (const { kind, insertTextFormat, documentation } of await editor.open(`${IMPORT}|`).ask("completion")) {
    assert(kind <= 18 && insertTextFormat !== 2 && typeof documentation !== "object");
  }
  const symbols = await file.ask("documentSymbol");
  assert(symbols.every(({ kind, location }: Json) => kind <= 18 && location.uri === file.uri));
  assert.equal(symbols.find(({ name }: Json) => name === "a").containerName, "E");
}, {});

test("an editor that takes versioned edits gets them", async (editor) => {
  const { documentChanges } = await editor.open(`${IMPORT}tri|age(1)`).ask("rename", { newName: "z" });
  assert.deepEqual(documentChanges.map(({ textDocument }: Json) => textDocument.version), [1, null, null]);
}, { workspace: { workspaceEdit: { documentChanges: true } } });
