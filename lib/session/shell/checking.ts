/** Checking drafts, in the project that they would make. */

import { isSourcePath } from "../../analysis/modules.ts";
import type { Diagnostic } from "../../base/diagnostic.ts";
import { Source } from "../../base/source.ts";
import { draftAt } from "../../project/drafts.ts";
import type { Project } from "../../project/project.ts";
import { parse } from "../../syntax/parse.ts";
import { isDeclaration, isLet, type Item } from "../../syntax/tree.ts";
import { walk } from "../../syntax/walk.ts";
import { agentFindings, clashFindings, type Finding, policyFindings, toolFindings } from "../problems.ts";
import { type Draft, withDrafts } from "./drafts.ts";

/** All that is wrong in them, and whatever they would break elsewhere. */
export async function checkDrafts(project: Project, drafts: readonly Draft[]): Promise<Diagnostic[]> {
  const keyOf = ({ file, diagnostic }: Finding) => `${file} ${diagnostic.message}`;
  const known = new Set((await findingsIn(project)).map(keyOf));
  const proposed = withDrafts(project, drafts);
  const found = (await findingsIn(proposed)).flatMap((finding): Diagnostic | [] => {
    const { file, diagnostic, diagnostic: { severity, code, message } } = finding;
    if (draftAt(proposed, file) !== undefined) return diagnostic;
    // The line may be one that the model must not see.
    return known.has(keyOf(finding)) ? [] : { severity, code, message: `With this change, in ${file}: ${message}` };
  });
  return [...drafts.flatMap(statementsIn), ...found].filter(({ severity }) => severity !== "hint");
}

/** Some warnings allow for a host, or for a later input. A draft must run as it stands. */
async function findingsIn(project: Project): Promise<Finding[]> {
  const asError = ({ file, diagnostic: { code, message, hint, location } }: Finding): Finding => ({
    file,
    diagnostic: { severity: "error", code, message, hint, location },
  });
  return [
    ...agentFindings(project).map((each) =>
      ["undefined", "capability"].includes(each.diagnostic.code) ? asError(each) : each
    ),
    ...clashFindings(project).map(asError),
    ...toolFindings(project),
    ...await policyFindings(project),
  ];
}

/** What stands at top level would run with the operator's rights as soon as the file was loaded. */
function statementsIn({ path, text }: Draft): Diagnostic[] {
  if (!isSourcePath(path)) return [];
  const { source, items, status } = parse(new Source(path, text));
  if (status !== "complete") return [];
  const fault = (message: string, span = { start: 0, end: 0 }): Diagnostic => ({
    severity: "error",
    code: "registration",
    message,
    location: { source, span },
  });
  if (items.length === 0) return [fault("The draft declares nothing")];
  return items.filter((item) => !isDeclaration(item) && !(isLet(item) && isInert(item)))
    .map((item) => fault("A draft may only declare things, and this would run when the file is loaded", item));
}

function isInert(item: Item): boolean {
  let acts = false;
  walk([item], ({ kind }) => void (acts ||= kind === "call" || kind === "secret"));
  return !acts;
}
