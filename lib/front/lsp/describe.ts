/** What a name means, in words for hover, completion and signature help. */

import { signatureFor } from "../../analysis/checks/calls.ts";
import { type Document, type Meaning, placed } from "../../analysis/document.ts";
import { heldBy } from "../../analysis/static_types.ts";
import { shorten } from "../../base/text.ts";
import { commentAbove } from "../../syntax/comments.ts";

const LONGEST_DECLARATION = 600;

/** A line of code. */
export function headline(meaning: Meaning, document: Document): string {
  if (meaning.kind === "builtin") return meaning.builtin.signature.text;
  const { kind, name, node, binding, part: { unit: { program: { source } } } } = meaning;
  if (kind === "function" || kind === "behavior") return `${kind} ${signatureFor(meaning)!.text}`;
  if (kind === "agent") return `agent ${signatureFor(meaning)?.text.replace(/\(\)$/, "") ?? name.text}`;
  if (kind === "type" || kind === "block") return shorten(source.slice(node!), LONGEST_DECLARATION);
  if (node?.kind === "import") return source.slice(node);
  const annotation = binding?.type ?? (node?.kind === "let" ? node.type : undefined);
  const type = annotation ? source.slice(annotation) : heldBy(meaning, document)?.[0];
  return `${kind === "variable" ? "let " : ""}${name.text}${type ? `: ${type}` : ""}`;
}

/** Markdown. */
export function documentation(meaning: Meaning): string {
  if (meaning.kind !== "builtin") {
    return meaning.node ? commentAbove(meaning.part.file, placed(meaning.part, meaning.node).start) : "";
  }
  const { doc, example: [input, shows] } = meaning.builtin.entry;
  return `${doc}\n\n${codeBlock(`${input} # ${shows}`)}`;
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
