import { Failure } from "../../base/diagnostic.ts";
import { cite, listed } from "../../base/text.ts";
import { cancellation, type RunContext } from "../../eval/context.ts";
import { deepCopy } from "../../eval/copy.ts";
import { Cell, type Definitions } from "../../eval/definitions.ts";
import type { Engine } from "../engine.ts";
import { report, type Result, type RunOptions } from "../result.ts";
import type { Verdict } from "../testing.ts";
import type { Call, Command } from "./command.ts";
import { unquoted } from "./session.ts";

export const TEST_COMMAND: Command = {
  name: "test",
  parameters: [{ name: "text", optional: true, rest: true }],
  summary: "Run the session's tests, or those whose names have the text",
  run: (call, text) => test(call, unquoted(text)),
};

async function test({ engine, options }: Call, filter: string): Promise<Result> {
  const { agentFiles, matches, runTest, showVerdict, summarise } = await import("../testing.ts");
  const tests = [...engine.definitions.tests.toMap().values()].flat().filter((each) => matches(each, filter));
  if (tests.length === 0) {
    const hint = 'Declare one with test "name" { ... }, or :load a file that has some';
    throw new Failure("command", filter ? `No test's name has ${cite(filter)}` : "The session has no tests", hint);
  }
  const agents = agentFiles(engine.bridge.project);
  const verdicts: Verdict[] = [];
  for (const test of tests) {
    const setUp = (fresh: Engine, options: RunOptions) => lend(engine, fresh, options).then(() => test);
    const { title, procedure: { source: { name: file } } } = test;
    verdicts.push(await runTest({ file, title, setUp }, agents, engine.runtimeOptions, options));
    if (options.signal?.aborted) throw cancellation(options.signal);
  }
  const lines = verdicts.map((verdict) => showVerdict(verdict));
  const failed = verdicts.filter(({ failure }) => failure).map(({ title }) => cite(title));
  if (failed.length === 0) return report(...lines, summarise(verdicts));
  engine.bridge.print(lines.join("\n"));
  throw new Failure("assertion", `${summarise(verdicts)}: ${listed(failed, "and")}`);
}

function lend({ declared, bridge }: Engine, fresh: Engine, options: RunOptions): Promise<void> {
  const definitions = overlaid(fresh.definitions, declared.definitions, fresh.invocation(options));
  return fresh.replace({ ...declared, definitions }, "a test began", [...bridge.spawned.values()]);
}

/** Variables are copied, so that no test changes the session's. */
function overlaid(base: Definitions, top: Definitions, cx: RunContext): Definitions {
  const copies = new Map();
  const variables = Array.from(top.variables.toMap(), ([name, { value, type }]) => {
    const copy = new Cell(value === undefined ? undefined : deepCopy(value, cx, copies));
    return [name, Object.assign(copy, { type })] as const;
  });
  return {
    functions: base.functions.with(top.functions.toMap()),
    types: base.types.with(top.types.toMap()),
    agents: base.agents.with(top.agents.toMap()),
    memories: base.memories.with(top.memories.toMap()),
    tests: top.tests,
    variables: base.variables.with(new Map(variables)),
  };
}
