import assert from "node:assert/strict";
import { read } from "./support.ts";

/** The last cell of each row that is read, from lines with `/` between them. */
const figures = (lines: string, options?: string) =>
  read(`${lines.replaceAll("/", "\n")}\n`, options, "map(rows, row => last(values(row)))");

const LEFT_OUT = {
  "a total under ids": "id,n/1001,3/1002,4/Total,7",
  "a stale total under ids": "id,n/1001,3/1002,4/TOTAL:,9",
  "a total with a remark": "id,what,n/1001,x,3/1002,y,4/Total,2 invoices,7",
  "a total under names": "item,n/fig,3/pear,4/Total,7",
  "a total in another column": "id,item,n/1,fig,3/2,pear,4/,Total,7",
  "a total of the rows below": "item,n/Total,7/fig,3/pear,4",
  "a short total": "item,city,n/fig,Rome,3/pear,Oslo,4//Total: 2 rows",
  "a total in another language": "品名,数/茶,3/米,4/合計,7",
  "a total with more words": "item,n/fig,3/pear,4/Total due,7",
  "an average after the total": "item,n/fig,3/pear,4/Total,7/Average,3.5",
  "subtotals of one row": "region,item,n/N,fig,3/N Total,,3/S,pear,4/S Total,,4/Grand Total,,7",
  "subtotals beside their group": "region,item,n/N,fig,3/N,Subtotal,3/S,pear,4/S,Subtotal,4/,Total,7",
  "a footer under ids": "id,n/1001,3/1002,4/Total,7//Exported 1 Dec,",
  "a footer of several lines": "item,n/fig,3/pear,4//Source: ONS, 2030/Figures are provisional/Prepared by,Ann",
  "a footer without a gap": "item,n/fig,3/pear,4/(2 rows)",
  "a sentence": "item,n/fig,3/pear,4//All weights were taken on arrival.,",
  "a word after a total and a gap": "item,n/fig,3/pear,4/Total,7//Confidential,",
  "a footer with a date": "id,n/1001,3/1002,4//Exported,2030-12-01",
};

for (const [title, lines] of Object.entries(LEFT_OUT)) {
  Deno.test(`read_csv leaves out ${title}`, async () => assert.equal(await figures(lines), "[3, 4]"));
}

const DATA = {
  "a firm called Total": ["firm,city,n/Shell,London,3/BP,London,4/Total,Paris,9", "[3, 4, 9]"],
  "that firm among others": ["firm,n/Shell,3/Total,9/BP,4", "[3, 9, 4]"],
  "that firm, too small for a total": ["firm,n/Shell,30/BP,40/Total,9", "[30, 40, 9]"],
  "that firm with an id": ["id,firm,n/1,Shell,3/2,BP,4/3,Total,9", "[3, 4, 9]"],
  "that firm, once a sum by chance": ["firm,city,n/Shell,Rome,3/BP,Oslo,4/Total,Paris,7/Total,Lyon,2", "[3, 4, 7, 2]"],
  "that firm, above a real total": ["firm,city,n/Shell,Rome,3/Total,Paris,4/Total,,7", "[3, 4]"],
  "a longer name": ["firm,n/Shell,3/BP,4/Total Energies,9", "[3, 4, 9]"],
  "a longer name, above a real total": ["firm,n/Shell,3/Total Energies,9/Total,12", "[3, 9]"],
  "a grade called Average": ["grade,n/Good,5/Fair,3/Average,4/Poor,1", "[5, 3, 4, 1]"],
  "a last row with one cell": ["name,n/Ann,3/Printed mugs,", "[3, null]"],
  "rows after a gap": ["name,n/Ann,3//Bo,4/Cy,", "[3, 4, null]"],
  "text after a gap": ["name,city/Ann,Rome//Bo,Oslo/Cy,Bern", '["Rome", "Oslo", "Bern"]'],
  "a single column": ["firm/Shell/Total", '["Shell", "Total"]'],
};

for (const [title, [lines, expected]] of Object.entries(DATA)) {
  Deno.test(`read_csv keeps ${title}`, async () => assert.equal(await figures(lines), expected));
}

Deno.test("totals never change a column's type, however their figures are written", async () => {
  assert.equal(await read("id,n\n1,3\n2,4\nTotal,7.00\n"), "[{id: 1, n: 3}, {id: 2, n: 4}]");
  assert.equal(await figures("a;n/x;1.200/y;2,5/Summe;1.202,5"), "[1200.0, 2.5]");
  assert.equal(await figures("a,n/x,33.3%/y,33.3%/z,33.3%/Total,100%"), "[0.333, 0.333, 0.333]");
  const nested = "a,n/w,1/x,2/Subtotal,3/y,4/z,5/Subtotal,9/Total,12/u,6/v,7/Subtotal,13/Total,13/Grand total,25";
  assert.equal(await figures(nested), "[1, 2, 4, 5, 6, 7]");
});

/** Each option that the message offers, and what it gives. */
const DOUBTS: [lines: string, line: number, choices: Record<string, string>][] = [
  ["firm,n/Shell,3/BP,4/Total,9", 4, { '{totals: "keep"}': "[3, 4, 9]", '{totals: "drop"}': "[3, 4]" }],
  ["firm,city,n/Shell,Rome,3/BP,Oslo,4/Total,Paris,7", 4, { '{totals: "keep"}': "[3, 4, 7]" }],
  ["a,n/w,1/x,2/Total,3/y,4/z,5/Total,8/u,6", 7, { '{totals: "drop"}': "[1, 2, 4, 5, 6]" }],
  ["item,n/fig,3/pear,4/,7", 4, { '{totals: "drop"}': "[3, 4]", '{totals: "keep"}': "[3, 4, 7]" }],
  ["name,n/Ann,3/Bo,4//Cy,", 5, { "{last_row: 3}": "[3, 4]", "{last_row: 5}": "[3, 4, null]" }],
  ["fruit,kg/fig,3/pear,4//shop,staff/north,2", 5, { "{last_row: 3}": "[3, 4]", "{header_row: 5}": "[2]" }],
  ["fruit,kg/fig,3/pear,4//Shops/shop,city,staff/north,Rome,2", 6, {
    "{last_row: 3}": "[3, 4]",
    "{header_row: 6}": "[2]",
  }],
  ["fruit,kg,n/fig,1,3/pear,2,4/shop,m2,staff/north,9,2", 4, { "{last_row: 3}": "[3, 4]" }],
  ["name,city/Ann,Rome//shop,staff/north,2", 4, { "{last_row: 2}": '["Rome"]' }],
  ["name,city/Ann,Rome//name,role/Bo,chef", 4, { "{header_row: 4}": '["chef"]' }],
];

for (const [lines, line, choices] of DOUBTS) {
  Deno.test(`read_csv asks about line ${line} of ${lines}`, async () => {
    const message = await figures(lines);
    assert(message.startsWith(`! line ${line} `), message);
    for (const [option, expected] of Object.entries(choices)) {
      assert(message.includes(option), message);
      assert.equal(await figures(lines, option), expected);
    }
  });
}

Deno.test("last_row takes the whole of a row that has line breaks", async () => {
  assert.equal(await read('n,a\n1,"x\ny"\n"broken', "{last_row: 2}"), '[{n: 1, a: "x\\ny"}]');
});
