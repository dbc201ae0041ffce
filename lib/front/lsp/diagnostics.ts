import * as lsp from "vscode-languageserver-protocol";
import { check } from "../../analysis/check.ts";
import type { Context } from "../../analysis/checks/context.ts";
import type { Diagnostic } from "../../base/diagnostic.ts";
import type { File } from "./file.ts";

const SEVERITIES = {
  error: lsp.DiagnosticSeverity.Error,
  warning: lsp.DiagnosticSeverity.Warning,
  hint: lsp.DiagnosticSeverity.Hint,
} as const;

export function diagnosticsOf(file: File, context: Context): lsp.Diagnostic[] {
  return check(file.document, context).map((diagnostic) => toProtocol(file, diagnostic));
}

export function quickFixes(file: File, range: lsp.Range, context: Context): lsp.CodeAction[] {
  const [start, end] = [file.text.offsetAt(range.start), file.text.offsetAt(range.end)];
  return check(file.document, context).flatMap((diagnostic) => {
    const { fix, location } = diagnostic;
    if (!fix || !location || location.span.start > end || location.span.end < start) return [];
    const diagnostics = [toProtocol(file, diagnostic)];
    return { title: fix.title, kind: lsp.CodeActionKind.QuickFix, diagnostics, edit: file.workspaceEdit(fix.edits) };
  });
}

export function toProtocol(file: File, { severity, code, message, hint, location }: Diagnostic): lsp.Diagnostic {
  return {
    range: file.range(location?.span ?? { start: 0, end: 0 }),
    severity: SEVERITIES[severity],
    code,
    source: "symbi",
    message: hint ? `${message}\n${hint}` : message,
    tags: code === "unused" || code === "unreachable" ? [lsp.DiagnosticTag.Unnecessary] : undefined,
  };
}
