/** Checking a journal against a key that is trusted by other means, and saying what it proves. */

import { Buffer } from "node:buffer";
import type { KeyObject } from "node:crypto";
import { Failure } from "../../base/diagnostic.ts";
import { sha256 } from "./canonical.ts";
import { type Entry, FIRST_HASH, JOURNAL_VERSION, type Reason } from "./events.ts";
import { authenticLines, invalid, OPENING } from "./lines.ts";

export interface RecordedEffect {
  readonly identity: Readonly<Record<string, string>>;
  readonly start_sequence: number;
  finish_sequence: number | null;
  /** After an error or a cancellation, the effect may or may not have happened. */
  outcome: "result_recorded" | "unknown";
  readonly details: object;
}

export interface Inspection {
  readonly run_id: string;
  readonly agent_id: string;
  readonly verified_records: number;
  readonly verified_bytes: number;
  /** Of a last line that has no line feed. */
  readonly unverified_tail_bytes: number;
  readonly journal_complete: boolean;
  readonly terminal_reason: Reason | null;
  readonly requires_reconciliation: boolean;
  readonly untracked_tool_approvals: number;
  readonly effects: readonly RecordedEffect[];
}

/** Whether a crash has left no more than part of a first line. Nothing is done before that line is on the disk. */
export function hasNotBegun(bytes: Uint8Array): boolean {
  const start = Buffer.from(bytes.subarray(0, OPENING.length)).toString("latin1");
  return !bytes.includes(0x0A) && OPENING.startsWith(start);
}

/** Throws if the journal is not authentic. */
export function inspect(bytes: Uint8Array, key: KeyObject, runId: string): { first: Entry; inspection: Inspection } {
  const verified_bytes = bytes.lastIndexOf(0x0A) + 1;
  const entries = authenticEntries(bytes, key, runId);
  const effects = effectsIn(entries);
  const terminal_reason = entries.at(-1)!.event.Terminated?.reason ?? null;
  const journal_complete = terminal_reason !== null && verified_bytes === bytes.length;
  const approved = entries.flatMap(({ event }) => event.PolicyEvaluated?.approved_calls ?? [])
    .filter(({ action }) => "ToolCall" in action);
  const untracked_tool_approvals = Math.max(
    0,
    approved.length - entries.filter(({ event }) => event.ToolDispatchStarted).length,
  );
  const uncertain = untracked_tool_approvals > 0 || effects.some(({ outcome }) => outcome === "unknown");
  return {
    first: entries[0],
    inspection: {
      run_id: runId,
      agent_id: entries[0].agent_id,
      verified_records: entries.length,
      verified_bytes,
      unverified_tail_bytes: bytes.length - verified_bytes,
      journal_complete,
      terminal_reason,
      requires_reconciliation: !journal_complete || uncertain,
      untracked_tool_approvals,
      effects,
    },
  };
}

interface Payload {
  readonly entry: Entry;
  readonly previous_hash: string;
  readonly run_id: string;
  readonly version: number;
}

function authenticEntries(bytes: Uint8Array, key: KeyObject, runId: string): Entry[] {
  const entries: Entry[] = [];
  const demand = (condition: unknown, fault: string) => {
    if (!condition) throw invalid(entries.length, fault);
  };
  let previousHash = FIRST_HASH;
  for (const { line, payload: { entry, previous_hash, run_id, version } } of authenticLines<Payload>(bytes, key)) {
    demand(version === JOURNAL_VERSION, `is not of format version ${JOURNAL_VERSION}`);
    demand(run_id === runId, "belongs to another run");
    demand(previous_hash === previousHash && entry.sequence === entries.length, "does not follow the line before it");
    demand(entry.agent_id === (entries[0] ?? entry).agent_id, "belongs to another agent");
    demand(
      ("Started" in entry.event) === (entries.length === 0),
      "is out of place: a run has one start, its first line",
    );
    demand(!entries.at(-1)?.event.Terminated, "follows the end of the run");
    entries.push(entry);
    previousHash = sha256(line);
  }
  if (entries.length === 0) throw new Failure("audit", "it has no complete line");
  return entries;
}

type Fields = Readonly<Record<string, unknown>>;

/** The pairs of records that begin and end an effect. Symbiont writes some that symbi does not. */
const BRACKETS: readonly { kind: string; id: string; start: string; end: string; confirms(end: Fields): boolean }[] = [
  {
    kind: "tool_dispatch",
    id: "dispatch_id",
    start: "ToolDispatchStarted",
    end: "ToolDispatchFinished",
    confirms: (end) => !end.is_error,
  },
  {
    kind: "direct_inference",
    id: "call_id",
    start: "DirectInferenceRequested",
    end: "DirectInferenceFinished",
    confirms: (end) => end.reason === "Completed",
  },
  { kind: "inference", id: "request_id", start: "InferenceRequested", end: "InferenceCompleted", confirms: () => true },
  {
    kind: "delegation",
    id: "call_id",
    start: "DelegationStarted",
    end: "DelegationFinished",
    confirms: (end) => end.reason === "Completed",
  },
  {
    kind: "response_delivery",
    id: "fingerprint",
    start: "ResponseDeliveryStarted",
    end: "ResponseDeliveryFinished",
    confirms: (end) => end.confirmed === true,
  },
];

function effectsIn(entries: readonly Entry[]): RecordedEffect[] {
  const effects = new Map<string, RecordedEffect>();
  for (const { sequence, event } of entries) {
    const [[name, fields]] = Object.entries(event) as [string, object][] as [string, Fields][];
    const bracket = BRACKETS.find(({ start, end }) => name === start || name === end);
    if (!bracket) continue;
    const { [bracket.id]: id, ...details } = fields;
    const key = `${bracket.kind} ${id}`;
    const effect = effects.get(key);
    if (name === bracket.start && !effect) {
      const identity = { kind: bracket.kind, [bracket.id]: String(id) };
      effects.set(key, { identity, start_sequence: sequence, finish_sequence: null, outcome: "unknown", details });
    } else if (name === bracket.end && effect?.finish_sequence === null) {
      effect.finish_sequence = sequence;
      if (bracket.confirms(fields)) effect.outcome = "result_recorded";
    } else throw invalid(sequence, "does not pair with the start or end of an effect");
  }
  return [...effects.values()];
}
