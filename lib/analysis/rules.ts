/** What an inline policy's rules say, apart from their guards. */

import type { Diagnostic } from "../base/diagnostic.ts";
import type { Source, Span } from "../base/source.ts";
import { cite } from "../base/text.ts";
import * as tree from "../syntax/tree.ts";
import { SKIP, walk } from "../syntax/walk.ts";

/** Which effects a rule is about. */
export interface Selector {
  /** `EVERYTHING`, a class, or the name of a builtin, tool or host function. */
  readonly name: string;
  /** Of a pattern such as `read(x)`: a name binds the argument in that place, and a text must equal it. */
  readonly operands: readonly (tree.Name | string)[];
}

export const EVERYTHING = "*";

/** The `require` keys that hold without anything being done. */
const ALWAYS_MET: readonly string[] = ["tls_verification"];

/** Undefined if the subject does not name effects. */
export function selectorsOf(subject: tree.Expression | tree.Spread): Selector[] | undefined {
  if (subject.kind === "spread") return undefined;
  const node = tree.ungrouped(subject);
  if (node.kind === "literal" && node.scalar.type === "boolean") {
    return node.scalar.value ? [{ name: EVERYTHING, operands: [] }] : [];
  }
  if (node.kind === "list") {
    const selectors = node.items.map(selectorsOf);
    return selectors.every((each) => each !== undefined) ? selectors.flat() : undefined;
  }
  const name = dottedName(node.kind === "call" ? node.callee : node);
  const operands = (node.kind === "call" ? node.args : []).map(({ name, value }) =>
    name ? undefined : value.kind === "name" ? value : value.kind === "secret" ? value.reference : tree.wordOf(value)
  );
  if (name === undefined || !operands.every((operand) => operand !== undefined)) return undefined;
  const [first, ...others] = operands;
  if (name === "invoke" && typeof first === "string") return [{ name: first, operands: others }];
  const [, kind, target] = /^(delegate|tool_call)::(.+)$/.exec(name) ?? [];
  if (kind) return [kind === "delegate" ? { name: "message", operands: [target] } : { name: target, operands }];
  return [{ name: name === "any" || name === "all" ? EVERYTHING : name, operands }];
}

function dottedName(node: tree.Expression): string | undefined {
  if (node.kind !== "member") return tree.wordOf(node);
  const object = dottedName(node.object);
  return object && `${object}.${node.field.text}`;
}

/** The names that a rule's patterns bind for its guard, each once. */
export function patternNames({ effect, subject }: tree.Rule): tree.Name[] {
  const operands = effect === "allow" || effect === "deny"
    ? (selectorsOf(subject) ?? []).flatMap(({ operands }) => operands)
    : [];
  const names = operands.filter((operand) => typeof operand !== "string").filter(({ text }) =>
    text !== "any" && text !== "_"
  );
  return names.filter((name, i) => names.findIndex(({ text }) => text === name.text) === i);
}

/** A `require` names controls, or states conditions. Only conditions can be enforced. */
export function readRequirement(
  { subject, qualifiers }: tree.Rule,
): { conditions: tree.Expression[]; controls: Span[] } {
  if (subject.kind === "record") {
    return {
      conditions: [],
      controls: subject.entries.filter(({ key }) => !ALWAYS_MET.includes(tree.wordOf(key) ?? "")).map((entry) =>
        entry.key ?? entry
      ),
    };
  }
  const items = subject.kind === "list" ? subject.items : [subject];
  const isCondition = (item: tree.Expression | tree.Spread): item is tree.Expression =>
    qualifiers.length === 0 && tree.wordOf(item) === undefined &&
    !["assignment", "record", "spread"].includes(item.kind);
  return { conditions: items.filter(isCondition), controls: items.filter((item) => !isCondition(item)) };
}

export function governsNothing({ name }: tree.Policy, source: Source): Diagnostic {
  return {
    severity: "error",
    code: "registration",
    message: `The policy ${cite(name.text)} would govern nothing`,
    hint: "A top-level policy applies to the agents that are declared with it, in one file or input",
    location: { source, span: name },
  };
}

/** The names that stand in a list, as a function or an agent does that a model is given as a tool. */
export function listedNames(items: readonly tree.Item[]): Set<string> {
  const names = new Set<string>();
  walk(items, (node, parent) => {
    if (node.kind === "rule") return SKIP;
    if (node.kind === "name" && parent?.kind === "list") names.add(node.text);
  });
  // A tool goes by the name that it was declared with.
  for (const { name, alias } of items.flatMap((item) => item.kind === "import" && item.names || [])) {
    if (alias && names.has(alias.text)) names.add(name.text);
  }
  return names;
}
