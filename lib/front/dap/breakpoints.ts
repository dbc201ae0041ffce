/** The breakpoints of each source, and what they ask beyond a place. */

import { Failure } from "../../base/diagnostic.ts";
import type { Source, Span } from "../../base/source.ts";
import { cite, quote } from "../../base/text.ts";
import { readExpression } from "./expression.ts";
import type { SourceKey, Sources } from "./sources.ts";
import { type Point, type Statement, statementFor, statementsIn } from "./statements.ts";

interface RequestedBreakpoint extends Point {
  readonly condition?: string;
  readonly hitCondition?: string;
  readonly logMessage?: string;
}

export class Breakpoint {
  readonly condition?: string;
  /** An expression. A breakpoint that has one prints it, and does not stop. */
  readonly log?: string;
  readonly #isDue: (hits: number) => boolean;
  #hits = 0;

  /** Throws if one of its parts cannot be read. */
  constructor(
    readonly id: number,
    readonly point: Point,
    { condition, hitCondition, logMessage }: RequestedBreakpoint,
  ) {
    this.condition = condition?.trim() || undefined;
    this.log = logMessage ? asExpression(logMessage) : undefined;
    this.#isDue = hitCondition?.trim() ? hitTest(hitCondition) : () => true;
    for (const text of [this.condition, this.log]) if (text) readExpression(text);
  }

  /** Counts a pass in which its condition held, and tells whether that one matters. */
  hit(): boolean {
    return this.#isDue(++this.#hits);
  }
}

type Placement = { readonly id: number } & ({ readonly point: Point } | { readonly refusal: string });

export class Breakpoints {
  readonly #byKey = new Map<SourceKey, readonly Breakpoint[]>();
  readonly #statements = new WeakMap<Source, readonly Statement[]>();
  /** By the offsets of their statements. */
  #bound = new WeakMap<Source, ReadonlyMap<number | undefined, readonly Breakpoint[]>>();
  #count = 0;

  constructor(readonly sources: Sources) {}

  /** Replaces those of one source. */
  set(key: SourceKey, requested: readonly RequestedBreakpoint[]): Placement[] {
    const kept: Breakpoint[] = [];
    this.#byKey.set(key, kept);
    this.#bound = new WeakMap();
    let statements: readonly Statement[] | undefined;
    return requested.map((each) => {
      const id = ++this.#count;
      try {
        const point = statementFor(statements ??= this.statementsOf(this.sources.read(key)), each);
        if (!point) return { id, refusal: "There is no statement here or further down" };
        kept.push(new Breakpoint(id, point, each));
        return { id, point };
      } catch (thrown) {
        if (!(thrown instanceof Failure)) throw thrown;
        return { id, refusal: thrown.message };
      }
    });
  }

  at(source: Source, { start }: Span): readonly Breakpoint[] | undefined {
    let bound = this.#bound.get(source);
    if (!bound) {
      const all = this.#byKey.get(this.sources.keyOf(source)) ?? [];
      bound = Map.groupBy(all, ({ point }) => statementFor(this.statementsOf(source), point)?.start);
      this.#bound.set(source, bound);
    }
    return bound.get(start);
  }

  statementsOf(source: Source): readonly Statement[] {
    return this.#statements.getOrInsertComputed(source, statementsIn);
  }
}

function hitTest(written: string): (hits: number) => boolean {
  const [, operator, digits] = /^(==|>=|>|%|) *([1-9]\d*)$/.exec(written.trim()) ?? [];
  if (!digits) throw new Failure("syntax", `Cannot read the hit count ${cite(written)}: write 3, >= 3, > 3 or % 3`);
  const count = Number(digits);
  if (operator === "%") return (hits) => hits % count === 0;
  return (hits) => operator === ">" ? hits > count : operator === ">=" ? hits >= count : hits === count;
}

/** A log message has expressions in braces, and all the rest is text. */
function asExpression(message: string): string {
  const parts = message.split(/\{([^{}]+)\}/).map((part, i) => i % 2 === 0 ? quote(part) : part);
  return `\`${parts.map((part) => `\${${part}}`).join("")}\``;
}
