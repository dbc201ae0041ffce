/** Whether the figures of a row are the sums of other rows. */

import type { Meter } from "../../../eval/meter.ts";
import { toDouble } from "../../../eval/numbers.ts";
import { type DecimalMark, readFigure } from "../../figures.ts";
import type { Cell } from "./column.ts";
import type { Table } from "./table.ts";

interface Sum {
  readonly total: number;
  /** How many figures it is of. */
  readonly terms: number;
}

/** Figures that were rounded for display may miss their total by this share of it. */
const ROUNDING = 0.002;

/** The decimal mark is not known yet, so each is tried. */
const MARKS: readonly DecimalMark[] = [".", ","];

export class Sums {
  /** By mark and column, the sum and the number of the figures above each row, as far down as they were needed. */
  readonly #running = new Map<string, { totals: number[]; terms: number[] }>();

  /** `leftOut` may grow, but only by rows that no span has reached. */
  constructor(
    private readonly cx: Meter,
    private readonly table: Table,
    private readonly leftOut: ReadonlySet<number>,
  ) {}

  /** How many figures above the row its cell is the sum or the average of, in the first span that fits. Zero for none. */
  termsAbove(row: number, column: number, starts: readonly number[], isAverage: boolean): number {
    for (const mark of MARKS) {
      const { totals, terms } = this.#runningTo(row, column, mark);
      for (const start of starts) {
        const sum = { total: totals[row] - totals[start], terms: terms[row] - terms[start] };
        if (fits(this.table.cells[column][row], mark, sum, isAverage)) return sum.terms;
      }
    }
    return 0;
  }

  /** The same for a total that heads its rows. */
  termsBelow(row: number, column: number, end: number, isSkipped: (row: number) => boolean): number {
    const cells = this.table.cells[column];
    for (const mark of MARKS) {
      const amounts = cells.slice(row + 1, end).flatMap((cell, i) =>
        isSkipped(row + 1 + i) ? [] : amount(cell, mark) ?? []
      );
      this.cx.charge(end - row);
      const sum = { total: amounts.reduce((a, b) => a + b, 0), terms: amounts.length };
      if (fits(cells[row], mark, sum, false)) return sum.terms;
    }
    return 0;
  }

  #runningTo(row: number, column: number, mark: DecimalMark): { totals: number[]; terms: number[] } {
    const running = this.#running.get(mark + column) ?? { totals: [0], terms: [0] };
    this.#running.set(mark + column, running);
    const { totals, terms } = running;
    for (let at = totals.length - 1; at < row; at++) {
      this.cx.charge(1);
      const value = this.leftOut.has(at) ? undefined : amount(this.table.cells[column][at], mark);
      totals.push(totals[at] + (value ?? 0));
      terms.push(terms[at] + (value === undefined ? 0 : 1));
    }
    return running;
  }
}

export function amount(cell: Cell, mark: DecimalMark = "."): number | undefined {
  const figure = cell === null ? undefined : readFigure(cell, cell[0] === "(");
  return figure && toDouble(mark === "," ? figure.withComma ?? figure.value : figure.value);
}

function fits(cell: Cell, mark: DecimalMark, { total, terms }: Sum, isAverage: boolean): boolean {
  const stated = amount(cell, mark);
  if (stated === undefined || terms === 0) return false;
  const halfDigit = 10 ** -(String(stated).split(".")[1]?.length ?? 0) / 2;
  if (isAverage) return Math.abs(stated - total / terms) <= halfDigit;
  return Math.abs(stated - total) <= Math.max(1e-9, Math.min(terms * halfDigit, Math.abs(stated) * ROUNDING));
}
