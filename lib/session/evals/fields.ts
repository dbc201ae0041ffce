/** What a case is made of, and which of a file's columns gives each part. */

import { takesAnything } from "../../analysis/agents.ts";
import { writtenParameters } from "../../analysis/bindings.ts";
import { Failure } from "../../base/diagnostic.ts";
import { closest } from "../../base/suggest.ts";
import { cite, listed } from "../../base/text.ts";
import type { Closure } from "../../eval/callables.ts";
import type { AgentDefinition } from "../../eval/definitions.ts";
import type { Value } from "../../eval/values.ts";
import type * as tree from "../../syntax/tree.ts";

export const EXPECTED = "expected";

/** The column for an agent that takes anything. */
export const INPUT = "input";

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

export function fieldsOf(agent: AgentDefinition, scorer?: Closure): Field[] {
  const parameters = writtenParameters(agent.body).map(fieldOf);
  if (parameters.some(({ name }) => name === EXPECTED)) {
    const message = `Agent ${cite(agent.handle.name)} has a parameter ${cite(EXPECTED)}, and would be given the answer`;
    throw new Failure("argument", message, "Rename the parameter");
  }
  const expected = scorer ? expectedBy(scorer) : { type: agent.body.returns, mayBeLeftOut: false };
  return [...takesAnything(agent) ? [{ name: INPUT, mayBeLeftOut: false }] : parameters, {
    ...expected,
    name: EXPECTED,
  }];
}

/** A function that takes the whole row may go by its other columns. */
function expectedBy({ routine: { procedure } }: Closure): Omit<Field, "name"> {
  const [actual, expected, row, ...more] = writtenParameters(procedure).map(fieldOf);
  if (actual && more.length === 0) return { type: expected?.type, mayBeLeftOut: !expected || row !== undefined };
  const message = `The function ${
    cite(procedure.name)
  } must take (actual), (actual, expected) or (actual, expected, row)`;
  throw new Failure("argument", message);
}

function fieldOf({ name, type, fallback }: tree.Parameter): Field {
  return { name: name.text, type, mayBeLeftOut: fallback !== undefined };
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

  toString(): string {
    return listed(this.all.map(({ name }) => cite(name)), "and");
  }
}

function bare(name: string): string {
  return name.normalize("NFKC").toLowerCase().replace(/[\s_-]/g, "");
}
