/** One version of the served files, loaded. A server that watches them replaces it whole. */

import { readBlocks, type WebhookSettings } from "../../analysis/blocks.ts";
import type { Schedule } from "../../analysis/schedules.ts";
import { Failure } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import type { NewRun } from "../../bridge/store/store.ts";
import type { RunContext } from "../../eval/context.ts";
import type { AgentDefinition } from "../../eval/definitions.ts";
import { writeJson } from "../../eval/json_write.ts";
import { LiteralMaker } from "../../eval/literals.ts";
import { asFailure } from "../../eval/tasks/faults.ts";
import { settled, type Task } from "../../eval/tasks/task.ts";
import type { Value } from "../../eval/values.ts";
import type { InputForm } from "../../runtime/input.ts";
import type { RuntimeOptions } from "../../runtime/runtime.ts";
import { agentNamed } from "../../runtime/webhooks/delivery.ts";
import type { Program } from "../../syntax/parse.ts";
import { evaluateFiles } from "../evaluate.ts";
import { requireSecrets } from "../needed_secrets.ts";
import { Resumer } from "../stored/resuming.ts";
import { type CallWork, type DeliveryWork, newRun } from "../stored/work.ts";
import { SESSION_ENDED, Workspace } from "../workspace.ts";
import { fitInput, type Offer, offerOf } from "./offers.ts";
import { schedulesIn } from "./programs.ts";

interface Call extends Omit<CallWork, "kind" | "input" | "form"> {
  readonly input?: Value;
  readonly form?: InputForm;
}

export class Deployment {
  readonly resumer: Resumer;
  readonly hooks: readonly WebhookSettings[];
  /** With what each is to run. */
  readonly schedules: Map<Schedule, CallWork> = new Map();

  private constructor(readonly workspace: Workspace, programs: readonly Program[]) {
    this.resumer = new Resumer(workspace);
    this.hooks = programs.flatMap(({ items, source }) => readBlocks(items, source).webhooks);
  }

  /** Runs the files' top level. Throws if anything in them could not be served. */
  static async load(options: RuntimeOptions, programs: readonly Program[], signal?: AbortSignal): Promise<Deployment> {
    const [deployment, schedules] = [new Deployment(new Workspace(options), programs), schedulesIn(programs)];
    const { workspace, resumer } = deployment;
    requireSecrets(options.project, programs);
    await deployment.#inRun((cx) => evaluateFiles(workspace, cx, programs), signal);
    if (options.project.config.runs.store) resumer.keepImage();
    for (const schedule of schedules) {
      const { name, agent, input, source, node } = schedule;
      const call = { agent, caller: `schedule:${name}`, input: input && new LiteralMaker().make(input) };
      const work = await deployment.workFor(call).catch((thrown) => {
        const { code, message, hint } = asFailure(thrown);
        throw new Failure(code, `Cannot run the schedule ${cite(name)}. ${message}`, hint, {
          source,
          span: node.name ?? node.key,
        });
      });
      deployment.schedules.set(schedule, work);
    }
    return deployment;
  }

  get agents(): AgentDefinition[] {
    return [...this.workspace.definitions.agents.toMap().values()];
  }

  offerOf(agent: AgentDefinition): Offer {
    return offerOf(agent, this.workspace.definitions);
  }

  /** Rejects if the input does not fit. */
  workFor({ input: given, form = "arguments", ...call }: Call): Promise<CallWork> {
    return this.#inRun((cx) => {
      const input = fitInput(cx, agentNamed(cx.definitions, call.agent), given, form);
      return settled({ kind: "call", ...call, form, input: input === undefined ? undefined : writeJson(input, cx) });
    });
  }

  newRun(work: CallWork | DeliveryWork): NewRun {
    return newRun(this.workspace, crypto.randomUUID(), work.agent, work, this.resumer.keepImage());
  }

  /** Waits for its runs that are not stored. The signal gives those up. */
  async close(signal?: AbortSignal): Promise<void> {
    const { runtime } = this.workspace;
    const giveUp = () => runtime.live.forEach((run) => run.isStored || run.interrupt(SESSION_ENDED));
    if (signal?.aborted) giveUp();
    signal?.addEventListener("abort", giveUp);
    await runtime.idle();
  }

  #inRun<T>(task: (cx: RunContext) => Task<T>, signal?: AbortSignal): Promise<T> {
    return this.workspace.runtime.start({ origin: { kind: "input", cooperative: true, signal }, task }).result;
  }
}
