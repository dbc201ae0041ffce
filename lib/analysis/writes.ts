/** Where variables get their values. */

import type { Span } from "../base/source.ts";
import * as tree from "../syntax/tree.ts";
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
  ["let", "unpack", "assignment", "return", "throw", "binary", "record", "for", "while", "block"] as const,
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
  for (const [owned, procedure] of unit.fact(ownersIn)) {
    for (const node of owned.kind === "unpack" ? asLets(owned.target, owned.value, owned) : [owned]) {
      if (node.kind !== "let" && node.kind !== "assignment") continue;
      const name = node.kind === "let" ? node.name : node.target;
      if (name.kind !== "name") continue;
      const binding = procedure.bindings.get(name);
      if (binding) append(local, binding, { node, procedure });
      else top.push([name.text, { node, procedure }]);
    }
  }
  return { local, top };
}

/** To the checks, `let {a} = m` is `let a = m.a`, and a rest is `[...l]` or `{...m}`. */
function asLets(target: tree.Target, value: tree.Expression, { start, end }: Span): tree.Let[] {
  const span = { start, end };
  if (target.kind === "name") return target.text === "_" ? [] : [{ kind: "let", name: target, value, ...span }];
  const parts = target.kind === "list target"
    ? target.parts.flatMap((part, i) => {
      const index: tree.Literal = { kind: "literal", scalar: { type: "integer", value: i }, ...span };
      return asLets(part, { kind: "index", object: value, index, ...span }, span);
    })
    : target.parts.flatMap((part) => {
      const field: tree.Name = { kind: "name", text: tree.wordOf(part.key ?? part.target)!, ...span };
      return asLets(part.target, { kind: "member", object: value, field, ...span }, span);
    });
  const all: tree.Spread[] = [{ kind: "spread", value, ...span }];
  const rest = target.kind === "list target"
    ? { kind: "list", items: all } as const
    : { kind: "record", entries: all } as const;
  return target.rest ? [...parts, ...asLets(target.rest, { ...rest, ...span }, span)] : parts;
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
  return kind === "variable" && document.homeOf(part).fact(topLevelWrites).get(name.text) || [];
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
