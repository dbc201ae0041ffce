import { profileAgent } from "../../analysis/agents.ts";
import { idleNames } from "../../analysis/idle_rules.ts";
import { readRequirement } from "../../analysis/rules.ts";
import { howToWaive, isWaived, unenforcedIn, waiverName } from "../../analysis/safeguards.ts";
import { type Code, isError } from "../../base/diagnostic.ts";
import { encloses } from "../../base/source.ts";
import { counted, listed } from "../../base/text.ts";
import { agentSources } from "../../project/agent_files.ts";
import { declaredIn, projectCode } from "../../project/policy/declared.ts";
import { type Project, waiversOf } from "../../project/project.ts";
import { indexTools } from "../../project/tool_index.ts";
import { parse, type Program } from "../../syntax/parse.ts";
import { walk } from "../../syntax/walk.ts";
import { agentFindings, clashFindings, type Finding } from "../problems.ts";
import { fault, note, type Outcome } from "./outcome.ts";

/** These keep an agent from running at all. What is wrong in a body does not matter to `--as-prompt`. */
const STOPPING: readonly Code[] = ["syntax", "registration", "capability", "policy", "file", "limit"];

export function examineAgents(project: Project): Outcome {
  const programs = agentSources(project).map((source) => parse(source));
  const waivers = waiversOf(project);
  // What cannot be enforced is told of once, with one line for the whole project.
  const waiving = { ...project, switches: { ...project.switches, allowUnenforced: true } };
  const findings = agentFindings(waiving);
  const unenforced = [...new Set(unenforcedNames(project, programs, findings))].filter((name) =>
    !isWaived(waivers, name)
  );
  const errors = findings.filter(({ diagnostic }) => isError(diagnostic));
  const { stopping = [], inBodies = [] } = Object.groupBy(
    errors,
    ({ diagnostic }) => STOPPING.includes(diagnostic.code) ? "stopping" : "inBodies",
  );
  const files = listed([...new Set(inBodies.map(({ file }) => file))], "and");
  const check = `symbi check ${project.config.agentFolder} shows them. They do not matter to symbi run --as-prompt`;
  const agents = programs.flatMap(({ items }) => items.filter(({ kind }) => kind === "agent"));
  return {
    summary: `${counted(agents.length, "agent")} in ${counted(programs.length, "file")}`,
    findings: [
      ...[...stopping, ...clashFindings(project)].map(({ diagnostic }) => diagnostic),
      ...unenforced.length > 0
        ? [
          fault(
            "registration",
            `${counted(unenforced.length, "safeguard")} cannot be enforced`,
            howToWaive(waivers, unenforced),
          ),
        ]
        : [],
      ...inBodies.length > 0
        ? [note("value", `The code of ${files} has ${counted(inBodies.length, "error")}`, check)]
        : [],
    ],
  };
}

function unenforcedNames(project: Project, programs: readonly Program[], findings: readonly Finding[]): string[] {
  const tools = indexTools(project).map(({ name }) => name);
  const subjects = { tools, callables: declaredIn(projectCode(project)).callables, hostFunctions: [] };
  return programs.flatMap(({ source, items }) => {
    const names = items
      .flatMap((item) => item.kind === "agent" ? profileAgent(item, source).unenforced : unenforcedIn(item, source))
      .map(({ name }) => name);
    const unknown = findings.flatMap(({ file, diagnostic: { code, hint, location } }) =>
      file === source.name && code === "undefined" && !hint?.startsWith("Did you mean") && location ? location.span : []
    );
    walk(items, (node) => {
      if (node.kind === "rule" && node.effect === "require") {
        const idle = readRequirement(node).conditions.filter((each) => unknown.some((span) => encloses(each, span)));
        names.push(...idle.map((condition) => waiverName("require", source, condition)));
      }
      if (node.kind !== "rule" || node.effect !== "deny") return;
      names.push(
        ...idleNames(node, subjects).filter(({ standing }) => standing === "dead").map(({ waiver }) => waiver),
      );
    });
    return names;
  });
}

export function wantsSandbox(project: Project): boolean {
  return agentSources(project, true).some((source) =>
    parse(source).items.some((item) => item.kind === "agent" && profileAgent(item, source).safeguards.sandboxed)
  );
}
