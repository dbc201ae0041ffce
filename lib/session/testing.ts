/** Running `test` blocks, each in a session of its own that cannot change the project or leave the process. */

import { Failure } from "../base/diagnostic.ts";
import { renderFailure } from "../base/render.ts";
import { type Paint, plain } from "../base/style.ts";
import { counted, printable } from "../base/text.ts";
import { Mocks } from "../bridge/handlers/mocks.ts";
import { policyFaultIn } from "../bridge/policy/decision.ts";
import { startCall } from "../eval/calls.ts";
import type { RunContext } from "../eval/context.ts";
import type { TestDefinition } from "../eval/definitions.ts";
import { settlementOf } from "../eval/tasks/fiber.ts";
import { settled, type Task } from "../eval/tasks/task.ts";
import { offline } from "../project/project.ts";
import type { RuntimeOptions } from "../runtime/runtime.ts";
import type { RunOptions } from "../runtime/spec.ts";
import type { Program } from "../syntax/parse.ts";
import { declarationsOf } from "./declare.ts";
import { evaluateFiles } from "./evaluate.ts";
import { Workspace } from "./workspace.ts";

export interface Case {
  readonly file: string;
  readonly title: string;
  /** The file that `setUp` will run, if it runs one. */
  readonly program?: Program;
  /** Gives a fresh session the test's own definitions, on top of those of `agents/`. */
  setUp(workspace: Workspace, cx: RunContext): Task<TestDefinition>;
}

export interface Verdict extends Pick<Case, "file" | "title"> {
  readonly milliseconds: number;
  readonly failure?: Failure;
  /** What it printed, and its warnings. */
  readonly output: readonly string[];
}

export function matches({ title }: Pick<Case, "title">, filter: string): boolean {
  return title.toLowerCase().includes(filter.toLowerCase());
}

export async function runTest(
  { file, title, program, setUp }: Case,
  agents: readonly Program[],
  options: RuntimeOptions,
  { signal, cooperative }: RunOptions = {},
): Promise<Verdict> {
  const { machine, project } = options;
  const [started, mocks, output] = [machine.elapsed(), new Mocks(), [] as string[]];
  const writeLine = (line: string) => output.push(line);
  const workspace = new Workspace({ ...options, project: offline(project), writeLine, mocks });
  const { runtime, bridge } = workspace;
  const giveUp = () => runtime.live.forEach((run) => run.cancel());
  const limit = project.config.limits.timeout;
  let overdue: Failure | undefined;
  using stack = new DisposableStack();
  stack.defer(machine.after(limit.amount, () => {
    overdue = new Failure("timeout", `The test, with the messages that it sent, did not end within ${limit}`);
    giveUp();
  }));
  signal?.addEventListener("abort", giveUp);
  stack.defer(() => signal?.removeEventListener("abort", giveUp));

  function* task(cx: RunContext): Task<void> {
    yield* evaluateFiles(
      workspace,
      cx,
      agents.filter(({ source }) => source.name !== file).map(declarationsOf),
      { next: program },
    );
    const { procedure } = yield* setUp(workspace, cx);
    yield* settled(startCall(cx, 0, cx.linker.closure(procedure), []));
  }

  let { failure } = await settlementOf(runtime.start({ origin: { kind: "input", cooperative }, task }).result);
  if (failure) giveUp();
  await runtime.idle();
  // A broken policy denies everything, so a test of a denial would pass.
  failure = policyFaultIn(bridge.lastDecision) ?? [...mocks.faults][0] ?? overdue ?? failure;
  if (failure) bridge.maskFailure(failure);
  return { file, title, milliseconds: machine.elapsed() - started, failure, output };
}

export function showVerdict({ title, failure, output }: Verdict, paint: Paint = plain): string {
  if (!failure) return `${paint("green", "ok")}     ${printable(title)}`;
  const details = [...output, renderFailure(failure, paint)].join("\n").replace(/^/gm, "       ");
  return `${paint("red", "FAILED")} ${printable(title)}\n${details}`;
}

export function summarise(verdicts: readonly Verdict[]): string {
  const failed = verdicts.filter(({ failure }) => failure).length;
  return `${counted(verdicts.length, "test")}: ${verdicts.length - failed} passed, ${failed} failed`;
}
