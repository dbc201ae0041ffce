/** What `memory`, `webhook` and the other named blocks say. They may stand at top level or in an agent. */

import type { Diagnostic } from "../base/diagnostic.ts";
import { Source, type Span } from "../base/source.ts";
import { cite, listed } from "../base/text.ts";
import { TICKS_PER_BASE_UNIT } from "../base/units.ts";
import { BLOCK_KEYS, PROVIDERS } from "../catalog/blocks.ts";
import { lex } from "../syntax/lexer.ts";
import * as tree from "../syntax/tree.ts";
import { nearest } from "./checks/finding.ts";

export interface MemorySettings {
  readonly name: string;
  /** Each agent has a folder of its own in this one. */
  readonly path: string;
  /** Of daily logs, in milliseconds. */
  readonly retention: number;
}

export const DEFAULT_MEMORY: MemorySettings = { name: "default", path: "data/agents", retention: 90 * 86_400_000 };

export interface WebhookSettings {
  readonly name: string;
  readonly path: string;
  readonly provider: typeof PROVIDERS[number];
  /** The key itself, or a reference to it. */
  readonly secret: string;
  readonly agent: string;
  readonly filter?: Filter;
}

interface Filter {
  /** Without these, any. */
  readonly events?: readonly string[];
  readonly path: readonly string[];
  readonly equals?: string;
  readonly contains?: string;
}

export interface Blocks {
  readonly memories: readonly { readonly node: tree.Section; readonly settings: MemorySettings }[];
  readonly webhooks: readonly WebhookSettings[];
  /** Errors, and warnings of what is read but not run. */
  readonly diagnostics: readonly Diagnostic[];
}

export const WEBHOOK_PATH = /^\/[\w./~-]*$/;
export const EVENT_NAME = /^[\w.:/[\]-]{1,200}$/;

/** A numeral may be written in quotes, as in `"15m"`. */
export function scalarOf(value: tree.Expression): tree.Scalar | undefined {
  if (value.kind !== "literal") return undefined;
  if (value.scalar.type !== "string") return value.scalar;
  const { tokens } = lex(new Source("", value.scalar.value));
  return tokens.length === 2 && tokens[0].scalar || value.scalar;
}

/** Undefined if it is no duration. */
export function millisecondsOf(scalar: tree.Scalar | undefined): number | undefined {
  const isDuration = scalar?.type === "quantity" && scalar.unit.dimension === "duration";
  return isDuration ? Number(scalar.ticks / TICKS_PER_BASE_UNIT) : undefined;
}

export function readBlocks(items: readonly tree.Item[], source: Source): Blocks {
  const memories: Blocks["memories"][number][] = [];
  const webhooks: WebhookSettings[] = [];
  const diagnostics: Diagnostic[] = [];

  function report(
    severity: Diagnostic["severity"],
    span: Span,
    message: string,
    advice: Pick<Diagnostic, "hint" | "fix"> = {},
  ): void {
    diagnostics.push({ severity, code: "registration", message, ...advice, location: { source, span } });
  }

  /** A block's settings by key. An unknown one is refused, since it may be a misspelt `secret` or `filter`. */
  function membersOf(
    { key, members }: tree.Section,
    known: readonly string[],
  ): Map<string, tree.Setting | tree.Section> {
    const found = new Map<string, tree.Setting | tree.Section>();
    for (const member of members) {
      const name = tree.keyOf(member);
      if (member.kind !== "policy" && known.includes(name.text)) found.set(name.text, member);
      else {
        const advice = { hint: `Expected ${listed(known, "or")}`, ...nearest(name, known) };
        report("error", name, `A ${key.text} block has no setting ${cite(name.text)}`, advice);
      }
    }
    return found;
  }

  function textOf(member: tree.Setting | tree.Section | undefined): string | undefined {
    if (member?.kind !== "setting") return undefined;
    return member.value.kind === "secret"
      ? member.value.reference
      : tree.wordOf(member.value) ?? source.slice(member.value);
  }

  function readMemory(node: tree.Section, name: string): void {
    const members = membersOf(node, [...Object.keys(BLOCK_KEYS.memory), "search"]);
    const [store, retention, search] = ["store", "retention", "search"].map((key) => members.get(key));
    if (store && textOf(store) !== "markdown") report("error", store, "The only store of memory is markdown");
    if (search) {
      report("warning", search.key, "Memory is searched by keyword alone, so the weights in search are not used");
    }
    const milliseconds = retention?.kind === "setting" ? millisecondsOf(scalarOf(retention.value)) : undefined;
    if (retention && !milliseconds) {
      report("error", retention, "The retention must be a duration above zero, such as 30d");
    }
    memories.push({
      node,
      settings: {
        name,
        path: textOf(members.get("path")) ?? DEFAULT_MEMORY.path,
        retention: milliseconds ?? DEFAULT_MEMORY.retention,
      },
    });
  }

  function readEvents(node: tree.Setting | tree.Section): string[] {
    const values = node.kind !== "setting" ? [] : node.value.kind === "list" ? node.value.items : [node.value];
    const events = values.map((value) => tree.wordOf(value) ?? source.slice(value));
    if (events.length === 0 || !events.every((event) => EVENT_NAME.test(event))) {
      report("error", node, 'An event must be a whole name, such as "issues", or a list of names');
    }
    return events;
  }

  function readFilter(node: tree.Setting | tree.Section): Filter {
    const members = node.kind === "section" ? membersOf(node, Object.keys(BLOCK_KEYS.filter)) : new Map();
    const [path, equals, contains] = ["json_path", "equals", "contains"].map((key) => textOf(members.get(key)));
    const events = members.has("event") ? readEvents(members.get("event")) : undefined;
    if (events && members.size === 1) return { events, path: [] };
    if (!/^\$(?:\.[\w-]+|\[\d+\])*$/.test(path ?? "")) {
      report("error", node, 'A filter needs a json_path of fields and indices, such as "$.items[0].kind"');
    }
    return { events, path: path?.match(/[\w-]+/g) ?? [], equals, contains };
  }

  function readWebhook(node: tree.Section, name: string, owner?: string): void {
    const members = membersOf(node, Object.keys(BLOCK_KEYS.webhook));
    const [path, provider = "custom", secret, agent = owner] = ["path", "provider", "secret", "agent"].map((key) =>
      textOf(members.get(key))
    );
    const known = PROVIDERS.find((each) => each === provider.toLowerCase());
    const refuse = (reason: string) =>
      report("error", node.name ?? node.key, `Cannot register webhook ${cite(name)}: ${reason}`);
    if (!path || !WEBHOOK_PATH.test(path)) return refuse('it needs a path, such as "/hooks/orders"');
    if (!secret) return refuse("it needs a secret, since deliveries must be signed");
    if (!agent) return refuse("it needs an agent");
    if (!known) return refuse(`its provider must be ${listed(PROVIDERS, "or")}`);
    webhooks.push({
      name,
      path,
      provider: known,
      secret,
      agent,
      filter: members.has("filter") ? readFilter(members.get("filter")!) : undefined,
    });
  }

  function read(node: tree.Section, owner?: string): void {
    const { key, name = key } = node;
    if (key.text === "memory") readMemory(node, name.text);
    else if (key.text === "webhook") readWebhook(node, name.text, owner);
    else if (key.text === "channel") report("warning", name, `The channel ${cite(name.text)} is not run by symbi`);
    else if (!owner && key.text !== "metadata" && key.text !== "schedule") {
      report("error", node, `Cannot run a top-level ${key.text} block`, {
        hint: "Put it inside the agent that it is for",
      });
    }
  }

  for (const item of items) {
    if (item.kind === "section") read(item);
    else if (item.kind === "agent") {
      for (const member of item.members) if (member.kind === "section") read(member, item.name.text);
    }
  }
  return { memories, webhooks, diagnostics };
}
