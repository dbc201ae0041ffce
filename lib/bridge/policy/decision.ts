/** What is put to policy, and what it answers. */

import type { CedarValueJson } from "@cedar-policy/cedar-wasm";
import { Failure } from "../../base/diagnostic.ts";
import type { EventReport } from "../../eval/events.ts";
import type { ScriptMap } from "../../eval/map.ts";
import type { Encoding } from "../../project/policy/actions.ts";
import type { WrittenRule } from "../../project/policy/rules.ts";
import type { RecordShape } from "../../project/policy/shapes.ts";
import type { Principal } from "../principal.ts";

export type Attributes = Readonly<Record<string, CedarValueJson>>;

export interface Question {
  readonly principal: Principal;
  /** Completes "may not …". */
  readonly description: string;
  /** One of them needs a permit, and none may be forbidden. */
  readonly encodings: readonly Encoding[];
  /** Of a message. */
  readonly recipient?: Principal;
  /** Those of the resource, if it is no agent. */
  readonly attributes?: Attributes;
  /** Without what the run adds. */
  readonly context: Attributes;
  readonly call?: Call;
  /** It needs no permit, though it can be forbidden. */
  readonly free?: true;
  /** What a person is shown below the description, if one is asked. */
  readonly particulars?: () => readonly string[];
  /** Why a person must be asked, whatever Cedar says. Completes "because …". */
  readonly needsApproval?: string;
}

/** Of a tool, or of a function or an agent that a model was given as one. */
export interface Call {
  readonly name: string;
  readonly args: ScriptMap;
  readonly shape: RecordShape;
  readonly fingerprint: string;
}

export interface Decision {
  readonly question: Question;
  readonly allowed: boolean;
  /** Completes "because …". */
  readonly cause: string;
  /** Those that decided, or the one that nearly did. */
  readonly rules: readonly WrittenRule[];
  /** A rule that would allow it, if one could. */
  readonly remedy?: string;
  /** All that Cedar was given, if it was asked. */
  readonly context?: Attributes;
  /** It was decided as one that a person has approved. */
  readonly isApproved?: boolean;
  readonly approver?: string;
  /** Of one that a resumed run may have from its past: throws unless today's policy allows the same. */
  readonly confirm?: () => void;
  /** No rule was asked, as the policy cannot be used. */
  readonly isFault?: true;
  /** The labels that the run had seen when it was made. */
  readonly seen?: readonly string[];
}

export class Denial extends Failure {
  readonly #decision: Decision;

  constructor(message: string, decision: Decision) {
    super("policy", message);
    this.#decision = decision;
  }

  /** What an event says of the policy behind a failure, if there is one. */
  static reportOn(failure: Failure): Partial<EventReport> {
    return #decision in failure ? reportOn(failure.#decision) : {};
  }
}

/** That no rule forbids what needs no permit is not worth telling. */
export function reportOn(decision: Decision | undefined): Partial<EventReport> {
  if (!decision || (decision.allowed && decision.question.free && decision.rules.length === 0)) return {};
  const { allowed, cause, rules, approver, seen } = decision;
  return {
    decision: !allowed ? "denied" : approver === undefined ? "allowed" : "approved",
    grounds: { cause, rules, ...approver !== undefined && { approver } },
    ...seen && { labels: seen.length > 0 ? seen : undefined },
  };
}

export function isDenial({ code }: Failure): boolean {
  return code === "capability" || code === "policy";
}

/** The error, if it was a denial only because the policy cannot be used. */
export function policyFaultIn(decision: Decision | undefined): Failure | undefined {
  return decision?.isFault ? new Failure("policy", decision.cause.replace("the", "The")) : undefined;
}
