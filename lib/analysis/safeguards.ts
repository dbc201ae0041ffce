/** The limits that an agent asks for: those that are enforced, and those that cannot be. */

import type { Diagnostic } from "../base/diagnostic.ts";
import type { Source, Span } from "../base/source.ts";
import { listed, quote, shorten } from "../base/text.ts";
import { RULE_NAMES } from "../catalog/effects.ts";
import * as tree from "../syntax/tree.ts";
import { millisecondsOf, scalarOf } from "./blocks.ts";
import { readRequirement, selectorsOf } from "./rules.ts";

export interface Safeguards {
  /** Wall time, in milliseconds. */
  readonly timeout?: number;
  readonly tokens?: number;
  readonly dollars?: number;
  readonly sandboxed?: boolean;
  readonly ephemeral?: boolean;
}

export interface Unenforced {
  /** What `[governance] unenforced` calls it. */
  readonly name: string;
  readonly what: string;
  readonly span: Span;
}

/** Which safeguards the operator has agreed to do without. */
export interface Waivers {
  /** All of them, for one command. */
  readonly allowUnenforced?: boolean;
  /** Those that the configuration names. */
  readonly waived?: readonly string[];
}

export function isWaived({ allowUnenforced, waived }: Waivers, name: string): boolean {
  return allowUnenforced === true || waived?.includes(name) === true;
}

/** Of a rule, or a part of one. Quotes and line breaks would only make it harder to write down. */
export function waiverName(effect: "require" | "deny", source: Source, ...spans: Span[]): string {
  return `${effect}.${spans.map((span) => source.slice(span)).join(" ").replace(/["']/g, "").replace(/\s+/g, " ")}`;
}

/** The line to paste keeps the names that are there already, so that it can take the place of theirs. */
export function howToWaive({ waived = [] }: Waivers, names: readonly string[]): string {
  const line = `unenforced = [${[...new Set([...waived, ...names])].map(quote).join(", ")}]`;
  return `To do without, use --allow-unenforced once, or put this under [governance] in symbiont.toml:\n${line}`;
}

/** Keys of `metadata` that limit an outside program, which symbi does not start. */
const METADATA_SAFEGUARDS: readonly string[] = ["human_approval", "allowed_tools", "permission_mode"];

const LEGACY_SAFEGUARDS: readonly string[] = ["tier", "sandbox"];
const UNENFORCED_BLOCKS: readonly string[] = ["resources", "policies", "constraints", "executor"];

export function isSandboxTier(tier: string): boolean {
  return /^(?:tier1|docker)$/i.test(tier);
}

/** Of the attributes of an agent's `with` blocks. `refuse` hears of one that is malformed. */
export function readSafeguards(
  agent: tree.Agent,
  source: Source,
  refuse: (span: Span, reason: string) => void,
): { safeguards: Safeguards; unenforced: Unenforced[] } {
  const safeguards: { -readonly [Key in keyof Safeguards]: Safeguards[Key] } = {};
  const unenforced: Unenforced[] = [];
  const seen = new Set<string>();
  for (const attribute of agent.members.flatMap((member) => member.kind === "with" ? member.attributes : [])) {
    const { key: { text: key }, value } = attribute;
    const [word = "", scalar] = [tree.wordOf(value)?.toLowerCase(), scalarOf(value)];
    const cannotEnforce = () =>
      unenforced.push({ name: `with.${key}`, what: `${key} = ${shorten(source.slice(value), 40)}`, span: attribute });
    if (seen.has(key)) refuse(attribute, `${key} is set twice`);
    seen.add(key);
    if (key === "timeout") {
      safeguards.timeout = millisecondsOf(scalar) ?? (scalar?.type === "integer" ? Number(scalar.value) : 0);
      if (safeguards.timeout <= 0) refuse(value, "timeout must be a duration above zero, such as 30s");
    } else if (key === "budget_tokens") {
      if (scalar?.type === "integer") safeguards.tokens = Number(scalar.value);
      else refuse(value, "budget_tokens must be a whole number");
    } else if (key === "budget_usd") {
      if (scalar?.type === "integer" || scalar?.type === "number") safeguards.dollars = Number(scalar.value);
      else refuse(value, "budget_usd must be a number of US dollars, such as 0.25");
    } else if (key === "sandbox") {
      // If a higher tier is waived, it still gets the best that there is.
      safeguards.sandboxed = word !== "tier0" && word !== "none";
      if (safeguards.sandboxed && !isSandboxTier(word)) cannotEnforce();
    } else if (key === "memory") {
      safeguards.ephemeral = word !== "persistent";
      if (!["persistent", "ephemeral", "session"].includes(word)) cannotEnforce();
    } else cannotEnforce();
  }
  return {
    safeguards,
    unenforced: [...agent.members.flatMap((member) => unenforcedIn(member, source)), ...unenforced],
  };
}

/** Of a member of an agent, or of a block at top level. */
export function unenforcedIn(node: tree.AgentMember | tree.Item, source: Source): Unenforced[] {
  const written = (span: Span) => shorten(source.slice(span).replace(/\s+/g, " "), 60);
  if (node.kind === "policy") {
    return node.rules.flatMap((rule): Unenforced | Unenforced[] => {
      if (rule.effect === "require") {
        return readRequirement(rule).controls
          .map((span) => ({ name: waiverName("require", source, span), what: `require: ${written(span)}`, span }));
      }
      // In `deny: read or write`, only the first is the rule's subject.
      const [next] = rule.qualifiers.flatMap((span) => source.slice(span).split(/\W+/));
      const isUnclear = !selectorsOf(rule.subject) || next === "or" || next === "and" || RULE_NAMES.has(next);
      if (rule.effect !== "deny" || !isUnclear) return [];
      return {
        name: waiverName("deny", source, rule.subject, ...rule.qualifiers),
        what: written(rule),
        span: rule,
      };
    });
  }
  if (node.kind !== "section") return [];
  const block = node.key.text;
  const asked = block === "security" ? LEGACY_SAFEGUARDS : block === "metadata" ? METADATA_SAFEGUARDS : [];
  return node.members.flatMap((member) => {
    const { text } = tree.keyOf(member);
    const name = `${block}.${text}`;
    return UNENFORCED_BLOCKS.includes(block) || asked.includes(text) ? { name, what: name, span: member } : [];
  });
}

/** One error with all that are not waived. `subject` completes "Cannot register …". Its hint waives `others` too. */
export function unenforcedError(
  subject: string,
  asked: readonly Unenforced[],
  source: Source,
  waivers: Waivers,
  others: readonly Unenforced[] = [],
): Diagnostic[] {
  const unenforced = asked.filter(({ name }) => !isWaived(waivers, name));
  if (unenforced.length === 0) return [];
  const names = [...unenforced, ...others].map(({ name }) => name);
  return [{
    severity: "error",
    code: "registration",
    message: `Cannot register ${subject}: ${listUnenforced(unenforced)} cannot be enforced`,
    hint: `A safeguard that would be ignored is refused instead. ${howToWaive(waivers, names)}`,
    location: { source, span: unenforced[0].span },
  }];
}

export function listUnenforced(unenforced: readonly Unenforced[]): string {
  return listed(unenforced.map(({ what }) => what), "and");
}
