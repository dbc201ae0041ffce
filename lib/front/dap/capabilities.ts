/** What the adapter tells the editor that it can do, and its words for why a program has stopped. */

import type { DebugProtocol } from "@vscode/debugprotocol";
import { printable } from "../../base/text.ts";
import type { Cause, Filter } from "./debugger.ts";

const FILTERS: Readonly<Record<Filter, Omit<DebugProtocol.ExceptionBreakpointsFilter, "filter">>> = {
  denial: { label: "Denials", description: "Policy, a rule or a missing capability refuses a call", default: true },
  uncaught: { label: "Uncaught errors", description: "An error ends the run, or a message", default: true },
  error: { label: "All errors", description: "An error arises, whether or not it will be caught" },
  effect: { label: "Before each effect", description: "A model call, tool, request, file or message has been allowed" },
};

export const CAPABILITIES: DebugProtocol.Capabilities = {
  supportsConfigurationDoneRequest: true,
  supportsConditionalBreakpoints: true,
  supportsHitConditionalBreakpoints: true,
  supportsLogPoints: true,
  supportsBreakpointLocationsRequest: true,
  supportsEvaluateForHovers: true,
  supportsClipboardContext: true,
  supportsDelayedStackTraceLoading: true,
  supportsExceptionInfoRequest: true,
  supportsTerminateRequest: true,
  exceptionBreakpointFilters: Object.entries(FILTERS).map(([filter, rest]) => ({ filter, ...rest })),
};

export function describeCause(cause: Cause, mask: (text: string) => string): DebugProtocol.StoppedEvent["body"] {
  switch (cause.reason) {
    case "breakpoint":
      return { reason: "breakpoint", hitBreakpointIds: [...cause.ids] };
    case "exception": {
      const description = cause.filter === "denial" ? "Paused on a denial" : "Paused on an error";
      return { reason: "exception", description, text: printable(mask(cause.failure.message)) };
    }
    case "effect":
      return { reason: "effect", description: `Paused before ${cause.call}` };
    case "approval":
      return { reason: "approval", description: "Paused for an approval", text: printable(cause.question) };
    default:
      return { reason: cause.reason };
  }
}
