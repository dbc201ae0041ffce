import type { Page } from "./entry.ts";

export const DATA = {
  topic: "data",
  title: "Data",
  entries: [
    {
      signature: "read_csv(path: string, options?: map) -> list",
      doc:
        "A table as a list of maps, with its delimiter, header and column types worked out, and without totals and footers. Options: `delimiter`, `decimal`, `date_order`, `earliest_year`, `header_row`, `last_row`, `totals`, `types`, `ragged`, `encoding`.",
      options: {
        delimiter: ["string"],
        decimal: ["string"],
        header_row: ["integer"],
        last_row: ["integer"],
        totals: ["string"],
        date_order: ["string"],
        earliest_year: ["integer"],
        types: ["map", "string"],
        ragged: ["string"],
        encoding: ["string"],
      },
      gives: ["map"],
      example: ['read_csv(write_file("a.csv", "zip;kg\\n007;1,5"))', '[{zip: "007", kg: 1.5}]'],
      effect: "read",
    },
    {
      signature: "read_json(path: string, options?: map) -> any",
      doc: "Reads JSON, with or without comments. JSON Lines gives a list. Option: `encoding`.",
      options: { encoding: ["string"] },
      example: ['read_json(write_file("a.jsonl", "1\\n2\\n"))', "[1, 2]"],
      effect: "read",
    },
    {
      signature: "transform_data(rows: list, steps?: map | function) -> list",
      doc:
        "Copies rows with their text trimmed and without the empty ones. Then applies a function to each, or steps in the order written: `where`, `derive`, `select`, `rename`, `group_by` with `aggregate`, `sort_by`, and last `limit`.",
      options: {
        where: ["function", "map"],
        derive: ["map"],
        select: ["list", "string"],
        rename: ["map"],
        group_by: ["string", "list"],
        aggregate: ["map"],
        sort_by: ["string", "list", "function"],
        limit: ["integer"],
      },
      example: [
        'transform_data([{k: "a", n: 1}, {k: " a", n: 2}], {group_by: "k", aggregate: {total: "sum(n)"}})',
        '[{k: "a", total: 3}]',
      ],
      waits: true,
    },
    {
      signature: "analyze(rows: list, options?: map) -> map",
      doc:
        "Gives `{rows, columns}`. Each column has `type`, `count`, `missing` and `distinct`, then `min`, `max`, `mean`, `median` and `stddev` for numbers, or else `top`, the commonest values. Options: `columns`, `top`.",
      options: { columns: ["list", "string"], top: ["integer"] },
      gives: { rows: "integer", columns: "map" },
      example: ["analyze([{n: 1}, {n: 2}, {n: null}]).columns.n.mean", "1.5"],
      waits: true,
    },
    {
      signature: "write_results(value: any, path?: string) -> string",
      doc:
        "Writes `.json`, `.jsonl`, `.csv`, `.tsv` or `.md` atomically, and returns the path. Without one, makes a new JSON file under `results/`.",
      example: ['read_file(write_results([{n: 1, note: "=A1"}], "out.csv"))', '"n,note\\n1,\'=A1\\n"'],
      effect: "write",
    },
  ],
} as const satisfies Page;
