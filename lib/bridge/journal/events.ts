/** The records of a journal. Names and fields are Symbiont's, whose verifier accepts no others. */

export const JOURNAL_VERSION = 2;
export const FIRST_HASH = "0".repeat(64);
export const MAX_LINE_BYTES = 2 ** 20;
export const MAX_JOURNAL_BYTES = 64 * 2 ** 20;

export interface Duration {
  secs: number;
  nanos: number;
}

export interface Usage {
  prompt_tokens: number;
  completion_tokens: number;
  total_tokens: number;
}

export const NO_USAGE: Readonly<Usage> = { prompt_tokens: 0, completion_tokens: 0, total_tokens: 0 };

export type Reason =
  | "Completed"
  | "MaxIterations"
  | "MaxTokens"
  | "Timeout"
  | "UnconfirmedEffects"
  | { PolicyDenial: { reason: string } }
  | { Error: { message: string } };

export type FinishReason = "stop" | "tool_calls" | "max_tokens" | "content_filter" | "refusal";

export interface ToolCall {
  call_id: string;
  name: string;
  /** JSON text. */
  arguments: string;
}

export type Action = { ToolCall: ToolCall } | { Respond: { content: string } };

export interface Observation {
  source: string;
  content: string;
  is_error: boolean;
  call_id: string;
  metadata: Record<string, string>;
}

export interface Settings {
  max_iterations: number;
  max_total_tokens: number;
  max_output_tokens: number;
  timeout: Duration;
  tool_timeout: Duration;
  max_concurrent_tools: number;
  context_token_budget: number;
  temperature: number;
  max_delegation_depth: number;
  delegation_depth: number;
  delegation_chain: string[];
  default_recovery: { Retry: { max_attempts: number; base_delay: Duration } };
}

/** Symbiont leaves these fields to the writer. Its `run_id` names a journal, so symbi's runs have other names. */
export interface ExecutionContext {
  agent_name: string;
  operation: string;
  /** The run that wrote the journal, the one that started that, and the first of its tree. Early journals have none. */
  run?: string;
  parent_run?: string;
  root_run?: string;
  /** The `run_id` of the journal that this one goes on from, in a run that was resumed. */
  resumes?: string;
  /** The chain across journals must list it. */
  chained?: true;
}

/** Why a call was allowed. */
export interface Grounds {
  fingerprint: string;
  rules: readonly string[];
  human_approval: boolean;
  approved_by?: string;
}

export interface Events {
  Started: { agent_id: string; config: Settings; execution_context?: ExecutionContext };
  DirectInferenceRequested: {
    call_id: string;
    operation: string;
    provider: string;
    model: string;
    request_hash: string;
    request_bytes: number;
    recipient: string | null;
    recipient_definition_hash: string | null;
    communication: object | null;
  };
  DirectInferenceResponseReceived: { call_id: string; response_hash: string; response_bytes: number };
  DirectInferenceFinished: {
    call_id: string;
    reason: Reason;
    response_hash: string | null;
    response_bytes: number;
    finish_reason: FinishReason | null;
    usage: Usage;
  };
  ReasoningComplete: { iteration: number; actions: Action[]; usage: Usage };
  PolicyEvaluated: {
    iteration: number;
    action_count: number;
    denied_count: number;
    approved_calls: ({ action: Action } & Grounds)[];
    denied_calls: { action: Action; reason: string }[];
  };
  ToolDispatchStarted: {
    dispatch_id: string;
    run_key: string;
    call_id: string;
    call_fingerprint: string;
    tool_name: string;
  };
  ToolDispatchFinished: { dispatch_id: string; observation_hash: string; is_error: boolean };
  ToolBatchCompleted: { iteration: number; observations: Observation[]; duration: Duration };
  ToolsDispatched: { iteration: number; tool_count: number; duration: Duration };
  ObservationsCollected: { iteration: number; observation_count: number };
  Terminated: { reason: Reason; iterations: number; total_usage: Usage; duration: Duration };
}

/** An object with one key, the kind. */
export type Event = { [Kind in keyof Events]: Pick<Events, Kind> }[keyof Events];

export interface Entry {
  sequence: number;
  timestamp: string;
  agent_id: string;
  iteration: number;
  event: Partial<Events>;
}

/** All that is needed to check a journal. It holds nothing secret. */
export interface Reference {
  readonly run_id: string;
  readonly path: string;
  readonly public_key: string;
}

export function duration(milliseconds: number): Duration {
  return { secs: Math.floor(milliseconds / 1000), nanos: Math.floor(milliseconds % 1000 * 1e6) };
}

/** As Symbiont prints it. */
export function showReason(reason: Reason): string {
  if (typeof reason === "string") return reason;
  return "Error" in reason
    ? `Error { message: ${JSON.stringify(reason.Error.message)} }`
    : `PolicyDenial { reason: ${JSON.stringify(reason.PolicyDenial.reason)} }`;
}
