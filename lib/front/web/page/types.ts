/** What the API gives the page, and what the page gives each of its views. */

import type { Scope } from "../../../bridge/store/store.ts";

export type { Span } from "../../../runtime/trace/span.ts";
export type { ApprovalView as Approval, RunView as Run } from "../../../session/stored/views.ts";

export interface Caller {
  readonly name: string;
  readonly scopes: readonly Scope[];
  readonly project: string;
  readonly problem?: string;
}

export interface Visit {
  readonly caller: Caller;
  /** What the address has after the view's name: a run's id, or an agent's name. */
  readonly subject: string;
  readonly query: URLSearchParams;
  /** The view has been left. */
  readonly signal: AbortSignal;
}

export type Nested<T> = T | readonly Nested<T>[];

export interface Tally {
  readonly since: string;
  readonly until: string;
  readonly runs: number;
  readonly failed: number;
  readonly tokens: number;
  readonly cost: number;
}

export interface Proof {
  readonly state: "none" | "complete" | "incomplete" | "invalid";
  readonly public_key?: string;
  readonly journals: readonly { path: string; state: Proof["state"]; fault?: string }[];
}

export interface Schema {
  readonly type?: string;
  readonly title?: string;
  readonly description?: string;
  readonly format?: string;
  readonly enum?: readonly string[];
  readonly anyOf?: readonly Schema[];
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly required?: readonly string[];
}

export interface Agent {
  readonly name: string;
  readonly description?: string;
  readonly input_schema: Schema;
}

export type Standing = "never" | readonly string[];

export interface Matrix {
  readonly agents: readonly string[];
  readonly tools: readonly { name: string; description: string; standings: readonly Standing[] }[];
  readonly errors: readonly string[];
  readonly surfaces: readonly string[];
}
