/** Each limit refuses, and leaves the session usable. These run in processes of their own, since memory is shared. */

import assert from "node:assert/strict";
import { symbi } from "../support/process.ts";
import { scratchProject } from "../support/project.ts";

function outcomes(limits: string, inputs: string[]) {
  using project = scratchProject({ "symbiont.toml": `[limits]\n${limits}` });
  const { stdout, stderr } = symbi(project.root, [], `${inputs.join("\n")}\n`);
  return { shown: stdout.trimEnd().split("\n"), errors: stderr.match(/(?<=^Error: ).*/gm) };
}

Deno.test("the time limit stops computing, which catch cannot prevent, and does not count waiting", () => {
  const inputs = [
    "while true { try { while true { } } catch (e) { } }",
    "function fib(n) { n < 2 ? n : fib(n - 1) + fib(n - 2) }; fib(90)",
    "let a = []; for i in range(60) { a = [a, a] }; to_json(a)",
    "let a = [1]; each(a, x => push(a, x) && sort(range(1000)))",
    "sleep(600ms); for i in range(50000) { }; 1",
  ];
  assert.deepEqual(outcomes('timeout = "300ms"', inputs), {
    shown: ["1"],
    errors: Array(4).fill("Time limit of 300ms exceeded"),
  });
});

Deno.test("the memory limit stops growth, in a loop or in one builtin", () => {
  const inputs = [
    "let rows = []; while true { try { push(rows, [rows.length, 2.5]) } catch (e) { } }",
    "range(1000000000)",
    'repeat("x", 400000000)',
    "let a = [1]; while true { a = a + a }",
    'chars(repeat("xy", 20000000))',
    "len(range(1000000))",
  ];
  assert.deepEqual(outcomes('memory = "128MB"', inputs), {
    shown: ["1000000"],
    errors: Array(5).fill("Memory limit of 128MB exceeded"),
  });
});

Deno.test("a session that is full can still be emptied", () => {
  const inputs = [
    "let rows = []",
    "while true { push(rows, range(100)) }",
    "len(rows) > 0",
    "rows = null",
    "len(range(5000000))",
  ];
  assert.deepEqual(outcomes('memory = "128MB"', inputs), {
    shown: ["[]", "true", "null", "5000000"],
    errors: ["Memory limit of 128MB exceeded"],
  });
});

Deno.test("depth can be set, and a full stack is the same error", () => {
  const down = "function down(n) { n == 1 ? 1 : 1 + down(n - 1) }; 0";
  const errors = ["Maximum execution depth exceeded"];
  assert.deepEqual(outcomes("depth = 5", [down, "down(6)", "down(5)"]), { shown: ["0", "5"], errors });
  assert.deepEqual(outcomes("depth = 100000000", [down, "down(0)", "down(2000)"]), { shown: ["0", "2000"], errors });
});

Deno.test("an input may be as large as 16MB", () => {
  const sized = (bytes: number) => `len("${"x".repeat(bytes - 7)}")`;
  assert.deepEqual(outcomes("", [sized(2 ** 24 + 1), sized(2 ** 24)]), {
    shown: [String(2 ** 24 - 7)],
    errors: ["The source is larger than the limit of 16MB"],
  });
});

Deno.test("a source within 16MB that is too dense to hold or to compile is refused", () => {
  assert.deepEqual(outcomes("", [`[${"1,".repeat(2_600_000)}]`, `let x = 0; ${"x += 1; ".repeat(200_000)}`, "1"]), {
    shown: ["1"],
    errors: [
      "The source has more than the limit of 5 million tokens",
      "The code of one function or input is too long to compile",
    ],
  });
});

Deno.test("whatever is saved can be restored under the same limits, beside the session that it replaces", () => {
  for (const make of ["map(range(n), i => {id: i, share: i / 7})", "map(range(n), _ => shared)"]) {
    const attempts = [40_000, 150_000].flatMap((n) => [
      `let shared = repeat("あ", 300); let n = ${n}; let big = null; 0`,
      `big = ${make}; 0`,
      ":snapshot s",
      ":restore s",
    ]);
    const { shown, errors } = outcomes('memory = "56MB"', attempts);
    const count = (start: RegExp) => shown.filter((line) => start.test(line)).length;
    assert.deepEqual([count(/^(?:Saved|Replaced) /), count(/^Restored /)], [1, 2], `${make}: ${errors}`);
  }
});

Deno.test("a snapshot that was saved under a higher memory limit is refused, and the session stays", () => {
  using project = scratchProject();
  symbi(project.root, [], "let rows = map(range(300000), i => {id: i, share: i / 7}); 0\n:snapshot s\n");
  project.write("symbiont.toml", '[limits]\nmemory = "32MB"');
  const { stdout, stderr } = symbi(project.root, [], "let x = 7; 0\n:restore s\nx\n");
  assert.match(stderr, /Memory limit of 32MB exceeded/);
  assert.equal(stdout, "0\n7\n");
});
