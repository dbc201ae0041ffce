/** The actions that Cedar is asked about. */

import type { TypeAndId } from "@cedar-policy/cedar-wasm";
import type { ToolSummary } from "../tool_index.ts";
import type { Form } from "./rules.ts";
import { showEntity } from "./terms.ts";

/** One way to put a request to Cedar. */
export interface Encoding extends Form {
  readonly uid: TypeAndId;
  readonly resource: TypeAndId;
}

/** They need no permit, and only a rule that names one is asked about it. */
export type GuardedAction = "http" | "write" | "secret";

const DEFAULT_RESOURCE: TypeAndId = { type: "Resource", id: "default" };

function encoding(id: string, more: Partial<Encoding> = {}): Encoding {
  const { uid = { type: "Action", id } } = more;
  return { action: showEntity(uid), uid, resource: DEFAULT_RESOURCE, ...more };
}

/** Symbiont's releases have two encodings of a tool call, and policies for either must work. */
export function toolEncodings(name: string, cedar?: ToolSummary["cedar"]): Encoding[] {
  if (!cedar) return [encoding(`tool_call::${name}`)];
  const { resource: type, action: id } = cedar;
  const own = encoding(id, { uid: { type: `${type}::Action`, id }, resource: { type, id: name }, ownType: type });
  return [...toolEncodings(name), own];
}

/** Symbiont delegates on the default resource. A rule that does not say so is given the recipient. */
export function messageEncodings(recipient: string): Encoding[] {
  const [delegate, resource] = [`delegate::${recipient}`, { type: "Agent", id: recipient }];
  const isSymbionts = (mentions: ReadonlySet<string>) => mentions.has(DEFAULT_RESOURCE.type);
  return [
    encoding("message", { resource }),
    encoding(delegate, { onlyIfNamed: true, resource, suits: (mentions) => !isSymbionts(mentions) }),
    encoding(delegate, { onlyIfNamed: true, suits: isSymbionts }),
  ];
}

/** An answer also ends the loop, so a forbid on either action stops it. */
export const ANSWER_ENCODINGS: readonly Encoding[] = [encoding("respond"), encoding("terminate")];

export function guardedEncodings(action: GuardedAction): Encoding[] {
  return [encoding(action, { onlyIfNamed: true })];
}
