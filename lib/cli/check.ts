import { check } from "../analysis/check.ts";
import { asFailure } from "../eval/failures.ts";
import type { Project } from "../project/project.ts";
import { readSource } from "../project/reading.ts";
import { type Diagnostic, isError } from "../syntax/diagnostic.ts";
import { parse } from "../syntax/parse.ts";
import { placeOf } from "../syntax/record.ts";
import { renderDiagnostic } from "../syntax/render.ts";
import { counted } from "../syntax/text.ts";
import type { Outputs } from "../terminal/output.ts";
import { sourceFiles } from "./source_files.ts";

interface Finding {
  readonly file: string;
  readonly diagnostic: Diagnostic;
}

/** Gives whether there is no error. A path that cannot be read is one, and the others are still checked. */
export function checkPaths(project: Project, paths: readonly string[], json: boolean, { stdout }: Outputs): boolean {
  const findings: Finding[] = [];
  const attempt = <T>(file: string, operation: () => T[]): T[] => {
    try {
      return operation();
    } catch (thrown) {
      findings.push({ file, diagnostic: asFailure(thrown) });
      return [];
    }
  };
  const files = new Set(paths.flatMap((path) => attempt(path, () => sourceFiles(path))));
  for (const file of files) {
    const diagnostics = attempt(file, () => check(parse(readSource(file)), project.config.allowedCapabilities));
    for (const diagnostic of diagnostics) findings.push({ file, diagnostic });
  }

  const errors = findings.filter(({ diagnostic }) => isError(diagnostic)).length;
  if (json) stdout.writeLine(JSON.stringify(findings.map(toJson), null, 2));
  else {
    for (const { diagnostic } of findings) stdout.writeLine(`${renderDiagnostic(diagnostic, stdout.paint)}\n`);
    const warnings = counted(findings.length - errors, "warning");
    stdout.writeLine(`Checked ${counted(files.size, "file")}: ${counted(errors, "error")}, ${warnings}`);
  }
  return errors === 0;
}

function toJson({ file, diagnostic: { location, severity, code, message } }: Finding): object {
  return { ...location ? placeOf(location) : { file, line: 1, column: 1 }, severity, code, message };
}
