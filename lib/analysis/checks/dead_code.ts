/** Code that has no effect: variables that are never read, and statements that are never reached. */

import { cite } from "../../syntax/text.ts";
import type * as tree from "../../syntax/tree.ts";
import { walk } from "../../syntax/walk.ts";
import type { Unit } from "../unit.ts";
import type { Finding } from "./finding.ts";

/** Parameters are left alone, as are top-level variables, which a later input may read. */
export function unusedVariables({ resolution: { all, uses } }: Unit): Finding[] {
  const read = new Set(uses.map(({ name, scope }) => scope.procedure.bindings.get(name)));
  return all.flatMap(({ locals }) => locals)
    .filter((binding) =>
      ["let", "implicit"].includes(binding.origin) && !read.has(binding) && !binding.name.text.startsWith("_")
    )
    .map(({ name, declaration, assignments }) => {
      const starts = new Set([name, ...assignments.map(({ target }) => target)].map(({ start }) => start));
      return {
        severity: "warning",
        code: "unused",
        message: `Unused ${declaration?.kind === "function" ? "function" : "variable"} ${cite(name.text)}`,
        hint: 'Remove it, or begin its name with "_"',
        span: name,
        fix: {
          title: `Rename to ${cite(`_${name.text}`)}`,
          edits: Array.from(starts, (start) => ({ start, end: start, text: "_" })),
        },
      };
    });
}

export function unreachableCode({ program }: Unit): Finding[] {
  const findings: Finding[] = [];
  walk(program.items, (node) => {
    if (node.kind !== "block") return;
    const { statements } = node;
    const exit = statements.findIndex(alwaysLeaves);
    if (exit < 0 || exit === statements.length - 1) return;
    const span = { start: statements[exit + 1].start, end: statements.at(-1)!.end };
    const fix = {
      title: "Remove the unreachable code",
      edits: [{ start: statements[exit].end, end: span.end, text: "" }],
    };
    findings.push({ severity: "warning", code: "unreachable", message: "Unreachable code", span, fix });
  });
  return findings;
}

function alwaysLeaves(node: tree.Statement | tree.Block | undefined): boolean {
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
      return alwaysLeaves(node.body) && node.handlers.every(({ body }) => alwaysLeaves(body));
    default:
      return false;
  }
}
