/** A session for one case of an eval. It has the project's policy and journals, and its own files, memory and state. */

import { Failure } from "../../base/diagnostic.ts";
import { suggest } from "../../base/suggest.ts";
import { cite } from "../../base/text.ts";
import { EvalMocks } from "../../bridge/handlers/eval_mocks.ts";
import { Closure } from "../../eval/callables.ts";
import type { RunContext } from "../../eval/context.ts";
import { namesIn } from "../../eval/namespaces.ts";
import { type Settlement, settlementOf } from "../../eval/tasks/fiber.ts";
import type { Task } from "../../eval/tasks/task.ts";
import type { RuntimeOptions } from "../../runtime/runtime.ts";
import type { Program } from "../../syntax/parse.ts";
import { declarationsOf } from "../declare.ts";
import { evaluate, evaluateFiles } from "../evaluate.ts";
import type { Files } from "../stored/work.ts";
import { SESSION_ENDED, Workspace } from "../workspace.ts";

export interface EvalSpec {
  /** Only their declarations are run. */
  readonly files: Files;
  readonly agent: string;
  /** It is run whole before each case, and may mock tools. */
  readonly setup?: Program;
  /** The name of a function. */
  readonly score?: string;
  /** What may be done for real, though it is not read-only. */
  readonly allowed: ReadonlySet<string>;
  /** Those of the file of cases. */
  readonly labels?: readonly string[];
}

export class CaseSession {
  readonly workspace: Workspace;
  readonly mocks: EvalMocks;
  /** What is printed, and the warnings. */
  readonly output: string[] = [];

  constructor(readonly spec: EvalSpec, options: RuntimeOptions) {
    this.mocks = new EvalMocks(spec.allowed);
    this.workspace = new Workspace({ ...options, mocks: this.mocks, writeLine: (line) => this.output.push(line) });
  }

  *load(cx: RunContext, setup: Program | undefined): Task<void> {
    const { workspace, spec: { files: { main, needed } } } = this;
    yield* evaluateFiles(workspace, cx, needed, { next: main });
    yield* evaluate(workspace, cx, declarationsOf(main));
    if (setup) yield* evaluate(workspace, cx, setup);
  }

  scorer({ linker, definitions }: RunContext): Closure | undefined {
    const { score } = this.spec;
    if (score === undefined) return undefined;
    const found = [linker.variable(score)?.value, linker.constant(score)].find((each) => each instanceof Closure);
    if (found) return found;
    const hint = suggest(score, namesIn(definitions).filter((name) => linker.declaredFunction(name))) ??
      "Declare it in a file of agents/, or in the file for --setup";
    throw new Failure("undefined", `There is no function ${cite(score)} to score with`, hint);
  }

  /** Resolves when the messages that it sent have ended too. Other cases are under way, so it must give up its turns. */
  async run<T>(task: (cx: RunContext) => Task<T>): Promise<Settlement<T>> {
    const { workspace, workspace: { runtime } } = this;
    const settlement = await settlementOf(runtime.start({ origin: { kind: "input", cooperative: true }, task }).result);
    for (const run of [...runtime.live].filter(({ isHeld }) => isHeld)) run.interrupt(SESSION_ENDED);
    for (const run of workspace.executions()) run.interrupt(SESSION_ENDED);
    await runtime.idle();
    return settlement;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    const { workspace, workspace: { bridge, runtime } } = this;
    await workspace.releaseConnections();
    await bridge.keys.close();
    if (!runtime.options.store) await bridge.store.close();
  }
}
