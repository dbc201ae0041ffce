import { clashes } from "../../analysis/clashes.ts";
import { Failure } from "../../base/diagnostic.ts";
import { renderDiagnostic } from "../../base/render.ts";
import { cite, listed } from "../../base/text.ts";
import type { RunContext } from "../../eval/context.ts";
import { deepCopy } from "../../eval/copy.ts";
import { Cell, type Definitions, type TestDefinition } from "../../eval/definitions.ts";
import { type Task, wait } from "../../eval/tasks/task.ts";
import { parse } from "../../syntax/parse.ts";
import { report, type Result } from "../result.ts";
import type { Verdict } from "../testing.ts";
import type { Workspace } from "../workspace.ts";
import type { Call, Command } from "./command.ts";
import { unquoted } from "./session.ts";

export const TEST_COMMAND: Command = {
  name: "test",
  parameters: [{ name: "text", optional: true, rest: true }],
  summary: "Run the session's tests, or those whose names have the text",
  run: (call, text) => test(call, unquoted(text)),
};

function* test({ workspace, cx }: Call, filter: string): Task<Result> {
  const [{ matches, runTest, showVerdict, summarise }, { agentSources }] = yield* wait(
    Promise.all([import("../testing.ts"), import("../../project/agent_files.ts")]),
  );
  const { runtime } = workspace;
  const tests = [...workspace.definitions.tests.toMap().values()].flat().filter((each) => matches(each, filter));
  if (tests.length === 0) {
    const hint = 'Declare one with test "name" { ... }, or :load a file that has some';
    throw new Failure("command", filter ? `No test's name has ${cite(filter)}` : "The session has no tests", hint);
  }
  const agents = agentSources(workspace.bridge.project).map((source) => parse(source));
  for (const clash of clashes(agents)) runtime.print(renderDiagnostic(clash));
  const verdicts: Verdict[] = [];
  for (const test of tests) {
    const setUp = function* (fresh: Workspace, cx: RunContext): Task<TestDefinition> {
      const definitions = overlaid(fresh, workspace, cx);
      yield* fresh.replace(cx, { ...workspace.declared, definitions }, "a test began", workspace.spawned);
      return test;
    };
    const { title, procedure: { source: { name: file } } } = test;
    const perform = (signal: AbortSignal) => {
      const verdict = runTest({ file, title, setUp }, agents, runtime.options, { signal, cooperative: true });
      cx.run.defer(verdict);
      return verdict;
    };
    verdicts.push(yield* cx.awaitStep({ effect: "test", unrecorded: true, perform }));
  }
  const lines = verdicts.map((verdict) => showVerdict(verdict));
  const failed = verdicts.filter(({ failure }) => failure).map(({ title }) => cite(title));
  if (failed.length === 0) return report(...lines, summarise(verdicts));
  runtime.print(lines.join("\n"));
  throw new Failure("assertion", `${summarise(verdicts)}: ${listed(failed, "and")}`);
}

/** Variables are copied, so that no test changes the session's. A builtin in one becomes the test's, which is mocked. */
function overlaid(fresh: Workspace, session: Workspace, cx: RunContext): Definitions {
  const [base, top] = [fresh.definitions, session.definitions];
  const copies = new Map(Array.from(session.runtime.natives, ([name, own]) => [own, fresh.runtime.natives.get(name)]));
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
    imports: base.imports.with(top.imports.toMap()),
    modules: base.modules.with(top.modules.toMap()),
    variables: base.variables.with(new Map(variables)),
  };
}
