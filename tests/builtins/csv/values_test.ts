import assert from "node:assert/strict";
import { scratchSession } from "../../support/project.ts";
import { read } from "./support.ts";

/** The values of a column whose cells are given with `|` between them. */
function column(cells: string, { name = "v", options = "{}", shown = "cells" } = {}) {
  const rows = cells.split("|").map((cell, i) => `k${i};${cell};${i}\n`).join("");
  return read(`k;${name};n\n${rows}`, options, `let cells = map(rows, "${name}"); ${shown}`);
}

const KINDS: Record<string, Record<string, string | RegExp>> = {
  "numbers and booleans": {
    "1|-2|": "[1, -2, null]",
    "1|2.5": "[1.0, 2.5]",
    "TRUE|false| ": "[true, false, null]",
    "0|0.5|.25": "[0.0, 0.5, 0.25]",
    "9223372036854775807|1": "[9223372036854775807, 1]",
    "1,234.5|12,34,567": "[1234.5, 1234567.0]",
    "1.234,5|2": "[1234.5, 2.0]",
    "1 234|1'000|1\u202F000": "[1234, 1000, 1000]",
    "0.125|1.250": "[0.125, 1.25]",
    "−5|(6.00)|7.50-|(800)": "[-5.0, -6.0, -7.5, -800.0]",
    "1,5|2,5|3.5|4.5": /^! line 4 .* line 2 has the other decimal mark/,
  },
  "money and percentages": {
    "$1,249.00|$9.50|-$3.00|$-4|($5.00)|$ (6)|$ -|7": "[1249.0, 9.5, -3.0, -4.0, -5.0, -6.0, 0.0, 7.0]",
    "1.249,00 €|-3,50\xA0€|(2,00 €)|€4": "[1249.0, -3.5, -2.0, 4.0]",
    "$56.7M|$950K|-$1.1 billion|$950|-": "[56700000.0, 950000.0, -1100000000.0, 950.0, null]",
    "3M|4K": '["3M", "4K"]',
    "¥300|¥1,200|￥５": "[300, 1200, 5]",
    "1,200円|30円": "[1200, 30]",
    "CHF 1'249.50|5 CHF": "[1249.5, 5.0]",
    "R$ 1.249,50|R$ 2.000": "[1249.5, 2000.0]",
    "1.249 €|5 €": /^! line 2 has "1.249 €".*decimal/,
    "45%|7.5 %|-7%|0|100%": "[0.45, 0.075, -0.07, 0.0, 1.0]",
    "12,5%|1,1%": "[0.125, 0.011]",
    "$5|€6": '["$5", "€6"]',
    "45%|30": '["45%", "30"]',
    "PHP 7|PHP 8": '["PHP 7", "PHP 8"]',
    "9 kg|NA|10kg": /^! line 2 has "9 kg" .* unit.*\{types: \{"v": "number"\}\}/,
    "9 kg|500 g": '["9 kg", "500 g"]',
  },
  "marks for nothing": {
    "1|NA|n/a|-|#N/A|NaN|null|—|.|2": "[1, null, null, null, null, null, null, null, null, 2]",
    "true|N/A": "[true, null]",
    "31/01/2030|n/a": '["2030-01-31", null]',
    "NA|ZA|-": '["NA", "ZA", "-"]',
    "NA|NA": '["NA", "NA"]',
    "007|NA": '["007", "NA"]',
  },
  "stray words": {
    "1|2|x": '[1, 2, "x"]',
    "1|later|later|later": '[1, "later", "later", "later"]',
    "1.5|#DIV/0!|2|about 3|4": '[1.5, "#DIV/0!", 2.0, "about 3", 4.0]',
    "1001|A-17|1002": '[1001, "A-17", 1002]',
    "(1)|2": '["(1)", 2]',
    "1-|2": '["1-", 2]',
    "true|false|maybe": '[true, false, "maybe"]',
    "31/01/2030|soon|01/02/2030": '["2030-01-31", "soon", "2030-02-01"]',
    "Alien|300|Up|1917": '["Alien", "300", "Up", "1917"]',
    "0x10|1_000": '["0x10", "1_000"]',
  },
  "codes": {
    "007|12|13": '["007", "12", "13"]',
    "+4915112345678|+5": '["+4915112345678", "+5"]',
    "192.168.100.200|172.116.254.111": '["192.168.100.200", "172.116.254.111"]',
    "12E3|45": '["12E3", "45"]',
    "12|12A|13|13B|14": '["12", "12A", "13", "13B", "14"]',
    "9223372036854775808|1": '["9223372036854775808", "1"]',
    "9007199254740993|0.5": '["9007199254740993", "0.5"]',
    "2.1|2.2|2.10": '["2.1", "2.2", "2.10"]',
    "3.9|3.10|3.11": '["3.9", "3.10", "3.11"]',
    "1|1.1|1.1.1": '["1", "1.1", "1.1.1"]',
    "1.2|1.20": /^! line 3 has "1.20" .* line 2 has "1.2".*types/,
    "2.10|2.20|3.00": "[2.1, 2.2, 3.0]",
    "4.5|3.20": "[4.5, 3.2]",
    "$2.1|$2.10": "[2.1, 2.1]",
    "2.1|2.10|-3": "[2.1, 2.1, -3.0]",
    "'-5|3|4": '["-5", "3", "4"]',
  },
  "dates": {
    "2030-01-02|2030-01-03 04:05": '["2030-01-02", "2030-01-03 04:05"]',
    "31/01/2030|02/03/2030": '["2030-01-31", "2030-03-02"]',
    "2/3/30|1/31/99": '["2030-02-03", "1999-01-31"]',
    "1.2.2030|13.4.2030": '["2030-02-01", "2030-04-13"]',
    "2030/1/2|2030年3月4日|2030. 5. 6.": '["2030-01-02", "2030-03-04", "2030-05-06"]',
    "1 Feb 2030|02-Mar-30|April 3rd, 2030|Sat, 4 May 2030|5. Okt. 2030":
      '["2030-02-01", "2030-03-02", "2030-04-03", "2030-05-04", "2030-10-05"]',
    "1/31/2030 12:05 AM|2/1/2030 1:02:03 pm|2/2/2030 9:00 +0100":
      '["2030-01-31T00:05", "2030-02-01T13:02:03", "2030-02-02T09:00+01:00"]',
    "01/01/2030|02/02/2030": '["2030-01-01", "2030-02-02"]',
    "01/02/2030|03/04/2030": /^! line 2 has "01\/02\/2030" in column "v".*date_order/,
    "13-01-2030|01/02/2030": /^! line 3 .*date_order/,
    "31/01/2030|01/31/2030": /^! line 3 .* line 2 has the day and the month the other way round/,
    "28/02/2030|29/02/2030": /^! line 3 .* no such day/,
    "31/01/45|31/01/80": /^! line 2 .* either century.*earliest_year/,
    "20-11-03|20-45-67|30-11-04": '["20-11-03", "20-45-67", "30-11-04"]',
    "1.2.10|1.3.11": '["1.2.10", "1.3.11"]',
    "May 2030|Room 5, 2030": '["May 2030", "Room 5, 2030"]',
  },
};

for (const [kind, columns] of Object.entries(KINDS)) {
  Deno.test(`a column of ${kind}`, async () => {
    for (const [cells, expected] of Object.entries(columns)) {
      if (typeof expected === "string") assert.equal(await column(cells), expected, cells);
      else assert.match(await column(cells), expected, cells);
    }
  });
}

Deno.test("options settle what the cells leave open", async () => {
  const settled = [
    ["01/02/2030", '{date_order: "dmy"}', '["2030-02-01"]'],
    ["01/02/2030", '{date_order: "mdy"}', '["2030-01-02"]'],
    ["30/01/02", '{date_order: "ymd"}', '["2030-01-02"]'],
    ["01/02/2030", '{types: {v: "string"}}', '["01/02/2030"]'],
    ["31/01/45|31/01/29", "{earliest_year: 1930}", '["1945-01-31", "2029-01-31"]'],
    ["45322|45322.75|20300131|-", '{types: {v: "date"}}', '["2024-01-31", "2024-01-31T18:00:00", "2030-01-31", null]'],
    ["9 kg|NA|10kg", '{types: {v: "number"}}', "[9.0, null, 10.0]"],
    ["1.2|1.20", '{types: {v: "number"}}', "[1.2, 1.2]"],
    ["$5|NA", '{types: {v: "string"}}', '["$5", "NA"]'],
  ];
  for (const [cells, options, expected] of settled) assert.equal(await column(cells, { options }), expected, cells);
  assert.match(await column("$5|€6", { options: '{types: {v: "number"}}' }), /^! line 3 .* line 2 has another unit/);
  assert.match(await column("01/31/2030", { options: '{date_order: "dmy"}' }), /^! line 2 .* no such day/);
});

Deno.test("a column's name and the other columns settle it too", async () => {
  assert.equal(await column("1.2|1.20", { name: "Unit price" }), "[1.2, 1.2]");
  assert.equal(await column("1.2|1.30", { name: "apiVersion" }), '["1.2", "1.30"]');
  assert.match(await column("45322|45323", { name: "due_date" }), /^! line 2 .* serial number.*"date"/);
  assert.equal(await read("from,to\n01/02/2030,13/02/2030\n"), '[{from: "2030-02-01", to: "2030-02-13"}]');
});

Deno.test("max and sum fail at a stray word", async () => {
  for (const name of ["max", "sum"]) {
    const message = await column("1908|Unknown|947", { shown: `${name}(cells)` });
    assert.match(message, /needs numbers, but item 1 is a string, "Unknown"/);
  }
});

Deno.test("to_number reads a text as read_csv reads a cell", async () => {
  await using repl = await scratchSession();
  for (const text of ["$1,249.00", "1.249,00 €", "¥300", "$1,249", "45%", "1,5", "(5.00)", "1.234", "１２"]) {
    repl.write("t.csv", `k,v\nx,"${text}"\n`);
    assert.equal(await repl.run(`to_number("${text}") == read_csv("t.csv")[0].v`), "true", text);
  }
  await assert.rejects(repl.run('to_number("1,234")'), /decimal or for thousands/);
  for (const text of ["NA", "$", "5 apples", "$5%", "$5€", "($5"]) {
    await assert.rejects(repl.run(`to_number("${text}")`), /as a number/);
  }
});
