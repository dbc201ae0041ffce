/** `symbi policy matrix` and `symbi policy schema`. */

import { Failure } from "../../base/diagnostic.ts";
import { renderDiagnostic } from "../../base/render.ts";
import { alignColumns } from "../../base/style.ts";
import { suggest } from "../../base/suggest.ts";
import { cite, printable } from "../../base/text.ts";
import { type Surface, SURFACES } from "../../project/policy/files.ts";
import { vocabularyOf } from "../../project/policy/review.ts";
import { schemaOf } from "../../project/policy/schema.ts";
import { type RulesInForce, rulesOn, tableOf } from "../../project/policy/table.ts";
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
): Promise<RulesInForce> {
  const inForce = await rulesOn(project, vocabulary, surfaceNamed(under));
  if (!under) tellOfLeftOut(project, inForce.surfaces, stderr);
  return inForce;
}

function surfaceNamed(under: string | undefined): Surface | undefined {
  if (under === undefined || SURFACES.includes(under as Surface)) return under as Surface | undefined;
  throw new UsageError(`--under takes run or http-input, not ${cite(under)}`, suggest(under, SURFACES));
}

function tellOfLeftOut({ config: { policyFolder } }: Project, surfaces: readonly Surface[], stderr: Output): void {
  for (const surface of surfaces) {
    const message = `The rules of ${policyFolder}/${surface}/ are left out. Add --under ${surface} for them`;
    stderr.writeLine(renderDiagnostic({ severity: "hint", code: "policy", message }, stderr.paint));
  }
}

/** Gives whether the policy can be used. */
export async function matrix(
  project: Project,
  options: { under?: string },
  { stdout, stderr }: Outputs,
): Promise<boolean> {
  const { agents, tools, errors, surfaces } = await tableOf(project, surfaceNamed(options.under));
  if (!options.under) tellOfLeftOut(project, surfaces, stderr);
  if (tools.length === 0) {
    throw new Failure(
      "tool",
      "The project has no tools",
      `Describe one in ${project.config.toolFolder}/NAME.clad.toml`,
    );
  }
  // Conditions are long, and many cells share one.
  const notes = new Map<string, number>();
  const rows = tools.map(({ name, standings }) => [
    name,
    ...standings.map((standing) => {
      if (standing === "never" || standing.length === 0) return standing === "never" ? standing : "always";
      return `if [${notes.getOrInsert(standing.join("\n    "), notes.size + 1)}]`;
    }),
  ]);
  const lines = [
    ...alignColumns([["", ...agents], ...rows]),
    ...notes.size > 0 ? ["", ...Array.from(notes, ([text, number]) => `[${number}] ${text}`)] : [],
  ];
  stdout.writeLine(printable(lines.join("\n")));
  for (const error of errors) stderr.writeLine(renderDiagnostic(error, stderr.paint));
  return errors.length === 0;
}
