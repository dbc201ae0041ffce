/**
 * Which rows sum up others. A label alone does not tell, as a firm may be called Total. So the figures are added up, and
 * the row is compared with its neighbours: a total has no details of its own, and leaves cells empty that they fill.
 */

import { cite } from "../../../base/text.ts";
import type { Meter } from "../../../eval/meter.ts";
import { isValue, saysNothing } from "./kinds.ts";
import { type Label, labelIn } from "./labels.ts";
import { Problem } from "./problem.ts";
import { amount, Sums } from "./sums.ts";
import { rowOf, type Table } from "./table.ts";

interface Candidate {
  readonly row: number;
  readonly column: number;
  readonly text: string;
  readonly label: Label;
}

interface Signs {
  /** The label stands among numbers or dates. */
  readonly outOfPlace: boolean;
  /** It has a text, a date or an id of its own. */
  readonly detailed: boolean;
  /** It is set apart by empty cells, or by a gap or a total above it. */
  readonly setApart: boolean;
  /** Its figures are those of one other row, or few of them are sums; or else most are sums of several. */
  readonly addsUp: "no" | "barely" | "yes";
  /** It is the first or the last row, and large enough for a total of the rest. */
  readonly framesTable: boolean;
}

type Verdict = "total" | "data" | "doubt";

/** How many totals back the rows of a higher one may begin. */
const MOST_SUBTOTALS = 64;

const REMEDY = 'Set {totals: "drop"} if it sums up other rows, or {totals: "keep"} if it is data';

/** Among the rows before `end`, other than those `ignored`. A doubt is a `Problem`, unless `dropsDoubtful`. */
export function findTotals(
  cx: Meter,
  table: Table,
  end: number,
  ignored: ReadonlySet<number>,
  dropsDoubtful: boolean,
): Set<number> {
  const candidates = findCandidates(cx, table, end, ignored);
  const examiner = new Examiner(cx, table, end, ignored, candidates);
  const judged = candidates.map((candidate, i) => {
    const signs = examiner.signsOf(candidate, candidates[i + 1]?.row ?? end);
    const verdict = verdictOn(candidate.label, signs);
    if (verdict === "total" || (verdict === "doubt" && !signs.detailed)) examiner.leaveOut(candidate.row);
    return { ...candidate, ...signs, verdict };
  });

  // Rows with one label explain each other: a firm's figure may be a sum by chance, and a subtotal may be of one row.
  const texts = (test: (each: typeof judged[number]) => boolean) =>
    new Set(judged.filter(test).map(({ text }) => text));
  const names = texts(({ detailed, addsUp, verdict }) => detailed && addsUp === "no" && verdict === "data");
  const labels = texts(({ verdict }) => verdict === "total");
  const totals = new Set<number>();
  for (const { row, text, detailed, addsUp, verdict: alone } of judged) {
    let verdict = alone;
    if (verdict !== "total" && detailed) verdict = names.has(text) ? "data" : verdict;
    else if (verdict !== "total" && addsUp !== "no" && labels.size > 0) verdict = "total";
    else if (verdict === "data" && labels.has(text)) verdict = "doubt";
    if (verdict === "doubt" && !dropsDoubtful) {
      const cause = addsUp === "no" ? "its figures are not the sums of other rows" : "it could as well be data";
      throw new Problem(table.lines[row], `has ${cite(text)} like a row of totals, but ${cause}`, REMEDY);
    }
    if (verdict !== "data") totals.add(row);
  }

  if (candidates.at(-1)?.row !== end - 1 && examiner.isUnlabelledTotal(end - 1)) {
    if (!dropsDoubtful) throw new Problem(table.lines[end - 1], "has no label, but adds up the rows above it", REMEDY);
    totals.add(end - 1);
  }
  return totals;
}

function verdictOn({ alone, couldBeName, isAverage }: Label, signs: Signs): Verdict {
  const { outOfPlace, detailed, setApart, addsUp, framesTable } = signs;
  if (outOfPlace && (addsUp !== "no" || !detailed)) return "total";
  if (detailed) return addsUp === "yes" && !isAverage || outOfPlace && framesTable ? "doubt" : "data";
  if (addsUp !== "no" && setApart) return "total";
  // "Average" is also a grade, and any figure in the middle of others is near their mean.
  if (isAverage) return addsUp === "yes" && framesTable ? "doubt" : "data";
  if (addsUp === "yes") return "total";
  if (!alone) return setApart && framesTable ? "doubt" : "data";
  return setApart || framesTable || addsUp === "barely" || !couldBeName ? "doubt" : "data";
}

/** In order, each with the first label of its row. */
function findCandidates(cx: Meter, { cells, labelled }: Table, end: number, ignored: ReadonlySet<number>): Candidate[] {
  const found = new Map<number, Candidate>();
  cells.forEach((column, at) => {
    if (!labelled.has(at)) return;
    cx.charge(end);
    for (let row = 0; row < end; row++) {
      const text = column[row];
      const label = labelIn(text);
      if (label && !found.has(row) && !ignored.has(row)) found.set(row, { row, column: at, text: text!, label });
    }
  });
  return [...found.values()].sort((a, b) => a.row - b.row);
}

/** Gathers the signs of each candidate, from the top down. */
class Examiner {
  readonly #leftOut: Set<number>;
  readonly #labelled: ReadonlySet<number>;
  readonly #sums: Sums;
  /** The rows that follow a total. */
  readonly #starts: number[] = [];

  constructor(
    private readonly cx: Meter,
    private readonly table: Table,
    private readonly end: number,
    ignored: ReadonlySet<number>,
    candidates: readonly Candidate[],
  ) {
    this.#leftOut = new Set(ignored);
    this.#labelled = new Set(candidates.map(({ row }) => row));
    this.#sums = new Sums(cx, table, this.#leftOut);
  }

  leaveOut(row: number): void {
    this.#leftOut.add(row);
    this.#starts.push(row + 1);
  }

  signsOf(candidate: Candidate, nextCandidate: number): Signs {
    const { table, end } = this;
    const { row, column, label } = candidate;
    this.cx.charge(table.cells.length * 10);
    const [above, cells, below] = [row - 1, row, row + 1].map((at) => rowOf(table, at < end ? at : -1));
    const neighbour = row > 0 ? above : below;
    const isDetail = (cell: string | null, at: number) => {
      if (at === column || saysNothing(cell) || /^all\b/i.test(cell!) || labelIn(cell)) return false;
      // Left of the label stands the group that it is the total of.
      if (at < column) return cell !== above[at] && cell !== below[at];
      return amount(cell) === undefined && (!table.typed[at] || isValue(cell));
    };
    const figures = cells.flatMap((cell, at) => at !== column && amount(cell) && !isDetail(cell, at) ? [at] : [])
      .filter((at) => at > column || cells[at] !== neighbour[at]);
    const hasHoles = cells.some((cell, at) => saysNothing(cell) && !saysNothing(neighbour[at]));
    // A rate or an average may be smaller than the rows above it, but a count may not.
    const isLarge = (at: number) =>
      !(Math.abs(amount(cells[at])!) < Math.abs(amount(neighbour[at]) ?? 0)) || /[.,%]/.test(cells[at]!);
    return {
      outOfPlace: table.typed[column],
      detailed: cells.some(isDetail) || (cells.length === 1 && !table.typed[column]),
      setApart: hasHoles || table.afterGap.has(row) || (this.#starts.at(-1) === row && label.alone),
      addsUp: this.#addsUp(candidate, figures, nextCandidate),
      framesTable: end > 1 && (row === 0 || row === end - 1) &&
        (hasHoles || label.isAverage || figures.some(isLarge)),
    };
  }

  /** Whether a row has only figures, which are sums, and lacks a cell that every other row has. */
  isUnlabelledTotal(row: number): boolean {
    const { cells } = this.table;
    const filled = cells.flatMap((column, at) => column[row] ? [at] : []);
    if (row < 2 || cells[0][row] !== null || !filled.every((at) => amount(cells[at][row]) !== undefined)) return false;
    if (cells[0].indexOf(null) < row) return false;
    const sums = filled.filter((at) => this.#sums.termsAbove(row, at, [0], false) > 1);
    return sums.length > 0 && sums.length * 2 >= filled.length;
  }

  #addsUp({ row, label }: Candidate, figures: readonly number[], nextCandidate: number): Signs["addsUp"] {
    const starts = [...this.#starts.slice(-MOST_SUBTOTALS).reverse(), 0];
    const isLabelled = (at: number) => this.#labelled.has(at);
    const terms = figures.map((at) =>
      this.#sums.termsAbove(row, at, starts, label.isAverage) ||
      this.#sums.termsBelow(row, at, nextCandidate, isLabelled) ||
      (row === 0 ? this.#sums.termsBelow(row, at, this.end, isLabelled) : 0)
    );
    if (!terms.some((count) => count > 0)) return "no";
    return terms.filter((count) => count > 1).length * 2 >= terms.length ? "yes" : "barely";
  }
}
