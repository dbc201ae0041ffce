import assert from "node:assert/strict";
import { Source } from "../../lib/base/source.ts";
import { processMachine } from "../../lib/bridge/machine.ts";
import { writeJson } from "../../lib/eval/json_write.ts";
import { UNMETERED } from "../../lib/eval/meter.ts";
import { openProject } from "../../lib/project/project.ts";
import { prepare, runAll } from "../../lib/session/evals/evaluation.ts";
import { parse } from "../../lib/syntax/parse.ts";
import { scratchProject } from "../support/project.ts";

const TYPES = "struct Point { x: int }\nenum Level { low, high }";

/** Each case in JSON, and how many pass if the agent gives its first argument. */
async function read(signature: string, text: string, name = "cases.csv") {
  using scratch = scratchProject({ [name]: text });
  const body = `with { return ${/\w+/.exec(signature)![0]} }`;
  const main = parse(new Source("a.symbi", `${TYPES}\nagent a${signature} { ${body} }`));
  const options = { project: await openProject(scratch.root), machine: processMachine(), writeLine() {} };
  const spec = { files: { main, needed: [] }, agent: "a", allowed: new Set<string>() };
  const evaluation = await prepare(spec, `${scratch.root}/${name}`, [], options);
  let passed = 0;
  await runAll(evaluation, { repeat: 1, jobs: 1, onTrial: ({ score }) => passed += score }, options);
  return { inputs: evaluation.cases.map(({ input }) => writeJson(input, UNMETERED)), passed };
}

Deno.test("a cell gets its parameter's type", async () => {
  const signature = "(s: string, n: int, f: number, b: bool, l: list, p: Point, e: Level, d: duration, t: datetime)";
  assert.deepEqual(
    await read(signature, "s;n;f;b;l;p;e;d;t;expected\n007;12;2,5;Yes;[1, 2];{x: 1};low;30s;31.01.2030;007"),
    {
      inputs: [
        '{"s":"007","n":12,"f":2.5,"b":true,"l":[1,2],"p":{"x":1},"e":"low","d":"30s","t":"2030-01-31T00:00:00Z"}',
      ],
      passed: 1,
    },
  );
});

Deno.test("without a type, a column is text unless all of it is something else", async () => {
  assert.deepEqual(await read("(a, b, c, d)", "a,b,c,d,expected\n1,1,007,TRUE,1.0\n2,two,12,false,2\n"), {
    inputs: ['{"a":1,"b":"1","c":"007","d":true}', '{"a":2,"b":"two","c":"12","d":false}'],
    passed: 2,
  });
  assert.equal((await read("(a: string)", "a,expected\n1.50,1.50\ntrue,true\n[1],[1]\n2,2.0\n")).passed, 3);
});

Deno.test("a number that is expected may be written as a spreadsheet does, and is still text beside a text", async () => {
  const cases = (a: string) => `a;expected\n${a};14 280\n2.5;2,50\n[1];[1]\n`;
  assert.equal((await read("(a)", cases("14280"))).passed, 3);
  assert.equal((await read("(a: string)", cases("14 280"))).passed, 2);
});

Deno.test("an empty cell is the default, null or the empty text", async () => {
  assert.deepEqual((await read("(s: string, o: int?, n: int = 1)", "s,o,n,expected\n,,,a\n")).inputs, [
    '{"s":"","o":null}',
  ]);
});

Deno.test("a file is read as people save it, and no row is taken for a total", async () => {
  const right = { inputs: ['{"order_id":"a, b"}', '{"order_id":"Total"}'], passed: 2 };
  for (
    const text of [
      '\uFEFFOrder ID,Expected\r\n"a, b","a, b"\r\n\r\nTotal,Total\r\n,\r\n',
      "Cases, for March\n\norder_id\texpected\tnote\na, b\ta, b\t\nTotal\tTotal\tx\n",
      "sep=;\n;order_id;expected;\n0;a, b;a, b;\n1;Total;Total;\n",
      '{"order_id": "a, b", "expected": "a, b"}\n\n{"Order ID": "Total", "expected": "Total", "id": 2}\n',
      '[{"order_id": "a, b", "expected": "a, b"},\n{"order_id": "Total", "expected": "Total"}]',
    ]
  ) assert.deepEqual(await read("(order_id: string)", text), right);
});

Deno.test("a case that cannot be run is refused with its place", async () => {
  for (
    const [text, message] of [
      ["", /it has no case/],
      ["n,expected\n", /it has no case/],
      ["n\n1\n", /line 1 has no column "expected"/],
      ["n,limt,expected\n1,2,3\n", /line 1 has "limt" and no "limit"/],
      ["n,N,expected\n1,2,3\n", /line 1 has "n" twice/],
      ["n,expected\n1,1\n2\n", /line 3 has 1 cell, but the header on line 1 has 2/],
      ["n,expected\n1,1\nx,1\n", /line 3 has "x" in column "n", which is not an integer/],
      ["n;expected\n1.234;1\n", /line 2 has "1.234" in column "n", where the mark could be decimal/],
      ["n,expected\n1,\n", /line 2. It has nothing for "expected"/],
      ['{"n": 1, "expected": 1}\n{"n": "1", "expected": 1}', /case 2. "n" must be int, but is a string/],
      ['{"n": 1, "expected": 1}\n3', /case 2. It must be an object/],
    ] as const
  ) await assert.rejects(read("(n: int, limit: int = 1)", text), message);
});
