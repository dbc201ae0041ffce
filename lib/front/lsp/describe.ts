/** What a name means, in words for hover, completion and signature help. */

import { signatureFor } from "../../analysis/checks/calls.ts";
import { type Meaning, placed } from "../../analysis/document.ts";
import type { Inference } from "../../analysis/types/inference.ts";
import { type Field, showType } from "../../analysis/types/type.ts";
import { shorten } from "../../base/text.ts";
import { commentAbove, commentOn } from "../../syntax/comments.ts";

const LONGEST_DECLARATION = 600;

/** A line of code. */
export function headline(meaning: Meaning, inference: Inference): string {
  if (meaning.kind === "builtin") return meaning.builtin.signature.text;
  const { kind, name, node, binding, part: { unit: { program: { source } } } } = meaning;
  if (kind === "function" || kind === "behavior") {
    const { procedure } = meaning;
    const result = procedure!.returns
      ? "any"
      : showType(inference.returnedBy({ part: meaning.part, procedure: procedure! }));
    return `${kind} ${signatureFor(meaning)!.text}${result === "any" || result === "null" ? "" : ` -> ${result}`}`;
  }
  if (kind === "agent") return `agent ${signatureFor(meaning)?.text.replace(/\(\)$/, "") ?? name.text}`;
  if (kind === "type" || kind === "block") return shorten(source.slice(node!), LONGEST_DECLARATION);
  if (node?.kind === "import") return source.slice(node);
  const annotation = binding?.type ?? (node?.kind === "let" ? node.type : undefined);
  const type = annotation ? source.slice(annotation) : showType(inference.heldBy(meaning));
  return `${kind === "variable" ? "let " : ""}${name.text}${annotation || type !== "any" ? `: ${type}` : ""}`;
}

/** Markdown. */
export function documentation(meaning: Meaning): string {
  if (meaning.kind !== "builtin") {
    return meaning.node ? commentAbove(meaning.part.file, placed(meaning.part, meaning.node).start) : "";
  }
  const { doc, example: [input, shows] } = meaning.builtin.entry;
  return `${doc}\n\n${codeBlock(`${input} # ${shows}`)}`;
}

export function commentOnField({ origin }: Pick<Field, "origin">): string {
  const struct = origin?.part.unit.program.items.find(({ kind, start, end }) =>
    kind === "struct" && start <= origin.name.start && origin.name.end <= end
  );
  const { name, type = name } = struct?.kind === "struct" && struct.fields.find(({ name }) => name === origin!.name) ||
    {};
  return name ? commentOn(origin!.part.file, placed(origin!.part, { start: name.start, end: type!.end })) : "";
}

/** The fence is longer than any in the code. */
export function codeBlock(code: string): string {
  const fence = "`".repeat(Math.max(3, ...Array.from(code.matchAll(/`+/g), ([run]) => run.length + 1)));
  return `${fence}symbi\n${code}\n${fence}`;
}

/** Text that Markdown will show as it is. */
export function escaped(text: string): string {
  return text.replace(/[\\`*[\]<>]|(?<!\w)_/g, "\\$&").replace(/\s+/g, " ");
}
