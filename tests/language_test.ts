/**
 * Runs the scripts in `language/`. A line `## title` starts a case, in a fresh session. An input runs as far as the
 * next line that ends in `#=> what the prompt shows` or `#! part of the error's message`. Every case runs under both
 * kinds of generated code, plain and cooperative.
 */

import assert from "node:assert/strict";
import { scratchSession } from "./support/project.ts";

const folder = new URL("language/", import.meta.url);

for (const { name } of Deno.readDirSync(folder)) {
  for (const chunk of Deno.readTextFileSync(new URL(name, folder)).split(/^## /m).slice(1)) {
    const [, title, script] = /^(.*)\n([^]*)/.exec(chunk)!;
    Deno.test(`${name}: ${title}`, async () => {
      assert.match(script.trimEnd(), /#(?:=>|!) .+$/, "A case must end in an expectation");
      for (const cooperative of [false, true]) {
        await using repl = await scratchSession();
        for (const [, input, mark, expected] of script.matchAll(/([^]*?)#(=>|!) (.+)/g)) {
          const outcome = await repl.run(input, { cooperative }).then((shown) => `=> ${shown}`, (failure) => {
            assert.notEqual(failure.code, "internal", `${input}: ${failure.message}`);
            return `! ${failure.message.includes(expected) ? expected : failure.message}`;
          });
          assert.equal(`${input.trim()} ${outcome}`, `${input.trim()} ${mark} ${expected}`);
        }
      }
    });
  }
}
