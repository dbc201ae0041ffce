import * as fc from "fast-check";
import assert from "node:assert/strict";
import { TextDocument } from "vscode-languageserver-textdocument";
import { Source } from "../../lib/base/source.ts";
import { complete } from "../../lib/front/lsp/completion.ts";
import { diagnosticsOf } from "../../lib/front/lsp/diagnostics.ts";
import { File } from "../../lib/front/lsp/file.ts";
import { formatting } from "../../lib/front/lsp/formatting.ts";
import { hover } from "../../lib/front/lsp/hover.ts";
import { definition, references } from "../../lib/front/lsp/navigation.ts";
import { documentSymbols, foldingRanges } from "../../lib/front/lsp/outline.ts";
import { semanticTokens } from "../../lib/front/lsp/semantic_tokens.ts";
import { signatureHelp } from "../../lib/front/lsp/signature_help.ts";
import { Workspace } from "../../lib/front/lsp/workspace.ts";
import { format } from "../../lib/syntax/format/format.ts";
import { parse } from "../../lib/syntax/parse.ts";
import { files, runs, tokenSoup } from "../support/arbitrary.ts";

Deno.test("no feature fails, wherever the cursor is in whatever text", () => {
  const halfTyped = fc.tuple(files, fc.nat(), fc.nat(40)).map(([text, at, gone]) =>
    text.slice(0, at % text.length) + text.slice(at % text.length + gone)
  );
  const workspace = new Workspace(assert.fail);
  fc.assert(
    fc.property(fc.oneof(halfTyped, tokenSoup), fc.array(fc.nat(), { maxLength: 6 }), (text, places) => {
      workspace.didOpen({ uri: "untitled:a", languageId: "symbi", version: 0, text });
      const file = workspace.open.get("untitled:a")!;
      for (const feature of [documentSymbols, foldingRanges, formatting, diagnosticsOf]) feature(file, workspace);
      assert(semanticTokens(file).data.every((number) => number >= 0));
      for (const offset of [text.length, ...places.map((place) => place % (text.length + 1))]) {
        for (const feature of [hover, definition, signatureHelp, complete]) feature(file, offset, workspace);
        references(file, offset, workspace, true);
      }
    }),
    runs(200),
  );
});

Deno.test("the editor formats as the command does", () => {
  const gap = fc.constantFrom("\n", "\n\n\n", "\r\n \r\n", ";\n", " # a\n\n", "\n\n  // a\n", "\n/* a */\n\n");
  const many = Array.from({ length: 5000 }, (_, i) => `let a${i}=1${"\n".repeat(1 + i % 3)}`).join("");
  fc.assert(
    fc.property(fc.tuple(gap, files, gap, files, gap).map((pieces) => pieces.join("")), (text) => {
      const file = new File("untitled:a", text);
      const source = new Source("", text);
      const expected = parse(source).status === "complete" ? format(source) : text;
      assert.equal(TextDocument.applyEdits(file.text, formatting(file)), expected);
    }),
    { ...runs(200), examples: [[many]] },
  );
});
