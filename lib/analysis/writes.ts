/** Where variables get their values. */

import type { Span } from "../base/source.ts";
import type * as tree from "../syntax/tree.ts";
import { type AnyNode, walk } from "../syntax/walk.ts";
import type { Binding, Procedure } from "./bindings.ts";
import type { Definition, Document } from "./document.ts";
import type { Part, Unit } from "./unit.ts";

export interface Write {
  readonly node: tree.Let | tree.Assignment;
  readonly part: Part;
  readonly procedure: Procedure;
}

const OWNED_KINDS: ReadonlySet<AnyNode["kind"]> = new Set(
  ["let", "assignment", "return", "throw", "binary", "record", "for", "while", "block"] as const,
);

/** The nodes that checks look at, each with the procedure whose own code it is. */
export function ownersIn({ resolution: { all } }: Unit): Map<AnyNode, Procedure> {
  const owners = new Map<AnyNode, Procedure>();
  // Each procedure comes before those inside it, so the innermost has the last word.
  for (const procedure of all) {
    walk([...procedure.parameters.flatMap(({ fallback }) => fallback ?? []), procedure.body], (node) => {
      if (OWNED_KINDS.has(node.kind)) owners.set(node, procedure);
    });
  }
  return owners;
}

type UnitWrite = Omit<Write, "part">;

/** A top-level variable has no binding, and goes by its name. */
function writesIn(unit: Unit): { local: Map<Binding, UnitWrite[]>; top: [string, UnitWrite][] } {
  const local = new Map<Binding, UnitWrite[]>();
  const top: [string, UnitWrite][] = [];
  for (const [node, procedure] of unit.fact(ownersIn)) {
    if (node.kind !== "let" && node.kind !== "assignment") continue;
    const name = node.kind === "let" ? node.name : node.target;
    if (name.kind !== "name") continue;
    const binding = procedure.bindings.get(name);
    if (binding) append(local, binding, { node, procedure });
    else top.push([name.text, { node, procedure }]);
  }
  return { local, top };
}

function topLevelWrites({ parts }: Document): Map<string, Write[]> {
  const writes = new Map<string, Write[]>();
  for (const part of parts) {
    for (const [name, { node, procedure }] of part.unit.fact(writesIn).top) {
      append(writes, name, { node, procedure, part });
    }
  }
  return writes;
}

function append<Key, Item>(lists: Map<Key, Item[]>, key: Key, item: Item): void {
  if (!lists.get(key)?.push(item)) lists.set(key, [item]);
}

/** Its `let` and its assignments. */
export function writesTo({ kind, name, part, binding }: Definition, document: Document): readonly Write[] {
  if (binding) return (part.unit.fact(writesIn).local.get(binding) ?? []).map((write) => ({ ...write, part }));
  return kind === "variable" && document.fact(topLevelWrites).get(name.text) || [];
}

/** Such as `n += 1`. */
export function isCompound({ node }: Pick<Write, "node">): boolean {
  return node.kind === "assignment" && node.operator !== undefined;
}

/** The write that gives a variable the only value that the file ever puts in it. */
export function soleWrite(variable: Definition, document: Document): Write | undefined {
  const { binding, part } = variable;
  if (binding && binding.declaration?.kind !== "let") {
    if (binding.origin !== "implicit" || part.unit.fact(readWhileUnset).has(binding)) return undefined;
  }
  const writes = writesTo(variable, document);
  return writes.length === 1 && !isCompound(writes[0]) ? writes[0] : undefined;
}

/** The implicit locals that may be read before they are assigned. Such a read gives what the name means outside. */
export function readWhileUnset(unit: Unit): Set<Binding> {
  const set = new Map<Binding, Span[]>();
  for (const [node, procedure] of unit.fact(ownersIn)) {
    for (const statement of node.kind === "block" ? node.statements : []) {
      for (const binding of surelyAssigned(statement, procedure)) {
        append(set, binding, { start: statement.end, end: node.end });
      }
    }
  }
  return new Set(unit.resolution.uses.flatMap(({ name, scope }) => {
    const binding = scope.procedure.bindings.get(name);
    if (binding?.origin !== "implicit") return [];
    return set.get(binding)?.some(({ start, end }) => start <= name.start && name.end <= end) ? [] : binding;
  }));
}

function surelyAssigned(node: tree.Statement | tree.Block | undefined, procedure: Procedure): Binding[] {
  if (node?.kind === "block") return node.statements.flatMap((statement) => surelyAssigned(statement, procedure));
  if (node?.kind === "if") {
    const branches = node.branches.map(({ body }) => new Set(surelyAssigned(body, procedure)));
    return surelyAssigned(node.otherwise, procedure).filter((binding) => branches.every((each) => each.has(binding)));
  }
  const binding = node?.kind === "assignment" && node.target.kind === "name" && procedure.bindings.get(node.target);
  return binding ? [binding] : [];
}
