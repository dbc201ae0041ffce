/** Columns of dates, which become ISO text. Whether the day or the month comes first is never guessed. */

import type { Meter } from "../../../eval/meter.ts";
import type { Value } from "../../../eval/values.ts";
import { remembered } from "../cells.ts";
import { cellProblem, type Column, isMissing, survey, typeOption, wordsOf } from "./column.ts";
import { type DateOrder, ISO_DATE, isoDate, numberAsDate, type WrittenDate, writtenDate, yearOf } from "./dates.ts";
import type { CsvOptions } from "./options.ts";

/** By separator, since cells that a spreadsheet has rewritten say nothing of those that it has left. */
export type Orders = ReadonlyMap<string, DateOrder>;

export interface Dates {
  /** What the column's cells show. */
  readonly orders: Orders;
  /** `all` has the orders of every column, which settle one that shows none. */
  values(all: readonly Orders[]): Value[];
}

/** Unless the user says, years of two digits are 1969 to 2039. The others are as likely births as due dates. */
const [EARLIEST_YEAR, LATEST_YEAR] = [1969, 2039];

const ORDER_REMEDY = 'Set {date_order: "dmy"} or {date_order: "mdy"}';

/** Undefined if the column is not one of dates. */
export function readDates(cx: Meter, column: Column, options: CsvOptions): Dates | undefined {
  const { cells, lines, type } = column;
  const shown = new Map<string, { order: DateOrder; cell: string }>();
  let conflict: [earlier: string, later: string] | undefined;
  let isIso = true;

  const possibleOrders = (date: WrittenDate): DateOrder[] => {
    const stated = date.order ?? options.dateOrder;
    const orders: DateOrder[] = stated ? [stated] : ["dmy", "mdy"];
    return orders.filter((order) => isoDate(date, order, options.earliestYear ?? EARLIEST_YEAR));
  };

  const found = survey(
    cx,
    column,
    remembered((cell) => {
      if (ISO_DATE.test(cell)) return cell;
      const date = writtenDate(cell);
      if (!date) return type && numberAsDate(cell);
      const [order, other] = possibleOrders(date);
      if (!order && hasShortYear(date)) return undefined;
      isIso = false;
      if (!order || other) return cell;
      const first = date.separator === "" ? undefined : shown.get(date.separator);
      if (!first) shown.set(date.separator, { order, cell });
      else if (first.order !== order) conflict ??= [first.cell, cell];
      return cell;
    }),
  );
  // `20-45-67` shows that `20-11-03` is a bank's code.
  if (!found || (!options.dateOrder && found.strays.some((row) => writtenDate(cells[row]!)))) return undefined;
  if (conflict) {
    const cause = `but line ${lines[cells.indexOf(conflict[0])]} has the day and the month the other way round`;
    const remedy = `Correct one, or set ${typeOption(column, "string")}`;
    throw cellProblem(column, cells.indexOf(conflict[1]), cause, remedy);
  }
  const orders: Orders = new Map(Array.from(shown, ([separator, { order }]) => [separator, order]));

  function convert(date: WrittenDate, cell: string, all: readonly Orders[]): string {
    const problem = (cause: string, remedy: string) => cellProblem(column, cells.indexOf(cell), cause, remedy);
    const possible = possibleOrders(date);
    if (possible.length === 0) {
      throw problem("but there is no such day", `Correct it, or set ${typeOption(column, "string")}`);
    }
    const order = possible.length === 1 || Number(date.parts[0]) === Number(date.parts[1])
      ? possible[0]
      : orders.get(date.separator) ?? agreedOrder(all, date.separator);
    if (!order) throw problem("where the day or the month could be first", ORDER_REMEDY);
    const iso = isoDate(date, order, options.earliestYear ?? EARLIEST_YEAR)!;
    if (options.earliestYear === undefined && yearOf(date, order).length <= 2 && parseInt(iso) > LATEST_YEAR) {
      const remedy = "Set the earliest year that the file can mean, as in {earliest_year: 1930}";
      throw problem("whose year could be of either century", remedy);
    }
    return iso;
  }

  function values(all: readonly Orders[]): Value[] {
    const converted = remembered((cell) => {
      const date = !ISO_DATE.test(cell) && writtenDate(cell);
      return date ? convert(date, cell, all) : cell;
    });
    return found!.values.map((value) => {
      cx.charge(1);
      return typeof value === "string" ? converted(value) : value;
    });
  }

  return { orders, values: isIso ? () => found.values : values };
}

function hasShortYear({ parts }: WrittenDate): boolean {
  return parts.every((part) => part.length <= 2);
}

function agreedOrder(all: readonly Orders[], separator: string): DateOrder | undefined {
  const [order, other] = new Set(all.flatMap((orders) => orders.get(separator) ?? []));
  return other ? undefined : order;
}

const NAMES_DATES = /^date\b|\b(?:date|dob|birthday|created|updated|deadline|at|on)$|^day$|datum$|^fecha\b|日付$/;

/** From 1954 to 2064. */
const DAY_COUNT = /^[2-5]\d{4}(?:[.,]\d+)?$/;

/** A spreadsheet saves a date that has lost its format as a count of days. Only the column's name gives that away. */
export function refuseDayCounts(column: Column): void {
  if (!NAMES_DATES.test(wordsOf(column))) return;
  const row = column.cells.findIndex((cell) => cell !== null && DAY_COUNT.test(cell));
  if (row < 0 || !column.cells.every((cell) => cell === null || DAY_COUNT.test(cell) || isMissing(cell))) return;
  const remedy = `Set ${typeOption(column, "date")} or ${typeOption(column, "number")}`;
  throw cellProblem(column, row, "which could be a spreadsheet's serial number for a date", remedy);
}
