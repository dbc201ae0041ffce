/** The session's definitions as the text that they were declared by. */

import { profileAgent } from "../../analysis/agents.ts";
import { Quantity } from "../../base/quantity.ts";
import type { Source, Span } from "../../base/source.ts";
import { quote } from "../../base/text.ts";
import type { AgentDefinition } from "../../eval/definitions.ts";
import type { Linker } from "../../eval/linker.ts";
import { commentAbove } from "../../syntax/comments.ts";
import { AGENT_SETTINGS } from "../../syntax/grammar/declarations.ts";
import type * as tree from "../../syntax/tree.ts";

export interface Written {
  readonly node: tree.Item;
  readonly source: Source;
}

/** What a name means at the prompt, unless that is a variable or a builtin. */
export function declarationOf(linker: Linker, name: string): Written | AgentDefinition | undefined {
  const { agents, types, memories } = linker.definitions;
  const declared = linker.declaredFunction(name);
  if (declared) return { node: declared.node, source: declared.procedure.source };
  const key = linker.declaredName(name);
  return agents.get(key) ?? types.get(name) ?? memories.get(key);
}

/** With the comment above it, which a model may be told. */
export function textOf({ node, source }: Written): string {
  const comment = commentAbove(source, node.start);
  const lines = comment ? comment.split("\n").map((line) => `# ${line}`.trimEnd()) : [];
  return [...lines, source.slice(node)].join("\n");
}

/** A text that declares the same by itself. An agent takes in the rules, memory and details that its file gave it. */
export function standaloneTextOf(declared: Written | AgentDefinition): string {
  const text = textOf(declared);
  const inherited = "handle" in declared ? inheritedBy(declared) : [];
  if (inherited.length === 0) return text;
  // A text in a rule may span lines, so only the first is indented.
  return `${text.slice(0, -1).trimEnd()}\n${inherited.map((member) => `  ${member}\n`).join("")}}`;
}

function inheritedBy({ node, source, details, policies, memories }: AgentDefinition): string[] {
  const isOutside = ({ start }: Span) => start < node.start || start >= node.end;
  const own = profileAgent(node, source).details;
  const hasOwnMemory = node.members.some((member) => member.kind === "section" && member.key.text === "memory");
  return [
    ...[...details].filter(([key]) => AGENT_SETTINGS.includes(key) && key !== "capabilities" && !own.has(key))
      .map(([key, value]) => `${key}: ${quote(value)}`),
    ...policies.filter(isOutside).map((policy) => source.slice(policy)),
    ...(hasOwnMemory ? [] : memories).map(({ name, path, retention }) =>
      `memory ${name} { store markdown, path ${quote(path)}, retention ${Quantity.ofMilliseconds(retention)} }`
    ),
  ];
}
