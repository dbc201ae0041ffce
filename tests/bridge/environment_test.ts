import assert from "node:assert/strict";
import { readEnvironment } from "../../lib/bridge/environment.ts";
import { openProject } from "../../lib/project/project.ts";
import { scratchProject } from "../support/project.ts";

Deno.test("a .env gives the same settings however it is written", async () => {
  const spellings = [
    "SYMBI_A=1\nSYMBI_B=two words\n",
    "# Keys\rSYMBI_A=1\rSYMBI_B=two words\r",
    "\uFEFFSYMBI_A = 1 # One\r\nexport SYMBI_B='two words'\r\n",
    'SYMBI_A: 1\nSYMBI_NONE:\nSYMBI_B: "two words"',
    "SYMBI_NONE:\rSYMBI_A: 1\rSYMBI_B: two words",
  ];
  for (const text of spellings) {
    using project = scratchProject({ ".env": text });
    const environment = readEnvironment(await openProject(project.root));
    const found = ["A", "B", "NONE"].map((name) => environment.get(`SYMBI_${name}`));
    assert.deepEqual(found, ["1", "two words", undefined], text);
  }
});
