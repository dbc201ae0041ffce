/** `symbi policy matrix` and `symbi policy schema`. */

import { Failure, isError } from "../../base/diagnostic.ts";
import { renderDiagnostic } from "../../base/render.ts";
import { alignColumns } from "../../base/style.ts";
import { suggest } from "../../base/suggest.ts";
import { cite, printable } from "../../base/text.ts";
import { projectCode } from "../../project/policy/declared.ts";
import { type Surface, SURFACES } from "../../project/policy/files.ts";
import { callersIn, standingsOf } from "../../project/policy/matrix.ts";
import { type Problem, readPolicy } from "../../project/policy/policy.ts";
import { problemsOf, vocabularyOf } from "../../project/policy/review.ts";
import type { Rule } from "../../project/policy/rules.ts";
import { schemaOf } from "../../project/policy/schema.ts";
import type { Vocabulary } from "../../project/policy/vocabulary.ts";
import type { Project } from "../../project/project.ts";
import type { Output, Outputs } from "../terminal/output.ts";
import { UsageError } from "./command.ts";

export function schema(project: Project, stdout: Output): void {
  stdout.writeLine(schemaOf(vocabularyOf(project)));
}

/** The rules that apply under the option `--under`. Says so if that leaves some out. */
export async function rulesUnder(
  project: Project,
  vocabulary: Vocabulary,
  { under }: { under?: string },
  stderr: Output,
): Promise<{ rules: Rule[]; errors: Problem[] }> {
  if (under !== undefined && !SURFACES.includes(under as Surface)) {
    throw new UsageError(`--under takes run or http-input, not ${cite(under)}`, suggest(under, SURFACES));
  }
  const policy = await readPolicy(project);
  const applies = ({ surface }: { surface?: Surface }) => !surface || surface === under;
  for (const surface of new Set(under ? [] : policy.rules.flatMap(({ surface }) => surface ?? []))) {
    const message =
      `The rules of ${project.config.policyFolder}/${surface}/ are left out. Add --under ${surface} for them`;
    stderr.writeLine(renderDiagnostic({ severity: "hint", code: "policy", message }, stderr.paint));
  }
  return {
    rules: policy.rules.filter(applies),
    errors: problemsOf(project, policy, vocabulary).filter(applies).filter(isError),
  };
}

/** Gives whether the policy can be used. */
export async function matrix(
  project: Project,
  options: { under?: string },
  { stdout, stderr }: Outputs,
): Promise<boolean> {
  const code = projectCode(project);
  const vocabulary = vocabularyOf(project, code);
  const { rules, errors } = await rulesUnder(project, vocabulary, options, stderr);
  const requests = vocabulary.requests.filter(({ tool }) => tool);
  if (requests.length === 0) {
    throw new Failure(
      "tool",
      "The project has no tools",
      `Describe one in ${project.config.toolFolder}/NAME.clad.toml`,
    );
  }
  const callers = callersIn(code);
  const columns = callers.map((caller) => standingsOf(caller, rules, vocabulary));
  // Conditions are long, and many cells share one.
  const notes = new Map<string, number>();
  const rows = requests.map((request) => [
    request.tool!.name,
    ...columns.map((standingWith) => {
      const standing = errors.length > 0 ? "never" : standingWith(request);
      if (standing === "never" || standing.length === 0) return standing === "never" ? standing : "always";
      return `if [${notes.getOrInsert(standing.join("\n    "), notes.size + 1)}]`;
    }),
  ]);
  const lines = [
    ...alignColumns([["", ...callers.map(({ name }) => name)], ...rows]),
    ...notes.size > 0 ? ["", ...Array.from(notes, ([text, number]) => `[${number}] ${text}`)] : [],
  ];
  stdout.writeLine(printable(lines.join("\n")));
  for (const error of errors) stderr.writeLine(renderDiagnostic(error, stderr.paint));
  return errors.length === 0;
}
