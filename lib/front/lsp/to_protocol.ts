import * as lsp from "vscode-languageserver-protocol";
import { type Diagnostic, withHint } from "../../base/diagnostic.ts";
import type { File } from "./file.ts";

const SEVERITIES = {
  error: lsp.DiagnosticSeverity.Error,
  warning: lsp.DiagnosticSeverity.Warning,
  hint: lsp.DiagnosticSeverity.Hint,
} as const;

export function toProtocol(file: File, { severity, code, message, hint, location }: Diagnostic): lsp.Diagnostic {
  return {
    range: file.range(location?.span ?? { start: 0, end: 0 }),
    severity: SEVERITIES[severity],
    code,
    source: "symbi",
    message: withHint({ message, hint }, "\n"),
    tags: code === "unused" || code === "unreachable" ? [lsp.DiagnosticTag.Unnecessary] : undefined,
  };
}
