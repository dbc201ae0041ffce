import type { HttpResponse } from "../network/request.ts";
import type { Decision } from "../policy/decision.ts";
import type { Arguments, Plan } from "./backend.ts";
import type { Tool } from "./toolbox.ts";

/** A call that has been allowed. */
export interface ToolPermit {
  readonly tool: Tool;
  readonly args: Arguments;
  readonly plan: Plan;
  readonly fingerprint: string;
  readonly decision: Decision;
  readonly scanId: string;
  readonly evidence?: () => string;
}

export interface ToolResult {
  readonly failed: boolean;
  /** The envelope. */
  readonly text: string;
  /** Of an HTTP tool that failed. It is not in the envelope, since a model should not see the cookies. */
  readonly details?: HttpResponse;
}
