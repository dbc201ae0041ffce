/** Whether the figures of a row are the sums of other rows. */

import type { Meter } from "../../../eval/meter.ts";
import { toDouble } from "../../../eval/numbers.ts";
import { type DecimalMark, type Figure, readFigure } from "../../figures.ts";
import type { Cell } from "./column.ts";
import type { Table } from "./table.ts";

interface Sum {
  readonly total: number;
  /** How many figures it is of. */
  readonly terms: number;
}

/** For each row, the sum and the number of the figures above it. */
interface Running {
  readonly totals: Readonly<Record<DecimalMark, number[]>>;
  readonly terms: number[];
}

/** Figures that were rounded for display may miss their total by this share of it. */
const ROUNDING = 0.002;

/** The decimal mark is not known yet, so each is tried. */
const MARKS: readonly DecimalMark[] = [".", ","];

export class Sums {
  /** By column, as far down as they were needed. */
  readonly #running = new Map<number, Running>();

  /** `leftOut` may grow, but only by rows that no span has reached. */
  constructor(
    private readonly cx: Meter,
    private readonly table: Table,
    private readonly leftOut: ReadonlySet<number>,
  ) {}

  /** How many figures above the row its cell is the sum or the average of, in the first span that fits. Zero for none. */
  termsAbove(row: number, column: number, starts: readonly number[], isAverage: boolean): number {
    const { totals: byMark, terms } = this.#runningTo(row, column);
    for (const mark of MARKS) {
      const totals = byMark[mark];
      const fits = matcher(this.table.cells[column][row], mark, isAverage);
      for (const start of starts) {
        const sum = { total: totals[row] - totals[start], terms: terms[row] - terms[start] };
        if (fits(sum)) return sum.terms;
      }
    }
    return 0;
  }

  /** The same for a total that heads its rows. */
  termsBelow(row: number, column: number, end: number, isSkipped: (row: number) => boolean): number {
    const cells = this.table.cells[column];
    this.cx.charge(end - row);
    const figures = cells.slice(row + 1, end).filter((_, i) => !isSkipped(row + 1 + i)).map(figureIn).filter(Boolean);
    const fits = (mark: DecimalMark) => {
      const total = figures.reduce((sum, figure) => sum + valueOf(figure!, mark), 0);
      return matcher(cells[row], mark, false)({ total, terms: figures.length });
    };
    return MARKS.some(fits) ? figures.length : 0;
  }

  #runningTo(row: number, column: number): Running {
    const running = this.#running.get(column) ?? { totals: { ".": [0], ",": [0] }, terms: [0] };
    this.#running.set(column, running);
    const { totals, terms } = running;
    for (let at = terms.length - 1; at < row; at++) {
      this.cx.charge(1);
      const figure = this.leftOut.has(at) ? undefined : figureIn(this.table.cells[column][at]);
      for (const mark of MARKS) totals[mark].push(totals[mark][at] + (figure ? valueOf(figure, mark) : 0));
      terms.push(terms[at] + (figure ? 1 : 0));
    }
    return running;
  }
}

export function amount(cell: Cell, mark: DecimalMark = "."): number | undefined {
  const figure = figureIn(cell);
  return figure && valueOf(figure, mark);
}

function figureIn(cell: Cell): Figure | undefined {
  return cell === null ? undefined : readFigure(cell, cell[0] === "(");
}

function valueOf({ value, withComma }: Figure, mark: DecimalMark): number {
  return toDouble(mark === "," ? withComma ?? value : value);
}

function matcher(cell: Cell, mark: DecimalMark, isAverage: boolean): (sum: Sum) => boolean {
  const stated = amount(cell, mark) ?? NaN;
  const halfDigit = 10 ** -(String(stated).split(".")[1]?.length ?? 0) / 2;
  return ({ total, terms }) => {
    if (isAverage) return Math.abs(stated - total / terms) <= halfDigit;
    return Math.abs(stated - total) <= Math.max(1e-9, Math.min(terms * halfDigit, Math.abs(stated) * ROUNDING));
  };
}
