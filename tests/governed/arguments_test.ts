import assert from "node:assert/strict";
import { type Json, loopback, manifest, mockProvider } from "../support/provider.ts";
import { withTools } from "../support/tools.ts";

const printing = (args: string, words: string, more = "") =>
  manifest("t", `${args}\n[command]\nexec = ["printf", "<%s>", ${words}]\n${more}`);

const ORDER = `
[args.order]
type = "object"
fields.id = { type = "integer", required = true }
fields.note = { type = "text" }
fields.rush = { type = "boolean", default = false }
fields.prices = { type = "array", items = { type = "number", min = 0 } }
`;

/** Each case is the arguments, and what is printed or what the refusal says. */
async function expectEach(files: Record<string, string>, cases: [Json, string | RegExp][]) {
  await using tools = await withTools(files);
  for (const [args, expected] of cases) {
    const { text, envelope } = await tools.call("t", args);
    if (typeof expected === "string") assert.equal(envelope.results?.raw_output, expected, text);
    else assert.match(text, expected);
  }
}

Deno.test("a number is decimal, finite and within its bounds, and has one spelling", async () => {
  const args = '[args.n]\ntype = "number"\n[args.rate]\ntype = "number"\nmin = -0.5\nmax = 0.5\n' +
    '[args.held]\ntype = "number"\nmax = 1.5\nclamp = true';
  await expectEach(printing(args, '"{n}", "{rate}", "{held}"'), [
    [{ n: 1.5 }, "<1.5>"],
    [{ n: "+02.50e1" }, "<25>"],
    [{ n: "9007199254740993" }, "<9007199254740993>"],
    [{ rate: -0.25, held: 7 }, "<-0.25><1.5>"],
    [{ rate: 0.51 }, /"rate" must be at most 0.5/],
    [{ n: -1 }, /taken for an option/],
    ...["NaN", "Infinity", "1e999", "0x10", "1,5", true].map((n): [Json, RegExp] => [{ n }, /must be a number/]),
  ]);
});

Deno.test("an object's fields and an array's items are checked as arguments are", async () => {
  const others = '[args.free]\ntype = "array"\ndefault = [1, {a = "b"}]\n[args.it]\ntype = "any"';
  const free = '<[1,{"a":"b"}]>';
  await expectEach(printing(ORDER + others, '"{order}", "{free}", "{it}"'), [
    [{ order: { prices: ["1.50", 2], id: "7", note: null } }, `<{"id":7,"rush":false,"prices":[1.5,2]}>${free}`],
    [{ order: '{"id": 9007199254740993}', free: [] }, '<{"id":9007199254740993,"rush":false}><[]>'],
    [{ it: "5" }, `${free}<"5">`],
    [{ it: 5 }, `${free}<5>`],
    [{ order: {} }, /"order.id" must be given/],
    [{ order: { id: 1, notes: "x" } }, /"order" has no field "notes". Did you mean "note"/],
    [{ order: { id: 1, prices: [1, -1] } }, /"order.prices\[1\]" must be at least 0/],
    [{ order: { id: 1, prices: [null] } }, /"order.prices\[0\]" must be given/],
    [{ order: [] }, /"order" must be an object/],
    [{ free: "[1," }, /"free" must be an array/],
  ]);
});

Deno.test("an array of plain items repeats its word, and each item is guarded", async () => {
  const list = (name: string, type: string) => `[args.${name}]\ntype = "array"\nitems = { type = "${type}" }\n`;
  const args = list("tags", "text") + list("words", "text") + list("files", "path") + list("hosts", "scope_target");
  const scope = { "scope/scope.toml": '[scope]\ndomains = ["*.example.com"]' };
  await expectEach({ ...printing(args, '"--tag={tags}", "{words}", "{files}", "{hosts}", "end"'), ...scope }, [
    [{ tags: ["a b", "{words}"], words: ["", 12] }, "<--tag=a b><--tag={words}><><12><end>"],
    [{ tags: [], hosts: ["a.example.com"] }, "<a.example.com><end>"],
    [{ words: ["a", "-v"] }, /"words" would be taken for an option/],
    [{ files: ["a.txt", "tools/t.clad.toml"] }, /Policy violation: cannot write/],
    [{ hosts: ["a.example.com", "example.com"] }, /"example.com" is outside the scope/],
  ]);
});

Deno.test("each item of exec is one word, but for a mapping or a conditional that stands alone", async () => {
  const args = '[args.a]\ntype = "text"\n[args.mode]\ntype = "enum"\nallowed = ["x", "y"]';
  const tables =
    `defaults.d = "d1 d2"\nmappings.mode.y = "y1 'y 2'"\nconditionals.c = { when = "a != ''", template = "-a {a}" }`;
  await expectEach(printing(args, `"it's | so", "", "{d}", "{_mode_flags}", "{_c}"`, tables), [
    [{}, "<it's | so><><d1 d2>"],
    [{ a: 'p "q', mode: "y" }, `<it's | so><><d1 d2><y1><y 2><-a><p "q>`],
  ]);
});

Deno.test("a conditional compares numbers by their value, and none holds of an omitted one", async () => {
  const whens = { lt: "n < 10", le: "n <= 10", eq: "n == 10.0", ne: "n != 10", in: "n >= -0.5 and n > 9" };
  const all = Object.entries({ ...whens, id: "n == 9007199254740993" });
  const tables = all.map(([name, when]) => `conditionals.${name} = { when = "${when}", template = "${name}" }`);
  await expectEach(
    printing('[args.n]\ntype = "number"', all.map(([name]) => `"{_${name}}"`).join(), tables.join("\n")),
    [
      [{ n: 9 }, "<lt><le><ne>"],
      [{ n: 10 }, "<le><eq><in>"],
      [{ n: "9007199254740992" }, "<ne><in>"],
      [{ n: "9007199254740993" }, "<ne><in><id>"],
      [{}, "<>"],
    ],
  );
});

Deno.test("a declaration that could not be honoured breaks its manifest", async () => {
  const when = (text: string) => `conditionals.c = { when = "${text}", template = "x" }`;
  const list = 'type = "array"\nitems = { type = "text" }';
  const cases: [Record<string, string>, RegExp][] = [
    [printing('[args.v]\ntype = "text"', '"x"', when("v > 1")), /"v" is not a number/],
    [printing('[args.v]\ntype = "integer"', '"x"', when("v > '1'")), /> compares numbers/],
    [printing('[args.v]\ntype = "integer"\nmax = 1.5', '"x"'), /must be integers/],
    [printing('[args.v]\ntype = "array"\npattern = "a"', '"x"'), /pattern for the type "array"/],
    [printing('[args.v]\ntype = "text"\nitems = { type = "text" }', '"x"'), /items for the type "text"/],
    [printing('[args.v]\ntype = "object"\nfields.f = { type = "txt" }', '"x"'), /args.v.fields.f: Not supported/],
    [printing(`[args.v]\n${list}\n[args.w]\n${list}`, '"{v}{w}"'), /two arrays/],
    [printing("", '"x"', 'template = "true"'), /both template and exec/],
    [manifest("t", `[args.v]\n${list}\n[command]\nexec = ["sh", "-c", "{v}"]`), /would have sh run a value as code/],
    [manifest("t", `[args.v]\n${list}\n[command]\nexec = ["{v}"]`), /must name a fixed program/],
  ];
  for (const [files, message] of cases) await expectEach(files, [[{}, message]]);
});

Deno.test("an HTTP tool sends structures as JSON, and repeats a field for each plain item", async () => {
  await using server = await loopback(async (request) =>
    new Response(new URL(request.url).search + await request.text())
  );
  const http =
    `[http]\nmethod = "POST"\nurl = "${server.url}/?tag={tags}&z=1"\nbody_template = '{"o": {order}, "t": {tags}}'`;
  await expectEach({
    ...manifest("t", `${ORDER}[args.tags]\ntype = "array"\nitems = { type = "text" }\n${http}`),
    "symbiont.toml": `[network]\nallow = ["${server.host}"]`,
  }, [
    [
      { order: { id: 1 }, tags: ["a&b", "{order}"] },
      '?tag=a%26b&tag=%7Border%7D&z=1{"o": {"id":1,"rush":false}, "t": ["a&b","{order}"]}',
    ],
    [{ tags: [] }, '?z=1{"t": []}'],
  ]);
});

Deno.test("a model is told each argument's JSON type", async () => {
  await using model = await mockProvider(() => "Done");
  await using tools = await withTools({ ...printing(ORDER, '"{order}"'), ...model.files() });
  await tools.run('reason("s", "u")');
  assert.deepEqual(model.heard[0].body.tools[0].function.parameters.properties.order, {
    type: "object",
    properties: {
      id: { type: "integer" },
      note: { type: "string" },
      rush: { type: "boolean", default: false },
      prices: { type: "array", items: { type: "number", minimum: 0 } },
    },
    required: ["id"],
  });
});
