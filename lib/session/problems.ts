/** What is wrong in the files that govern a project, without running any of them. */

import { check } from "../analysis/check.ts";
import { clashes } from "../analysis/clashes.ts";
import { Modules } from "../analysis/modules.ts";
import { type Diagnostic, Failure } from "../base/diagnostic.ts";
import { importableFiles } from "../bridge/importing.ts";
import { readToolbox } from "../bridge/tools/toolbox.ts";
import { agentSources } from "../project/agent_files.ts";
import { contextOf } from "../project/context.ts";
import { readFileLabels } from "../project/policy/labels.ts";
import { readPolicy } from "../project/policy/policy.ts";
import { problemsOf } from "../project/policy/review.ts";
import type { Project } from "../project/project.ts";
import { indexTools } from "../project/tool_index.ts";
import { parse } from "../syntax/parse.ts";

export interface Finding {
  readonly file: string;
  readonly diagnostic: Diagnostic;
}

export function agentFindings(project: Project): Finding[] {
  const sources = agentSources(project, true);
  const context = contextOf(project, indexTools(project));
  const modules = new Modules(importableFiles(project, readFileLabels(project)));
  return sources.flatMap((source) =>
    check(modules.open(source), context).map((diagnostic) => ({ file: source.name, diagnostic }))
  );
}

/** Of the names that two files of `agents/` declare. */
export function clashFindings(project: Project): Finding[] {
  const sources = agentSources(project, true);
  return (sources.length > 1 ? clashes(sources.map((source) => parse(source))) : [])
    .map((diagnostic) => ({ file: diagnostic.location.source.name, diagnostic }));
}

export function toolFindings(project: Project): Finding[] {
  return readToolbox(project).broken
    .map(({ file, fault }) => ({ file, diagnostic: new Failure("tool", `${file}: ${fault}`) }));
}

export async function policyFindings(project: Project): Promise<Finding[]> {
  return problemsOf(project, await readPolicy(project)).map((diagnostic) => ({ file: diagnostic.file, diagnostic }));
}
