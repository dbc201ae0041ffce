/** Columns of numbers. Each keeps to one decimal mark and one unit. */

import type { Meter } from "../../../eval/meter.ts";
import { toDouble } from "../../../eval/numbers.ts";
import { Float, isInteger, type Value } from "../../../eval/values.ts";
import { type DecimalMark, type Figure, readFigure, suggestsPoint } from "../../figures.ts";
import { isNumbering, straysAreCodes } from "./codes.ts";
import { cellProblem, type Column, isMissing, notOfType, survey, typeOption } from "./column.ts";

export interface Numbers {
  /** The decimal mark, if a cell shows it. */
  readonly mark?: DecimalMark;
  /** `marks` are those that all columns show: `1.234` alone is ambiguous, but a `2.5` elsewhere settles it. */
  values(marks: ReadonlySet<DecimalMark>, delimiter: string): Value[];
}

const DECIMAL_REMEDY = 'Set {decimal: "."} or {decimal: ","}, or keep the column as text with the types option';

/** A figure and a unit of measure. Those that could be a label's letter, as in `3m` or `5g`, need the space. */
const MEASURE = /^(.{0,40}\d)(?: ?(kg|mg|lbs?|oz|km|cm|mm|ml|kWh|pcs|°[CF]|m[²³])| ([gtmlLhs]|mi|ft|min|ms|[KMGT]B))$/;

/** Undefined if the column is not one of numbers. */
export function readNumbers(cx: Meter, column: Column, decimal?: DecimalMark): Numbers | undefined {
  const { cells, lines, type } = column;
  // For each unit and each mark, the first cell to have it.
  const units = new Map<string, string>();
  const marks = new Map<DecimalMark, string>();
  let [hasBare, hasAmbiguous] = [false, false];

  const found = survey(cx, column, (cell) => {
    const figure = figureIn(cell, type !== undefined);
    if (!figure || (decimal && figure.mark && figure.mark !== decimal)) return undefined;
    const { value, unit, mark, withComma } = figure;
    if (unit === "") hasBare ||= toDouble(value) !== 0;
    else if (!units.has(unit)) units.set(unit, cell);
    if (mark && !marks.has(mark)) marks.set(mark, cell);
    hasAmbiguous ||= withComma !== undefined;
    return value;
  });
  if (!found) return type ? undefined : refuseMeasures(column);
  const { values, strays } = found;

  function conflict([first, second]: Iterable<string>, what: string, remedy: string): Error {
    return cellProblem(column, cells.indexOf(second), `but line ${lines[cells.indexOf(first)]} has ${what}`, remedy);
  }

  if (type && units.size > 1) throw conflict(units.values(), "another unit", "Keep the column as text");
  if (!type) {
    // Beside `45%`, a bare `30` could be either 30 or 0.3.
    if (units.size > 1 || (units.has("%") && hasBare) || straysAreCodes(column, strays)) return undefined;
    if (marks.has(".") && isNumbering(column)) return undefined;
    const wouldRound = marks.size > 0 && values.some((value) => typeof value === "bigint");
    if (wouldRound) return undefined;
  }
  if (marks.size > 1) throw conflict(marks.values(), "the other decimal mark", DECIMAL_REMEDY);
  if (units.size > 0 || marks.size > 0 || hasAmbiguous) {
    // Among amounts, `(500)` is no footnote.
    for (const row of strays) if (/^\(\d+\)$/.test(cells[row]!)) values[row] = readFigure(cells[row]!, true)!.value;
  }
  const [mark] = marks.keys();
  return {
    mark,
    values(all, delimiter) {
      if (hasAmbiguous) {
        settle(column, values, decimal ?? mark ?? (all.size === 1 ? [...all][0] : undefined), delimiter);
      }
      return ofOneType(column, values);
    },
  };
}

function figureIn(cell: string, demanded: boolean): Figure | undefined {
  const figure = readFigure(cell, demanded);
  return figure || !demanded ? figure : measureIn(cell);
}

function measureIn(cell: string): Figure | undefined {
  const [, written, close, apart] = MEASURE.exec(cell) ?? [];
  const figure = written === undefined ? undefined : readFigure(written, true);
  return figure && { ...figure, unit: close ?? apart };
}

/** As text, `9 kg` is more than `10 kg`. As a number, it has lost its unit. */
function refuseMeasures(column: Column): undefined {
  const { cells } = column;
  const row = cells.findIndex((cell) => cell !== null && !isMissing(cell));
  const unit = row < 0 ? undefined : measureIn(cells[row]!)?.unit;
  if (!unit || !cells.every((cell) => cell === null || measureIn(cell)?.unit === unit || isMissing(cell))) return;
  const remedy = `Set ${typeOption(column, "number")} to drop the unit, or ${typeOption(column, "string")} to keep it`;
  throw cellProblem(column, row, "a number with a unit", remedy);
}

/** Gives the cells that both marks can read their value. */
function settle(column: Column, values: Value[], mark: DecimalMark | undefined, delimiter: string): void {
  if (mark === ".") return;
  column.cells.forEach((cell, row) => {
    const figure = cell === null ? undefined : figureIn(cell, column.type !== undefined);
    if (figure?.withComma === undefined) return;
    if (mark === ",") values[row] = figure.withComma;
    else if (!suggestsPoint(cell!, figure, delimiter === ",")) {
      throw cellProblem(column, row, "where the mark could be decimal or for thousands", DECIMAL_REMEDY);
    }
  });
}

/** Integers among numbers become numbers. If integers are asked for, `3.0` counts, as data frames write them so. */
function ofOneType(column: Column, values: Value[]): Value[] {
  if (column.type === "integer") {
    return values.map((value, row) => {
      if (!(value instanceof Float)) return value;
      if (Number.isSafeInteger(value.value)) return value.value + 0;
      throw notOfType(column, row);
    });
  }
  if (!column.type && !values.some((value) => value instanceof Float)) return values;
  return values.map((value) => isInteger(value) ? new Float(toDouble(value)) : value);
}
