/** What a case is made of, and which of a file's columns gives each part. */

import { Failure } from "../../base/diagnostic.ts";
import { closest } from "../../base/suggest.ts";
import { cite, listed } from "../../base/text.ts";
import type { Value } from "../../eval/values.ts";
import type * as tree from "../../syntax/tree.ts";

export const EXPECTED = "expected";

/** A parameter of the agent, or `expected`. */
export interface Field {
  readonly name: string;
  readonly type?: tree.Type;
  readonly mayBeLeftOut: boolean;
}

/** A case as its file has it. An empty cell has no value. */
export interface Row {
  readonly place: string;
  readonly values: ReadonlyMap<string, Value>;
  readonly expectedText?: string;
}

export class Fields {
  /** The columns that have been met, and are none of these. */
  readonly others: Set<string> = new Set();

  constructor(readonly all: readonly Field[]) {}

  /** `Order ID` gives `order_id`. */
  of(column: string): Field | undefined {
    return this.all.find(({ name }) => name === column) ?? this.all.find(({ name }) => bare(name) === bare(column));
  }

  /** Gives each column its field's name, if it has a field. A misspelt one must not leave a parameter at its default. */
  namesFor(columns: readonly string[]): string[] {
    const names = columns.map((column) => this.of(column)?.name ?? column);
    const twice = this.all.find(({ name }) => names.indexOf(name) !== names.lastIndexOf(name));
    if (twice) throw new Failure("value", `It has ${cite(twice.name)} twice`);
    const absent = this.all.map(({ name }) => name).filter((name) => !names.includes(name));
    for (const column of columns.filter((column) => column !== "" && !this.of(column))) {
      const meant = closest(column, absent);
      if (meant) throw new Failure("value", `It has ${cite(column)} and no ${cite(meant)}`, "Correct the spelling");
      this.others.add(column);
    }
    return names;
  }

  /** Completes "a case has …". */
  toString(): string {
    return listed(this.all.map(({ name }) => cite(name)), "and");
  }
}

function bare(name: string): string {
  return name.normalize("NFKC").toLowerCase().replace(/[\s_-]/g, "");
}
