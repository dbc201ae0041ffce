/** Running `test` blocks, each in a session of its own that cannot change the project or leave the process. */

import { relative, resolve } from "node:path";
import { Failure } from "../base/diagnostic.ts";
import { renderFailure } from "../base/render.ts";
import { type Paint, plain } from "../base/style.ts";
import { counted, printable } from "../base/text.ts";
import { MockHandler } from "../bridge/handlers/mock.ts";
import { readPolicy } from "../bridge/policy/rules.ts";
import { settled, startCall } from "../eval/calls.ts";
import type { TestDefinition } from "../eval/definitions.ts";
import { asFailure } from "../eval/failures.ts";
import { offline, type Project } from "../project/project.ts";
import { entryAt, readSource } from "../project/reading.ts";
import { sourcesUnder } from "../project/source_files.ts";
import { parse, type Program } from "../syntax/parse.ts";
import { declarationsOf } from "./declare.ts";
import { Engine, type RuntimeOptions } from "./engine.ts";
import type { RunOptions } from "./result.ts";

export interface Case {
  readonly file: string;
  readonly title: string;
  /** Gives a fresh session the test's own definitions, on top of those of `agents/`. */
  setUp(engine: Engine, options: RunOptions): Promise<TestDefinition>;
}

export interface Verdict extends Pick<Case, "file" | "title"> {
  readonly milliseconds: number;
  readonly failure?: Failure;
  /** What it printed, and its warnings. */
  readonly output: readonly string[];
}

export function agentFiles({ root, config }: Project): Program[] {
  const folder = resolve(root, config.agentFolder);
  const paths = entryAt(folder) ? sourcesUnder(folder) : [];
  return paths.map((path) => parse(readSource(path, relative(root, path))));
}

export function matches({ title }: Pick<Case, "title">, filter: string): boolean {
  return title.toLowerCase().includes(filter.toLowerCase());
}

export async function runTest(
  { file, title, setUp }: Case,
  agents: readonly Program[],
  runtimeOptions: RuntimeOptions,
  { signal, cooperative }: RunOptions = {},
): Promise<Verdict> {
  const { machine, project } = runtimeOptions;
  const [started, handler, output] = [machine.elapsed(), new MockHandler(), [] as string[]];
  const engine = new Engine({
    ...runtimeOptions,
    project: offline(project),
    writeLine: (line) => output.push(line),
    handler,
  });
  const { bridge } = engine;
  const limit = project.config.limits.timeout;
  const overdue = new AbortController();
  const options = { signal: AbortSignal.any([overdue.signal, ...signal ? [signal] : []]), cooperative };
  options.signal.addEventListener("abort", () => bridge.background.abandon());
  const cancelTimer = machine.after(limit.amount, () => overdue.abort());

  let failure: Failure | undefined;
  try {
    for (const program of agents) if (program.source.name !== file) await engine.run(declarationsOf(program), options);
    const { procedure } = await setUp(engine, options);
    const cx = engine.invocation(options);
    await cx.run(settled(startCall(cx, 0, cx.linker.closure(procedure), [])));
  } catch (thrown) {
    failure = asFailure(thrown);
    bridge.background.abandon();
  }
  await bridge.background.drain();
  cancelTimer();
  if (overdue.signal.aborted) {
    failure = new Failure("timeout", `The test, with the messages that it sent, did not end within ${limit}`);
  }
  // A broken policy denies everything, so a test of a denial would pass.
  const [broken] = bridge.lastDecision ? (await bridge.current(readPolicy)).faults : [];
  failure = broken ? new Failure("policy", `The policy cannot be used: ${broken}`) : [...handler.faults][0] ?? failure;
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
