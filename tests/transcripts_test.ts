/** Wording changes show up in review as users would read them. `deno task test -- --update` rewrites the files. */

import assert from "node:assert/strict";
import { masked, replay } from "./support/transcript.ts";

const folder = new URL("transcripts/", import.meta.url);

for (const { name } of Deno.readDirSync(folder)) {
  Deno.test(`transcript: ${name}`, async () => {
    const path = new URL(name, folder);
    const actual = masked(await replay(Deno.readTextFileSync(path)));
    if (Deno.args.includes("--update")) Deno.writeTextFileSync(path, actual);
    assert.match(actual, /^symbi> /);
    assert.equal(actual, Deno.readTextFileSync(path));
  });
}
