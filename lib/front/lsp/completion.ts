import * as lsp from "vscode-languageserver-protocol";
import { type Document, localDefinition, type Meaning, siblingDefinition, type Site } from "../../analysis/document.ts";
import { exportsOf } from "../../analysis/linking.ts";
import { occurrenceAt } from "../../analysis/occurrences.ts";
import type { Inference } from "../../analysis/types/inference.ts";
import { showType } from "../../analysis/types/type.ts";
import { BLOCK_KEYS, KNOWN_CAPABILITIES, SETTING_VALUES } from "../../catalog/blocks.ts";
import { BUILTINS } from "../../catalog/catalog.ts";
import { BASIC_TYPES } from "../../catalog/signature.ts";
import { LEADING_WORDS } from "../../syntax/grammar/statements.ts";
import { isWord } from "../../syntax/lexer.ts";
import * as tree from "../../syntax/tree.ts";
import { Cursor } from "./cursor.ts";
import { commentOnField, documentation, headline } from "./describe.ts";
import { absentOptionsAt, fieldsAt } from "./fields.ts";
import type { File } from "./file.ts";
import { SNIPPETS } from "./snippets.ts";
import type { Workspace } from "./workspace.ts";

type Item = lsp.CompletionItem;

const { Class, Constant, EnumMember, Field, Function, Keyword, Module, Property, Snippet, Struct, Variable } =
  lsp.CompletionItemKind;

const KINDS: Readonly<Record<Meaning["kind"], lsp.CompletionItemKind>> = {
  variable: Variable,
  parameter: Variable,
  function: Function,
  behavior: Function,
  builtin: Function,
  agent: Class,
  type: Struct,
  block: Module,
};

const CLOSERS: Readonly<Record<string, string>> = { "(": ")", "[": "]", "{": "}", "template head": "}`" };
const VALUE_WORDS = [
  "true",
  "false",
  "null",
  "if",
  "else",
  "match",
  "try",
  "catch",
  "finally",
  "not",
  "in",
  "and",
  "or",
];
const TOP_LEVEL_WORDS = [
  "agent",
  "behavior",
  "struct",
  "type",
  "policy",
  "metadata",
  "memory",
  "webhook",
  "schedule",
  "channel",
  "test",
  "enum",
  "import",
];

export function complete(file: File, offset: number, workspace: Workspace): Item[] {
  const cursor = new Cursor(file.document.partAt(offset), offset);
  const items = cursor.inComment ? [] : candidates(file, offset, cursor, workspace);
  // The first of a label is the one that hides the others, and the nearest come first.
  const labels = new Set<string>();
  return items.filter(({ kind, label }) => kind === Snippet || !labels.has(label) && labels.add(label))
    .map((item, i) => ({ ...item, sortText: String(i).padStart(5, "0") }));
}

function candidates(file: File, offset: number, cursor: Cursor, workspace: Workspace): Item[] {
  const { tools, context } = workspace;
  const named = (kind: lsp.CompletionItemKind, docs: Iterable<readonly [string, string?]>) =>
    Array.from(docs, ([label, detail]) => ({ label, kind, detail }));
  const quoted = (items: Item[]) =>
    cursor.string ? items : items.map((item) => ({ ...item, insertText: JSON.stringify(item.label) }));
  const toolItems = named(Function, tools.values().map(({ name, description }) => [name, description]));
  const before = cursor.textBefore();

  if (cursor.namesTool) return quoted(toolItems);
  if (cursor.namesCapability) {
    const names = context.allowedCapabilities ?? Object.keys(KNOWN_CAPABILITIES);
    return quoted(named(Constant, names.map((name) => [name, new Map(Object.entries(KNOWN_CAPABILITIES)).get(name)])));
  }
  const { block, key } = cursor;
  if (block && key) {
    if (/^(?:default_)?agent$/.test(key)) {
      return named(Class, file.document.globals.agents.keys().map((name) => [name]));
    }
    const values = SETTING_VALUES[block]?.[key];
    if (values) return quoted(named(Constant, values.map((value) => [value])));
  }
  if (
    cursor.string || /(?:^| )(?:let|for|function|agent|behavior|struct|enum|as)$/.test(before) && !cursor.startsLine
  ) {
    return [];
  }
  const opener = cursor.openers.at(-1) ?? 0;
  if (cursor.before[opener]?.kind === "{" && cursor.before[opener - 1]?.text === "import") {
    return importable(file, offset, cursor, workspace);
  }
  if (cursor.before[opener - 2]?.text === "enum" && cursor.before[opener].kind === "{") return [];
  if (/[{,]$/.test(before) && /\btool_call \( "" , \{$/.test(cursor.textBefore(opener + 1))) {
    return named(
      Field,
      Object.keys(tools.get(cursor.before[opener - 2].text.slice(1, -1))?.args ?? {}).map((name) => [name]),
    );
  }

  const startsEntry = /[{,]$/.test(before) || cursor.startsLine && !/[:=]$/.test(before);
  const fields = startsEntry && (absentFields(file, offset, cursor) ?? absentOptions(file, offset, cursor, workspace));
  if (fields) return named(Field, fields);

  const startsElement = cursor.startsLine && !/[=.:(]$/.test(before) || /[{};]$/.test(before);
  if (block && (startsElement || /(?:,|\bwith)$/.test(before))) {
    const keys = named(Property, Object.entries(BLOCK_KEYS[block]));
    return block === "agent"
      ? [
        ...keys,
        ...words(["function", "behavior", "memory", "webhook"]),
        ...snippetsFor(["policy", "with", "function", "behavior"]),
      ]
      : keys;
  }

  const document = mended(file, offset, cursor);
  const part = document.partAt(offset);
  const item = (meaning: Meaning, label: string, home = document) =>
    itemFor(meaning, label, workspace.inferenceOf(home));
  const occurrence = occurrenceAt(part, offset);
  if (occurrence?.parent?.kind === "type" || cursor.namesType) {
    return [
      ...Array.from(document.globals.types, ([name, type]) => item(type, name)),
      ...words([...BASIC_TYPES, "any"]),
    ];
  }

  const visible = [...visibleNames(document, part, offset)];
  if (before.endsWith(".")) {
    const receiver = cursor.before.at(-2)?.text;
    const dotted = visible.filter(([name]) => name.startsWith(`${receiver}.`));
    if (dotted.length > 0) return dotted.map(([name, meaning]) => item(meaning, name.split(".")[1]));
    const owner = visible.find(([name]) => name === receiver)?.[1];
    if (owner?.kind === "type" && owner.node?.kind === "enum") {
      return named(EnumMember, tree.casesOf(owner.node).filter(isWord).map((name) => [name]));
    }
    const fields = fieldsAt(workspace.inferenceOf(document), offset).fields.filter(({ name }) => isWord(name))
      .map((field): Item => ({
        label: field.name,
        kind: Field,
        detail: showType(field.type),
        documentation: commentOnField(field) || undefined,
      }));
    const methods = visible.filter(([name, { kind }]) =>
      (kind === "function" || kind === "builtin") && !name.includes(".")
    );
    return [...fields, ...methods.map(([name, meaning]) => item(meaning, name))];
  }
  const leading = LEADING_WORDS.filter((word) => cursor.openers.length === 0 || !TOP_LEVEL_WORDS.includes(word));
  const lent = (context.lendersTo?.(file.document) ?? []).flatMap((home) =>
    Object.values(home.own).flatMap((names) => Array.from(names, ([name, meaning]) => item(meaning, name, home)))
  );
  return [
    ...visible.map(([name, meaning]) => item(meaning, name)),
    ...lent,
    ...toolItems.filter(({ label }) => !label.includes("-")),
    ...words([...startsElement ? leading : [], ...VALUE_WORDS]),
    ...startsElement ? snippetsFor(leading) : [],
  ];
}

/** What the module gives that the import around the cursor does not have yet. */
function importable(file: File, offset: number, cursor: Cursor, workspace: Workspace): Item[] {
  const { module, node } =
    mended(file, offset, cursor).imports.findLast(({ node, part }) => part.start + node.start <= offset) ?? {};
  if (!module) return [];
  return module.fact(exportsOf).entries().filter(([label]) => !node!.names?.some(({ name }) => name.text === label))
    .map(([label, [meaning]]) => itemFor(meaning, label, workspace.inferenceOf(module))).toArray();
}

function itemFor(meaning: Meaning, label: string, inference: Inference): Item {
  return {
    label,
    kind: KINDS[meaning.kind],
    detail: headline(meaning, inference).split("\n")[0],
    documentation: { kind: "markdown", value: documentation(meaning) },
  };
}

/** With their types, if the cursor is directly in a literal of a struct. */
function absentFields(
  { document }: File,
  offset: number,
  { before, openers, word }: Cursor,
): [string, string?][] | undefined {
  const opener = openers.at(-1) ?? 0;
  const struct = document.globals.types.get(before[opener - 1]?.text);
  if (struct?.node?.kind !== "struct" || before[opener].kind !== "{") return undefined;
  // After these, the brace opens a declaration or a body.
  if (/^(?:struct|->|agent|behavior|policy|if|while|match|in)$/.test(before[opener - 2]?.text)) return undefined;
  const { tokens } = document.partAt(offset).unit.program;
  const end = tokens[opener].partner < 0 ? before.length : tokens[opener].partner;
  const given = new Set<string>();
  for (let at = opener + 1; at < end; at = Math.max(at, tokens[at].partner) + 1) {
    if (tokens[at + 1].kind === ":" && tokens[at] !== word) given.add(tokens[at].text);
  }
  const { source } = struct.part.unit.program;
  return struct.node.fields.filter(({ name }) => !given.has(name.text))
    .map(({ name, type }) => [name.text, type && source.slice(type)]);
}

/** With their types, if the cursor is directly in a builtin's map of options. */
function absentOptions(
  file: File,
  offset: number,
  cursor: Cursor,
  workspace: Workspace,
): [string, string][] | undefined {
  const { before, openers } = cursor;
  const [outer, opener] = openers.slice(-2);
  if (before[outer]?.kind !== "(" || before[opener]?.kind !== "{" || !/^[(,:]$/.test(before[opener - 1].kind)) {
    return undefined;
  }
  const options = absentOptionsAt(workspace.inferenceOf(mended(file, offset, cursor, "_: _,")), offset);
  return options && Object.entries(options).map(([name, types]) => [name, types.join(" | ")]);
}

function words(labels: readonly string[]): Item[] {
  return labels.map((label) => ({ label, kind: Keyword }));
}

function snippetsFor(labels: readonly string[]): Item[] {
  return Object.entries(SNIPPETS).filter(([label]) => labels.includes(label))
    .map(([label, insertText]) => ({
      label,
      kind: Snippet,
      insertText,
      insertTextFormat: lsp.InsertTextFormat.Snippet,
    }));
}

/** With a name at the cursor and the open brackets closed, the statement that is being typed often parses. */
export function mended(file: File, offset: number, { word, before, openers }: Cursor, filler = "_"): Document {
  const closers = openers.map((at) => before[at]).filter(({ partner }) => partner < 0).map(({ kind }) => CLOSERS[kind]);
  const end = word ? file.document.partAt(offset).start + word.end : offset;
  return file.after([{ start: end, end, text: `${filler}${closers.reverse().join("")}` }]);
}

/** Innermost first. */
export function* visibleNames(document: Document, part: Site["part"], offset: number): Generator<[string, Meaning]> {
  const at = offset - part.start;
  const around = part.unit.resolution.all.filter(({ body }) => body.start <= at && at <= body.end).reverse();
  for (const binding of around.flatMap(({ locals }) => locals.toReversed())) {
    if (binding.extent.start <= at && at <= binding.extent.end) {
      yield [binding.name.text, localDefinition(binding, part)];
    }
  }
  for (const [name, procedure] of around[0]?.siblings ?? []) yield [name, siblingDefinition(procedure, part)];
  for (const names of Object.values(document.globals)) yield* names;
  for (const [name, builtin] of BUILTINS) yield [name, { kind: "builtin", builtin }];
}
