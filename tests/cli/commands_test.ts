import assert from "node:assert/strict";
import { commandCalled, readArguments, splitLine } from "../../lib/front/cli/arguments.ts";
import type { OptionTable } from "../../lib/front/cli/command.ts";
import { COMMANDS, COMMON } from "../../lib/front/cli/commands.ts";
import { helpFor } from "../../lib/front/cli/help.ts";

function read(text: string) {
  const line = splitLine(text.split(" "));
  const name = commandCalled(line.name);
  return { name, ...readArguments(name, line) };
}

Deno.test("an option is parsed alike in every command that has it", () => {
  const [shapes, shorts] = [new Map<string, string>(), new Map<string, string>()];
  const tables: OptionTable[] = [COMMON, ...Object.values(COMMANDS).map(({ options }) => options ?? {})];
  for (const [name, { value, short }] of tables.flatMap((table) => Object.entries(table))) {
    const shape = `${value !== undefined} ${short}`;
    assert.equal(shapes.get(name) ?? shape, shape, name);
    shapes.set(name, shape);
    if (short === undefined) continue;
    assert.equal(shorts.get(short) ?? name, name);
    shorts.set(short, name);
  }
});

Deno.test("each command's help has its own options and no other's, within 80 columns", () => {
  for (const [name, { options }] of Object.entries(COMMANDS)) {
    const help = helpFor(name);
    assert.ok(help.startsWith(`Usage: symbi ${name}`));
    const shown = Array.from(help.matchAll(/^ {2}(?:-\w, )?--([\w-]+)/gm), ([, option]) => option);
    assert.deepEqual(shown, Object.keys({ ...options, ...COMMON }));
    assert.ok(helpFor("").includes(`\n  ${name}`));
    assert.ok(`${help}\n${helpFor("")}`.split("\n").every((line) => line.length <= 80), name);
  }
  assert.match(helpFor("runs"), /runs resume ID/);
  assert.doesNotMatch(helpFor("runs"), /approvals/);
});

Deno.test("operands are counted from the usage, and options may come first", () => {
  assert.deepEqual(read("--agent a run f -- x --y"), {
    name: "run",
    operands: ["f"],
    rest: ["x", "--y"],
    options: { agent: "a" },
  });
  assert.deepEqual(read("run -- f x").rest, ["x"]);
  assert.deepEqual(read("mcp add s --env A=1 --env B=2 -- npx -y"), {
    name: "mcp add",
    operands: ["s", "npx", "-y"],
    rest: undefined,
    options: { env: ["A=1", "B=2"] },
  });
  assert.equal(read("runs --json").name, "runs list");
  assert.throws(() => read("state clear"), /needs an AGENT/);
  assert.throws(() => read("state clear a b c"), /Unexpected argument "c"/);
  assert.throws(() => read("runs list --retry"), /has no option "--retry"/);
  assert.throws(() => read("policy"), { hint: /Use policy explain, / });
});
