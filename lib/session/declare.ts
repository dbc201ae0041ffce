/** What a program's declarations would make of a session's definitions. Nothing here changes the session. */

import { canonicalMembers, capabilityRefusals, profileAgent } from "../analysis/agents.ts";
import type { Resolution } from "../analysis/resolve.ts";
import { Cell } from "../eval/definitions.ts";
import type { AgentDefinition, Definitions, FunctionDefinition, TypeDefinition } from "../eval/definitions.ts";
import { type AgentHandle, Callable } from "../eval/values.ts";
import { byPosition, type Diagnostic, throwIfAny } from "../syntax/diagnostic.ts";
import type { Program } from "../syntax/parse.ts";
import type { Source, Span } from "../syntax/source.ts";
import { cite } from "../syntax/text.ts";
import * as tree from "../syntax/tree.ts";

export type Metadata = ReadonlyMap<string, string>;

export interface Declared {
  readonly definitions: Definitions;
  /** A `metadata` block that has not met an agent yet. At the prompt, it is typed as an input of its own. */
  readonly metadata: Metadata;
}

export interface Registry {
  readonly allowedCapabilities?: readonly string[];
  newAgent(name: string): AgentHandle;
}

const INHERITED_DETAILS = ["version", "author", "description"];

export function declare(
  { source, items }: Program,
  resolution: Resolution,
  before: Declared,
  registry: Registry,
): Declared {
  const base = before.definitions;
  const functions = new Map<string, FunctionDefinition>();
  const types = new Map<string, TypeDefinition>();
  const agents = new Map<string, AgentDefinition>();
  const variables = new Map<string, Cell | undefined>();
  const refusals: Diagnostic[] = [];
  const metadata = readMetadata(items) ?? before.metadata;

  function define(node: tree.Agent): AgentDefinition {
    const name = node.name.text;
    const profile = profileAgent(node, source);
    refusals.push(...profile.refusals, ...capabilityRefusals(profile, source, registry.allowedCapabilities));
    const [unsupported] = [...node.parameters.map(({ name }) => name), ...canonicalMembers(node)];
    if (unsupported) refusals.push(notRunnable(`Cannot register agent ${cite(name)}`, source, unsupported));
    const own = node.members.filter((member) => member.kind === "function" || member.kind === "behavior");
    return {
      handle: (agents.get(name) ?? base.agents.get(name))?.handle ?? registry.newAgent(name),
      node,
      source,
      details: new Map([...metadata, ...profile.details]),
      capabilities: new Set(profile.capabilities.map(({ name }) => name)),
      functions: new Map(own.map((member) => [member.name.text, resolution.procedures.get(member)!])),
    };
  }

  for (const node of items.filter(tree.isDeclaration)) {
    if (node.kind === "function" || node.kind === "behavior") {
      functions.set(node.name.text, { node, procedure: resolution.procedures.get(node)! });
    } else if (node.kind === "struct" || node.kind === "alias") types.set(node.name.text, { node, source });
    else if (node.kind === "agent") agents.set(node.name.text, define(node));
    else if (!isMetadata(node)) {
      const keyword = node.kind === "policy" ? "policy" : node.key.text;
      refusals.push(notRunnable(`Cannot run a top-level ${keyword} block`, source, node));
    }
  }
  throwIfAny(refusals.sort(byPosition));

  // A variable that holds a function would go on hiding the new declaration.
  for (const name of functions.keys()) {
    if (base.variables.get(name)?.value instanceof Callable) variables.set(name, undefined);
  }
  for (const name of resolution.variables) {
    if (!base.variables.get(name) || variables.has(name)) variables.set(name, new Cell(undefined));
  }

  // The same set keeps its compiled code.
  const unchanged = functions.size + types.size + agents.size + variables.size === 0;
  const definitions = unchanged ? base : {
    functions: base.functions.with(functions),
    types: base.types.with(types),
    agents: base.agents.with(agents),
    variables: base.variables.with(variables),
  };
  return { definitions, metadata: agents.size > 0 ? new Map() : metadata };
}

function isMetadata(item: tree.Item): boolean {
  return item.kind === "section" && item.key.text === "metadata";
}

function readMetadata(items: readonly tree.Item[]): Metadata | undefined {
  const blocks = items.filter(isMetadata) as tree.Section[];
  if (blocks.length === 0) return undefined;
  const metadata = new Map<string, string>();
  for (const member of blocks.flatMap(({ members }) => members)) {
    if (member.kind !== "setting" || !INHERITED_DETAILS.includes(member.key.text)) continue;
    const text = tree.wordOf(member.value);
    if (text !== undefined) metadata.set(member.key.text, text);
  }
  return metadata;
}

/** Such a part may be a safeguard, so it is refused and not skipped. */
function notRunnable(refusal: string, source: Source, span: Span): Diagnostic {
  return {
    severity: "error",
    code: "registration",
    message: `${refusal}: this part of the canonical dialect can be checked, but not run`,
    hint: "Put the code in a behavior, and run that with :agent execute",
    location: { source, span },
  };
}
