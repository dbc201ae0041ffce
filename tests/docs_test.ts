import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { generatedPages } from "../scripts/generate_docs.ts";
import { CHECKOUT } from "./support/process.ts";
import { EXAMPLES } from "./support/project.ts";
import { masked, replay } from "./support/transcript.ts";

const pages = ["README.md", ...[...Deno.readDirSync(`${CHECKOUT}docs`)].map(({ name }) => `docs/${name}`)];
const read = (page: string) => Deno.readTextFileSync(join(CHECKOUT, page));

Deno.test("the generated pages are current (deno task docs)", () => {
  for (const [name, text] of Object.entries(generatedPages())) assert.equal(read(`docs/${name}`), text);
});

Deno.test("every link leads somewhere, and the README links every page", () => {
  for (const page of pages) {
    for (const [, target] of read(page).matchAll(/\]\((?!https:)([\w./-]+)(?:#[\w-]+)?\)/g)) {
      assert(existsSync(join(CHECKOUT, dirname(page), target)), `${page} links to ${target}`);
    }
  }
  for (const page of pages.slice(1)) assert(read("README.md").includes(`(${page})`), page);
});

for (const page of pages) {
  const transcript = [...read(page).matchAll(/^```console\n([^]*?)^```/gm)].map(([, block]) => block).join("");
  if (transcript === "") continue;
  Deno.test(`the session in ${page} is what happens`, async () => {
    assert.equal(masked(await replay(transcript, EXAMPLES)), masked(transcript));
  });
}
