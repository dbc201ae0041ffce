/** The keys that `webhook` blocks spell out. Tokens are enough to find them, so code that does not parse is covered. */

import { Source } from "../base/source.ts";
import { lex, type Token } from "../syntax/lexer.ts";

export function isSecretReference(text: string): boolean {
  return /^(?:vault:\/\/|\$[A-Za-z_]\w*$)/.test(text);
}

/** The code as it may be kept. Each key gives way to a value of the same length, so that offsets still hold. */
export function withoutInlineKeys(text: string): string {
  if (!text.includes("webhook")) return text;
  const { tokens } = lex(new Source("", text));
  let [kept, at] = ["", 0];
  const isInWebhook: boolean[] = [];
  for (const [i, token] of tokens.entries()) {
    if (token.kind === "{") isInWebhook.push(opensWebhook(tokens, i));
    else if (token.kind === "}") isInWebhook.pop();
    else if (token.text === "secret" && isInWebhook.at(-1) && token.start >= at && !isValue(tokens, i)) {
      const key = valueAfter(tokens, i);
      if (key.length === 0) continue;
      const [start, end] = [key[0].start, key.at(-1)!.end];
      kept += text.slice(at, start) + (end - start > 2 ? `"${"*".repeat(end - start - 2)}"` : "x".repeat(end - start));
      at = end;
    }
  }
  return kept + text.slice(at);
}

function opensWebhook(tokens: readonly Token[], brace: number): boolean {
  const isNamed = tokens[brace - 1]?.kind === "name" && tokens[brace - 2]?.text === "webhook";
  const key = brace - (isNamed ? 2 : 1);
  // Any of these may be about something that is called "webhook".
  const isOther = ["agent", "behavior", "struct", "policy", "if", "in", "while", "match"].includes(
    tokens[key - 1]?.text,
  );
  return tokens[key]?.text === "webhook" && !isOther;
}

/** As in `agent secret`. */
function isValue(tokens: readonly Token[], at: number): boolean {
  return ["agent", ":", "="].includes(tokens[at - 1].text);
}

/** None if it is a reference. */
function valueAfter(tokens: readonly Token[], key: number): Token[] {
  const first = key + ([":", "="].includes(tokens[key + 1].kind) ? 2 : 1);
  const { kind, scalar } = tokens[first];
  if (kind === "secret" || (scalar?.type === "string" && isSecretReference(scalar.value))) return [];
  let end = first;
  const goesOn = () => end === first || (tokens[end].start === tokens[end - 1].end && scalar?.type !== "string");
  while (!["{", "}", ",", ";", "end"].includes(tokens[end].kind) && goesOn()) end++;
  return tokens.slice(first, end);
}
