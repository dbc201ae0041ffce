/** What a program's declarations would make of a session's definitions. Nothing here changes the session. */

import { capabilityRefusals, hasBody, profileAgent } from "../analysis/agents.ts";
import { type Blocks, readBlocks, type WebhookSettings } from "../analysis/blocks.ts";
import type { Resolution } from "../analysis/resolution.ts";
import { resolveArguments } from "../analysis/resolve.ts";
import { governsNothing } from "../analysis/rules.ts";
import {
  listUnenforced,
  type Unenforced,
  unenforcedError,
  unenforcedIn,
  type Waivers,
} from "../analysis/safeguards.ts";
import { byPosition, type Diagnostic, isError, throwIfAny } from "../base/diagnostic.ts";
import type { Source } from "../base/source.ts";
import { cite } from "../base/text.ts";
import {
  type AgentDefinition,
  Cell,
  type Definitions,
  type FunctionDefinition,
  type MemoryDefinition,
  type TestDefinition,
  type TypeDefinition,
} from "../eval/definitions.ts";
import { keyIn, keyOf } from "../eval/namespaces.ts";
import { type AgentHandle, Callable } from "../eval/values.ts";
import type { Program } from "../syntax/parse.ts";
import * as tree from "../syntax/tree.ts";

/** The name of the source of what is typed. */
export const PROMPT = "<input>";

export type Metadata = ReadonlyMap<string, string>;

export interface Declared {
  readonly definitions: Definitions;
  /** A `metadata` block that has not met an agent yet. At the prompt, it is typed as an input of its own. */
  readonly metadata: Metadata;
}

interface Registry extends Waivers {
  readonly allowedCapabilities?: readonly string[];
  newAgent(name: string): AgentHandle;
}

/** What is undefined goes. */
export interface Changes {
  readonly functions: Map<string, FunctionDefinition | undefined>;
  readonly types: Map<string, TypeDefinition>;
  readonly agents: Map<string, AgentDefinition>;
  readonly memories: Map<string, MemoryDefinition>;
  readonly tests: Map<string, readonly TestDefinition[]>;
  readonly variables: Map<string, Cell | undefined>;
  readonly imports: Map<string, string | undefined>;
  readonly modules: Map<string, string>;
}

/** What an input would make of the session. */
export interface Staged extends Pick<Declared, "metadata"> {
  readonly changes: Changes;
  readonly webhooks: readonly WebhookSettings[];
  readonly warnings: readonly Diagnostic[];
}

/** What a file says to each of its declarations. A snapshot declares them one by one, and so reads this only once. */
export interface FileSetting extends Pick<Program, "source" | "items"> {
  readonly metadata?: Metadata;
  readonly blocks: Blocks;
  readonly policies: readonly tree.Policy[];
  readonly unenforced: readonly Unenforced[];
  readonly memoriesIn: (nodes: readonly object[]) => Blocks["memories"];
  readonly sharedMemories: Blocks["memories"];
}

export function settingOf({ source, items }: Program): FileSetting {
  const blocks = readBlocks(items, source);
  const byNode = new Map<object, Blocks["memories"][number]>(blocks.memories.map((memory) => [memory.node, memory]));
  const memoriesIn = (nodes: readonly object[]) => nodes.flatMap((node) => byNode.get(node) ?? []);
  return {
    source,
    items,
    metadata: readMetadata(items, source),
    blocks,
    policies: items.filter((item) => item.kind === "policy"),
    unenforced: items.flatMap((item) => unenforcedIn(item, source)),
    memoriesIn,
    sharedMemories: memoriesIn(items),
  };
}

/** With `only`, just that is declared, in the setting of its file. */
export function declare(
  file: FileSetting,
  resolution: Resolution,
  before: Declared,
  registry: Registry,
  only?: tree.Item,
): Staged {
  const { source, items, blocks, memoriesIn, policies: filePolicies, unenforced: fileUnenforced } = file;
  const base = before.definitions;
  const { namespace } = resolution.script;
  const module = namespace?.module;
  const functions = new Map<string, FunctionDefinition>();
  const types = new Map<string, TypeDefinition>();
  const agents = new Map<string, AgentDefinition>();
  const variables = new Map<string, Cell | undefined>();
  const metadata = file.metadata ?? before.metadata;
  const diagnostics = [...blocks.diagnostics];
  let ofAllAgents: readonly Unenforced[] | undefined;
  const memories = new Map(
    (only ? memoriesIn([only]) : blocks.memories).map((
      { node, settings },
    ) => [settings.name, { node, source, settings }]),
  );

  function waiveOrRefuse(subject: string, asked: readonly Unenforced[]): void {
    const unenforced = asked.filter(({ name }) => !registry.waived?.includes(name));
    if (unenforced.length === 0) return;
    if (registry.allowUnenforced) {
      const message = `Not enforced for ${subject}: ${listUnenforced(unenforced)}`;
      return void diagnostics.push({ severity: "warning", code: "registration", message });
    }
    // One line is to be enough for the whole file.
    ofAllAgents ??= items.flatMap((item) => item.kind === "agent" ? profileAgent(item, source).unenforced : []);
    diagnostics.push(...unenforcedError(subject, unenforced, source, registry, ofAllAgents));
  }

  function define(node: tree.Agent): AgentDefinition {
    const name = node.name.text;
    const profile = profileAgent(node, source);
    diagnostics.push(...profile.refusals, ...capabilityRefusals(profile, source, registry.allowedCapabilities));
    waiveOrRefuse(`agent ${cite(name)}`, [...profile.unenforced, ...fileUnenforced]);
    const body = resolution.procedures.get(node)!;
    const ownMemories = memoriesIn(node.members);
    return {
      handle: (agents.get(name) ?? base.agents.get(name))?.handle ?? registry.newAgent(name),
      node,
      source,
      details: new Map([...metadata, ...profile.details]),
      capabilities: new Set(profile.capabilities.map(({ name }) => name)),
      functions: body.siblings!,
      body,
      hasBody: hasBody(node),
      withDefaults: node.parameters.some(({ fallback }) => fallback) ? resolveArguments(body) : undefined,
      safeguards: profile.safeguards,
      policies: [...filePolicies, ...node.members.filter((member) => member.kind === "policy")],
      guards: resolution.guards,
      memories: (ownMemories.length > 0 ? ownMemories : file.sharedMemories).map(({ settings }) => settings),
    };
  }

  for (const node of only ? [only] : items) {
    if (node.kind === "function" || node.kind === "behavior") {
      functions.set(keyIn(module, node.name.text), { node, procedure: resolution.procedures.get(node)! });
    } else if (tree.isTypeDeclaration(node)) types.set(node.name.text, { node, source });
    else if (node.kind === "agent") agents.set(node.name.text, define(node));
  }
  if (!only && agents.size === 0) {
    diagnostics.push(...filePolicies.map((policy) => governsNothing(policy, source)));
    waiveOrRefuse("this input", fileUnenforced);
  }
  throwIfAny(diagnostics.filter(isError).sort(byPosition));

  // A variable that holds a function would go on hiding the new declaration.
  for (const name of functions.keys()) {
    if (base.variables.get(name)?.value instanceof Callable) variables.set(name, undefined);
  }
  for (const name of only ? [] : resolution.variables) {
    const key = keyIn(module, name);
    const old = variables.has(key) ? undefined : base.variables.get(namespace ? key : keyOf(name, base));
    // A `let` makes a new variable, so that runs under way keep the old one, and a failed input leaves it alone.
    if (!old || resolution.declaredVariables.has(name)) variables.set(key, old?.fork() ?? new Cell(undefined));
  }

  // At the prompt, a name means what was last declared or imported under it.
  const named = [functions, types, agents, memories, variables].flatMap((table) => module ? [] : [...table.keys()]);
  const imports = new Map(named.filter((name) => base.imports.get(name)).map((name) => [name, undefined]));
  const tests = module
    ? new Map()
    : testChanges(base.tests, source, only ? [only] : items, resolution, only !== undefined);
  const changes = { functions, types, agents, memories, tests, variables, imports, modules: new Map() };
  return {
    changes,
    metadata: agents.size > 0 ? new Map() : metadata,
    webhooks: blocks.webhooks,
    warnings: diagnostics,
  };
}

export function extended(base: Definitions, changes: Changes): Definitions {
  // The same set keeps its compiled code.
  if (Object.values(changes).every(({ size }) => size === 0)) return base;
  return {
    functions: base.functions.with(changes.functions),
    types: base.types.with(changes.types),
    agents: base.agents.with(changes.agents),
    memories: base.memories.with(changes.memories),
    tests: base.tests.with(changes.tests),
    variables: base.variables.with(changes.variables),
    imports: base.imports.with(changes.imports),
    modules: base.modules.with(changes.modules),
  };
}

/** Loading a file again replaces all its tests. At the prompt and from a snapshot they come one by one. */
function testChanges(
  tests: Definitions["tests"],
  source: Source,
  items: readonly tree.Item[],
  { procedures }: Resolution,
  isPartial: boolean,
): Changes["tests"] {
  const added = items.filter((item) => item.kind === "test")
    .map((node) => ({ node, title: tree.wordOf(node.title)!, procedure: procedures.get(node)! }));
  const earlier = tests.get(source.name) ?? [];
  const isReplaced = ({ title }: TestDefinition) =>
    !isPartial && (source.name !== PROMPT || added.some((each) => each.title === title));
  if (added.length === 0 && !earlier.some(isReplaced)) return new Map();
  return new Map([[source.name, [...earlier.filter((each) => !isReplaced(each)), ...added]]]);
}

function isMetadata(item: tree.Item): boolean {
  return item.kind === "section" && item.key.text === "metadata";
}

function readMetadata(items: readonly tree.Item[], source: Source): Metadata | undefined {
  const blocks = items.filter(isMetadata) as tree.Section[];
  if (blocks.length === 0) return undefined;
  const metadata = new Map<string, string>();
  for (const member of blocks.flatMap(({ members }) => members)) {
    // A file's name is not its agents'.
    if (member.kind !== "setting" || member.key.text === "name") continue;
    const { key, value } = member;
    const words = (value.kind === "list" ? value.items : [value]).map((item) =>
      tree.wordOf(item) ?? source.slice(item)
    );
    metadata.set(key.text, words.join(", "));
  }
  return metadata;
}

/** Top-level `let` and assignment count as declarations. Any other statement is a script's work, and is left out. */
export function declarationsOf(program: Program): Program {
  const isKept = (item: tree.Item) => tree.isDeclaration(item) || tree.isLet(item) || item.kind === "assignment";
  return { ...program, items: program.items.filter(isKept) };
}

/** What an agent needs to be run as a prompt. Nothing is delivered to it, so its webhooks are only part of the text. */
export function promptDeclarationsOf(program: Program): Program {
  const isKept = (node: tree.Item | tree.AgentMember) => node.kind !== "section" || node.key.text !== "webhook";
  const items = declarationsOf(program).items.filter(isKept);
  return {
    ...program,
    items: items.map((item) => item.kind === "agent" ? { ...item, members: item.members.filter(isKept) } : item),
  };
}
