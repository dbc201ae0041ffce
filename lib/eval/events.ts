/** What runs tell of themselves. Whatever shows what happened reads these, and keeps no log of its own. */

/** The kinds of {@linkcode RunEvent}. Later releases may add more. */
export type RunEventType =
  | "RunStarted"
  | "RunEnded"
  | "BehaviorStarted"
  | "BehaviorExecuted"
  | "BehaviorFailed"
  | "BackgroundResult"
  | "Printed"
  | "Warned"
  | "ApprovalAsked"
  | "ApprovalAnswered"
  | "EffectStarted"
  | "FileRead"
  | "FileWritten"
  | "SecretRead"
  | "HttpRequested"
  | "ToolCalled"
  | "ToolStarted"
  | "ToolSettled"
  | "ModelCalled"
  | "ModelReplied"
  | "HostCalled"
  | "MessageDelivered"
  | "EffectDenied"
  | "EffectFailed"
  | "TextStreamed"
  | "TokensUsed"
  | `Agent${"Created" | "Spawned" | "Started" | "Stopped" | "Paused" | "Resumed" | "Destroyed"}`;

/** Something that happened in a run, or in an agent that it called. Secrets are masked, and very long texts are cut. */
export interface RunEvent {
  /** What happened. */
  readonly type: RunEventType;
  /** Its place in the stream, counted from 0. */
  readonly sequence: number;
  /** In milliseconds since 1970. */
  readonly time: number;
  /** The id of the run. */
  readonly run: string;
  /** The id of the run that started it, if one did. */
  readonly parent?: string;
  /** The id of the run that it all began with. */
  readonly root: string;
  /** The line of control, as recordings name it. */
  readonly task: string;
  /** Who acted, or whose state changed. Absent for the operator. */
  readonly agent?: { readonly id: string; readonly name: string };
  /** The text that was printed, streamed or replied, the call that was made, the tool's or behavior's name, or the status that the run ended with. */
  readonly detail: string;
  /** The message, if it failed or was denied. */
  readonly error?: string;
  /** How long it took. */
  readonly milliseconds?: number;
  /** The labels on what the run had taken in by then, or by the time of the decision that it tells of. */
  readonly labels?: readonly string[];
  /** Of an effect that starts, is done, is denied or fails. A tool's is `execute`. */
  readonly effect?: "read" | "write" | "network" | "execute" | "model" | "message" | "secret" | "host";
  /** Of the same: the file, address, tool, model or agent that it acts on. */
  readonly target?: string;
  /** Of the start of a model's call. */
  readonly provider?: string;
  /** Of the same: what the model is sent, without what it was sent for an earlier reply. */
  readonly messages?: readonly PromptMessage[];
  /** Of `TokensUsed`. */
  readonly tokens?: number;
  /** Of `TokensUsed`: how many of those the provider says were the prompt's, and how many the reply's. */
  readonly usage?: { readonly input: number; readonly output: number };
  /** Of `TokensUsed`, in US dollars, if the model's price is known. */
  readonly cost?: number;
  /** Of `ModelReplied`: how many tool calls the reply asks for. */
  readonly toolCalls?: number;
  /** Of `ModelReplied`: why the reply ended. */
  readonly finish?: string;
  /** Of `ToolStarted` and `ToolSettled`, as the JSON text that the tool got or was to get. Of an agent's `RunStarted`, as a script shows them. */
  readonly arguments?: string;
  /** Of `ToolSettled` and of an agent's `RunEnded`, if it did not fail. */
  readonly result?: string;
  /** Of what policy had a say in. A call is `approved` if a person allowed it, and `skipped` if an earlier one failed. */
  readonly decision?: "allowed" | "approved" | "denied" | "invalid" | "skipped";
  /** Of the same. */
  readonly grounds?: DecisionGrounds;
}

/** A part of what a model is sent. */
export interface PromptMessage {
  /** Whose words they are. */
  readonly role: "system" | "user" | "tool";
  /** With the name of each attachment. */
  readonly content: string;
}

/** Why policy decided as it did. */
export interface DecisionGrounds {
  /** Completes "because …". */
  readonly cause: string;
  /** Those that decided, or the one that nearly did. `place` is `file:line`. */
  readonly rules: readonly { readonly place: string; readonly effect: "permit" | "forbid"; readonly text: string }[];
  /** The person who allowed it. */
  readonly approver?: string;
}

/** What the code that emits an event says. The run adds the rest. */
export type EventReport = Omit<RunEvent, "sequence" | "time" | "run" | "parent" | "root" | "task">;
