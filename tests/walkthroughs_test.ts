import { CHECKOUT, symbi } from "./support/process.ts";
import { EXAMPLES, scratchProject } from "./support/project.ts";
import { NO_TERMINAL } from "./support/terminal.ts";
import { follow } from "./support/walkthrough.ts";

const read = (page: string) => Deno.readTextFileSync(CHECKOUT + page);

for (const page of ["README.md", "docs/tutorial.md", "docs/quickstart.ja.md"]) {
  Deno.test(`a reader of ${page} sees what it shows`, { ignore: NO_TERMINAL }, async () => {
    using project = scratchProject();
    symbi(project.root, ["init", "--demo"]);
    await follow(read(page), project.root);
  });
}

for (const page of ["docs/guides/debugging.md", "docs/guides/testing.md"]) {
  Deno.test(`a reader of ${page} sees what it shows`, { ignore: NO_TERMINAL }, async () => {
    using project = scratchProject();
    await follow(read(page), project.root);
  });
}

for (const { name } of Deno.readDirSync(`${CHECKOUT}examples`)) {
  Deno.test(`a reader of examples/${name} sees what its README shows`, { ignore: NO_TERMINAL }, async () => {
    using project = scratchProject(EXAMPLES);
    await follow(read(`examples/${name}/README.md`), `${project.root}/examples/${name}`);
  });
}
