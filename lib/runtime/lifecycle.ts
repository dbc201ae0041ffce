/** The states of agents. */

import { Failure } from "../base/diagnostic.ts";
import { cite } from "../base/text.ts";
import type { AgentHandle, AgentState } from "../eval/values.ts";

export type Transition = "start" | "stop" | "pause" | "resume" | "destroy";

interface StateChange {
  readonly from: readonly AgentState[];
  readonly to: AgentState;
  /** The past participle, capitalised. */
  readonly done: "Started" | "Stopped" | "Paused" | "Resumed" | "Destroyed";
}

export const TRANSITIONS: Readonly<Record<Transition, StateChange>> = {
  start: { from: ["Created", "Stopped"], to: "Running", done: "Started" },
  stop: { from: ["Running", "Paused"], to: "Stopped", done: "Stopped" },
  pause: { from: ["Running"], to: "Paused", done: "Paused" },
  resume: { from: ["Paused"], to: "Running", done: "Resumed" },
  destroy: { from: ["Created", "Running", "Paused", "Stopped"], to: "Destroyed", done: "Destroyed" },
};

/** Changes agents' states, and holds the tasks of those that are paused. */
export class Lifecycle {
  readonly #held = new WeakMap<AgentHandle, (() => void)[]>();

  change(transition: Transition, agent: AgentHandle): void {
    const { from, to } = TRANSITIONS[transition];
    if (!from.includes(agent.state)) {
      throw wrongState(`${transition} agent ${cite(agent.name)}`, agent, agent.state === to);
    }
    agent.state = to;
    for (const wake of this.#held.get(agent) ?? []) wake();
    this.#held.delete(agent);
  }

  /** `wake` is called when the agent's state next changes. */
  hold(agent: AgentHandle, wake: () => void): void {
    this.#held.getOrInsert(agent, []).push(wake);
  }
}

export function wrongState(attempt: string, { name, state }: AgentHandle, already = false): Failure {
  const reason = state === "Created" ? "has not been started" : `is ${already ? "already " : ""}${state.toLowerCase()}`;
  const hint = already ? undefined : state === "Paused" ? `Use :agent resume ${name}` : `Use :agent start ${name}`;
  return new Failure("agent", `Cannot ${attempt}: it ${reason}`, hint);
}
