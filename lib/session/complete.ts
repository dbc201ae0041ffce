/** Completion at the prompt. It looks at what the session holds, and evaluates nothing. */

import { signatureOf } from "../analysis/bindings.ts";
import { Source } from "../base/source.ts";
import { cite, counted } from "../base/text.ts";
import { BUILTINS } from "../catalog/catalog.ts";
import { ScriptMap } from "../eval/map.ts";
import { showScalar } from "../eval/show.ts";
import { Callable, type Value } from "../eval/values.ts";
import { commentAbove } from "../syntax/comments.ts";
import { LEADING_WORDS } from "../syntax/grammar/statements.ts";
import { isWord, lex, RESERVED_WORDS } from "../syntax/lexer.ts";
import { casesOf } from "../syntax/tree.ts";
import { usageOf } from "./commands/command.ts";
import { codeStart, commandCandidates, commandNamed, secondWords } from "./commands/dispatch.ts";
import { valueAt } from "./value_at.ts";
import type { Workspace } from "./workspace.ts";

export interface Completions {
  /** Where the word being typed begins. A candidate replaces the text from there on. */
  readonly start: number;
  readonly candidates: readonly string[];
}

const LONGEST_PATH = 200;

const KEYWORDS = [...RESERVED_WORDS, ...LEADING_WORDS, "true", "false", "null", "input", "output", "steps", "finally"];

/** A word of explanation, for a menu or a call that is being typed. */
export interface Summary {
  /** A signature, a usage or a value. */
  readonly outline: string;
  readonly doc?: string;
}

export function complete(workspace: Workspace, text: string): Completions {
  const code = codeStart(text);
  const word = (code === undefined ? /(?<!\S)\S*$/ : /(?<![\p{L}\p{M}\p{N}_])[\p{L}\p{M}\p{N}_]*$/u).exec(text)![0];
  const start = text.length - word.length;
  const before = text.slice(0, start);
  const all = code === undefined
    ? commandCandidates(workspace, before, word)
    : codeCandidates(workspace, before.slice(code), word);
  return { start, candidates: [...new Set(all)].filter((candidate) => candidate.startsWith(word)).sort(byName) };
}

/** `_9` comes before `_10`. */
function byName(a: string, b: string): number {
  return /^_\d+$/.test(a) && /^_\d+$/.test(b) ? a.length - b.length || (a < b ? -1 : 1) : a < b ? -1 : 1;
}

/** Of the name or command that a text ends in. */
export function summarize(workspace: Workspace, text: string): Summary | undefined {
  if (codeStart(text) === undefined) {
    const command = commandNamed(text);
    const seconds = secondWords(text.trim());
    if (command) return { outline: usageOf(command), doc: command.summary };
    return seconds.length > 0 ? { outline: `${text.trim()} ${seconds.join("|")}`, doc: seconds.join(", ") } : undefined;
  }
  const { runtime, bridge } = workspace;
  const linker = runtime.linker();
  const dotted = /[\p{L}\p{M}\p{N}_.]*$/u.exec(text.slice(-LONGEST_PATH))![0];
  const path = dotted.split(".");
  const value = valueAt(workspace, path);
  if (value !== undefined) return { outline: preview(value, (text) => bridge.mask(text)) };

  const name = BUILTINS.has(dotted) ? dotted : path.at(-1)!;
  const { agents, types } = linker.definitions;
  const [declared, agent, type] = [
    linker.declaredFunction(name),
    agents.get(linker.declaredName(name)),
    types.get(name),
  ];
  if (declared) {
    const { procedure, node } = declared;
    return { outline: signatureOf(procedure).text, doc: commentAbove(procedure.source, node.start) };
  }
  if (agent) return { outline: `agent ${signatureOf(agent.body).text}`, doc: agent.details.get("description") };
  if (type) return { outline: type.source.slice(type.node), doc: commentAbove(type.source, type.node.start) };
  const entry = BUILTINS.get(name)?.entry;
  return entry && { outline: entry.signature, doc: entry.doc };
}

/** It looks inside no list or map, since no run is there to bound the work. */
function preview(value: Value, mask: (text: string) => string): string {
  if (Array.isArray(value)) return `list of ${counted(value.length, "item")}`;
  if (value instanceof ScriptMap) return `map with ${counted(value.size, "key")}`;
  if (value instanceof Callable) return value.signature.text;
  return typeof value === "string" ? cite(mask(value)) : showScalar(value);
}

function codeCandidates(workspace: Workspace, before: string, word: string): string[] {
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
      ...word.startsWith("_") ? workspace.results.names() : [],
      ...KEYWORDS,
    ];
  }

  const path: string[] = [];
  for (let dot = tokens.length - 2; isDot(dot) && tokens[dot - 1]?.kind === "name"; dot -= 2) {
    path.unshift(tokens[dot - 1].text);
  }
  const receiver = valueAt(workspace, path);
  const type = receiver === undefined && path.length === 1 ? types.get(path[0])?.node : undefined;
  if (type?.kind === "enum") return casesOf(type).filter(isWord);
  if (receiver instanceof ScriptMap) {
    return receiver.keys().filter((key) => isWord(key) && !workspace.bridge.secrets.find(key));
  }
  const natives = [...workspace.runtime.natives.keys()];
  const prefix = `${path.join(".")}.`;
  const dotted = natives.filter((name) => name.startsWith(prefix)).map((name) => name.slice(prefix.length));
  return dotted.length > 0
    ? dotted
    : [...natives.filter(isWord), ...linker.names().filter((name) => linker.declaredFunction(name))];
}
