import { Failure } from "../../../base/diagnostic.ts";
import { cite } from "../../../base/text.ts";
import type { ScriptMap } from "../../../eval/map.ts";
import { atLeast, oneOf, readOptions } from "../../options.ts";
import type { DecimalMark } from "./numerals.ts";
import { COLUMN_TYPES, type ColumnType } from "./types.ts";

export interface CsvOptions {
  readonly delimiter?: string;
  readonly decimal?: DecimalMark;
  /** A line of the file, from 1. Zero says that there is no header. */
  readonly headerRow?: number;
  /** By column, or one for all. */
  readonly types?: ScriptMap | string;
  readonly ragged?: "fill" | "skip";
  readonly encoding?: string;
}

export function readCsvOptions(given: ScriptMap | undefined): CsvOptions {
  const { delimiter, decimal, header_row, types, ragged, encoding } = readOptions("read_csv", given, {
    delimiter: ["string"],
    decimal: ["string"],
    header_row: ["integer"],
    types: ["map", "string"],
    ragged: ["string"],
    encoding: ["string"],
  });
  if (delimiter !== undefined && !/^[^"\r\n\uFEFF]$/u.test(delimiter)) {
    throw new Failure("value", `Option "delimiter" cannot be ${cite(delimiter)}`, 'Give one character, such as "\\t"');
  }
  return {
    delimiter,
    decimal: decimal === undefined ? undefined : oneOf(decimal, [".", ","], 'Option "decimal" cannot be'),
    headerRow: header_row === undefined ? undefined : atLeast(0, header_row, "header_row"),
    types,
    ragged: ragged === undefined ? undefined : oneOf(ragged, ["fill", "skip"], 'Option "ragged" cannot be'),
    encoding,
  };
}

export function columnType(name: string): ColumnType {
  return name === "text" ? "string" : oneOf(name, COLUMN_TYPES, "A column cannot have the type");
}
