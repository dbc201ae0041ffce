/** Reads a CSV file, groups it, and writes both the totals and every row, beside CPython's csv module. */

import { beside, printTable, race, type Target, timeProgram, timeSymbi } from "./measure.ts";

const REGIONS = ["North", "South", "East", "West", "Central"];

const SET_UP = `function work(name) {
  let rows = read_csv(name)
  let totals = transform_data(rows, {group_by: ["region", "product"], aggregate: {orders: "count", qty: "sum"}})
  write_results(totals, "totals.csv")
  write_results(rows, "rows.csv")
  return format("{}:{}", len(totals), sum(map(totals, "qty")))
}`;

function order(id: number): string {
  // One product in ten needs quotes.
  const product = id % 10 === 0 ? `"Part ${id % 97}, large"` : `Part ${id % 97}`;
  return `${id},${REGIONS[id % 5]},${product},${id % 12 + 1},${(id * 7919 % 100_000 / 100).toFixed(2)}\n`;
}

export async function data(scratch: string): Promise<Target[]> {
  const times = new Map<string, number[]>();
  for (const length of [100_000, 1_000_000]) {
    const orders = Array.from({ length }, (_, i) => order(i + 1)).join("");
    Deno.writeTextFileSync(`${scratch}/orders.csv`, `id,region,product,qty,price\n${orders}`);
    const contenders = [
      () => timeSymbi(SET_UP, 'work("orders.csv")', scratch),
      () => timeProgram(["python3", beside("data.py"), scratch, "orders.csv"]),
    ];
    times.set(`${length.toLocaleString("en-US")} rows`, await race("the totals", contenders, 3));
  }
  printTable(["Data", "symbi", "csv.reader"], times);
  const [[small], [large, python]] = times.values();
  return [
    { what: "A million rows, time over csv.reader's", measured: large / python, atMost: 1 },
    { what: "A million rows, time over 100,000 rows'", measured: large / small, atMost: 12 },
  ];
}
