import type * as tree from "./tree.ts";

/** Whatever has a kind and a span. */
export type AnyNode =
  | tree.Item
  | tree.AgentMember
  | tree.Block
  | tree.Rule
  | tree.Type
  | tree.Variant
  | tree.Spread
  | tree.Target;

/** `field` is the property that holds the node, in its parent or in a part of that, such as an argument or an arm. */
type Visitor = (node: AnyNode, parent: AnyNode | undefined, field: string) => unknown;

export const SKIP: unique symbol = Symbol("skip");

/** Visits each node before those inside it, and leaves those out if the visitor gives `SKIP`. */
export function walk(roots: readonly AnyNode[], visit: Visitor): void {
  function enter(value: object, parent: AnyNode | undefined, field: string): void {
    if (Array.isArray(value)) return value.forEach((item) => typeof item === "object" && enter(item, parent, field));
    const node = "kind" in value ? value as AnyNode : undefined;
    if (node && visit(node, parent, field) === SKIP) return;
    if (node?.kind === "name" || node?.kind === "literal") return;
    for (const key in value) {
      const child = value[key as keyof object];
      if (typeof child === "object") enter(child, node ?? parent, key);
    }
  }
  enter(roots, undefined, "items");
}
