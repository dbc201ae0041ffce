import * as fc from "fast-check";
import { complete } from "../../lib/lsp/completion.ts";
import { diagnosticsOf } from "../../lib/lsp/diagnostics.ts";
import { File } from "../../lib/lsp/file.ts";
import { formatting } from "../../lib/lsp/formatting.ts";
import { hover } from "../../lib/lsp/hover.ts";
import { definition, references } from "../../lib/lsp/navigation.ts";
import { documentSymbols, foldingRanges } from "../../lib/lsp/outline.ts";
import { semanticTokens } from "../../lib/lsp/semantic_tokens.ts";
import { signatureHelp } from "../../lib/lsp/signature_help.ts";
import { Workspace } from "../../lib/lsp/workspace.ts";
import assert from "node:assert/strict";
import { files, runs, tokenSoup } from "../support/arbitrary.ts";

Deno.test("no feature fails, wherever the cursor is in whatever text", () => {
  const halfTyped = fc.tuple(files, fc.nat(), fc.nat(40)).map(([text, at, gone]) =>
    text.slice(0, at % text.length) + text.slice(at % text.length + gone)
  );
  const workspace = new Workspace(assert.fail);
  fc.assert(
    fc.property(fc.oneof(halfTyped, tokenSoup), fc.array(fc.nat(), { maxLength: 6 }), (text, places) => {
      const file = new File("untitled:a", text);
      for (const feature of [documentSymbols, foldingRanges, formatting, diagnosticsOf]) feature(file, workspace);
      assert(semanticTokens(file).data.every((number) => number >= 0));
      for (const offset of [text.length, ...places.map((place) => place % (text.length + 1))]) {
        for (const feature of [hover, definition, signatureHelp, complete]) feature(file, offset, workspace, true);
        references(file, offset, true);
      }
    }),
    runs(200),
  );
});
