import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { VERSION } from "../../lib/project/version.ts";
import { CHECKOUT } from "../support/process.ts";
import { scratchProject } from "../support/project.ts";
import type { Json } from "../support/provider.ts";
import { NO_TERMINAL } from "../support/terminal.ts";

/** `program` is a shell script to stand as the binary. */
function smoke(program?: string) {
  using project = scratchProject({ "the program": `#!/bin/sh\n${program}` });
  Deno.chmodSync(`${project.root}/the program`, 0o755);
  const binary = program === undefined ? [] : ["--binary", "the program"];
  const args = ["run", "-A", `${CHECKOUT}scripts/test_repl_session.ts`, ...binary, "--report", "report.json"];
  const { status, stdout } = spawnSync(Deno.execPath(), args, { cwd: project.root, encoding: "utf8" });
  const { passed, checks } = JSON.parse(project.read("report.json"));
  return { status, stdout, passed, checks: checks as Json[] };
}

const named = (body: string) => `[ "$1" = --version ] && echo "symbi ${VERSION}" && exit\n${body}`;

Deno.test("the smoke test passes on the source", { ignore: NO_TERMINAL }, () => {
  const { status, stdout, passed, checks } = smoke();
  assert.deepEqual([status, passed], [0, true], stdout);
  const greeted = checks.filter(({ transcript }) => transcript.some(({ reply }: Json) => reply === '"HELLO"'));
  assert.deepEqual(greeted.map(({ name }) => name.split(":")[0]), ["JSON-RPC", "terminal"]);
});

Deno.test("the smoke test fails on plain Deno, which is what the embedding check builds", () => {
  const { status, passed, checks } = smoke(`exec '${Deno.execPath()}' "$@"`);
  assert.deepEqual([status, passed, checks.length], [1, false, 1]);
  assert.match(checks[0].failure, /^The program is "deno /);
});

Deno.test("the smoke test fails on a program that answers wrongly, or dies", { ignore: NO_TERMINAL }, () => {
  const wrong = named(`if [ "$1" = repl ]; then while read -r _; do echo '{"id":1,"result":{"output":"42"}}'; done
else while printf 'symbi> ' && read -r _; do echo 42; done; fi`);
  for (const [program, failure] of [[wrong, /is "42", not/], [named("exit 3"), /^The program ended.*3/]] as const) {
    const { status, passed, checks: [version, ...sessions] } = smoke(program);
    assert.deepEqual([status, passed, version.passed, sessions.length], [1, false, true, 6]);
    for (const session of sessions) assert.match(session.failure, failure);
  }
});
