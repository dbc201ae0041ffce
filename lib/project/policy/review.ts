/** All that can be said of a project's policy without running anything. `symbi check` and editors both say this. */

import { join, resolve } from "node:path";
import { nearName, suggest } from "../../base/suggest.ts";
import { cite } from "../../base/text.ts";
import type { Project } from "../project.ts";
import { entryAt, filesIn, orNone } from "../reading.ts";
import { indexTools } from "../tool_index.ts";
import { checkRules } from "./check.ts";
import { declaredIn, projectCode } from "./declared.ts";
import type { Policy, Problem } from "./policy.ts";
import { Vocabulary } from "./vocabulary.ts";

export function vocabularyOf(project: Project): Vocabulary {
  return new Vocabulary(project.config, indexTools(project), declaredIn(projectCode(project)));
}

export function problemsOf(project: Project, { problems, rules }: Policy, vocabulary?: Vocabulary): Problem[] {
  const found = rules.length > 0 ? checkRules(rules, vocabulary ?? vocabularyOf(project)) : [];
  return [...problems, ...found, ...strayFiles(project), ...idleLabels(project)];
}

function warning(file: string, message: string, hint?: string): Problem {
  return { severity: "warning", code: "policy", message, hint, file };
}

/** Beside the folder of policies, or in one whose name is nearly its own. */
function strayFiles({ root, config: { policyFolder } }: Project): Problem[] {
  const isMeant = (name: string) => name === "policy" || nearName(name, [policyFolder]) !== undefined;
  const real = (folder: string) => orNone(() => [Deno.realPathSync(resolve(root, folder))])[0];
  return [".", ...orNone(() => filesIn(root, ".", /./)).filter(isMeant)]
    .filter((folder) => real(folder) !== real(policyFolder))
    .flatMap((folder) => orNone(() => filesIn(root, folder, /\.cedar$/i)))
    .map((file) => warning(file, `No command reads ${file}`, `Move it to ${policyFolder}/`));
}

/** A pattern whose first folder is not there labels nothing. */
function idleLabels({ root, config, configFile = "" }: Project): Problem[] {
  return [...config.labels].flatMap(([label, patterns]) =>
    patterns.flatMap((pattern) => {
      const [, folder] = /^\/?([^*?[!/]+)\/./.exec(pattern) ?? [];
      if (!folder || orNone(() => [entryAt(join(root, folder))])[0]) return [];
      const message = `The label ${cite(label)} is on no file by ${cite(pattern)}: there is no folder ${cite(folder)}`;
      return warning(configFile, message, suggest(folder, orNone(() => filesIn(root, ".", /./))));
    })
  );
}
