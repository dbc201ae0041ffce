/** The states of agents, and the runs that they have in the background. */

import { Failure } from "../base/diagnostic.ts";
import { cite } from "../base/text.ts";
import type { AgentHandle, AgentState } from "../eval/values.ts";
import type { Monitor } from "./monitor.ts";

export type Step = "start" | "stop" | "pause" | "resume" | "destroy";

interface Transition {
  readonly from: readonly AgentState[];
  readonly to: AgentState;
  /** The step's past participle, capitalised. */
  readonly done: string;
}

export const TRANSITIONS: Readonly<Record<Step, Transition>> = {
  start: { from: ["Created", "Stopped"], to: "Running", done: "Started" },
  stop: { from: ["Running", "Paused"], to: "Stopped", done: "Stopped" },
  pause: { from: ["Running"], to: "Paused", done: "Paused" },
  resume: { from: ["Paused"], to: "Running", done: "Resumed" },
  destroy: { from: ["Created", "Running", "Paused", "Stopped"], to: "Destroyed", done: "Destroyed" },
};

/** A run in the background. Its promise never rejects. */
type Run = (signal: AbortSignal) => Promise<void>;

export class Lifecycle {
  readonly #runs = new Map<AbortController, { agent: AgentHandle; ended: Promise<void> }>();
  readonly #resumptions = new WeakMap<AgentHandle, PromiseWithResolvers<void>>();

  constructor(readonly monitor: Monitor) {}

  async step(step: Step, agent: AgentHandle): Promise<void> {
    const { from, to, done } = TRANSITIONS[step];
    if (!from.includes(agent.state)) throw wrongState(`${step} agent ${cite(agent.name)}`, agent, agent.state === to);
    agent.state = to;
    this.monitor.trace({ event: `Agent${done}`, agentId: agent.id, detail: agent.name });
    if (to === "Stopped" || to === "Destroyed") await this.cancel(`the agent was ${done.toLowerCase()}`, agent);
    if (to !== "Paused") this.#resumptions.get(agent)?.resolve();
    this.#resumptions.delete(agent);
  }

  /** While an agent is paused, a promise of its being resumed. */
  hold(agent: AgentHandle): Promise<void> | undefined {
    if (agent.state !== "Paused") return undefined;
    if (!this.#resumptions.has(agent)) this.#resumptions.set(agent, Promise.withResolvers());
    return this.#resumptions.get(agent)!.promise;
  }

  launch(agent: AgentHandle, run: Run): void {
    const controller = new AbortController();
    this.#runs.set(controller, { agent, ended: run(controller.signal).finally(() => this.#runs.delete(controller)) });
  }

  countRuns(agent: AgentHandle): number {
    return this.#runs.values().filter((run) => run.agent === agent).toArray().length;
  }

  /** Cancels the runs of one agent, or of all, and waits for them to end. */
  async cancel(reason: string, agent?: AgentHandle): Promise<void> {
    const runs = [...this.#runs].filter(([, run]) => !agent || run.agent === agent);
    for (const [controller] of runs) controller.abort(reason);
    await Promise.all(runs.map(([, { ended }]) => ended));
  }

  /** Waits for the runs that are not paused. */
  async idle(): Promise<void> {
    await Promise.all(this.#runs.values().filter(({ agent }) => agent.state !== "Paused").map(({ ended }) => ended));
  }
}

export function wrongState(attempt: string, { name, state }: AgentHandle, already = false): Failure {
  const reason = state === "Created" ? "has not been started" : `is ${already ? "already " : ""}${state.toLowerCase()}`;
  const hint = already ? undefined : state === "Paused" ? `Use :agent resume ${name}` : `Use :agent start ${name}`;
  return new Failure("agent", `Cannot ${attempt}: it ${reason}`, hint);
}
