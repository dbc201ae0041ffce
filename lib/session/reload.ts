/**
 * A recording starts from a snapshot, which has the code of the files that were loaded then. A replay must run what
 * they say today. So their declarations are made again, with each variable that an edit has a bearing on.
 */

import { withoutInlineKeys } from "../analysis/inline_keys.ts";
import { Failure, throwIfAny } from "../base/diagnostic.ts";
import { Source } from "../base/source.ts";
import { cite } from "../base/text.ts";
import { readBoundary } from "../bridge/boundary.ts";
import type { FileOutline } from "../bridge/handlers/recording.ts";
import { sha256 } from "../bridge/journal/canonical.ts";
import type { RunContext } from "../eval/context.ts";
import type { Definitions } from "../eval/definitions.ts";
import type { Task } from "../eval/tasks/task.ts";
import { readSource } from "../project/reading.ts";
import type { Token } from "../syntax/lexer.ts";
import { parse, type Program } from "../syntax/parse.ts";
import { isDeclaration, type Item } from "../syntax/tree.ts";
import { evaluate } from "./evaluate.ts";
import type { Workspace } from "./workspace.ts";

type Entry = FileOutline["items"][number];

interface Piece extends Entry {
  readonly item: Item;
  /** The names in it. */
  readonly words: readonly string[];
}

const TABLES: Readonly<Record<string, "functions" | "agents" | "types" | "variables">> = {
  function: "functions",
  behavior: "functions",
  agent: "agents",
  struct: "types",
  alias: "types",
  variable: "variables",
};

const RECORD_AGAIN = "Record again, and :load the file after :record on";

export function outline(source: Source): FileOutline {
  return {
    name: source.name,
    items: piecesOf(parseWithoutKeys(source)).map(({ digest, kind, name }) => ({ digest, kind, name })),
  };
}

/** A weak key could be guessed from a digest, and no webhook listens in a replay. */
function parseWithoutKeys({ name, text }: Source): Program {
  return parse(new Source(name, withoutInlineKeys(text)));
}

/** A digest is of tokens, so that a comment or the formatter changes nothing. */
function piecesOf({ items, tokens }: Program): Piece[] {
  let at = 0;
  return items.map((item) => {
    const own: Token[] = [];
    for (; tokens[at].start < item.end; at++) if (tokens[at].kind !== ";") own.push(tokens[at]);
    const variable = item.kind === "let" ? item.name : item.kind === "assignment" ? item.target : undefined;
    const declared = variable?.kind === "name"
      ? { kind: "variable", name: variable.text }
      : isDeclaration(item)
      ? { kind: item.kind, name: "name" in item ? item.name?.text : undefined }
      : { kind: "statement" };
    const digest = sha256(JSON.stringify(own.map(({ text }) => text.replaceAll("\r\n", "\n")))).slice(0, 16);
    return { item, digest, ...declared, words: own.filter(({ kind }) => kind === "name").map(({ text }) => text) };
  });
}

export function* reload(workspace: Workspace, cx: RunContext, outlines: readonly FileOutline[]): Task<void> {
  const files = outlines.map(({ name, items: then }) => {
    const program = readToday(workspace, name);
    const now = piecesOf(program);
    return { name, program, now, added: lacking(now, then), gone: lacking(then, now) };
  });
  const affected = affectedBy(files.flatMap(({ added, gone }) => [...added, ...gone]), files.flatMap(({ now }) => now));

  for (const { name, program, now, added, gone } of files) {
    const isAffected = (piece: Piece) => added.includes(piece) || piece.words.some((word) => affected.has(word));
    if (gone.some(isStatement) || added.some(isStatement)) {
      throw new Failure(
        "file",
        `a statement of ${cite(name)} has changed, which ran before the recording`,
        RECORD_AGAIN,
      );
    }
    if (gone.length === 0 && !now.some(isAffected)) continue;
    const { definitions } = workspace;
    const isAnothers = (entry: Entry) => (homeOf(entry, definitions) ?? name) !== name;
    forget(workspace, gone.filter((entry) => !isAnothers(entry) && !now.some((piece) => piece.name === entry.name)));
    const items = now.filter((piece) =>
      piece.kind === "variable" ? isAffected(piece) : !isStatement(piece) && !isAnothers(piece)
    );
    try {
      yield* evaluate(workspace, cx, { ...program, items: items.map(({ item }) => item) });
    } catch (thrown) {
      if (!(thrown instanceof Failure) || thrown.code !== "offline") throw thrown;
      throw new Failure(
        "file",
        `a variable of ${cite(name)} has changed, and needs an effect for its value`,
        RECORD_AGAIN,
      );
    }
  }
}

function readToday({ bridge }: Workspace, name: string): Program {
  const program = parseWithoutKeys(readSource(bridge.current(readBoundary).admit(name, "read"), name));
  throwIfAny(program.diagnostics);
  return program;
}

function isStatement({ kind }: Entry): boolean {
  return kind === "statement";
}

/** Those of the first that the second does not have. */
function lacking<T extends Entry>(entries: readonly T[], others: readonly Entry[]): T[] {
  const digests = new Set(others.map(({ digest }) => digest));
  return entries.filter(({ digest }) => !digests.has(digest));
}

/** The names that were edited, and those whose text mentions one of them in turn. */
function affectedBy(edited: readonly Entry[], pieces: readonly Piece[]): Set<string> {
  const users = Map.groupBy(
    pieces.flatMap(({ name, words }) => words.map((word) => ({ name, word }))),
    ({ word }) => word,
  );
  const affected = new Set(edited.flatMap(({ name }) => name ?? []));
  for (const word of affected) for (const { name } of users.get(word) ?? []) if (name) affected.add(name);
  return affected;
}

/** The name of the source that the session has it from. The prompt or another file may have declared it since. */
function homeOf({ kind, name = "" }: Entry, definitions: Definitions): string | undefined {
  const table = TABLES[kind];
  const found = table && table !== "variables" ? definitions[table].get(name) : undefined;
  return found && ("procedure" in found ? found.procedure : found).source.name;
}

function forget({ runtime }: Workspace, entries: readonly Entry[]): void {
  for (const { kind, name } of entries.filter(({ kind }) => kind in TABLES)) {
    const { definitions } = runtime;
    runtime.definitions = {
      ...definitions,
      [TABLES[kind]]: definitions[TABLES[kind]].with(new Map([[name!, undefined]])),
    };
  }
}
