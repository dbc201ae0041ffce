/** The short cuts that keep loops over long lists and texts linear must change no result. */

import assert from "node:assert/strict";
import * as fc from "fast-check";
import { Scan } from "../../lib/eval/code_points.ts";
import { runs } from "../support/arbitrary.ts";
import { scratchSession } from "../support/project.ts";

/** `@` is a place. `P «+ X»` appends to it: in one program with `+=`, and in the other by way of a function. */
const LIST_STATEMENTS = [
  ...Array(12).fill("@ «+ [n += 1]»"),
  ...["@ «+ [len(@)]»", "@ «+ @»", "@ «+ [len(keep(@))]»", "@ «+ [len(@ «+ [0]»)]»", "@ «+ [len(push(@, 7))]»"],
  ...["try { @ «+ [{}.missing]» } catch (e) { }", "try { @ «+ 1» } catch (e) { keep(e.message) }"],
  ...["keep(@)", "keep(@ «+ [1]»)", "keep(push(@, 2))", "keep(@ ?? 0)", "keep([@])", "keep(get([], 0, @))"],
  ...["keep(values(m))", "keep(entries(m))", "keep(get(m, k))", "keep(merge(m))", "keep(map([m], k))"],
  ...["keep(transform_data([m], {select: [k]}))", "keep(map_values(m, x => x))", "for _, v in m { keep(v) }"],
  ...["if let Some(x) = @ { keep(x) }", "match @ { x => keep(x) }", "keep((() => @ «+ [3]»)())", "keep(@.push(4))"],
  ...["each([5], x => @ «+ [x]»)", "for x in @ { if x == 299 { @ «+ [6]» }; n += 1 }", "push(@, 8)", "pop(@)"],
  ...["@[0] = n", "@[1] = len(@ «+ [9]»)", "keep(@[len(@ «+ [n]») * 0 - 1])", "keep(@ == (@ «+ [1]»))"],
  ...["keep(get(@, len(@ «+ [n]») * 0 - 1))", "keep([len(@), @[-1], !@, 5 in @, @.last()])", "@ = last(lists)"],
  ...["push(lists, @)", "keep(grow(m))", "grow(m)", "@ = keep(@) + [1]", "@ = @ + [1] + [len(push(@, 0))]"],
  ...["m[k] = get(m, k, []) + [n]", "m[k] = (m[k] ?? []) + [n]", "@ = @ + [n]"],
];

const PLACES = ["local", "shared", "top", "m.rows", "m[k]", "nested[0]"];

function program(statements: readonly string[], start: string, isShortCut: boolean): string {
  let body = `function grow(m) { m.rows «+ [0]» }
    let top = ${start}; let kept = []; let lists = [${start}]
    function keep(x) { push(kept, x); x };
    (() => {
      let n = 1000; let k = "rows"; let local = ${start}; let shared = ${start}; let touch = () => shared
      let m = {rows: ${start}}; let nested = [${start}]
      ${statements.join(";\n")}
      to_json([kept, lists, n, ${PLACES}])
    })()`;
  while (body.includes("«")) {
    body = body.replace(/([\w.]+(?:\[\w\])?) «\+ ([^«»]*)»/, isShortCut ? "($1 += $2)" : "($1 = plus($1, $2))");
  }
  if (!isShortCut) body = body.replace(/= (?=\S+ \+ |get\(|\(m)(.*?) \+/g, "= same($1) +");
  return `function plus(a, b) { a + b }\nfunction same(x) { x }\n${body}`;
}

async function agree(templates: readonly string[], start: string, count: number): Promise<void> {
  await using repl = await scratchSession();
  const statements = fc.tuple(fc.constantFrom(...PLACES), fc.array(fc.constantFrom(...templates), { minLength: 6 }))
    .map(([place, chosen]) => chosen.map((template) => template.replaceAll("@", place)));
  await fc.assert(
    fc.asyncProperty(fc.array(statements, { minLength: 1, maxLength: 2 }), async (groups) => {
      const [quick, plain] = [true, false].map((isShortCut) => program(groups.flat(), start, isShortCut));
      assert(await repl.run(quick) === await repl.run(plain), quick);
    }),
    runs(count),
  );
}

Deno.test("no other reference to a list sees what += adds to it", () => agree(LIST_STATEMENTS, "range(300)", 300));

Deno.test("a text that is being appended to reads as any other", () =>
  agree(
    [
      ...['@ «+ "a"»', '@ «+ "😀é"»', "@ «+ n»", '@ «+ repeat("𠮷x", 40)»', '@ = @ + n + "😀" + 1.5', '@ = "z" + @'],
      ...[
        '@ «+ parse_json("\\"\\\\ud83d\\"")»',
        '@ «+ parse_json("\\"\\\\ude00\\"")»',
        '@ «+ to_string(len(@ «+ "b"»))»',
      ],
      ...Array(4).fill('keep([len(@), @[-1], @[599], slice(@, -3), slice(@, 598, 602), ends_with(@, "😀é")])'),
      'keep([starts_with(@, "あ😀あ"), ends_with(@, ""), ends_with(@, @), starts_with(@, @ + "a"), len(local)])',
    ],
    'repeat("あ😀", 300)',
    150,
  ));

Deno.test("a scan indexes and slices as a list of code points does", () => {
  const text = fc.string({ unit: fc.constantFrom("a", "あ", "😀", "\uD83D", "\uDE00") });
  const index = fc.integer({ min: -15, max: 15 });
  fc.assert(
    fc.property(text, index, index, (text, start, end) => {
      const [scan, characters] = [new Scan(text), [...text]];
      const part = scan.scanOf(scan.slice(start, end), start, end)!;
      assert.deepEqual(Array.from(part, (_, i) => part.at(i)), characters.slice(start, end));
      assert.deepEqual(
        [scan.length, scan.at(start), scan.slice(start), scan.slice(start, end)],
        [
          characters.length,
          characters.at(start),
          characters.slice(start).join(""),
          characters.slice(start, end).join(""),
        ],
      );
    }),
    runs(500),
  );
});

Deno.test("a long list that is used as a queue stays one list, for every reference and builtin", async () => {
  await using repl = await scratchSession();
  const steps: [string, (list: number[]) => unknown][] = [
    ["for i in range(200) { remove(q, 0) }", (list) => list.splice(0, 200)],
    ["for i in range(200) { insert(q, 0, i) }", (list) => list.unshift(...Array.from(Array(200).keys()).reverse())],
    ["for i in range(2500) { push(q, remove(q, 0)) }", (list) => list.push(...list.splice(0, 2500))],
    ["push(alias, 7)", (list) => list.push(7)],
    ["pop(alias)", (list) => list.pop()],
    ["alias[5] = alias[-2]", (list) => list[5] = list.at(-2)!],
    ["insert(alias, 9, 1)", (list) => list.splice(9, 0, 1)],
    ["remove(alias, -3)", (list) => list.splice(-3, 1)],
  ];
  const view = fc.constantFrom(
    ...["alias", "alias + []", "[] + alias", "copy(alias)", "slice(alias, 0)", "map(alias, x => x)"],
    ...[
      "flatten([alias])",
      "reverse(reverse(alias))",
      "parse_json(to_json(alias))",
      "filter(alias, x => x in q || true)",
    ],
  );
  await fc.assert(
    fc.asyncProperty(fc.array(fc.constantFrom(...steps), { minLength: 3 }), view, async (chosen, view) => {
      const expected = [...Array(5000).keys()];
      for (const [, apply] of chosen) apply(expected);
      const code = `let q = range(5000); let alias = q; ${chosen.map(([code]) => code).join("; ")}; join(${view}, " ")`;
      assert.equal(await repl.run(code), `"${expected.join(" ")}"`);
    }),
    runs(60),
  );
  const drain = "let q = range(5000); let n = 0; while q { n += remove(q, 0) }; [n, q]";
  assert.equal(await repl.run(drain), "[12497500, []]");
});
