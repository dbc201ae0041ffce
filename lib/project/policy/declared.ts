/** What source files declare that a rule can name. */

import { relative } from "node:path";
import { profileAgent } from "../../analysis/agents.ts";
import { listedNames } from "../../analysis/rules.ts";
import type { Source } from "../../base/source.ts";
import { parse } from "../../syntax/parse.ts";
import * as tree from "../../syntax/tree.ts";
import { walk } from "../../syntax/walk.ts";
import { readUnasked } from "../held.ts";
import type { Project } from "../project.ts";
import { orNone } from "../reading.ts";
import { sourcesUnder } from "../source_files.ts";
import { agentSources, isAgentFile } from "../agent_files.ts";
import { parameterShape } from "./arguments.ts";
import { recordOf, type RecordShape, STRING } from "./shapes.ts";

export interface Code {
  readonly source: Source;
  readonly items: readonly tree.Item[];
}

/** What a model can be given as a tool, besides a manifest. */
export interface Callable {
  readonly name: string;
  readonly kind: "function" | "agent" | "spawned agent";
  readonly args: RecordShape;
  /** It stands in a list, as it would in one of tools. */
  readonly isListed: boolean;
}

export interface Declared {
  readonly callables: readonly Callable[];
  readonly capabilities: readonly string[];
}

/** What an agent takes that declares nothing. */
const MESSAGE = recordOf({ message: STRING });

/** Every source file, for a rule may be about one that is not loaded. What cannot be read is left out. */
export function projectCode(project: Project): Code[] {
  const others = orNone(() => sourcesUnder(project.root)).filter((path) => !isAgentFile(project, path))
    .flatMap((path) => orNone(() => [readUnasked(project.root, relative(project.root, path))]));
  return [...agentSources(project, true), ...others].map((source) => parse(source));
}

export function declaredIn(code: readonly Code[]): Declared {
  const items = code.flatMap(({ items }) => items);
  const types = new Map(items.filter(tree.isTypeDeclaration).map((item) => [item.name.text, item]));
  for (const { name, alias } of items.flatMap((item) => item.kind === "import" && item.names || [])) {
    if (alias && types.has(name.text)) types.getOrInsert(alias.text, types.get(name.text)!);
  }
  const shapeOf = (parameters: readonly tree.Parameter[]) => parameterShape(parameters, (name) => types.get(name));
  const listed = listedNames(items);
  const callables: Callable[] = [];
  walk(items, (node) => {
    if (node.kind === "function" || node.kind === "behavior" || node.kind === "agent") {
      const { name: { text: name }, parameters } = node;
      const kind = node.kind === "agent" ? "agent" : "function";
      const args = kind === "agent" && parameters.length === 0 ? MESSAGE : shapeOf(parameters);
      callables.push({ name, kind, args, isListed: listed.has(name) });
    }
    const name = node.kind === "call" ? spawnedName(node) : undefined;
    if (name !== undefined) callables.push({ name, kind: "spawned agent", args: MESSAGE, isListed: true });
  });
  const capabilities = code.flatMap(({ source, items }) =>
    items.flatMap((item) => item.kind === "agent" ? profileAgent(item, source).capabilities : [])
  );
  return { callables, capabilities: capabilities.map(({ name }) => name) };
}

function spawnedName({ callee, args }: tree.Call): string | undefined {
  if (tree.wordOf(callee) !== "spawn_agent") return undefined;
  const given = (args.find(({ name }) => name?.text === "name") ?? args[0])?.value;
  const name = given?.kind === "record" ? given.entries.find(({ key }) => tree.wordOf(key) === "name")?.value : given;
  return name?.kind === "literal" ? tree.wordOf(name) : undefined;
}
