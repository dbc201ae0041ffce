/** Agents whose own code needs a capability that they do not declare. */

import type { Edit } from "../../base/diagnostic.ts";
import type { Source } from "../../base/source.ts";
import { cite, quote } from "../../base/text.ts";
import type * as tree from "../../syntax/tree.ts";
import { canonicalMembers, profileAgent } from "../agents.ts";
import type { Procedure } from "../bindings.ts";
import type { Document } from "../document.ts";
import { capabilitiesNeeded, describeCause, type Need } from "../effects.ts";
import type { Part, Unit } from "../unit.ts";
import type { Context } from "./context.ts";
import type { Finding } from "./finding.ts";

export function lackedCapabilities(document: Document, { tools = new Set() }: Context): (part: Part) => Finding[] {
  const roots = document.parts.flatMap((part) =>
    part.unit.fact(agentsIn).flatMap(({ procedures }) => procedures.map((procedure) => ({ part, procedure })))
  );
  const needed = capabilitiesNeeded(roots, document, tools);
  return ({ unit }) => lackedIn(unit, needed);
}

/** Each with its body and its functions. */
function agentsIn({ program, resolution }: Unit): { agent: tree.Agent; procedures: Procedure[] }[] {
  return program.items.filter((item) => item.kind === "agent").map((agent) => {
    const body = resolution.procedures.get(agent);
    return { agent, procedures: body ? [body, ...body.siblings!.values()] : [] };
  });
}

function lackedIn(unit: Unit, needed: ReadonlyMap<Procedure, readonly Need[]>): Finding[] {
  const { source } = unit.program;
  return unit.fact(agentsIn).flatMap(({ agent, procedures }) => {
    const held = new Set(profileAgent(agent, source).capabilities.map(({ name }) => name));
    const needs = procedures.flatMap((procedure) => needed.get(procedure)!);
    return needs.flatMap((need): Finding | [] => {
      const { capabilities, span } = need;
      if (!capabilities || capabilities.some((each) => held.has(each))) return [];
      const [wanted] = capabilities;
      // Each is reported once.
      held.add(wanted);
      return {
        severity: "warning",
        code: "capability",
        message: `Missing capability: ${wanted}. Agent ${cite(agent.name.text)} needs it for ${describeCause(need)}`,
        span,
        fix: {
          title: `Add ${cite(wanted)} to the capabilities of ${agent.name.text}`,
          edits: [addition(agent, wanted, source)],
        },
      };
    });
  });
}

/** In the dialect that the agent is written in. */
function addition(agent: tree.Agent, capability: string, source: Source): Edit {
  const insert = (at: number, text: string) => ({ start: at, end: at, text });
  const item = quote(capability);
  const security = agent.members.find((member) => member.kind === "section" && member.key.text === "security") as
    | tree.Section
    | undefined;
  for (const member of [...agent.members, ...security?.members ?? []]) {
    if (member.kind !== "setting" || member.key.text !== "capabilities" || member.value.kind !== "list") continue;
    const last = member.value.items.at(-1);
    return last ? insert(last.end, `, ${item}`) : insert(member.value.start + 1, item);
  }
  if (security) return insert(security.members[0]?.start ?? security.end - 1, `capabilities: [${item}] `);
  const { start } = agent.members[0];
  const before = source.slice({ start: source.lineAround(start).start, end: start });
  const line = canonicalMembers(agent).length > 0 ? `capabilities = [${item}]` : `security { capabilities: [${item}] }`;
  return insert(start, line + (before.trim() === "" ? `\n${before}` : " "));
}
