/** Completion at the prompt. It looks at what the session holds, and evaluates nothing. */

import { Source } from "../base/source.ts";
import { ScriptMap } from "../eval/map.ts";
import type { Value } from "../eval/values.ts";
import { LEADING_WORDS } from "../syntax/grammar/statements.ts";
import { isWord, lex, RESERVED_WORDS } from "../syntax/lexer.ts";
import { casesOf } from "../syntax/tree.ts";
import { commandCandidates, isCommand } from "./commands/dispatch.ts";
import type { Workspace } from "./workspace.ts";

export interface Completions {
  /** Where the word being typed begins. A candidate replaces the text from there on. */
  readonly start: number;
  readonly candidates: readonly string[];
}

const KEYWORDS = [...RESERVED_WORDS, ...LEADING_WORDS, "true", "false", "null", "input", "output", "steps", "finally"];

export function complete(workspace: Workspace, text: string): Completions {
  const word = (isCommand(text) ? /(?<!\S)\S*$/ : /(?<![\p{L}\p{M}\p{N}_])[\p{L}\p{M}\p{N}_]*$/u).exec(text)![0];
  const start = text.length - word.length;
  const before = text.slice(0, start);
  const all = isCommand(text) ? commandCandidates(workspace, before, word) : codeCandidates(workspace, before);
  return { start, candidates: [...new Set(all)].filter((candidate) => candidate.startsWith(word)).sort() };
}

function codeCandidates(workspace: Workspace, before: string): string[] {
  const { tokens, comments, unterminatedAt } = lex(new Source("", before));
  if (unterminatedAt !== undefined || (comments.at(-1)?.end === before.length && !before.endsWith("*/"))) return [];
  const { types } = workspace.definitions;
  const linker = workspace.runtime.linker();
  const isDot = (at: number) => tokens[at]?.kind === "." || tokens[at]?.kind === "?.";
  if (!isDot(tokens.length - 2)) {
    const written = tokens.filter(({ kind }) => kind === "name").map(({ text }) => text);
    return [
      ...linker.names().map((name) => name.split(".")[0]),
      ...types.names(),
      ...written,
      ...KEYWORDS,
    ];
  }

  const path: string[] = [];
  for (let dot = tokens.length - 2; isDot(dot) && tokens[dot - 1]?.kind === "name"; dot -= 2) {
    path.unshift(tokens[dot - 1].text);
  }
  const receiver = path.slice(1).reduce<Value | undefined>(
    (value, field) => value instanceof ScriptMap ? value.get(field) : undefined,
    linker.variable(path[0] ?? "")?.value,
  );
  const type = receiver === undefined && path.length === 1 ? types.get(path[0])?.node : undefined;
  if (type?.kind === "enum") return casesOf(type).filter(isWord);
  if (receiver instanceof ScriptMap) return receiver.keys().filter(isWord);
  const natives = [...workspace.runtime.natives.keys()];
  const prefix = `${path.join(".")}.`;
  const dotted = natives.filter((name) => name.startsWith(prefix)).map((name) => name.slice(prefix.length));
  return dotted.length > 0
    ? dotted
    : [...natives.filter(isWord), ...linker.names().filter((name) => linker.declaredFunction(name))];
}
