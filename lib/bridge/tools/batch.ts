/** The tool calls of one turn. All are decided on, and that is journaled, before the first runs. */

import { Failure } from "../../base/diagnostic.ts";
import { shorten } from "../../base/text.ts";
import { inParallel } from "../../eval/concurrency.ts";
import type { RunContext } from "../../eval/context.ts";
import { asFailure, isUncatchable } from "../../eval/tasks/faults.ts";
import type { Task } from "../../eval/tasks/task.ts";
import type { Bridge } from "../bridge.ts";
import { groundsOf } from "../journal/decided.ts";
import { duration, type Observation, type ToolCall } from "../journal/events.ts";
import type { Journal } from "../journal/journal.ts";
import type { HttpResponse } from "../network/request.ts";
import { admit } from "../perform.ts";
import { type Decision, Denial, isDenial, reportOn } from "../policy/decision.ts";
import { toolEffect } from "./call.ts";
import type { ToolResult } from "./permit.ts";
import type { Toolbox } from "./toolbox.ts";

/** How much of a turn's results is journaled in the clear. Their hashes cover the rest. */
const JOURNALED_TEXT = 128 * 1024;

const READS_AT_ONCE = 8;

/** A call that has been allowed: of a manifest's tool, a function or an agent. */
export interface Cleared {
  /** As it will get them. */
  readonly arguments: string;
  readonly decision: Decision;
  /** It may run beside others of its kind. */
  readonly isReadOnly?: boolean;
  /** A failure of it leaves no doubt of what was done, so the work can go on. */
  readonly failsCleanly?: boolean;
  run(cx: RunContext): Task<ToolResult>;
}

/** Throws if the call may not be made, or its arguments are wrong. */
export type Gate = (call: ToolCall) => Task<Cleared>;

export interface Settled {
  /** With its arguments as the tool got them, if it ran. */
  readonly call: ToolCall;
  /** Only the first two have run. */
  readonly status: "success" | "error" | "denied" | "invalid" | "skipped";
  readonly text: string;
  /** It failed, and may have done part of its work. The calls after it are skipped. */
  readonly isUnconfirmed?: boolean;
  readonly details?: HttpResponse;
}

interface Gated {
  readonly call: ToolCall;
  readonly verdict: Cleared | Failure;
}

export function manifestGate(bridge: Bridge, cx: RunContext, journal: Journal, toolbox: Toolbox): Gate {
  return function* (call) {
    const { permit, run } = yield* admit(bridge, cx, toolEffect(bridge, cx, journal, toolbox, call));
    const { decision, tool: { manifest: { tool: { read_only } } } } = permit;
    return {
      arguments: JSON.stringify(Object.fromEntries(permit.args)),
      decision,
      isReadOnly: read_only,
      failsCleanly: read_only,
      run,
    };
  };
}

export function* runBatch(
  bridge: Bridge,
  cx: RunContext,
  journal: Journal,
  gate: Gate,
  asked: readonly ToolCall[],
): Task<Settled[]> {
  const { iteration } = journal;
  const gated: Gated[] = [];
  for (const call of asked) {
    const verdict = yield* orFailure(gate(call));
    gated.push({ call: verdict instanceof Failure ? call : { ...call, arguments: verdict.arguments }, verdict });
  }
  const share = JOURNALED_TEXT / asked.length;
  const denied_calls = gated.flatMap(({ call, verdict }) =>
    verdict instanceof Failure
      ? { action: { ToolCall: { ...call, arguments: shorten(call.arguments, share) } }, reason: verdict.message }
      : []
  );
  const approved_calls = gated.flatMap(({ call, verdict }) =>
    verdict instanceof Failure
      ? []
      : { action: { ToolCall: call }, ...groundsOf(verdict.decision.question.call!.fingerprint, verdict.decision) }
  );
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
  for (const group of groupsOf(gated)) {
    const isSkipped = settled.some(({ isUnconfirmed }) => isUnconfirmed);
    const each = (cx: RunContext, one: Gated) => reported(cx, one, isSkipped);
    settled.push(...group.length > 1 ? yield* inParallel(cx, group, READS_AT_ONCE, each) : [yield* each(cx, group[0])]);
  }
  const observations = settled.map((each) => observationOf({ ...each, text: bridge.mask(each.text) }, share));
  const took = duration(performance.now() - started);
  journal.record({ ToolBatchCompleted: { iteration, observations, duration: took } });
  const tool_count = settled.filter(({ status }) => status === "success" || status === "error").length;
  journal.record({ ToolsDispatched: { iteration, tool_count, duration: took } });
  journal.record({ ObservationsCollected: { iteration, observation_count: observations.length } });
  return settled;
}

/** Neighbours that only read go together. No call passes one that may write. */
function groupsOf(gated: readonly Gated[]): Gated[][] {
  const reads = ({ verdict }: Gated) => !(verdict instanceof Failure) && verdict.isReadOnly;
  const groups: Gated[][] = [];
  gated.forEach((each, i) =>
    i > 0 && reads(each) && reads(gated[i - 1]) ? groups.at(-1)!.push(each) : groups.push([each])
  );
  return groups;
}

function* reported(cx: RunContext, gated: Gated, isSkipped: boolean): Task<Settled> {
  const { call, verdict } = gated;
  const decided = verdict instanceof Failure ? Denial.reportOn(verdict) : reportOn(verdict.decision);
  const told = { detail: call.name, arguments: call.arguments, ...decided };
  const cleared = verdict instanceof Failure || isSkipped ? undefined : verdict.decision;
  const allowed = cleared?.approver === undefined ? "allowed" : "approved";
  if (cleared) cx.emit({ type: "ToolStarted", ...told, decision: allowed });
  const elapsed = cx.stopwatch();
  const settled = yield* settle(cx, gated, isSkipped);
  const { status, text } = settled;
  const hasRun = status === "success" || status === "error";
  cx.emit({
    type: "ToolSettled",
    ...told,
    decision: hasRun ? allowed : status,
    [status === "success" ? "result" : "error"]: text,
    milliseconds: hasRun ? elapsed() : undefined,
  });
  return settled;
}

function* settle(cx: RunContext, { call, verdict }: Gated, isSkipped: boolean): Task<Settled> {
  if (verdict instanceof Failure) {
    return { call, status: isDenial(verdict) ? "denied" : "invalid", text: verdict.message };
  }
  if (isSkipped) return { call, status: "skipped", text: "An earlier call failed" };
  const result = yield* orFailure(verdict.run(cx));
  if (result instanceof Failure && isDenial(result) && result.wasNotDone) {
    return { call, status: "denied", text: result.message };
  }
  const { failed, ...told } = result instanceof Failure ? { failed: true, text: result.message } : result;
  const wasCutOff = result instanceof Failure && result.leavesWorkHalfDone;
  return {
    call,
    status: failed ? "error" : "success",
    ...told,
    isUnconfirmed: failed && (!verdict.failsCleanly || wasCutOff),
  };
}

function observationOf({ call, status, text, isUnconfirmed }: Settled, room: number): Observation {
  return {
    source: status === "denied" ? "policy_gate" : call.name,
    content: shorten(text, room),
    is_error: status !== "success",
    call_id: call.call_id,
    metadata: isUnconfirmed ? { effect_outcome: "unknown" } : {},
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
