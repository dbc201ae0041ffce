/**
 * A recording starts from a snapshot, which has the code of the files that were loaded then. A replay must run what
 * they say today. So their declarations are made again, with each variable that an edit has a bearing on. The same
 * goes for the modules and texts that were imported.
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
import { importedTexts, keyIn, partsOf } from "../eval/namespaces.ts";
import type { Task } from "../eval/tasks/task.ts";
import { entryAt, orNone, readSource } from "../project/reading.ts";
import { commentAbove } from "../syntax/comments.ts";
import type { Token } from "../syntax/lexer.ts";
import { parse, type Program } from "../syntax/parse.ts";
import { isDeclaration, isTypeDeclaration, type Item, namesLetBy } from "../syntax/tree.ts";
import { evaluatePlan } from "./evaluate.ts";
import { Importer, type Plan } from "./imports.ts";
import type { Workspace } from "./workspace.ts";

type Entry = FileOutline["items"][number];

interface Piece extends Entry {
  readonly item: Item;
  /** The names in it. */
  readonly words: readonly string[];
}

/** A file as it is today, and how that differs from the recording's. */
interface Revision {
  readonly program: Program;
  readonly plan: Plan;
  readonly now: readonly Piece[];
  readonly added: readonly Piece[];
  readonly gone: readonly Entry[];
}

/** A name whose meaning depends on some others. */
interface Dependent {
  readonly name?: string;
  readonly words: readonly string[];
}

const TABLES: Readonly<Record<string, "functions" | "agents" | "types" | "variables">> = {
  function: "functions",
  behavior: "functions",
  agent: "agents",
  struct: "types",
  alias: "types",
  enum: "types",
  variable: "variables",
};

const RECORD_AGAIN = "Record again, and :load the file after :record on";

/** Of all the files that a session has run or imported. */
export function outlinesOf({ modules, files }: Workspace): FileOutline[] {
  return [
    ...Array.from(modules.values(), (source) => ({ ...outline(source), imported: true as const })),
    ...Array.from(files.values(), outline),
  ];
}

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

/** A digest is of tokens, so that a comment or the formatter changes nothing. A `let` is a piece for each of its names. */
function piecesOf({ items, tokens }: Program): Piece[] {
  let at = 0;
  return items.flatMap((item) => {
    const own: Token[] = [];
    for (; tokens[at].start < item.end; at++) if (tokens[at].kind !== ";") own.push(tokens[at]);
    const variables = item.kind === "assignment" && item.target.kind === "name" ? [item.target] : namesLetBy(item);
    const declared = variables.length > 0 ? variables.map(({ text }) => ({ kind: "variable", name: text })) : [
      isDeclaration(item)
        ? { kind: item.kind, name: "name" in item ? item.name?.text : undefined }
        : { kind: "statement" },
    ];
    const digest = sha256(JSON.stringify(own.map(({ text }) => text.replaceAll("\r\n", "\n")))).slice(0, 16);
    const words = own.filter(({ kind }) => kind === "name").map(({ text }) => text);
    return declared.map((each) => ({ item, digest, ...each, words }));
  });
}

export function* reload(workspace: Workspace, cx: RunContext, outlines: readonly FileOutline[]): Task<void> {
  const importer = yield* Importer.of(workspace.bridge);
  const files = inLoadingOrder(outlines.map((outline) => revisionOf(outline, workspace, importer)));
  const edited = [
    ...refreshTexts(workspace, importer),
    ...files.flatMap(({ added, gone }) => [...added, ...gone]).flatMap(({ name }) => name ?? []),
    ...files.flatMap(({ added, gone, plan }) => [...added, ...gone].some(isImport) ? importedBy(plan) : []).map((
      { name },
    ) => name!),
  ];
  const affected = affectedBy(edited, files.flatMap(({ now, plan }) => [...now, ...importedBy(plan)]));
  markAsLoaded(workspace, files.map(({ plan }) => plan));
  for (const { program: { source }, plan: { namespace: { module } }, now, added, gone } of files) {
    if (gone.some(isStatement) || added.some(isStatement)) {
      throw new Failure(
        "file",
        `a statement of ${cite(source.name)} has changed, which ran before the recording`,
        RECORD_AGAIN,
      );
    }
    const isLost = (entry: Entry) =>
      !now.some(({ name }) => name === entry.name) && isOwn(entry, source, module, workspace.definitions);
    forget(workspace, gone.filter(isLost), module);
  }

  for (const { program, plan, now, added, gone } of files) {
    const { source } = program;
    const isAffected = (piece: Piece) => added.includes(piece) || piece.words.some((word) => affected.has(word));
    const isKept = (piece: Piece) =>
      !isStatement(piece) && isOwn(piece, source, plan.namespace.module, workspace.definitions);
    // The comments on a type are told to a model, so they count.
    const isRedescribed = (piece: Piece) => isKept(piece) && hasNewComments(piece.item, source, workspace.definitions);
    if (gone.length === 0 && !now.some((piece) => isAffected(piece) || isRedescribed(piece))) continue;
    const items = new Set(
      now.filter((piece) => piece.kind === "variable" ? isAffected(piece) : isKept(piece)).map(({ item }) => item),
    );
    try {
      yield* evaluatePlan(workspace, cx, { ...program, items: [...items] }, importer, plan);
    } catch (thrown) {
      if (!(thrown instanceof Failure) || thrown.code !== "offline") throw thrown;
      throw new Failure(
        "file",
        `a variable of ${cite(source.name)} has changed, and needs an effect for its value`,
        RECORD_AGAIN,
      );
    }
  }
}

function revisionOf({ name, imported, items: then }: FileOutline, { bridge }: Workspace, importer: Importer): Revision {
  const real = bridge.current(readBoundary).admit(name, "read");
  // A module may have been merged into another. If it is still imported, that import fails.
  const isGone = imported && !entryAt(real);
  const module = imported && !isGone ? importer.planModule(name) : undefined;
  const program = parseWithoutKeys(module?.source ?? (isGone ? new Source(name, "") : readSource(real, name)));
  throwIfAny(program.diagnostics);
  const plan = module ?? importer.plan(program);
  const now = piecesOf(program);
  return {
    program,
    plan: isGone ? { ...plan, namespace: { ...plan.namespace, module: name } } : plan,
    now,
    added: lacking(now, then),
    gone: lacking(then, now),
  };
}

/** A module needs more modules than any that it imports. The other files come last, as they were loaded. */
function inLoadingOrder(files: readonly Revision[]): Revision[] {
  const rank = ({ plan }: Revision) => plan.namespace.module ? plan.modules.length : Number.MAX_SAFE_INTEGER;
  return files.toSorted((a, b) => rank(a) - rank(b));
}

/** Gives the keys of those that have changed. One that is gone has no value. */
function refreshTexts(workspace: Workspace, importer: Importer): string[] {
  return importedTexts(workspace.definitions).flatMap((path) => {
    const key = keyIn(path, "");
    const [text] = orNone(() => [importer.readText(path).text]);
    if (workspace.definitions.variables.get(key)!.value === text) return [];
    if (text === undefined) forget(workspace, [{ kind: "variable", name: "" }], path);
    else workspace.define(key, text);
    return key;
  });
}

/** They are brought up to date piece by piece, so an import must not run them again. */
function markAsLoaded({ runtime }: Workspace, plans: readonly Plan[]): void {
  const digests = plans.flatMap(({ namespace: { module }, digest }) => module ? [[module, digest] as const] : []);
  runtime.definitions = { ...runtime.definitions, modules: runtime.definitions.modules.with(new Map(digests)) };
}

function importedBy({ namespace, renamedTypes }: Plan): Dependent[] {
  return [...namespace.imported, ...renamedTypes].map(([name, key]) => ({ name, words: [partsOf(key).name || key] }));
}

function hasNewComments(item: Item, source: Source, { types }: Definitions): boolean {
  const old = isTypeDeclaration(item) && types.get(item.name.text);
  const textOf = (source: Source, node: Item) => commentAbove(source, node.start) + source.slice(node);
  return old ? textOf(old.source, old.node) !== textOf(source, item) : false;
}

function isImport({ kind }: Entry): boolean {
  return kind === "import";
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
function affectedBy(edited: readonly string[], dependents: readonly Dependent[]): Set<string> {
  const users = Map.groupBy(
    dependents.flatMap(({ name, words }) => words.map((word) => ({ name, word }))),
    ({ word }) => word,
  );
  const affected = new Set(edited);
  for (const word of affected) for (const { name } of users.get(word) ?? []) if (name) affected.add(name);
  return affected;
}

function keyFor({ kind, name = "" }: Omit<Entry, "digest">, module?: string): string {
  return TABLES[kind] === "functions" || TABLES[kind] === "variables" ? keyIn(module, name) : name;
}

/** The prompt or another file may have declared it since. */
function isOwn(entry: Entry, { name }: Source, module: string | undefined, definitions: Definitions): boolean {
  const table = TABLES[entry.kind];
  const found = table && table !== "variables" ? definitions[table].get(keyFor(entry, module)) : undefined;
  return !found || ("procedure" in found ? found.procedure : found).source.name === name;
}

function forget({ runtime }: Workspace, entries: readonly Omit<Entry, "digest">[], module?: string): void {
  for (const entry of entries.filter(({ kind }) => kind in TABLES)) {
    const [{ definitions }, table] = [runtime, TABLES[entry.kind]];
    runtime.definitions = {
      ...definitions,
      [table]: definitions[table].with(new Map([[keyFor(entry, module), undefined]])),
    };
  }
}
