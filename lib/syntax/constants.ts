import * as tree from "./tree.ts";

/** Whether its value can be made without running anything. A record with a type has to be checked against it. */
export function isConstant(node: tree.Expression | tree.Spread): boolean {
  if (node.kind === "list") return node.items.every(isConstant);
  if (node.kind !== "record") return node.kind === "literal" || isNegativeNumeral(node);
  return !node.type && node.entries.every(({ key, value }) => tree.wordOf(key) !== undefined && isConstant(value));
}

export function isNegativeNumeral(node: tree.Item | tree.Spread): node is tree.Unary {
  return node.kind === "unary" && node.operator === "-" && node.operand.kind === "literal" &&
    ["integer", "number", "quantity"].includes(node.operand.scalar.type);
}
