/** What an agent declaration says, and what registration refuses in it. */

import type { Diagnostic, Fix } from "../base/diagnostic.ts";
import type { Source, Span } from "../base/source.ts";
import { cite, listed } from "../base/text.ts";
import { BLOCK_KEYS } from "../catalog/blocks.ts";
import { AGENT_SETTINGS } from "../syntax/grammar/declarations.ts";
import * as tree from "../syntax/tree.ts";
import { nearest } from "./checks/finding.ts";
import { readSafeguards, type Safeguards, type Unenforced } from "./safeguards.ts";

interface Capability extends Span {
  readonly name: string;
}

interface AgentProfile {
  /** `name`, `version`, `author` and `description`, where given. */
  readonly details: ReadonlyMap<string, string>;
  /** Both dialects' lists, merged. */
  readonly capabilities: readonly Capability[];
  readonly safeguards: Safeguards;
  /** The operator may waive these. */
  readonly unenforced: readonly Unenforced[];
  readonly refusals: readonly Diagnostic[];
}

const LEGACY_BLOCKS = ["security", "resources", "policies"];
const CANONICAL_BLOCKS = ["memory", "webhook", "schedule", "channel", "constraints", "executor"];
const SECURITY_SETTINGS = ["capabilities", "tier", "sandbox"];

/** An agent's body: its `with` blocks, and any statements that stand directly in it. */
export function agentStatements({ members }: tree.Agent): tree.Statement[] {
  return members.flatMap((member) => {
    switch (member.kind) {
      case "with":
        return member.body.statements;
      case "setting":
      case "section":
      case "policy":
      case "behavior":
      case "function":
        return [];
      default:
        return member;
    }
  });
}

/** A `with` block that is empty only sets safeguards. */
export function hasBody(agent: tree.Agent): boolean {
  return agentStatements(agent).length > 0;
}

/** One with neither a body nor parameters gives whatever it is sent to the model. */
export function takesAnything(agent: { readonly hasBody: boolean; readonly node: tree.Agent }): boolean {
  return !agent.hasBody && agent.node.parameters.length === 0;
}

export function profileAgent(agent: tree.Agent, source: Source): AgentProfile {
  const details = new Map<string, string>();
  const capabilities: Capability[] = [];
  const refusals: Diagnostic[] = [];

  function refuse(span: Span, reason: string, hint?: string, fix?: Fix): void {
    const message = `Cannot register agent ${cite(agent.name.text)}: ${reason}`;
    refusals.push({ severity: "error", code: "registration", message, hint, fix, location: { source, span } });
  }

  function refuseUnknown(what: string, key: tree.Name, known: readonly string[]): void {
    const { hint = `Expected ${listed(known, "or")}`, fix } = nearest(key, known);
    refuse(key, `unknown ${what} ${cite(key.text)}`, hint, fix);
  }

  function readCapabilities(value: tree.Expression): void {
    if (value.kind !== "list") return refuse(value, "capabilities must be a list", 'Write capabilities: ["network"]');
    for (const item of value.items) {
      const name = tree.wordOf(item);
      if (name === undefined) refuse(item, "a capability must be a word or a string");
      else capabilities.push({ name, start: item.start, end: item.end });
    }
  }

  function readSetting({ key, value }: tree.Setting): void {
    if (key.text === "capabilities") return readCapabilities(value);
    if (!AGENT_SETTINGS.includes(key.text)) return refuseUnknown("setting", key, AGENT_SETTINGS);
    const text = tree.wordOf(value);
    if (text === undefined) refuse(value, `${key.text} must be a string`);
    else details.set(key.text, text);
  }

  function readSecurity(member: tree.Section["members"][number]): void {
    const key = tree.keyOf(member);
    if (member.kind !== "setting") refuseUnknown("security block", key, SECURITY_SETTINGS);
    else if (key.text === "capabilities") readCapabilities(member.value);
    else if (!SECURITY_SETTINGS.includes(key.text)) refuseUnknown("security setting", key, SECURITY_SETTINGS);
  }

  function readSection({ key, members }: tree.Section): void {
    if (key.text === "security") members.forEach(readSecurity);
    else if (!LEGACY_BLOCKS.includes(key.text) && !CANONICAL_BLOCKS.includes(key.text)) {
      refuseUnknown("block", key, [...LEGACY_BLOCKS, ...CANONICAL_BLOCKS]);
    }
  }

  for (const member of agent.members) {
    if (member.kind === "setting") readSetting(member);
    else if (member.kind === "section") readSection(member);
    else if (
      member.kind === "assignment" && member.target.kind === "name" &&
      Object.hasOwn(BLOCK_KEYS.with, member.target.text)
    ) {
      refuse(
        member,
        `here ${member.target.text} would be a variable, and no safeguard`,
        `Write with ${source.slice(member)} { ... }`,
      );
    }
  }
  return { details, capabilities, ...readSafeguards(agent, source, refuse), refusals };
}

/** The members that belong to the canonical dialect's way of running an agent. */
export function canonicalMembers({ members }: tree.Agent): tree.AgentMember[] {
  return members.filter((member) =>
    member.kind === "section"
      ? CANONICAL_BLOCKS.includes(member.key.text)
      : member.kind !== "setting" && member.kind !== "function" && member.kind !== "behavior"
  );
}

/** The capabilities that an agent declares beyond what the project allows. */
export function capabilityRefusals(
  { capabilities }: AgentProfile,
  source: Source,
  allowed: readonly string[] | undefined,
): Diagnostic[] {
  return capabilities.filter(({ name }) => allowed && !allowed.includes(name)).map((capability) => ({
    severity: "error",
    code: "capability",
    message: `Missing capability: ${capability.name}`,
    hint: "The project's configuration does not list it under [capabilities] allow",
    location: { source, span: capability },
  }));
}
