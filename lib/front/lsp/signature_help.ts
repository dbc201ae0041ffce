import type * as lsp from "vscode-languageserver-protocol";
import { signatureFor } from "../../analysis/checks/calls.ts";
import { Source } from "../../base/source.ts";
import type { Signature } from "../../catalog/signature.ts";
import { lex, type Token } from "../../syntax/lexer.ts";
import { mended, visibleNames } from "./completion.ts";
import { Cursor } from "./cursor.ts";
import { documentation } from "./describe.ts";
import type { File } from "./file.ts";

export function signatureHelp(file: File, offset: number): lsp.SignatureHelp | null {
  const cursor = new Cursor(file.document.partAt(offset), offset);
  const { before } = cursor;
  const open = cursor.openers.findLast((at) => before[at].kind === "(" && before[at - 1]?.kind === "name");
  if (open === undefined || cursor.inComment || /^(?:function|fn|agent)$/.test(before[open - 2]?.text)) return null;

  const document = mended(file, offset, cursor);
  const callable = [...visibleNames(document, document.partAt(offset), offset)].filter(([, meaning]) =>
    signatureFor(meaning)
  );
  const find = (name: string) => callable.find(([each]) => each === name)?.[1];
  const [name, afterDot] = [before[open - 1].text, [".", "?."].includes(before[open - 2]?.kind)];
  const dotted = afterDot ? find(`${before[open - 3]?.text}.${name}`) : undefined;
  const meaning = dotted ?? find(name);
  if (!meaning) return null;

  const signature = signatureFor(meaning)!;
  const args = commaSeparated(before, open);
  const [first, second] = args.at(-1)!;
  const byName = second?.kind === ":" || second?.kind === "="
    ? signature.parameters.findIndex((each) => each.name === first.text)
    : -1;
  // In `x.f(y)`, `x` is the first.
  const position = args.length - 1 + Number(afterDot && !dotted);
  return {
    signatures: [{
      label: signature.text,
      documentation: { kind: "markdown", value: documentation(meaning) },
      parameters: labels(signature),
    }],
    activeSignature: 0,
    activeParameter: byName >= 0 ? byName : signature.rest ? Math.min(position, signature.parameters.length) : position,
  };
}

/** The tokens of each item after an opening bracket. What a pair inside an item holds is left out. */
function commaSeparated(tokens: readonly Token[], open: number, angles = false): Token[][] {
  const items: Token[][] = [[]];
  for (let [at, depth] = [open + 1, 0]; at < tokens.length && at !== tokens[open].partner;) {
    const token = tokens[at];
    if (angles) depth += Number(token.kind === "<") - Number(token.kind === ">");
    if (token.kind === "," && depth === 0) items.push([]);
    else items.at(-1)!.push(token, ...token.partner > at && tokens[token.partner] ? [tokens[token.partner]] : []);
    // The cursor is inside a bracket that is not closed.
    if (token.partner < 0 && /^[([{]$/.test(token.kind)) break;
    at = Math.max(at, token.partner) + 1;
  }
  return items;
}

function labels({ text }: Signature): lsp.ParameterInformation[] {
  const { tokens } = lex(new Source("", text));
  return commaSeparated(tokens, tokens.findIndex(({ kind }) => kind === "("), true).filter((item) => item.length > 0)
    .map((item) => ({ label: [item[0].start, item.at(-1)!.end] }));
}
