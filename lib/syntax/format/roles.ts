/** What the tree says about tokens that their kinds do not. Each set holds offsets. */

import type { Span } from "../../base/source.ts";
import type { Token } from "../lexer.ts";
import type { Item } from "../tree.ts";
import { type AnyNode, walk } from "../walk.ts";

export interface Roles {
  /** Where a statement, member, rule, arm or field starts. */
  readonly elements: ReadonlySet<number>;
  /** Where a record's closing brace ends. Any other pair of braces is a body. */
  readonly recordEnds: ReadonlySet<number>;
  /** Where something ends that a `(` or `[` follows directly. */
  readonly applied: ReadonlySet<number>;
  /** Where a prefix operator starts. */
  readonly prefixes: ReadonlySet<number>;
  /** Where a binary operator starts, since `and` and `or` look like names. */
  readonly operators: ReadonlySet<number>;
  /** Where the middle of `a ? b : c` ends. */
  readonly consequents: ReadonlySet<number>;
  /** Where the upper bound of a slice starts. */
  readonly upperBounds: ReadonlySet<number>;
  /** Where the keyword `finally` starts. */
  readonly cleanups: ReadonlySet<number>;
  /** By their starts, the outermost types and the free words after rules. */
  readonly types: ReadonlyMap<number, Span>;
  readonly qualifiers: ReadonlyMap<number, Span>;
}

export function findRoles(items: readonly Item[], tokens: readonly Token[]): Roles {
  const [elements, recordEnds, applied, prefixes, operators, consequents, upperBounds, cleanups] = Array.from({
    length: 8,
  }, () => new Set<number>());
  const [types, qualifiers] = [new Map<number, Span>(), new Map<number, Span>()];
  const indexOfEnd = new Map<number, number>();
  tokens.forEach(({ kind, end }, i) => kind === "}" && indexOfEnd.set(end, i));

  walk(items, (node, parent, field) => {
    if (isElement(parent, field)) elements.add(node.start);
    if (isApplied(node, parent, field)) applied.add(node.end);
    if (field === "to") upperBounds.add(node.start);
    if (node.kind === "try" && node.cleanup) {
      cleanups.add(tokens[indexOfEnd.get((node.handlers.at(-1) ?? node).body.end)! + 1].start);
    }
    if (node.kind === "record" || node.kind === "map target") recordEnds.add(node.end);
    else if (node.kind === "import") { for (const { name } of node.names ?? []) elements.add(name.start); }
    else if (node.kind === "unary") prefixes.add(node.start);
    else if (node.kind === "binary") { for (const { start } of node.rest) operators.add(start); }
    else if (node.kind === "conditional") consequents.add(node.consequent.end);
    else if (node.kind === "type" && parent?.kind !== "type") types.set(node.start, node);
    else if (node.kind === "rule") { for (const span of node.qualifiers) qualifiers.set(span.start, span); }
    else if (node.kind === "struct") { for (const { name } of node.fields) elements.add(name.start); }
    else if (node.kind === "behavior") {
      for (const { name } of [...node.parameters, ...node.outputs]) elements.add(name.start);
      // The words `input`, `output` and `steps` are not in the tree. Each stands before a pair of braces.
      const close = indexOfEnd.get(node.end)!;
      for (let at = tokens[close].partner + 1; at < close; at = Math.max(at, tokens[at].partner) + 1) {
        if (tokens[at].kind === "name") elements.add(tokens[at].start);
      }
    }
  });
  return { elements, recordEnds, applied, prefixes, operators, consequents, upperBounds, cleanups, types, qualifiers };
}

function isElement(parent: AnyNode | undefined, field: string): boolean {
  return !parent || ["statements", "members", "rules", "cases"].includes(field) ||
    (parent.kind === "match" && field === "pattern");
}

function isApplied(node: AnyNode, parent: AnyNode | undefined, field: string): boolean {
  if (field === "callee" || (field === "object" && (parent?.kind === "index" || parent?.kind === "slice"))) return true;
  return parent !== undefined && ["function", "agent", "variant"].includes(parent.kind) && "name" in parent &&
    parent.name === node;
}
