import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { openProject } from "../lib/project/project.ts";
import { check } from "../mod.ts";
import { generatedPages } from "../scripts/generate_docs.ts";
import { llamaServer, NO_LLAMA } from "./support/llama.ts";
import { CHECKOUT, shell, symbi } from "./support/process.ts";
import { EXAMPLES, scratchProject, scratchSession } from "./support/project.ts";
import { masked, replayIn } from "./support/transcript.ts";

const pagesIn = (folder: string) =>
  readdirSync(CHECKOUT + folder, { recursive: true, encoding: "utf8" }).filter((path) => path.endsWith(".md"))
    .map((path) => `${folder}/${path}`);
const pages = ["README.md", ...pagesIn("docs")];
const read = (page: string) => Deno.readTextFileSync(join(CHECKOUT, page));

Deno.test("the generated pages are current (deno task docs)", () => {
  for (const [name, text] of Object.entries(generatedPages())) assert.equal(read(`docs/reference/${name}`), text);
});

const proseOf = (page: string) => read(page).replace(/^```[^]*?^```/gm, "");

/** As GitHub makes them. */
function anchorsIn(page: string) {
  return Array.from(
    proseOf(page).matchAll(/^#+ (.*)/gm),
    ([, title]) => title.toLowerCase().replace(/[^\p{L}\d_ -]/gu, "").replaceAll(" ", "-"),
  );
}

function linksIn(page: string) {
  const links = proseOf(page).replace(/`[^`\n]*`/g, "").matchAll(/\]\((?!https:)([^)#]*)(?:#([^)]*))?\)/g);
  return Array.from(
    links,
    ([link, file, anchor]) => ({ link, anchor, target: file ? join(dirname(page), file) : page }),
  );
}

Deno.test("every link leads to a file, and to a heading if it names one", () => {
  const broken = [...pages, "CHANGELOG.md", ...pagesIn("examples")].flatMap((page) =>
    linksIn(page)
      .filter(({ target, anchor }) => !existsSync(CHECKOUT + target) || (anchor && !anchorsIn(target).includes(anchor)))
      .map(({ link }) => `${page}: ${link}`)
  );
  assert.deepEqual(broken, []);
});

Deno.test("the index links every page", () => {
  const linked = ["docs/README.md", ...linksIn("docs/README.md").map(({ target }) => target)];
  assert.deepEqual(pagesIn("docs").filter((page) => !linked.includes(page)), []);
});

/** Examples that stand alone, by the language of their fence. */
const SNIPPETS: Record<string, (text: string) => unknown> = {
  symbi: (text) =>
    assert.deepEqual(check(text).filter(({ code, severity }) => severity === "error" && code !== "undefined"), []),

  async cedar(text) {
    await using repl = await scratchSession({ "policies/a.cedar": text });
    assert.match(await repl.run(":policy"), /^(?:Warning: .*There is no .*\n)*policies\/a.cedar:\d+\n/);
  },

  async toml(text) {
    // These are parts of a manifest.
    const head = '[tool]\nname = "a"\nversion = "1"\ndescription = ""\n';
    if (text.startsWith("[output]")) text = `${head}[command]\nexec = ["true"]\n${text}`;
    if (text.startsWith("[http]\nmethod")) text = head + text;
    const isManifest = text.startsWith("[tool]");
    await using repl = await scratchSession({ [isManifest ? "tools/a.clad.toml" : "symbiont.toml"]: text });
    assert.deepEqual((await openProject(repl.root)).warnings, []);
    assert.doesNotMatch(await repl.run(":tools"), /Broken/);
  },

  text(text) {
    const [requests, replies] = [/^> (.*\n)/gm, /^< (.*\n)/gm].map((mark) =>
      Array.from(text.matchAll(mark), ([, line]) => line).join("")
    );
    using project = scratchProject();
    if (requests) assert.equal(symbi(project.root, ["repl", "--stdio"], requests).stdout, replies);
  },
};

/** Where a page that saves a `.env` expects a model. A real server is started, and takes that address's place. */
const LOCAL_MODEL = "localhost:8080";

// A page's blocks run in order, in one project. One with a title is a file of that project.
for (const page of pages) {
  const blocks = [...read(page).matchAll(/^```([\w-]+)(?: title="(.+)")?\n([^]*?)^```/gm)];
  if (!blocks.some(([, kind]) => kind === "console" || kind in SNIPPETS)) continue;
  const needsModel = blocks.some(([, , title, text]) => title === ".env" && text.includes(LOCAL_MODEL));
  Deno.test({ name: `the examples in ${page} are what happens`, ignore: needsModel && NO_LLAMA }, async () => {
    await using model = needsModel ? await llamaServer() : undefined;
    await using repl = await scratchSession(blocks.some(([block]) => block.includes("examples/")) ? EXAMPLES : {});
    for (const [, kind, title, written] of blocks) {
      const text = model ? written.replaceAll(LOCAL_MODEL, new URL(model.url).host) : written;
      if (title) repl.write(title, text);
      else if (kind === "console") assert.equal(masked(await replayIn(repl, text)), masked(text));
      else if (kind === "shell-session") {
        for (const [, command, shown] of text.matchAll(/^\$ (.*)\n((?:(?!\$ ).*\n)*)/gm)) {
          assert.equal(masked(shell(repl.root, command).stdout), masked(shown));
        }
      } else await SNIPPETS[kind]?.(text);
    }
  });
}
