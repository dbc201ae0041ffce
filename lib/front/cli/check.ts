import { relative, resolve } from "node:path";
import { check } from "../../analysis/check.ts";
import { clashes } from "../../analysis/clashes.ts";
import { Modules } from "../../analysis/modules.ts";
import { Failure, isError } from "../../base/diagnostic.ts";
import { placeOf, toRecord } from "../../base/record.ts";
import { renderDiagnostic } from "../../base/render.ts";
import { cite, counted } from "../../base/text.ts";
import { importableFiles } from "../../bridge/importing.ts";
import { asFailure } from "../../eval/tasks/faults.ts";
import { agentSources, isAgentFile } from "../../project/agent_files.ts";
import { contextOf } from "../../project/context.ts";
import { isWithin } from "../../project/paths.ts";
import { readFileLabels } from "../../project/policy/labels.ts";
import type { Project } from "../../project/project.ts";
import { onFile, readSource } from "../../project/reading.ts";
import { sourceFiles } from "../../project/source_files.ts";
import { indexTools } from "../../project/tool_index.ts";
import type { Finding } from "../../session/problems.ts";
import { parse } from "../../syntax/parse.ts";
import type { Outputs } from "../terminal/output.ts";

/** Gives whether there is no error. A path that cannot be read is one, and the others are still checked. */
export async function checkPaths(
  project: Project,
  paths: readonly string[],
  { json, portability }: { json?: boolean; portability?: boolean },
  { stdout }: Outputs,
): Promise<boolean> {
  const findings: Finding[] = [];
  const attempt = <T>(file: string, operation: () => T[]): T[] => {
    try {
      return operation();
    } catch (thrown) {
      findings.push({ file, diagnostic: asFailure(thrown) });
      return [];
    }
  };
  const isRoot = (path: string) => resolve(path) === project.root;
  const policies = paths.filter((path) =>
    isWithin(resolve(project.root, project.config.policyFolder), path) && !isRoot(path)
  );
  const sources = paths.filter((path) => !policies.includes(path));
  const files = new Set(sources.flatMap((path) => attempt(path, () => sourceFiles(path))));
  for (const path of policies) attempt(path, () => [onFile("read", path, () => Deno.statSync(path))]);
  const policyFiles = paths.some(isRoot) || policies.length > 0
    ? await checkPolicy(project, paths.some(isRoot) ? undefined : policies, findings)
    : 0;
  if (paths.some(isRoot)) findings.push(...(await import("../../session/problems.ts")).toolFindings(project));
  const context = { ...contextOf(project, indexTools(project)), portability };
  const modules = new Modules(importableFiles(project, readFileLabels(project)));
  for (const file of files) {
    const diagnostics = attempt(file, () => {
      if (!/\.(?:cedar|toml)$/i.test(file)) return check(modules.open(readSource(file)), context);
      throw new Failure(
        "file",
        `${cite(file)} is not a source file`,
        "symbi check . checks policies and manifests too",
      );
    });
    for (const diagnostic of diagnostics) findings.push({ file, diagnostic });
  }
  const shared = new Set([...files].filter((file) => isAgentFile(project, file)).map((file) => resolve(file)));
  const neighbours = shared.size > 0 ? agentSources(project, true) : [];
  for (const diagnostic of neighbours.length > 1 ? clashes(neighbours.map((source) => parse(source))) : []) {
    const file = diagnostic.location.source.name;
    if (shared.has(resolve(project.root, file))) findings.push({ file, diagnostic });
  }

  const errors = findings.filter(({ diagnostic }) => isError(diagnostic)).length;
  if (json) stdout.writeJson(findings.map(toJson));
  else {
    for (const { diagnostic } of findings) stdout.writeLine(`${renderDiagnostic(diagnostic, stdout.paint)}\n`);
    const { warning = [], hint = [] } = Object.groupBy(findings, ({ diagnostic }) => diagnostic.severity);
    const totals = [
      counted(errors, "error"),
      counted(warning.length, "warning"),
      ...hint.length > 0 ? [counted(hint.length, "hint")] : [],
    ];
    stdout.writeLine(`Checked ${counted(files.size + policyFiles, "file")}: ${totals.join(", ")}`);
  }
  return errors === 0;
}

/** Adds what is wrong in the policy, or in some of its files and folders. Gives how many files that is. */
async function checkPolicy(
  project: Project,
  only: readonly string[] | undefined,
  findings: Finding[],
): Promise<number> {
  const [{ readPolicy }, { problemsOf }] = await Promise.all([
    import("../../project/policy/policy.ts"),
    import("../../project/policy/review.ts"),
  ]);
  const policy = await readPolicy(project);
  const isWanted = (file: string) => only?.some((path) => isWithin(path, file)) ?? true;
  for (const diagnostic of problemsOf(project, policy).filter(({ file }) => isWanted(file))) {
    findings.push({ file: relative(project.root, resolve(project.root, diagnostic.file)), diagnostic });
  }
  return policy.files.filter(({ name }) => isWanted(name)).length;
}

function toJson({ file, diagnostic }: Finding): object {
  const { location, severity, code, message } = diagnostic;
  const { related } = toRecord(diagnostic);
  return { ...location ? placeOf(location) : { file, line: 1, column: 1 }, severity, code, message, related };
}
