import assert from "node:assert/strict";
import * as fc from "fast-check";
import { check } from "../../lib/analysis/check.ts";
import { Document } from "../../lib/analysis/document.ts";
import { toRecord } from "../../lib/base/record.ts";
import { Source } from "../../lib/base/source.ts";
import { parse } from "../../lib/syntax/parse.ts";
import { files, runs, tokenSoup } from "../support/arbitrary.ts";

Deno.test("after any edits, the diagnostics are those of a fresh analysis, and the syntax errors those of one parse", () => {
  const typed = fc.oneof(
    fc.constantFrom("", "\n", "{", "}", "(", '"', '"""', "`", "${", "/*", "*/", "\nfunction g() {}\n", "\nlet b ="),
    tokenSoup.map((text) => text.slice(0, 20)),
  );
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(12), typed), { minLength: 1, maxLength: 8 });
  fc.assert(
    fc.property(files, edits, (text, edits) => {
      let document = new Document(new Source("test", text));
      for (const [place, removed, inserted] of edits) {
        check(document);
        const at = place % (text.length + 1);
        text = text.slice(0, at) + inserted + text.slice(at + removed);
        const source = new Source("test", text);
        document = new Document(source, document);
        assert.deepEqual(check(document), check(new Document(source)));

        const whole = parse(source);
        const errors = check(document).filter(({ code, message }) =>
          code === "syntax" && !/^Duplicate parameter|outside a loop|^Cannot leave/.test(message)
        );
        if (whole.diagnostics.length < 50) assert.deepEqual(errors.map(toRecord), whole.diagnostics.map(toRecord));
      }
    }),
    runs(300),
  );
});

Deno.test("an edit parses only the unit that it touches", () => {
  const text = (middle: string) => new Source("test", `function a() {}\nfunction b() {${middle}}\nfunction c() {}\n`);
  const before = new Document(text(""));
  const after = new Document(text("\n1 +"), before);
  assert.deepEqual(after.parts.map(({ unit }, i) => unit === before.parts[i].unit), [true, false, true]);
});
