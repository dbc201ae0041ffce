/** Where control goes within a statement. */

import type * as tree from "../syntax/tree.ts";

export function alwaysLeaves(node: tree.Statement | tree.Block | undefined): boolean {
  switch (node?.kind) {
    case "return":
    case "throw":
    case "break":
    case "continue":
      return true;
    case "block":
      return node.statements.some(alwaysLeaves);
    case "if":
      return alwaysLeaves(node.otherwise) && node.branches.every(({ body }) => alwaysLeaves(body));
    case "try":
      return alwaysLeaves(node.cleanup) || [node, ...node.handlers].every(({ body }) => alwaysLeaves(body));
    default:
      return false;
  }
}

/** The last statements of its branches, one of which gives its value. A statement that does not branch is its own. */
export function resultsOf(node: tree.Statement | tree.Block | undefined): tree.Statement[] {
  if (!node || alwaysLeaves(node)) return [];
  switch (node.kind) {
    case "block":
      return resultsOf(node.statements.at(-1));
    case "group":
      return resultsOf(node.inner);
    case "conditional":
      return [node.consequent, node.alternative].flatMap(resultsOf);
    case "if":
      return [...node.branches.map(({ body }) => body), node.otherwise].flatMap(resultsOf);
    case "match":
      return node.arms.flatMap(({ body }) => resultsOf(body));
    case "try":
      return [node, ...node.handlers].flatMap(({ body }) => resultsOf(body));
    default:
      return [node];
  }
}
