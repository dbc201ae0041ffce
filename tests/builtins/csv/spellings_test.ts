import assert from "node:assert/strict";
import * as fc from "fast-check";
import { runs } from "../../support/arbitrary.ts";
import { scratchSession } from "../../support/project.ts";

const order = fc.record({
  firm: fc.constantFrom<string>("Shell", "Total", "Total Energies", "NA", "Lee, Bo & Co", 'The "Inn"', "抹茶堂", "a;b"),
  day: fc.date({ min: new Date("1990-01-01"), max: new Date("2035-01-01"), noInvalidDate: true }),
  qty: fc.option(fc.integer({ min: 1, max: 99_999 })),
  cents: fc.integer({ min: -500_000, max: 500_000_000 }).filter((cents) => cents !== 0),
  permille: fc.integer({ min: 0, max: 1000 }),
  paid: fc.boolean(),
});

/** Its day and its quantity leave no doubt about their columns. */
const TELLING = { firm: "BP", day: new Date("2030-01-31"), qty: 3, cents: 950, permille: 75, paid: true };

const spelling = fc.record({
  delimiter: fc.constantFrom(",", ";", "\t", "|"),
  lineEnd: fc.constantFrom("\n", "\r\n", "\r"),
  quoteAll: fc.boolean(),
  numbers: fc.constantFrom("en-US", "de-DE", "fr-FR", "de-CH", "en-IN", "pt-BR", "sv-SE", "ja-JP"),
  useGrouping: fc.boolean(),
  currency: fc.constantFrom(undefined, "USD", "EUR", "GBP", "CHF"),
  currencySign: fc.constantFrom("standard" as const, "accounting" as const),
  percent: fc.boolean(),
  dates: fc.constantFrom("en-US", "en-GB", "de-DE", "fr-FR", "nl-NL", "ja-JP", "ko-KR", "sv-SE"),
  month: fc.constantFrom("numeric" as const, "2-digit" as const, "short" as const, "long" as const),
  missing: fc.constantFrom("", "NA", "n/a", "-", "#N/A", "NULL"),
  title: fc.constantFrom([], [["Orders"]], [["Orders, as of March"], []]),
  subtotals: fc.boolean(),
  total: fc.constantFrom(undefined, "Total", "Grand total", "Summe", "合計"),
  footer: fc.constantFrom([], [[], ["Exported 1 Dec"]], [["Source: the ledger"], ["Page 1 of 1"]]),
  padded: fc.boolean(),
});

type Order = typeof order extends fc.Arbitrary<infer T> ? T : never;
type Spelling = typeof spelling extends fc.Arbitrary<infer T> ? T : never;

const NAMES = ["id", "firm", "day", "qty", "amount", "share", "paid"];

/** `Intl` does the spelling, so that it owes nothing to the reader's patterns. */
function spell(orders: readonly Order[], how: Spelling): string {
  const { numbers, useGrouping, currency, currencySign, delimiter } = how;
  const style = currency ? "currency" : "decimal";
  const count = new Intl.NumberFormat(numbers, { useGrouping });
  const money = new Intl.NumberFormat(numbers, {
    useGrouping,
    style,
    currency,
    currencySign,
    minimumFractionDigits: 2,
  });
  const share = new Intl.NumberFormat(numbers, {
    style: how.percent ? "percent" : "decimal",
    maximumFractionDigits: 3,
  });
  const month = how.dates === "sv-SE" ? "2-digit" : how.month;
  const date = new Intl.DateTimeFormat(how.dates, { year: "numeric", month, day: "numeric", timeZone: "UTC" });
  const sums = (label: string, part: readonly Order[]) => {
    const sum = (key: "qty" | "cents") => part.reduce((total, each) => total + (each[key] ?? 0), 0);
    return [label, "", "", count.format(sum("qty")), money.format(sum("cents") / 100), "", ""];
  };
  const body = orders.flatMap(({ firm, day, qty, cents, permille, paid }, i) => [
    [
      String(1001 + i),
      firm,
      date.format(day),
      qty === null ? how.missing : count.format(qty),
      money.format(cents / 100),
      share.format(permille / 1000),
      how.quoteAll ? String(paid).toUpperCase() : String(paid),
    ],
    ...how.subtotals && i % 3 === 2 ? [sums("Subtotal", orders.slice(i - 2, i + 1))] : [],
  ]);
  const quoted = (cell: string) =>
    how.quoteAll || cell.includes(delimiter) || cell.includes('"') ? `"${cell.replaceAll('"', '""')}"` : cell;
  return [...how.title, NAMES, ...body, ...how.total ? [sums(how.total, orders)] : [], ...how.footer]
    .map((cells) =>
      (how.padded ? NAMES.map((_, i) => cells[i] ?? "") : cells).map(quoted).join(delimiter) + how.lineEnd
    )
    .join("");
}

Deno.test("one table gives the same values in every spelling", async () => {
  await using repl = await scratchSession();
  await fc.assert(
    fc.asyncProperty(fc.array(order), spelling, async (some, how) => {
      const orders = [...some, TELLING];
      repl.write("t.csv", spell(orders, how));
      await repl.run('write_results(read_csv("t.csv"), "t.json")');
      const expected = orders.map(({ firm, day, qty, cents, permille, paid }, i) => (
        {
          id: 1001 + i,
          firm,
          day: day.toISOString().slice(0, 10),
          qty,
          amount: cents / 100,
          share: permille / 1000,
          paid,
        }
      ));
      assert.deepEqual(JSON.parse(repl.read("t.json")), expected);
    }),
    runs(300),
  );
});

Deno.test("what write_results saves as CSV reads back the same", async () => {
  const piece = fc.string({ unit: fc.constantFrom(..."ab ,;|\t\"\n\r'=+-@\xA0\u0301é😀") });
  const text = fc.tuple(piece, piece).map((ends) => ends.join("x"));
  const row = fc.record({
    n: fc.integer(),
    "=text": text,
    other: fc.oneof(text, fc.constantFrom("-5", "+1", "-", "other")),
    share: fc.option(fc.oneof(fc.integer().map((n) => n + 0.5), fc.constantFrom(1e21, 1.5e-9, -2e300))),
    ok: fc.boolean(),
  });
  await using repl = await scratchSession();
  await fc.assert(
    fc.asyncProperty(fc.array(row, { minLength: 1 }), fc.constantFrom("csv", "tsv"), async (rows, extension) => {
      repl.write("rows.json", JSON.stringify(rows));
      const back = await repl.run(`read_csv(write_results(read_json("rows.json"), "rows.${extension}"))`);
      assert.equal(back, await repl.run('read_json("rows.json")'));
    }),
    runs(200),
  );
});
