/**
 * Deno's permissions, behind symbi's own checks. Paths on the command line are the operator's, and meet only Deno's.
 */

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { overJsonRpc } from "../../scripts/smoke/clients.ts";
import { perform, QUICK_START } from "../../scripts/smoke/scenarios.ts";
import { symbi, symbiArguments } from "../support/process.ts";
import { scratchProject } from "../support/project.ts";

const WIDER = ["--allow-read=..", "--allow-write=.."];

Deno.test("Deno stops a read outside the root", () => {
  using project = scratchProject({ "../outside.symbi": "6 * 7" });
  const { status, stdout, stderr } = symbi(project.root, ["run", "../outside.symbi"]);
  assert.deepEqual([status, stdout], [1, ""]);
  assert.match(stderr, /Cannot read .*Deno's permissions do not reach it/);
  assert.equal(symbi(project.root, ["run", "../outside.symbi"], "", WIDER).stdout, "42\n");
});

Deno.test("Deno stops a write outside the root", () => {
  using project = scratchProject({ "tests/a.symbi": 'test "a" { assert_eq(1, 1) }' });
  const args = ["test", "--junit", "../report.xml"];
  assert.equal(symbi(project.root, args).status, 1);
  // symbi first looks at what it would replace. With that allowed, it gets as far as the write.
  const { status, stderr } = symbi(project.root, args, "", ["--allow-read=..", "--allow-write=."]);
  assert.deepEqual([status, existsSync(`${project.outside}/report.xml`)], [1, false]);
  assert.match(stderr, /Cannot write .*Deno's permissions do not reach it/);
  assert.equal(symbi(project.root, args, "", WIDER).status, 0);
  assert.match(project.read("../report.xml"), /<testcase/);
});

Deno.test("the quick start works with net, run and env withheld", async () => {
  const command = [Deno.execPath(), ...symbiArguments([], ["--allow-read=.", "--allow-write=."])];
  await perform(QUICK_START, overJsonRpc, { command });
});
