import { cite } from "../../base/text.ts";
import { suggest } from "../../base/suggest.ts";
import type { Document } from "../document.ts";
import { readSchedules } from "../schedules.ts";
import type { Part, Unit } from "../unit.ts";
import type { Context } from "./context.ts";
import { asFinding, type Finding } from "./finding.ts";

function schedulesIn({ program: { items, source } }: Unit): ReturnType<typeof readSchedules> {
  return readSchedules(items, source);
}

export function wrongSchedules(document: Document, { unit }: Part, { lendersTo }: Context): Finding[] {
  const { schedules, diagnostics } = unit.fact(schedulesIn);
  if (schedules.length === 0) return diagnostics.map(asFinding);
  const agents = [document, ...lendersTo?.(document) ?? []].flatMap(({ globals }) => [...globals.agents.keys()]);
  // A server may be given a file that this one knows nothing of.
  const lost = schedules.filter(({ agent }) => !agents.includes(agent)).map(({ agent, node }): Finding => ({
    severity: "warning",
    code: "undefined",
    message: `There is no agent ${cite(agent)} for this schedule to run`,
    hint: suggest(agent, agents),
    span: node.name ?? node.key,
  }));
  return [...diagnostics.map(asFinding), ...lost];
}
