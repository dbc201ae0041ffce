/** Whatever the machine does, there is a clear message and nothing is corrupted. */

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { lacks, shell, symbi, symbiArguments, until } from "../support/process.ts";
import { scratchProject } from "../support/project.ts";
import { mockProvider, never, PERMIT_ALL, TOUCH } from "../support/provider.ts";

const NO_BUBBLEWRAP = lacks("bwrap", /bubblewrap/);

const WRITES = `write_file("old.txt", "new")
  :snapshot s
  :record on r.jsonl
  memory_write("new" + repeat(" more", 2000))
  tool_call("touch")
  1 + 1
`;

Deno.test("a reader that has gone ends symbi quietly, and an output that is full says so", {
  ignore: !existsSync("/dev/full"),
}, () => {
  using project = scratchProject();
  const closed = shell(project.root, "yes 1 | symbi | head -1");
  assert.deepEqual([closed.stdout, closed.stderr.replace(/^yes: .*\n/, "")], ["1\n", ""]);
  const full = shell(project.root, "echo 1 | symbi > /dev/full");
  assert.deepEqual([full.status, full.stderr], [1, "Error: Cannot write the output: no space left on device\n"]);
});

Deno.test(
  "in a read-only project each write is refused, no tool runs, and the rest works",
  { ignore: NO_BUBBLEWRAP },
  () => {
    using project = scratchProject({ ...PERMIT_ALL, ...TOUCH, "in": WRITES });
    const { root } = project;
    const { stdout, stderr } = shell(root, "symbi < in", ["bwrap", "--dev-bind", "/", "/", "--ro-bind", root, root]);
    assert.equal(stderr.match(/^Error: .*: read-only file system$/gm)?.length, 5, stderr);
    assert.equal(stdout, "2\n");
  },
);

Deno.test("on a full disk each write is refused, and what was stored stays whole", { ignore: NO_BUBBLEWRAP }, () => {
  using project = scratchProject({ ...PERMIT_ALL, ...TOUCH, "in": WRITES, "small/keep": "" });
  const script = `cp -r policies tools small; cd small
    sed 's/new/old/; s/2000/0/' ../in | symbi > /dev/null; rm r.jsonl ran
    cat /dev/zero > filler 2> /dev/null
    symbi < ../in
    rm filler; ls; find . -name '*.tmp'
    printf ':restore s\n[read_file("old.txt"), memory_search("old new")]\n' | symbi
    symbi audit verify | head -1`;
  const small = ["bwrap", "--dev-bind", "/", "/", "--size", "400000", "--tmpfs", `${project.root}/small`];
  const { stdout, stderr } = shell(project.root, script, small);
  assert.equal(stderr.match(/^Error: .*: no space left on device$/gm)?.length, 5, stderr);
  assert.match(stdout, /^2\ndata\nold.txt\npolicies\ntools\nRestored .*\n\["old", \["old"\]\]\n1 journal: 1 complete/);
});

Deno.test("SIGTERM in mid-call names the call, and leaves an authentic journal", async () => {
  await using provider = await mockProvider(never);
  using project = scratchProject({ ...provider.files(), "a.symbi": 'llm_call("x")' });
  const args = symbiArguments(["run", "a.symbi"], ["--allow-read=.", "--allow-write=.", "--allow-env", "--allow-net"]);
  const child = new Deno.Command(Deno.execPath(), { args, cwd: project.root, stdout: "null", stderr: "piped" }).spawn();
  await until(() => provider.heard.length > 0);
  child.kill("SIGTERM");
  const { signal, stderr } = await child.output();
  assert.match(
    new TextDecoder().decode(stderr),
    /^Ended by SIGTERM during llm_call\("mock"\), whose outcome is unknown/,
  );
  assert.equal(signal, "SIGTERM");
  assert.equal(symbi(project.root, ["audit", "verify"]).status, 2);
});
