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

/** Something that happened in a run, or in an agent that it called. Secrets are masked. */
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
  /** Of `TokensUsed`. */
  readonly tokens?: number;
  /** Of `TokensUsed`, in US dollars, if the model's price is known. */
  readonly cost?: number;
  /** Of `ModelReplied`: how many tool calls the reply asks for. */
  readonly toolCalls?: number;
  /** Of `ToolStarted` and `ToolSettled`, as the JSON text that the tool got or was to get. */
  readonly arguments?: string;
  /** Of the same two. A call is `approved` if a person allowed it, and `skipped` if an earlier one failed. */
  readonly decision?: "allowed" | "approved" | "denied" | "invalid" | "skipped";
}

/** What the code that emits an event says. The run adds the rest. */
export type EventReport = Omit<RunEvent, "sequence" | "time" | "run" | "parent" | "task">;
