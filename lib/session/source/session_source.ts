/** A session as one source file that declares the same. What cannot be written so is named, and never changed. */

import { posix } from "node:path";
import { withoutInlineKeys } from "../../analysis/inline_keys.ts";
import { Failure } from "../../base/diagnostic.ts";
import { Source } from "../../base/source.ts";
import { cite, listed, quote } from "../../base/text.ts";
import { showType } from "../../eval/annotations.ts";
import type { RunContext } from "../../eval/context.ts";
import type { Definitions } from "../../eval/definitions.ts";
import { isOfSession, partsOf } from "../../eval/namespaces.ts";
import { format } from "../../syntax/format/format.ts";
import { AGENT_SETTINGS } from "../../syntax/grammar/declarations.ts";
import type { Workspace } from "../workspace.ts";
import { standaloneTextOf, textOf, type Written } from "./definitions.ts";
import { Unwritable, valueAsSource } from "./value_source.ts";

interface SessionSource {
  readonly text: string;
  readonly count: number;
  /** A line for each thing that is left out. */
  readonly omitted: readonly string[];
}

/** `path` is where it will be, which its imports are relative to. */
export function sessionAsSource(workspace: Workspace, cx: RunContext, path: string): SessionSource {
  const { definitions, bridge: { secrets } } = workspace;
  const omitted: string[] = [];
  const imports = importsOf(definitions, path);
  const declarations = declarationsOf(definitions, omitted).map(([name, text]) => {
    if (secrets.find(text)) throw new Failure("value", `Cannot save ${cite(name)}: it holds the text of a secret`);
    const blanked = withoutInlineKeys(text);
    if (blanked === text) return text;
    // With the key blanked, it would take deliveries that anyone can sign.
    const hint = "Map the key under [secrets], and give its name in the block";
    throw new Failure("value", `Cannot save ${cite(name)}: its webhook spells out a key`, hint);
  });
  const variables = [...definitions.variables.toMap()].flatMap(([name, { value, type }]) => {
    if (value === undefined || !isOfSession(name) || definitions.imports.get(name)) return [];
    try {
      return `let ${name}${type ? `: ${showType(type)}` : ""} = ${valueAsSource(value, cx, secrets)}`;
    } catch (thrown) {
      if (!(thrown instanceof Unwritable)) throw thrown;
      omitted.push(`Left out the variable ${cite(name)}: it ${thrown.message}`);
      return [];
    }
  });
  if (workspace.webhooks?.hooks.size) omitted.push("Left out the webhooks that are declared outside an agent");
  if (workspace.spawned.length > 0) omitted.push("Left out the spawned agents");
  const text = [imports.join("\n"), ...declarations, variables.join("\n")].filter(Boolean).join("\n\n");
  const count = imports.length + declarations.length + variables.length;
  return { text: format(new Source(path, `${text}\n`)), count, omitted };
}

function isImported({ source }: Written, { modules }: Definitions): boolean {
  return modules.get(source.name) !== undefined;
}

function importsOf(definitions: Definitions, path: string): string[] {
  const { imports, types, agents, memories, functions } = definitions;
  const wayTo = (file: string) =>
    quote(posix.relative(posix.dirname(`/${path}`), `/${file}`).replace(/^(?!\.\.\/)/, "./"));
  const texts: string[] = [];
  const named = new Map<string, Set<string>>();
  const add = (file: string, name: string, local: string) =>
    named.getOrInsert(file, new Set()).add(name === local ? name : `${name} as ${local}`);

  for (const [local, key] of imports.toMap()) {
    const { module = (agents.get(key) ?? memories.get(key))?.source.name, name } = partsOf(key);
    if (module && name === "") texts.push(`import ${local} from ${wayTo(module)}`);
    else if (module) add(module, name, local);
  }
  for (const [local, declared] of [...types.toMap(), ...agents.toMap()]) {
    if (isImported(declared, definitions)) add(declared.source.name, declared.node.name.text, local);
  }
  // A file may have been both loaded and imported.
  for (const [name, { node, procedure: { source } }] of functions.toMap()) {
    if (isOfSession(name) && !imports.get(name) && isImported({ node, source }, definitions)) {
      add(source.name, name, name);
    }
  }
  return [...Array.from(named, ([file, names]) => `import { ${[...names].join(", ")} } from ${wayTo(file)}`), ...texts];
}

function declarationsOf(definitions: Definitions, omitted: string[]): [name: string, text: string][] {
  const { imports } = definitions;
  const isOwn = (declared: Written) => !isImported(declared, definitions);
  const agents = [...definitions.agents.toMap().values()].filter(isOwn);
  for (const { handle, details } of agents) {
    const keys = [...details.keys()].filter((key) => !AGENT_SETTINGS.includes(key)).map(cite);
    if (keys.length > 0) omitted.push(`Left out the metadata ${listed(keys, "and")} of agent ${cite(handle.name)}`);
  }

  const inAgents = new Set(agents.flatMap(({ memories }) => memories.map(({ name }) => name)));
  const memories = [...definitions.memories.toMap()].filter(([name, each]) => isOwn(each) && !inAgents.has(name));
  const heir = agents.find(({ memories }) => memories.length === 0);
  for (const [name] of heir ? memories.splice(0) : []) {
    omitted.push(`Left out the memory ${cite(name)}: in one file, agent ${cite(heir!.handle.name)} would get it`);
  }

  const code = [
    ...[...definitions.functions.toMap()].filter(([key]) => isOfSession(key) && !imports.get(key)),
    ...[...definitions.tests.toMap().values()].flat().map((test) => [test.title, test] as const),
  ].map(([name, { node, procedure: { source } }]) => [name, { node, source }] as const);
  const written = (all: readonly (readonly [string, Written])[]) =>
    all.filter(([, each]) => isOwn(each)).map(([name, each]): [string, string] => [name, textOf(each)]);
  return [
    ...written([...definitions.types.toMap(), ...memories]),
    ...agents.map((agent): [string, string] => [agent.handle.name, standaloneTextOf(agent)]),
    ...written(code),
  ];
}
