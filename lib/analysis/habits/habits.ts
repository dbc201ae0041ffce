/**
 * What means something in Python or JavaScript, and would quietly give a wrong value here. Each is an error, in `check`
 * and before an input runs. Suspects are found from a program alone, so an editor can keep them between edits.
 */

import type { Program } from "../../syntax/parse.ts";
import type { Procedure } from "../bindings.ts";
import type { Finding } from "../checks/finding.ts";
import { walkOwn } from "../positions.ts";
import type { Resolution } from "../resolution.ts";
import { hiddenTools, misusedBuiltin, pairLoop } from "./calls.ts";
import { floorDivisions } from "./division.ts";
import { droppedValues } from "./dropped.ts";
import { notAssignable } from "./messages.ts";
import { misreadOperators } from "./operators.ts";
import { brokenStatements } from "./statements.ts";
import { type Names, type Suspect, suspect } from "./suspect.ts";

export function suspectsIn(program: Program, resolution: Resolution): Suspect[] {
  const found = [floorDivisions(program, resolution)];
  for (const procedure of resolution.all) {
    found.push(topLevelAssignments(procedure), droppedValues(procedure), misreadOperators(procedure));
    walkOwn(procedure, (node) => {
      if (node.kind === "block") found.push(brokenStatements(node, procedure.source));
      else if (node.kind === "call") found.push(misusedBuiltin(node, procedure));
      else if (node.kind === "for") found.push(pairLoop(node, procedure));
    });
  }
  return found.flat();
}

/** One for each place. */
export function confirmed(suspects: readonly Suspect[], resolution: Resolution, names: Names): Finding[] {
  const found = [...suspects.filter(({ holds }) => holds?.(names) ?? true), ...hiddenTools(resolution, names)];
  return [...new Map(found.map(({ holds: _, ...finding }) => [finding.span.start, finding])).values()];
}

function topLevelAssignments({ locals }: Procedure): Suspect[] {
  return locals.filter(({ origin }) => origin === "implicit").map(({ name }) =>
    suspect("value", name, notAssignable(name.text), { holds: (names) => names.isVariable(name.text) })
  );
}
