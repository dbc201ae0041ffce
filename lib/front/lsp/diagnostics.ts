import * as lsp from "vscode-languageserver-protocol";
import { check } from "../../analysis/check.ts";
import type { Diagnostic } from "../../base/diagnostic.ts";
import type { Client } from "./client.ts";
import type { File } from "./file.ts";
import { toProtocol } from "./to_protocol.ts";
import type { Workspace } from "./workspace.ts";

export function diagnosticsOf(file: File, workspace: Workspace): lsp.Diagnostic[] {
  return check(file.document, workspace.context).map((diagnostic) => withRelated(file, diagnostic, workspace));
}

export function quickFixes(file: File, range: lsp.Range, workspace: Workspace, client: Client): lsp.CodeAction[] {
  const [start, end] = [file.text.offsetAt(range.start), file.text.offsetAt(range.end)];
  return check(file.document, workspace.context).flatMap((diagnostic) => {
    const { fix, location } = diagnostic;
    if (!fix || !location || location.span.start > end || location.span.end < start) return [];
    return {
      title: fix.title,
      kind: lsp.CodeActionKind.QuickFix,
      diagnostics: [client.diagnostic(withRelated(file, diagnostic, workspace))],
      edit: client.edit([file.edit(fix.edits)]),
    };
  });
}

function withRelated(file: File, diagnostic: Diagnostic, workspace: Workspace): lsp.Diagnostic {
  const relatedInformation = diagnostic.related?.map(({ message, location }) => ({
    message,
    location: workspace.locate(location),
  }));
  return { ...toProtocol(file, diagnostic), relatedInformation };
}
