import assert from "node:assert/strict";
import { scratchSession } from "../support/project.ts";

const COMPLETIONS = {
  ":mon": [":monitor"],
  ":agent st": ["start", "stop"],
  ":agent start ": ["Greeter"],
  ":agent execute --b": ["--background"],
  ":agent execute --background Greeter We": ["Welcome"],
  ":agent execute Nobody ": [],
  ":help uppe": ["upper"],
  ":load ": ["lib/"],
  ":load lib/": ["lib/a.symbi"],
  ":load ../": [],
  "1 + conf": ["config"],
  "whi": ["while"],
  "function f(distance) { dist": ["distance"],
  "config.": ["db", "port"],
  "config.db.": ["host"],
  "json.p": ["parse"],
  '"a".uppe': ["upper"],
  "名": ["名前"],
  '"conf': [],
  "# conf": [],
};

Deno.test("completion knows commands, agents, files, names and fields", async () => {
  await using repl = await scratchSession({ "lib/a.symbi": "", "lib/b.txt": "" });
  await repl.run(
    'agent Greeter {}\nbehavior Welcome { steps { } }\nlet config = {port: 1, db: {host: ""}}; let 名前 = 1',
  );
  const found = Object.keys(COMPLETIONS).map((text) => [text, repl.session.complete(text).candidates]);
  assert.deepEqual(Object.fromEntries(found), COMPLETIONS);
  assert.equal(repl.session.complete("1 + conf").start, 4);
});
