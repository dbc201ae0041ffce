import type * as lsp from "vscode-languageserver-protocol";
import type { Part } from "../../analysis/unit.ts";
import { formatProgram } from "../../syntax/format/format.ts";
import type { File } from "./file.ts";

/** A file with syntax errors is left alone. The edit is cut down to what changes, so that marks outside it stay. */
export function formatting(file: File): lsp.TextEdit[] {
  const { source, parts } = file.document;
  if (parts.some(({ unit }) => unit.program.status !== "complete")) return [];
  const [before, after] = [source.text, parts.map(formatted).join("")].map((text) => text.split(/(?<=\n)/));
  let [head, tail] = [0, 0];
  const shorter = Math.min(before.length, after.length);
  while (head < shorter && before[head] === after[head]) head++;
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const start = before.slice(0, head).join("").length;
  const [old, newText] = [before, after].map((lines) => lines.slice(head, lines.length - tail).join(""));
  return old === newText ? [] : [{ range: file.range({ start, end: start + old.length }), newText }];
}

/** Each is formatted alone, so that a large file is never parsed a second time as a whole. */
function formatted({ unit: { program } }: Part, index: number, parts: readonly Part[]): string {
  const text = formatProgram(program);
  const gap = program.source.text.slice(Math.max(program.tokens.at(-2)?.end ?? 0, program.comments.at(-1)?.end ?? 0));
  const endsInBlankLine = text !== "" && index < parts.length - 1 && gap.split(/\r\n?|\n/).length > 2;
  return endsInBlankLine ? `${text}\n` : text;
}
