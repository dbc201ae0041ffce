import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { openProject } from "../lib/project/project.ts";
import { check } from "../mod.ts";
import { generatedPages } from "../scripts/generate_docs.ts";
import { CHECKOUT, shell, symbi } from "./support/process.ts";
import { EXAMPLES, scratchProject, scratchSession } from "./support/project.ts";
import { masked, replayIn } from "./support/transcript.ts";

const pages = ["README.md", ...[...Deno.readDirSync(`${CHECKOUT}docs`)].map(({ name }) => `docs/${name}`)]
  .filter((path) => path.endsWith(".md"));
const read = (page: string) => Deno.readTextFileSync(join(CHECKOUT, page));

Deno.test("the generated pages are current (deno task docs)", () => {
  for (const [name, text] of Object.entries(generatedPages())) assert.equal(read(`docs/${name}`), text);
});

/** As GitHub makes them. */
function anchorsIn(text: string) {
  return Array.from(
    text.matchAll(/^#+ (.*)/gm),
    ([, title]) => title.toLowerCase().replace(/[^\p{L}\d -]/gu, "").replaceAll(" ", "-"),
  );
}

Deno.test("every link leads somewhere, and the README links every page", () => {
  for (const page of [...pages, "examples/helpdesk/README.md", "examples/injection/README.md"]) {
    for (const [link, file, anchor] of read(page).matchAll(/\]\((?!https:)([\w./-]*)(?:#([\w-]+))?\)/g)) {
      const target = file ? join(dirname(page), file) : page;
      assert(
        existsSync(join(CHECKOUT, target)) && (!anchor || anchorsIn(read(target)).includes(anchor)),
        `${page}: ${link}`,
      );
    }
  }
  for (const page of pages.slice(1)) assert(read("README.md").includes(`(${page})`), page);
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

// A page's blocks run in order, in one project. One with a title is a file of that project.
for (const page of pages) {
  const blocks = [...read(page).matchAll(/^```([\w-]+)(?: title="(.+)")?\n([^]*?)^```/gm)];
  if (!blocks.some(([, kind]) => kind === "console" || kind in SNIPPETS)) continue;
  Deno.test(`the examples in ${page} are what happens`, async () => {
    await using repl = await scratchSession(blocks.some(([block]) => block.includes("examples/")) ? EXAMPLES : {});
    for (const [, kind, title, text] of blocks) {
      if (title) repl.write(title, text);
      else if (kind === "console") assert.equal(masked(await replayIn(repl, text)), masked(text));
      else if (kind === "shell-session") {
        const [, command, shown] = /^\$ (.*)\n([^]*)/.exec(text)!;
        assert.equal(shell(repl.root, command).stdout, shown);
      } else await SNIPPETS[kind]?.(text);
    }
  });
}
