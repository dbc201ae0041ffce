import { Failure } from "../../../base/diagnostic.ts";
import { cite } from "../../../base/text.ts";
import type { ScriptMap } from "../../../eval/map.ts";
import type { DecimalMark } from "../../figures.ts";
import { atLeast, oneOf, readOptions } from "../../options.ts";
import { COLUMN_TYPES, type ColumnType } from "./column.ts";
import { DATE_ORDERS, type DateOrder } from "./dates.ts";

export interface CsvOptions {
  readonly delimiter?: string;
  readonly decimal?: DecimalMark;
  /** A line of the file, from 1. Zero says that there is no header. */
  readonly headerRow?: number;
  /** A line of the file. With it, no footer or second table is looked for. */
  readonly lastRow?: number;
  readonly totals?: "keep" | "drop";
  readonly dateOrder?: DateOrder;
  /** Of the hundred that a year of two digits can mean. */
  readonly earliestYear?: number;
  /** By column, or one for all. */
  readonly types?: ScriptMap | string;
  readonly ragged?: "fill" | "skip";
  readonly encoding?: string;
}

export function readCsvOptions(given: ScriptMap | undefined): CsvOptions {
  const options = readOptions("read_csv", given);
  const { delimiter, decimal, header_row, last_row, totals, date_order, earliest_year, types, ragged, encoding } =
    options;
  if (delimiter !== undefined && !/^[^"\r\n\uFEFF]$/u.test(delimiter)) {
    throw new Failure("value", `Option "delimiter" cannot be ${cite(delimiter)}`, 'Give one character, such as "\\t"');
  }
  return {
    delimiter,
    decimal: decimal === undefined ? undefined : oneOf(decimal, [".", ","], 'Option "decimal" cannot be'),
    headerRow: header_row === undefined ? undefined : atLeast(0, header_row, "header_row"),
    lastRow: last_row === undefined ? undefined : atLeast(Math.max(1, Number(header_row ?? 1)), last_row, "last_row"),
    totals: totals === undefined ? undefined : oneOf(totals, ["keep", "drop"], 'Option "totals" cannot be'),
    dateOrder: date_order === undefined ? undefined : oneOf(date_order, DATE_ORDERS, 'Option "date_order" cannot be'),
    earliestYear: earliest_year === undefined ? undefined : atLeast(1000, earliest_year, "earliest_year"),
    types,
    ragged: ragged === undefined ? undefined : oneOf(ragged, ["fill", "skip"], 'Option "ragged" cannot be'),
    encoding,
  };
}

export function columnType(name: string): ColumnType {
  return name === "text" ? "string" : oneOf(name, COLUMN_TYPES, "A column cannot have the type");
}
