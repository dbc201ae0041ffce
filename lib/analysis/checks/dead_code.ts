/** Code that has no effect: variables that are never read, and statements that are never reached. */

import { cite } from "../../base/text.ts";
import type { Name } from "../../syntax/tree.ts";
import { walk } from "../../syntax/walk.ts";
import { alwaysLeaves } from "../flow.ts";
import { renaming } from "../occurrences.ts";
import type { Unit } from "../unit.ts";
import type { Finding } from "./finding.ts";

/** Parameters are left alone, as are top-level variables, which a later input may read. */
export function unusedVariables(unit: Unit): Finding[] {
  const { program, resolution: { all, uses } } = unit;
  let taken: Set<string> | undefined;
  /** A name that the unit never mentions can neither hide another nor be hidden. */
  function freshName(text: string): string {
    taken ??= new Set(program.tokens.map(({ text }) => text));
    let fresh = `_${text}`;
    for (let n = 2; taken.has(fresh); n++) fresh = `_${text}${n}`;
    return fresh;
  }

  const read = new Set(uses.map(({ name, scope }) => scope.procedure.bindings.get(name)));
  return all.flatMap(({ locals }) => locals)
    .filter((binding) =>
      ["let", "implicit"].includes(binding.origin) && !read.has(binding) && !binding.name.text.startsWith("_")
    )
    .map(({ name, declaration, assignments }) => {
      const places = new Set([name, ...assignments.map(({ target }) => target as Name)]);
      const text = freshName(name.text);
      return {
        severity: "warning",
        code: "unused",
        message: `Unused ${declaration?.kind === "function" ? "function" : "variable"} ${cite(name.text)}`,
        hint: 'Remove it, or begin its name with "_"',
        span: name,
        fix: {
          title: `Rename to ${cite(text)}`,
          edits: Array.from(places, (place) => renaming(place, text, unit)),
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
