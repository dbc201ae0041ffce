/** Values as the editor shows them. Each costs only what is shown of it, and is masked before it is cut short. */

import type { DebugProtocol } from "@vscode/debugprotocol";
import { Failure } from "../../base/diagnostic.ts";
import { counted, printable, quote, shorten } from "../../base/text.ts";
import { type Container, isContainer, showScalar } from "../../eval/show.ts";
import { typeName, type Value } from "../../eval/values.ts";
import { isWord } from "../../syntax/lexer.ts";

const LONGEST_TEXT = 10_000;
const LONGEST_PREVIEW = 80;

/** A map with more keys is offered in pages, as a list is. */
const MOST_NAMED = 100;

/** For an editor that does not ask for pages. The rest are behind one more entry. */
const MOST_AT_ONCE = 1000;

type Mask = (text: string) => string;

interface Expandable {
  readonly value: Container;
  /** The expression that gives it. It is empty for a scope, whose entries are names. */
  readonly path?: string;
  /** How many of its entries have been shown already. */
  readonly skipped?: number;
}

interface Page {
  readonly filter?: "indexed" | "named";
  readonly start?: number;
  readonly count?: number;
}

type Shown = Omit<DebugProtocol.Variable, "name">;

/** Those of one stop. Its references mean nothing once the program goes on. */
export class Variables {
  readonly #expandable: Expandable[] = [];

  constructor(readonly mask: Mask) {}

  /** `path` is the expression that gives the value, if there is one. */
  show(value: Value, path?: string): Shown {
    const shown = { value: this.#preview(value), type: typeName(value), evaluateName: path || undefined };
    if (!isContainer(value) || sizeOf(value) === 0) return { ...shown, variablesReference: 0 };
    return {
      ...shown,
      variablesReference: this.#expandable.push({ value, path }),
      [isIndexed(value) ? "indexedVariables" : "namedVariables"]: sizeOf(value),
    };
  }

  children(reference: number, { filter, start = 0, count }: Page): DebugProtocol.Variable[] {
    const expandable: Expandable | undefined = this.#expandable[reference - 1];
    if (!expandable) throw new Failure("argument", `There is no variable with the reference ${reference} at this stop`);
    const { value, path, skipped = 0 } = expandable;
    // What is left of a long one has been given no size, so the editor cannot know which kind to ask for.
    if (filter && skipped === 0 && (filter === "indexed") !== isIndexed(value)) return [];
    const from = skipped + start;
    const to = Math.min(sizeOf(value), from + (count || MOST_AT_ONCE));
    const children: DebugProtocol.Variable[] = Array.isArray(value)
      ? value.slice(from, to).map((item, i) => ({
        name: String(from + i),
        ...this.show(item, path && `${path}[${from + i}]`),
      }))
      : value.keys().slice(from, to).map((key) => (
        { name: this.#key(key), ...this.show(value.peek(key)!, this.#pathTo(key, path)) }
      ));
    if (count || to === sizeOf(value)) return children;
    const variablesReference = this.#expandable.push({ value, path, skipped: to });
    return [...children, { name: "…", value: `${counted(sizeOf(value) - to, "more item")}`, variablesReference }];
  }

  #pathTo(key: string, path: string | undefined): string | undefined {
    if (path === undefined || this.mask(key) !== key) return undefined;
    return path === "" ? key : isWord(key) ? `${path}.${key}` : `${path}[${quote(key)}]`;
  }

  #key(key: string): string {
    const masked = shorten(this.mask(key), LONGEST_PREVIEW);
    return isWord(masked) ? masked : quote(masked);
  }

  #preview(value: Value): string {
    if (!isContainer(value)) return this.#brief(value, LONGEST_TEXT);
    const parts: string[] = [];
    const entries = Array.isArray(value)
      ? value.values().map((item) => this.#brief(item))
      : value.shape.slots.keys().map((key) => `${this.#key(key)}: ${this.#brief(value.peek(key)!)}`);
    let room = LONGEST_PREVIEW;
    for (const entry of entries) {
      parts.push(entry);
      if ((room -= entry.length + 2) < 0) break;
    }
    const left = sizeOf(value) - parts.length;
    if (left > 0) parts.push(`… ${left.toLocaleString("en-US")} more`);
    return Array.isArray(value) ? `[${parts.join(", ")}]` : `{${parts.join(", ")}}`;
  }

  #brief(value: Value, length = LONGEST_PREVIEW / 2): string {
    if (typeof value === "string") return quote(shorten(this.mask(value), length));
    if (!isContainer(value)) return printable(this.mask(showScalar(value)));
    const inside = sizeOf(value) > 0 ? "…" : "";
    return Array.isArray(value) ? `[${inside}]` : `{${inside}}`;
  }
}

function sizeOf(value: Container): number {
  return Array.isArray(value) ? value.length : value.size;
}

function isIndexed(value: Container): boolean {
  return Array.isArray(value) || value.size > MOST_NAMED;
}
