import type { Document } from "../document.ts";
import { fieldNames, mayHoldFunction } from "../fields.ts";
import { confirmed, suspectsIn } from "../habits/habits.ts";
import type { Suspect } from "../habits/suspect.ts";
import type { Part, Unit } from "../unit.ts";
import type { Context } from "./context.ts";
import type { Finding } from "./finding.ts";

export function foreignHabits(document: Document, { unit }: Part, { tools, lendersTo }: Context): Finding[] {
  const { variables, functions, agents } = document.globals;
  return confirmed(unit.fact(suspects), unit.resolution, {
    isVariable: (name) => variables.has(name),
    isDeclared: (name) =>
      variables.has(name) || functions.has(name) || agents.has(name) ||
      (lendersTo?.(document).some((other) => other.declares(name)) ?? false),
    mayBeMethod: (name) => mayHoldFunction(document.fact(fieldNames), name),
    tools,
  });
}

function suspects({ program, resolution }: Unit): Suspect[] {
  return suspectsIn(program, resolution);
}
