/** All that can be said of a project's policy without running anything. `symbi check` and editors both say this. */

import { resolve } from "node:path";
import { nearName } from "../../base/suggest.ts";
import type { Project } from "../project.ts";
import { filesIn, orNone } from "../reading.ts";
import { indexTools } from "../tool_index.ts";
import { checkRules } from "./check.ts";
import { type Code, declaredIn, projectCode } from "./declared.ts";
import { idleLabels } from "./labels.ts";
import type { Policy, Problem } from "./policy.ts";
import { Vocabulary } from "./vocabulary.ts";

export function vocabularyOf(project: Project, code: readonly Code[] = projectCode(project)): Vocabulary {
  return new Vocabulary(project.config, indexTools(project), declaredIn(code));
}

export function problemsOf(project: Project, { problems, rules }: Policy, vocabulary?: Vocabulary): Problem[] {
  const found = rules.length > 0 ? checkRules(rules, vocabulary ?? vocabularyOf(project)) : [];
  return [...problems, ...found, ...idleLabels(project), ...strayFiles(project)];
}

/** Beside the folder of policies, or in one whose name is nearly its own. */
function strayFiles({ root, config: { policyFolder } }: Project): Problem[] {
  const isMeant = (name: string) => name === "policy" || nearName(name, [policyFolder]) !== undefined;
  const real = (folder: string) => orNone(() => [Deno.realPathSync(resolve(root, folder))])[0];
  return [".", ...orNone(() => filesIn(root, ".", /./)).filter(isMeant)]
    .filter((folder) => real(folder) !== real(policyFolder))
    .flatMap((folder) => orNone(() => filesIn(root, folder, /\.cedar$/i)))
    .map((file) => ({
      severity: "warning",
      code: "policy",
      message: `No command reads ${file}`,
      hint: `Move it to ${policyFolder}/`,
      file,
    }));
}
