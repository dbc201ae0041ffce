/** What a run is started from. */

import type { Bridge } from "../bridge/bridge.ts";
import type { Connections } from "../eval/connections.ts";
import type { RunContext, UserInteraction } from "../eval/context.ts";
import type { AgentDefinition } from "../eval/definitions.ts";
import type { Globals } from "../eval/globals.ts";
import type { EffectHandler } from "../eval/handler.ts";
import type { Task } from "../eval/tasks/task.ts";
import type { AgentHandle, Value } from "../eval/values.ts";
import type { Run } from "./run.ts";

/** How whoever starts a run can follow and stop it. */
export interface RunOptions {
  readonly signal?: AbortSignal;
  /**
   * Lets other work go on however the run computes, and makes its function calls cost more. By default it does if
   * there is other work.
   */
  readonly cooperative?: boolean;
  readonly user?: UserInteraction;
}

/** The operator's, with limits of its own. */
export interface FromOutside extends RunOptions {
  readonly kind: "input" | "delivery";
  /** For one that is recorded or replayed. */
  readonly handler?: EffectHandler;
  readonly taskPath?: string;
  /** Its id, if it is kept in the store. */
  readonly storedAs?: string;
  /** For one that goes on with those of earlier inputs. */
  readonly connections?: Connections;
  /** Called as it is let in. */
  readonly onArrival?: (cx: RunContext) => void;
}

/** A behavior in the background. It has limits of its own, and ends if its agent is stopped. */
export interface Execution {
  readonly kind: "execution";
  readonly caller: RunContext;
  readonly subject: AgentHandle;
}

/** It acts as its sender, and within the sender's limits, but goes on whatever becomes of the sender. */
export interface Message {
  readonly kind: "message";
  readonly caller: RunContext;
}

/** A child run. Its limits lie inside its caller's, which must wait for it. */
export interface ChildCall {
  readonly kind: "call";
  readonly caller: RunContext;
  readonly agent: AgentDefinition;
  readonly inputs?: ReadonlyMap<string, Value>;
  readonly globals: Globals;
  readonly isPausable: boolean;
}

export interface RunSpec<T> {
  readonly origin: FromOutside | Execution | Message | ChildCall;
  /** It is begun even if the run has been cancelled, so that it can report that. */
  task(cx: RunContext): Task<T>;
}

export interface RunStarter {
  readonly bridge: Bridge;
  start<T>(spec: RunSpec<T>): Run<T>;
}
