import assert from "node:assert/strict";
import * as fc from "fast-check";
import { check } from "../../lib/analysis/check.ts";
import { Document } from "../../lib/analysis/document.ts";
import { renderDiagnostic } from "../../lib/base/render.ts";
import { Source } from "../../lib/base/source.ts";
import { parse } from "../../lib/syntax/parse.ts";
import { programs, runs, tokenSoup } from "../support/arbitrary.ts";

const read = (text: string) => parse(new Source("test", text));

const CANONICAL = `// A file in the canonical dialect.
metadata { version = "1.0", tags: ["a", "b"] }
type Ticket = { id: int, notes: Array<Map<String, String>>, owner: String? }
memory notes { store markdown path "data" retention 90d }
webhook alerts { path "/hook" secret vault://hooks/alerts filter { json_path "$.kind" equals "page" } }
schedule nightly { cron: "0 2 * * *", agent: "triage" }
agent triage(ticket: Ticket) -> Report {
  capabilities = [read, "analysis"]
  policy careful {
    allow: read(ticket) if not ticket.closed
    deny: write(any)
    require: { approval: true }
    audit: all_operations
  }
  with memory = "ephemeral", timeout = 30.seconds {
    found = search(ticket.notes, limit: 3); # a named argument
    try { return Report { found: found.map(x => x.id), key: $API_KEY }; }
    catch (Timeout e) { return error(e.message); }
  }
}
`;

Deno.test("the canonical dialect parses, and comments are kept", () => {
  const { status, items, comments, source } = read(CANONICAL);
  assert.equal(status, "complete");
  assert.deepEqual(items.map(({ kind }) => kind), ["section", "struct", "section", "section", "section", "agent"]);
  assert.deepEqual(comments.map((span) => source.slice(span)), [
    "// A file in the canonical dialect.",
    "# a named argument",
  ]);
});

Deno.test("a file that is cut off after any line is incomplete, not invalid", () => {
  for (const { index } of CANONICAL.matchAll(/\n/g)) {
    assert.notEqual(read(CANONICAL.slice(0, index)).status, "invalid", CANONICAL.slice(0, index));
  }
  for (const text of ["f(", "1 +", '"a', "/* a", "let x =", "if a", "function f()", "try { }", "a."]) {
    assert.equal(read(text).status, "incomplete", text);
  }
  for (const text of ["f(1 2", ")", "let = {", "1 + * ("]) assert.equal(read(text).status, "invalid", text);
});

Deno.test("line ends and a byte-order mark change nothing", () => {
  const shape = (text: string) =>
    JSON.stringify(read(text).items, (key, value) => /^(start|end|ticks)$/.test(key) ? 0 : value);
  for (const variant of [`\uFEFF${CANONICAL}`, CANONICAL.replaceAll("\n", "\r\n"), CANONICAL.replaceAll("\n", "\r")]) {
    assert.equal(shape(variant), shape(CANONICAL));
  }
});

Deno.test("recovery finds each error, and keeps what surrounds it", () => {
  const { items, diagnostics, source } = read("function a() {\n  let = 1\n  f(2 3)\n  ok()\n}\nlet b = ]\nagent C {}");
  assert.deepEqual(diagnostics.map(({ location }) => source.position(location!.span.start).line), [2, 3, 6]);
  assert.deepEqual(items.map(({ kind }) => kind), ["function", "agent"]);
});

Deno.test("nesting is limited, however it is made", () => {
  assert.equal(read(`${"[".repeat(199)}1${"]".repeat(199)}`).status, "complete");
  for (const piece of ["(", "[", "{a: ", "if a {", "-", "x => ", "a = ", "a ? b : ", "f(", "a.b()."]) {
    assert.equal(read(`${piece.repeat(100_000)}x`).diagnostics[0].code, "limit", piece);
  }
  assert.equal(read(`${"1 + ".repeat(100_000)}1`).status, "complete");
});

const edited = fc.tuple(fc.nat(CANONICAL.length), fc.nat(20), tokenSoup)
  .map(([at, cut, text]) => CANONICAL.slice(0, at) + text.slice(0, 8) + CANONICAL.slice(at + cut));

Deno.test("no text crashes the parser, the checker or the renderer", () => {
  fc.assert(
    fc.property(fc.oneof(fc.string({ unit: "binary" }), tokenSoup, edited), (text) => {
      const program = read(text);
      assert.equal(program.status === "complete", program.diagnostics.length === 0);
      for (const diagnostic of check(new Document(program.source))) {
        const { start, end } = diagnostic.location!.span;
        assert(0 <= start && start <= end && end <= text.length);
        assert.doesNotMatch(renderDiagnostic(diagnostic), /(?![\n\t])\p{Cc}/u);
      }
    }),
    runs(3000),
  );
});

Deno.test("generated programs parse", () => {
  fc.assert(
    fc.property(programs(fc.constantFrom("a", "B", "名"), fc.constant('"s"')), (body) => {
      assert.deepEqual(read(`function main() ${body}`).diagnostics.map(({ message }) => message), []);
    }),
    runs(300),
  );
});

Deno.test('the ">" of a type may touch the "=" after it', () => {
  const text = "let x: list<integer>= []";
  const { items: [item], diagnostics } = parse(new Source("test", text));
  assert.deepEqual(diagnostics, []);
  assert(item.kind === "let");
  assert.equal(text.slice(item.type!.start, item.type!.end), "list<integer>");
  assert.equal(parse(new Source("test", "let x: list<list<integer>= []")).status, "invalid");
});
