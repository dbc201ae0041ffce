/** The tool calls of one turn. All are decided on, and that is journaled, before the first runs. */

import { Failure } from "../../base/diagnostic.ts";
import { shorten } from "../../base/text.ts";
import type { RunContext } from "../../eval/context.ts";
import { asFailure, isUncatchable } from "../../eval/tasks/faults.ts";
import type { Task } from "../../eval/tasks/task.ts";
import type { Bridge } from "../bridge.ts";
import type { Admitted } from "../effect.ts";
import { duration, type Observation, type ToolCall } from "../journal/events.ts";
import type { Journal } from "../journal/journal.ts";
import type { HttpResponse } from "../network/request.ts";
import { admit } from "../perform.ts";
import { isDenial } from "../policy/decision.ts";
import { toolEffect } from "./call.ts";
import type { ToolPermit, ToolResult } from "./permit.ts";
import type { Toolbox } from "./toolbox.ts";

/** How much of a turn's results is journaled in the clear. Their hashes cover the rest. */
const JOURNALED_TEXT = 128 * 1024;

export interface Settled {
  /** With its arguments as the tool got them, if it ran. */
  readonly call: ToolCall;
  /** Only the first two have run. After an error, the calls that remain are skipped. */
  readonly status: "success" | "error" | "denied" | "invalid" | "skipped";
  readonly text: string;
  readonly details?: HttpResponse;
}

export function* runBatch(
  bridge: Bridge,
  cx: RunContext,
  journal: Journal,
  toolbox: Toolbox,
  asked: readonly ToolCall[],
): Task<Settled[]> {
  const { iteration } = journal;
  const gated: { call: ToolCall; verdict: Admitted<ToolPermit, ToolResult> | Failure }[] = [];
  for (const call of asked) {
    const verdict = yield* orFailure(admit(bridge, cx, toolEffect(bridge, cx, journal, toolbox, call)));
    const normalised = verdict instanceof Failure
      ? call.arguments
      : JSON.stringify(Object.fromEntries(verdict.permit.args));
    gated.push({ call: { ...call, arguments: normalised }, verdict });
  }
  const share = JOURNALED_TEXT / asked.length;
  const denied_calls = gated.flatMap(({ call, verdict }) =>
    verdict instanceof Failure
      ? { action: { ToolCall: { ...call, arguments: shorten(call.arguments, share) } }, reason: verdict.message }
      : []
  );
  const approved_calls = gated.flatMap(({ call, verdict }) => {
    if (verdict instanceof Failure) return [];
    const { fingerprint, decision, tool } = verdict.permit;
    const rules = decision.rules.map(({ place }) => place);
    return { action: { ToolCall: call }, fingerprint, rules, human_approval: tool.manifest.tool.human_approval };
  });
  journal.record({
    PolicyEvaluated: {
      iteration,
      action_count: asked.length,
      denied_count: denied_calls.length,
      approved_calls,
      denied_calls,
    },
  });

  const started = performance.now();
  const settled: Settled[] = [];
  for (const { call, verdict } of gated) {
    if (verdict instanceof Failure) {
      settled.push({ call, status: isDenial(verdict) ? "denied" : "invalid", text: verdict.message });
    } else if (settled.some(({ status }) => status === "error")) {
      settled.push({ call, status: "skipped", text: "An earlier call failed" });
    } else {
      const result = yield* orFailure(verdict.run(cx));
      const { failed, ...told } = result instanceof Failure ? { failed: true, text: result.message } : result;
      settled.push({ call, status: failed ? "error" : "success", ...told });
    }
  }
  const observations = settled.map((each) => observationOf({ ...each, text: bridge.mask(each.text) }, share));
  const took = duration(performance.now() - started);
  journal.record({ ToolBatchCompleted: { iteration, observations, duration: took } });
  const tool_count = settled.filter(({ status }) => status === "success" || status === "error").length;
  journal.record({ ToolsDispatched: { iteration, tool_count, duration: took } });
  journal.record({ ObservationsCollected: { iteration, observation_count: observations.length } });
  return settled;
}

function observationOf({ call, status, text }: Settled, room: number): Observation {
  return {
    source: status === "denied" ? "policy_gate" : call.name,
    content: shorten(text, room),
    is_error: status !== "success",
    call_id: call.call_id,
    metadata: status === "error" ? { effect_outcome: "unknown" } : {},
  };
}

/** A call's own failure is a result. One of the caller or of the journal is not. */
function* orFailure<T>(task: Task<T>): Task<T | Failure> {
  try {
    return yield* task;
  } catch (thrown) {
    const failure = asFailure(thrown);
    if (isUncatchable(failure) || failure.code === "audit") throw failure;
    return failure;
  }
}
