/** The actions that Cedar is asked about, and what to make of a rule that names another. */

import type { TypeAndId } from "@cedar-policy/cedar-wasm";
import { nearName } from "../../base/suggest.ts";
import { cite } from "../../base/text.ts";
import { BUILTINS } from "../../catalog/catalog.ts";
import { RULE_NAMES } from "../../catalog/effects.ts";
import type { ToolSummary } from "../tool_index.ts";
import type { Callable } from "./declared.ts";
import type { Doubt } from "./names.ts";
import type { Form } from "./rules.ts";
import { showEntity } from "./terms.ts";

/** One way to put a request to Cedar. */
export interface Encoding extends Form {
  readonly uid: TypeAndId;
  /** For a message, without the recipient's name. */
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

export function messageEncodings(recipient: string): Encoding[] {
  return [
    encoding("message", { resource: { type: "Agent", id: recipient } }),
    encoding(`delegate::${recipient}`, { onlyIfNamed: true }),
  ];
}

/** An answer also ends the loop, so a forbid on either action stops it. */
export const ANSWER_ENCODINGS: readonly Encoding[] = [encoding("respond"), encoding("terminate")];

export function guardedEncodings(action: GuardedAction): Encoding[] {
  return [encoding(action, { onlyIfNamed: true })];
}

/** What people call an action that has another name. */
const OTHER_NAMES: readonly (readonly [RegExp, string])[] = [
  [/^(?:https?[._].*|https|network.*|fetch)$/, "http"],
  [/^(?:write_.*|(?:file|data)_write)$/, "write"],
  [/^(?:secrets?_.*|.*_secrets?|vault)$/, "secret"],
  [/^(?:ask|send_to|delegate)$/, "message"],
];

export interface ActionNames {
  readonly tools: readonly string[];
  readonly callables: readonly Callable[];
  readonly agents: readonly string[];
  readonly all: readonly Encoding[];
}

export function doubtOfAction(uid: TypeAndId, { tools, callables, agents, all }: ActionNames): Doubt | undefined {
  const shown = showEntity(uid);
  const mistake = (hint: string): Doubt => ({ message: `There is no action ${shown}`, hint, isMistake: true });
  const meaning = (id: string) => mistake(`Did you mean ${encoding(id).action}?`);
  const [, prefix = "", name] = /^(?:([\w-]+?)\s*:+\s*)?(.*)$/s.exec(uid.id)!;

  if (all.some(({ action }) => action === shown)) {
    const namesakes = prefix === "tool_call" && !tools.includes(name)
      ? callables.filter((each) => each.name === name)
      : [];
    return namesakes.length === 0 || namesakes.some(({ isListed }) => isListed) ? undefined : unlisted(namesakes[0]);
  }
  if (uid.id.includes("*") || uid.id === "tool_call") {
    return mistake("An action is matched whole. For every tool, test for resource has tool_name");
  }
  // The part that they share would make any two tools' actions seem close.
  const among = (names: readonly string[]) => names.includes(name) ? name : nearName(name, names);
  const [tool, agent] = [among([...tools, ...callables.map(({ name }) => name)]), among(agents)];
  if (prefix === "delegate" && agent !== undefined) return meaning(`delegate::${agent}`);
  const plain = among(all.flatMap(({ uid: { type, id } }) => type === "Action" && !id.includes("::") ? id : []));
  if (prefix === "" && plain !== undefined) return meaning(plain);
  if (tool !== undefined) {
    return meaning(`${prefix !== "tool_call" && tool === agent ? "delegate" : "tool_call"}::${tool}`);
  }
  const own = all.filter(({ ownType }) => ownType).find(({ uid: { type, id } }) =>
    (type === uid.type || nearName(uid.type.replace(/:*Action$/, ""), [type.replace(/::Action$/, "")]) ||
      uid.type === "Action") &&
    (id === uid.id || nearName(uid.id, [id]))
  );
  if (own) return mistake(`Did you mean ${own.action}?`);
  const other = OTHER_NAMES.find(([pattern]) => pattern.test(name))?.[1];
  if (uid.type === "Action" && prefix === "") {
    if (other) return meaning(other);
    if (RULE_NAMES.has(name) || BUILTINS.get(name)?.entry.effect) {
      return mistake(`Cedar is not asked about that. Write "deny: ${name}" in an agent's own policy`);
    }
  }
  const lack = prefix === "delegate"
    ? `agent ${cite(name)}`
    : prefix === "tool_call"
    ? `tool ${cite(name)}`
    : undefined;
  const hint = other && BUILTINS.has(name) ? `The builtin of that name is ${encoding(other).action}` : undefined;
  return { message: lack ? `There is no ${lack}` : `There is no action ${shown}`, hint, isMistake: false };
}

function unlisted({ name, kind }: Callable): Doubt {
  return {
    message: `No model is given the ${kind} ${cite(name)} as a tool, and this does not stop a script's call of it`,
    hint: kind !== "function" ? `A message to it is ${encoding(`delegate::${name}`).action}` : undefined,
    isMistake: false,
  };
}
