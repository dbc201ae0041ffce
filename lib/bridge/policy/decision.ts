/** What is put to policy, and what it answers. */

import type { CedarValueJson, TypeAndId } from "@cedar-policy/cedar-wasm";
import type { Failure } from "../../base/diagnostic.ts";
import type { Principal } from "../principal.ts";

export interface Rule {
  /** `file:line`. */
  readonly place: string;
  readonly effect: "permit" | "forbid";
  readonly text: string;
}

export type Attributes = Readonly<Record<string, CedarValueJson>>;

/** One way to put a request to Cedar. */
export interface Encoding {
  readonly action: TypeAndId;
  readonly resource: TypeAndId;
  readonly attributes: Attributes;
}

export interface Question {
  readonly principal: Principal;
  /** Completes "may not …". */
  readonly description: string;
  /** One of them needs a permit, and none may be forbidden. */
  readonly encodings: readonly Encoding[];
  readonly context: Attributes;
  /** It needs no permit, though it can be forbidden. */
  readonly free?: true;
}

export interface Decision {
  readonly question: Question;
  readonly allowed: boolean;
  /** Completes "because …". */
  readonly cause: string;
  /** Those that decided. */
  readonly rules: readonly Rule[];
  /** A rule that would allow it, if one could. */
  readonly remedy?: string;
}

export function isDenial({ code }: Failure): boolean {
  return code === "capability" || code === "policy";
}
