/** `symbi doctor`. */

import { type Diagnostic, isError } from "../../base/diagnostic.ts";
import { renderDiagnostic } from "../../base/render.ts";
import { counted, printable } from "../../base/text.ts";
import type { Project } from "../../project/project.ts";
import { examine } from "../../session/doctor/examine.ts";
import type { Output } from "../terminal/output.ts";

/** Gives whether there is no fault. */
export async function doctor(open: () => Promise<Project>, ping: boolean, stdout: Output): Promise<boolean> {
  const { paint } = stdout;
  const all: Diagnostic[] = [];
  for await (const { subject, summary, findings } of examine(open, ping)) {
    const verdict = findings.some(isError)
      ? paint("red", "FAULT")
      : findings.length > 0
      ? paint("yellow", "note ")
      : paint("green", "ok   ");
    stdout.writeLine(`${verdict}  ${subject.padEnd(13)}  ${printable(summary)}`.trimEnd());
    for (const finding of findings) stdout.writeLine(renderDiagnostic(finding, paint).replace(/^/gm, "       "));
    all.push(...findings);
  }
  const faults = all.filter(isError).length;
  stdout.writeLine(`\n${faults > 0 ? counted(faults, "fault") : "No faults"}`);
  return faults === 0;
}
