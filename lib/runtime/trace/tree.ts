/** Spans as a tree of text. */

import { type Colour, displayWidth, type Paint, plain, truncate } from "../../base/style.ts";
import { counted, listed, printable, showMilliseconds } from "../../base/text.ts";
import { showDollars } from "../../eval/tokens.ts";
import { type Span, writtenArguments } from "./span.ts";

interface TreeOptions {
  /** With prompts, replies, results and rules, and with every line that was printed. */
  readonly full?: boolean;
  /** In cells. */
  readonly width?: number;
  readonly paint?: Paint;
}

const MARKS: Readonly<Record<Span["status"], readonly [Colour, string]>> = {
  running: ["yellow", "…"],
  ok: ["green", "✓"],
  failed: ["red", "✗"],
  denied: ["red", "✗"],
  stopped: ["dim", "-"],
};

/** However deep the tree, a title has this many cells. */
const SHORTEST_TITLE = 24;

/** Endless recursion nests far deeper than a screen is wide. */
const DEEPEST_INDENT = 3 * 24;

interface Row {
  readonly span: Span;
  /** What stands before its first line, and before the others. */
  readonly branch: string;
  readonly trunk: string;
}

export function showTree(spans: readonly Span[], { full, width = 100, paint = plain }: TreeOptions = {}): string {
  const shown = spans.filter(({ kind }) => full || kind !== "output");
  const children = Map.groupBy(shown, ({ parent }) => parent);
  const rows = rowsOf(children);
  const figures = rows.map(({ span }) => figuresOf(span));
  const widths = [0, 1, 2].map((column) => figures.reduce((most, cells) => Math.max(most, cells[column].length), 0));
  const room = width - widths.reduce((sum, each) => sum + (each && each + 2), 0);
  const titles = rows.map(({ span, branch }) => {
    const title = truncate(oneLine(titleOf(span)), Math.max(SHORTEST_TITLE, room - branch.length - 2));
    return `${paint("dim", branch)}${paint(...MARKS[span.status])} ${
      span.kind === "agent" ? paint("bold", title) : title
    }`;
  });
  const widest = titles.reduce((most, title) => Math.max(most, displayWidth(title)), 0);

  return rows.flatMap(({ span, trunk }, i) => {
    const cells = figures[i].flatMap((cell, column) => widths[column] ? cell.padStart(widths[column] + 2) : []);
    const head = titles[i] + paint("dim", (" ".repeat(widest - displayWidth(titles[i])) + cells.join("")).trimEnd());
    const margin = paint("dim", trunk + (children.has(span.id) ? "│ " : "  "));
    const fit = (text: string) => full ? text : truncate(text, Math.max(SHORTEST_TITLE, width - trunk.length - 2));
    const notes = notesOn(span, children.get(span.id) ?? [], full).flatMap(([colour, text]) =>
      (full ? printable(text).split("\n") : [oneLine(text)]).map((line) => margin + paint(colour, fit(line)))
    );
    return [head, ...notes];
  }).join("\n");
}

/** In the order of the page. A run that does nothing but call one agent is that agent. */
function rowsOf(children: ReadonlyMap<number | undefined, Span[]>): Row[] {
  const roots = (children.get(undefined) ?? []).map((root) => {
    const [only, ...others] = children.get(root.id) ?? [];
    return only?.kind === "agent" && others.length === 0 && only.status === root.status ? only : root;
  });
  const rows: Row[] = [];
  const pending = roots.map((span) => ({ span, branch: "", trunk: "" })).reverse();
  for (let row; (row = pending.pop());) {
    rows.push(row);
    const margin = row.trunk.slice(0, DEEPEST_INDENT);
    children.get(row.span.id)?.toReversed().forEach((span, i) =>
      pending.push({ span, branch: margin + (i ? "├─ " : "└─ "), trunk: margin + (i ? "│  " : "   ") })
    );
  }
  return rows;
}

function titleOf({ kind, name, input }: Span): string {
  if (kind === "wait") return `approval to ${name}`;
  if (kind !== "tool" && kind !== "agent" && kind !== "model") return name;
  return `${kind} ${name}${input === undefined ? "" : `(${writtenArguments(input)})`}`;
}

function figuresOf({ milliseconds, tokens, cost, hasUnpriced }: Span): string[] {
  return [
    milliseconds ? showMilliseconds(milliseconds) : "",
    tokens === undefined ? "" : counted(tokens, "token"),
    cost === undefined ? "" : `${showDollars(cost)}${hasUnpriced ? "+" : ""}`,
  ];
}

type Note = readonly [Colour, string];

function notesOn(span: Span, children: readonly Span[], full = false): Note[] {
  const { kind, status, error, decision, labels, messages = [], input, output } = span;
  const notes: Note[] = [];
  if (decision?.cause) {
    const { verdict, approver, cause } = decision;
    const byRule = /^it is ((?:permitted|forbidden) by .*)/s.exec(cause)?.[1];
    const said = approver === undefined ? byRule ?? `${verdict}: ${cause}` : `approved by ${approver}`;
    const seen = labels && kind !== "agent" ? `, having seen ${listed(labels, "and")}` : "";
    notes.push([verdict === "denied" ? "red" : "dim", said + seen]);
    if (full) notes.push(...(decision.rules ?? []).map(({ text }): Note => ["dim", `  ${indented(text)}`]));
  } else if (kind === "wait" && output) notes.push(["yellow", output]);
  // An error is told where it began, and not again at each caller.
  const isOwn = decision?.verdict !== "denied" || !decision.cause;
  if (error && isOwn && !children.some((child) => child.error && error.includes(child.error))) {
    notes.push([status === "stopped" ? "dim" : "red", error]);
  }
  if (!full) return notes;
  const part = (label: string, text: string): Note => ["cyan", `${label}: ${indented(text)}`];
  notes.push(...messages.map(({ role, content }) => part(role, content)));
  if (input && input.length > SHORTEST_TITLE) notes.push(part("arguments", input));
  if (output && kind !== "wait") {
    notes.push(kind === "output" ? ["cyan", output] : part(kind === "model" ? "reply" : "result", output));
  }
  return notes;
}

/** So that no line of a reply can pass for one of the tree's own. */
function indented(text: string): string {
  return text.trimEnd().replaceAll("\n", "\n  ");
}

function oneLine(text: string): string {
  return printable(text.slice(0, 2000).replace(/\s+/g, " "));
}
