import assert from "node:assert/strict";
import * as fc from "fast-check";
import { runs } from "../../support/arbitrary.ts";
import { scratchSession } from "../../support/project.ts";
import { read } from "./support.ts";

const CLEAN = "item,qty,price\napple,3,1.5\npear,4,20.25\n";
const ROWS = '[{item: "apple", qty: 3, price: 1.5}, {item: "pear", qty: 4, price: 20.25}]';
const EUROPEAN = CLEAN.replaceAll(",", ";").replaceAll(".", ",");

const SAME_ROWS = {
  "clean": CLEAN,
  "no final line break": CLEAN.trimEnd(),
  "semicolons": CLEAN.replaceAll(",", ";"),
  "tabs": CLEAN.replaceAll(",", "\t"),
  "bars": CLEAN.replaceAll(",", "|"),
  "decimal commas": EUROPEAN,
  "decimal commas between tabs": EUROPEAN.replaceAll(";", "\t"),
  "quoted decimal commas": 'item,qty,price\napple,3,"1,5"\npear,4,"20,25"\n',
  "CRLF": CLEAN.replaceAll("\n", "\r\n"),
  "CR": CLEAN.replaceAll("\n", "\r"),
  "CR CR LF": CLEAN.replaceAll("\n", "\r\r\n"),
  "mixed line ends": CLEAN.replace("\n", "\r\n"),
  "byte-order mark": `\uFEFF${CLEAN}`,
  "every cell quoted": CLEAN.replace(/[^,\n]+/g, '"$&"'),
  "blank rows": `\n\n${CLEAN.replace("\npear", "\n,,\n \npear")}\n,,\n`,
  "a title": `Fruit\n${CLEAN}`,
  "a title with a comma": `Fruit, March 2030\n${CLEAN}`,
  "a padded title and a gap": `Fruit,,\n,,\n${CLEAN}`,
  "a title with commas over semicolons": `Fruit, March\nDraft, not final\n${EUROPEAN}`,
  "notes above": `Owner,Stores\nDate,2030-03-01\n\n${CLEAN}`,
  "a declared delimiter": `sep=;\n${EUROPEAN}`,
  "spaces after commas": CLEAN.replaceAll(",", ", "),
  "spaces before quotes": CLEAN.replace(/,([^,\n]+)/g, ', "$1"'),
  "spaces around names and numbers": CLEAN.replace("item", " item ").replace("3", " 3 "),
  "a delimiter at each line's end": CLEAN.replaceAll("\n", ",\n"),
  "a delimiter at the end of the rows only": CLEAN.replace(/\d\n/g, (end) => `${end[0]},\n`),
  "a delimiter at the end of the header only": CLEAN.replace("\n", ",\n"),
  "an empty first column": CLEAN.replace(/^(?=.)/gm, ","),
  "a rule under the header": CLEAN.replace("\n", "\n---,---,---\n"),
  "spaces around text": CLEAN.replace("pear", " pear "),
  "a code fence": `\`\`\`csv\n${CLEAN}\`\`\`\n`,
  "a dash for no unit": CLEAN.replace("\n", "\n,-,\n"),
  "a repeated header": CLEAN.replace("pear", "item,qty,price\npear"),
  "exponents and full-width digits": CLEAN.replace("1.5", "1.5E+00").replace("3", "３"),
};

for (const [form, content] of Object.entries(SAME_ROWS)) {
  Deno.test(`read_csv gives the same rows: ${form}`, async () => assert.equal(await read(content), ROWS));
}

const READINGS: [title: string, content: string, rows: string, options?: string][] = [
  ["quoted line breaks", 'a,b\r\n"x\r\n\r\ny","say ""hi"", then"\r\n', '[{a: "x\\n\\ny", b: "say \\"hi\\", then"}]'],
  ["a quote inside a cell", 'a,b\n5" nail,1\n', '[{a: "5\\" nail", b: 1}]'],
  ["an empty file", "", "[]"],
  ["a header alone", "a,b\n", "[]"],
  ["a title and a header alone", "Orders;;\n;;\na;b;c\n", "[]"],
  ["one column", "n\n1\n\n2\n", "[{n: 1}, {n: 2}]"],
  ["one column of decimal commas", "n\n1,5\n2,5\n", "[{n: 1.5}, {n: 2.5}]"],
  ["a title over text alone", "People\nname,city\nAnn,Rome\n", '[{name: "Ann", city: "Rome"}]'],
  ["years as names", "city,2029,2030\nRome,5,6\n", '[{city: "Rome", "2029": 5, "2030": 6}]'],
  ["an unnamed index", ",a\n0,x\n", '[{column_1: 0, a: "x"}]'],
  ["names that JavaScript has a use for", "__proto__,constructor\n1,2\n", "[{__proto__: 1, constructor: 2}]"],
  [
    "a missing value in the first row",
    "a,b\nn/a,n/a\n1,2\n3,4\n",
    "[{a: null, b: null}, {a: 1, b: 2}, {a: 3, b: 4}]",
  ],
  ["three decimals between commas", "a,b\nx,1.234\n", '[{a: "x", b: 1.234}]'],
  ["a mark settled by another column", "a;b\n1.234;2,5\n", "[{a: 1234, b: 2.5}]"],
  ["types", "a,b,c\n007,1,3.0\n", '[{a: 7, b: "1", c: 3}]', '{types: {a: "integer", b: "string", c: "integer"}}'],
  ["repeated names", "a,a,a_2,a\nw,x,y,z\n", '[{a: "w", a_3: "x", a_2: "y", a_4: "z"}]'],
  ["a row that only looks like the header", "a,b\nx,y\na,b\n", '[{a: "x", b: "y"}, {a: "a", b: "b"}]'],
  ["joined files of text", "a,b\nx,y\n\na,b\nu,v\n", '[{a: "x", b: "y"}, {a: "u", b: "v"}]'],
  ["joined files with years as names", "a,2030\nx,1\na,2030\ny,2\n", '[{a: "x", "2030": 1}, {a: "y", "2030": 2}]'],
  ["text as one would type it", "a,b\n x\xA0y ,e\u0301\uFA19\n", '[{a: "x y", b: "\xE9\uFA19"}]'],
  ["quoted text as it is", 'a,b\n" x ",y\n', '[{a: " x ", b: "y"}]'],
  ["one type for all", "a,b\n1,true\n", '[{a: "1", b: "true"}]', '{types: "string"}'],
];

for (const [title, content, rows, options] of READINGS) {
  Deno.test(`read_csv reads ${title}`, async () => assert.equal(await read(content, options), rows));
}

const bytes = (...parts: (string | number[])[]) =>
  new Uint8Array(parts.flatMap((part) => typeof part === "string" ? [...new TextEncoder().encode(part)] : part));
const utf16 = (text: string) => [...text].flatMap((character) => [character.charCodeAt(0), 0]);

const QUESTIONS: [content: string | Uint8Array, message: RegExp, options: string, rows: string][] = [
  ["a;b\nx;1,234\n", /^! line 2 has "1,234" in column "b".*decimal/, '{decimal: ","}', '[{a: "x", b: 1.234}]'],
  ["a;b\nx;1.234\n", /^! line 2 has "1.234".*decimal/, '{decimal: ","}', '[{a: "x", b: 1234}]'],
  [
    "a;b\nx;1,5\ny;2.5\n",
    /^! line 3 .* line 2 has the other decimal mark.*types/,
    '{types: {b: "text"}}',
    '[{a: "x", b: "1,5"}, {a: "y", b: "2.5"}]',
  ],
  [
    "a,b;c\nx,y;z\n",
    /^! line 1 could be split at "," or at ";".*delimiter/,
    '{delimiter: ";"}',
    '[{"a,b": "x,y", c: "z"}]',
  ],
  [
    'a,b\n"x\ny",1\nz\n',
    /^! line 4 has 1 cell, but the header on line 1 has 2.*ragged/,
    '{ragged: "fill"}',
    '[{a: "x\\ny", b: 1}, {a: "z", b: null}]',
  ],
  [
    "a,b\nx,1\ny,2,5\nz,3\n",
    /^! line 3 has 3 cells.*delimiter/,
    '{ragged: "skip"}',
    '[{a: "x", b: 1}, {a: "z", b: 3}]',
  ],
  ["a,b\nx,y,z\nu,v,w\n", /^! line 2 has 3 cells.*header_row/, "{header_row: 2}", '[{x: "u", y: "v", z: "w"}]'],
  [
    "x,1\ny,2\n",
    /^! line 1 looks like data.*header_row: 0/,
    "{header_row: 0}",
    '[{column_1: "x", column_2: 1}, {column_1: "y", column_2: 2}]',
  ],
  [
    "Owner,Ann\n\na,b\nx,1\ny,2\n",
    /^! line 3 looks like a header.*header_row: 3/,
    "{header_row: 3}",
    '[{a: "x", b: 1}, {a: "y", b: 2}]',
  ],
  [
    "a,b\n,kg\nx,1\ny,2\n",
    /^! line 2 looks like .* units/,
    "{header_row: 1}",
    '[{a: null, b: "kg"}, {a: "x", b: 1}, {a: "y", b: 2}]',
  ],
  [
    "name\nLee, Bo\nDoe, Jo\n",
    /^! line 2 has 2 cells.*delimiter/,
    '{delimiter: "\\t"}',
    '[{name: "Lee, Bo"}, {name: "Doe, Jo"}]',
  ],
  [
    "a,,c\nx,y,z\n",
    /^! line 1 has no name for column 2.*header_row/,
    "{header_row: 1}",
    '[{a: "x", column_2: "y", c: "z"}]',
  ],
  [
    bytes("a,b\nx,1\n", [0x92, 0x83], ",2\n"),
    /^! line 3 is not UTF-8.*encoding/,
    '{encoding: "shift_jis"}',
    '[{a: "x", b: 1}, {a: "茶", b: 2}]',
  ],
  [
    bytes([0xFF, 0xFE], utf16("a\tb\nx\t1")),
    /^! line 1 is not UTF-8.*encoding/,
    '{encoding: "utf-16le"}',
    '[{a: "x", b: 1}]',
  ],
  [bytes(utf16("a,b\nx,1")), /^! line 1 has a zero byte.*encoding/, '{encoding: "utf-16le"}', '[{a: "x", b: 1}]'],
];

for (const [content, message, options, rows] of QUESTIONS) {
  Deno.test(`read_csv asks, and ${options} settles: ${message.source}`, async () => {
    assert.match(await read(content), message);
    assert.equal(await read(content, options), rows);
  });
}

Deno.test("a title as wide as the table is not its header", async () => {
  for (
    const title of [
      "Sales, Q1",
      "As of March 1, 2030",
      "Date:,2030-03-01",
      "# made today, by hand\n# in kg",
      "Sales, Q1\n",
    ]
  ) {
    assert.equal(await read(`${title}\nname,qty\nx,1\ny,2\n`), '[{name: "x", qty: 1}, {name: "y", qty: 2}]', title);
  }
  const people = '[{name: "x", city: "y"}, {name: "u", city: "v"}]';
  for (const top of ["Staff list, March\n\nname,city", "Staff, March, draft\nname,city", "name, city"]) {
    assert.equal(await read(`${top}\nx,y\nu,v\n`), people, top);
  }
  assert.equal(await read("Staff, March\na,b,c\nx,y,z\n"), '[{a: "x", b: "y", c: "z"}]');
  assert.match(await read("Staff list, March\nname,city\nx,y\nu,v\n"), /^! line 2 looks like a header/);
  assert.match(await read("Umsatz;Q1 2030\nName;Betrag\nA;1,5\nB;2,5\n"), /^! line 2 looks like a header/);
});

Deno.test("rows of data are never skipped as titles", async () => {
  const files = [
    "name,qty,\nAnn,1,\nBob,2,\nCy,pending,call back\nDi,4,\nEd,5,\n",
    "name,\nAnn,\nBob,\nDi,left in May\nEd,\nFay,\n",
    "name,qty\nAnn,1\nBob,2\n\nname,qty,price\nCy,3,1.5\nDi,4,2.5\nEd,5,3.5\n",
    "name,qty\nAnn,1\n\nBob,pending\nCy,3\nDi,4\n",
    "name,city,role\nAnn,Rome,chef\n\nitem,qty,kg,price\nfig,1,2,3\npear,4,5,6\nplum,7,8,9\n",
    "name\nAnn\nBob\n\nDoe, Jane\n",
    "email\na@example.com\nb@example.com;c@example.com\nd@example.com;e@example.com\n",
  ];
  for (const content of files) assert.match(await read(content), /^! line \d .*header/, content);
  assert.equal(await read("grade\nA\n---\n"), '[{grade: "A"}, {grade: "---"}]');
});

Deno.test("read_csv refuses broken quotes and wrong options", async () => {
  assert.match(await read('a,b\nx,1\n"y,2\nz,3\n'), /^! line 3 opens a quote that is never closed/);
  assert.match(await read('a,b\n"x"y,1\n"z",2\n'), /^! line 2 has text after a closing quote/);
  const refusals = {
    '{types: {item: "number"}}': /^! line 2 has "apple" in column "item", which is not a number/,
    '{types: {price: "integer"}}': /^! line 2 has "1.5" in column "price", which is not an integer/,
    '{types: {qty: "boolean"}}': /^! line 2 has "3" in column "qty", which is not a boolean/,
    '{types: {qyt: "number"}}': /unknown column "qyt"/,
    '{types: {qty: "date"}}': /^! line 2 has "3" in column "qty", which is not a date/,
    '{types: {qty: "money"}}': /cannot have the type "money"/,
    '{date_order: "dd/mm"}': /"date_order" cannot be "dd\/mm"/,
    '{totals: "skip"}': /"totals" cannot be "skip"/,
    "{header_row: 2, last_row: 1}": /"last_row" must be at least 2/,
    "{header_row: 9}": /^! line 9 holds no header/,
    '{delimeter: ";"}': /has no option "delimeter"/,
    '{delimiter: "tab"}': /"delimiter" cannot be "tab"/,
    "{decimal: 1}": /must be a string, but is an integer/,
    '{encoding: "klingon"}': /Unknown encoding "klingon"/,
  };
  for (const [options, message] of Object.entries(refusals)) assert.match(await read(CLEAN, options), message);
});

Deno.test("a long file keeps its quoted line breaks and its line numbers, and reports progress", async () => {
  const body = Array.from({ length: 20_000 }, (_, i) => `${i},"one\ntwo\n${i}"\n`).join("");
  await using repl = await scratchSession({ "good.csv": `n,text\n${body}`, "bad.csv": `n,text\n${body}7\n` });
  const fractions: number[] = [];
  await repl.run('let rows = read_csv("good.csv"); 0', {
    user: { progress: (_, fraction) => fractions.push(fraction), waiting: () => new DisposableStack() },
  });
  assert.equal(await repl.run('count(rows, (row, i) => row.n == i && row.text == "one\\ntwo\\n" + i)'), "20000");
  assert(fractions.length > 4 && fractions.at(-1) === 1);
  assert.deepEqual(fractions, fractions.toSorted((a, b) => a - b));
  await assert.rejects(repl.run('read_csv("bad.csv")'), /line 60002 has 1 cell/);
});

Deno.test("lines are counted through one long cell, and past the room that was made for rows", async () => {
  assert.match(await read('a,b\n1,"x\ny"\n2,z\n3\n4,w'), /line 5 has 1 cell/);
  const short = `a,b,c,d,e,f\n1,2,3,4,5,6\n${"7\n".repeat(50)}8,,,,,9`;
  const shown = "[len(rows), rows[50].a, rows[50].f, rows[51].f]";
  assert.equal(await read(short, '{ragged: "fill", header_row: 1}', shown), "[52, 7, null, 9]");
});

Deno.test("any text gives rows, or a message that names a line", async () => {
  const soup = fc.string({
    unit: fc.constantFrom(...'ab12,,;\t""\n\n\r .-/$%', "Total", "Note:", "1/2/30"),
    size: "medium",
  });
  await using repl = await scratchSession();
  await fc.assert(
    fc.asyncProperty(
      soup,
      fc.constantFrom("", "header_row: 0", "header_row: 2", "last_row: 3", 'ragged: "fill"'),
      (text, option) => {
        repl.write("t.csv", text);
        return repl.run(`read_csv("t.csv", {${option}})`).then(
          () => {},
          ({ message }) => assert.match(message, /: line \d+ /),
        );
      },
    ),
    runs(500),
  );
});
