import { check as checkDocument } from "../../analysis/check.ts";
import { Document } from "../../analysis/document.ts";
import { type DiagnosticRecord, type Place, placeOf, toRecord } from "../../base/record.ts";
import { Source } from "../../base/source.ts";
import { parse as parseSource } from "../../syntax/parse.ts";
import { namesLetBy } from "../../syntax/tree.ts";

/** Options for {@linkcode parse} and {@linkcode check}. */
export interface SourceOptions {
  /** What diagnostics call the text. The default is `<input>`. */
  readonly file?: string;
}

/** Something that a program declares at its top level, with the place of its name. */
export interface Declaration extends Place {
  /** Later releases may add kinds. A `type` is a struct, an enum or an alias. */
  readonly kind: "agent" | "behavior" | "function" | "type" | "variable";
  /** The declared name. */
  readonly name: string;
}

/** What {@linkcode parse} finds. */
export interface Parsed {
  /** `incomplete` when the only thing wrong is that the text stops too soon, so that a prompt should ask for more. */
  readonly status: "complete" | "incomplete" | "invalid";
  /** Every declaration that could be read, even from broken text. */
  readonly declarations: readonly Declaration[];
  /** The syntax errors, in order. */
  readonly diagnostics: readonly DiagnosticRecord[];
}

const KINDS = {
  agent: "agent",
  behavior: "behavior",
  function: "function",
  struct: "type",
  alias: "type",
  enum: "type",
} as const;

/**
 * Reads a program in either dialect. It runs nothing, needs no permission, and does not throw on bad text.
 *
 * @example Tell whether more lines are needed
 * ```ts
 * import assert from "node:assert/strict";
 *
 * assert.equal(parse("function f() {").status, "incomplete");
 * assert.equal(parse("agent Greeter {}").declarations[0].name, "Greeter");
 * ```
 */
export function parse(text: string, options: SourceOptions = {}): Parsed {
  const source = sourceOf(text, options);
  const { status, items, diagnostics } = parseSource(source);
  const declarations = items.flatMap((item) => {
    const kind = KINDS[item.kind as keyof typeof KINDS] ?? "variable";
    const names = item.kind in KINDS && "name" in item ? [item.name!] : namesLetBy(item);
    return names.map((name): Declaration => ({ kind, name: name.text, ...placeOf({ source, span: name }) }));
  });
  return { status, declarations, diagnostics: diagnostics.map(toRecord) };
}

/**
 * Finds what is wrong with a program without running it, as `symbi check` does in a project with no configuration. It reads no files, and takes imports on trust.
 *
 * @example Find a misspelt name
 * ```ts
 * import assert from "node:assert/strict";
 *
 * const [problem] = check("function f(total: int) {\n  return totl;\n}");
 * assert.deepEqual([problem.line, problem.hint], [2, 'Did you mean "total"?']);
 * ```
 */
export function check(text: string, options: SourceOptions = {}): DiagnosticRecord[] {
  return checkDocument(new Document(sourceOf(text, options))).map(toRecord);
}

function sourceOf(text: string, { file = "<input>" }: SourceOptions): Source {
  return new Source(file, text);
}
