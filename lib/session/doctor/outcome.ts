import type { Code, Diagnostic } from "../../base/diagnostic.ts";

/** Of looking at one part of a project. An error among the findings is a fault, and each has its fix as a hint. */
export interface Outcome {
  readonly summary: string;
  readonly findings: readonly Diagnostic[];
}

export function fault(code: Code, message: string, hint: string): Diagnostic {
  return { severity: "error", code, message, hint };
}

export function note(code: Code, message: string, hint: string): Diagnostic {
  return { severity: "warning", code, message, hint };
}
