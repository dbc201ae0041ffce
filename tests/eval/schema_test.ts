import assert from "node:assert/strict";
import { readJson } from "../../lib/eval/json_read.ts";
import { Validator } from "../../lib/eval/schema/validator.ts";

const FREE = { charge() {}, reserve() {} };

const misfitOfText = (schema: unknown, json: string) =>
  new Validator(JSON.stringify(schema)).misfit(readJson(json), FREE);
const misfit = (schema: unknown, value: unknown) => misfitOfText(schema, JSON.stringify(value));

Deno.test("a schema that cannot be used is refused, at its place, whatever the value", () => {
  const faults: [unknown, RegExp][] = [
    [{ anyOf: [true, { $ref: "#/$defs/a" }] }, /^anyOf\.1\.\$ref: "#\/\$defs\/a" is not in this schema$/],
    [{ $ref: "https://example.com/a.json" }, /is not in this schema/],
    [{ $schema: "http://json-schema.org/draft-03/schema#" }, /Unknown draft/],
    [{ properties: { a: { type: "text" } } }, /^properties\.a\.type: Expected array, boolean/],
    [{ properties: { a: "string" } }, /^properties\.a: Expected a schema/],
    [{ $ref: "#/parts/a", parts: { a: { required: true } } }, /^\$ref\.required: /],
    [{ exclusiveMinimum: true }, /^exclusiveMinimum: /],
    [{ items: { $dynamicRef: "#a" } }, /Not supported/],
    [{ $defs: { a: { allOf: [{ $ref: "#/$defs/a" }] } } }, /^\$defs\.a refers to itself without end/],
    [{ pattern: "^(?!a)" }, /Invalid pattern .* no look-around/],
    [{ patternProperties: { "(": {} } }, /Invalid pattern "\("/],
    [[], /Expected a map/],
    [null, /Expected a map/],
  ];
  for (const [schema, message] of faults) assert.throws(() => new Validator(JSON.stringify(schema)), { message });
});

Deno.test("each draft has its own rules, and data within a schema is only data", () => {
  const draft4 = { $schema: "http://json-schema.org/draft-04/schema#", minimum: 1, exclusiveMinimum: true };
  assert.deepEqual([1, 2].map((n) => misfit(draft4, n) === undefined), [false, true]);
  assert.equal(misfit({ const: { $ref: "#/none", pattern: "(" } }, { $ref: "#/none", pattern: "(" }), undefined);
  assert.equal(misfit({ properties: { next: { $ref: "#" } }, type: "object" }, { next: { next: {} } }), undefined);
  assert.notEqual(misfit(false, 1), undefined);
});

Deno.test("a misfit says where and why", () => {
  const schema = {
    $defs: { "co/de": { pattern: String.raw`^\u00e9\d+$` } },
    properties: { "a b": { items: { $ref: "#/$defs/co~1de" } }, n: { anyOf: [{ type: "null" }, { minimum: 1 }] } },
    patternProperties: { "^x-": { format: "url" } },
    additionalProperties: false,
  };
  assert.equal(misfit(schema, { "a b": ["é1"], "x-a": "http://localhost:8080/x" }), undefined);
  assert.equal(
    misfit(schema, { "a b": ["é1", "é1\n"] }),
    String.raw`at "/a b/1": String does not match pattern "^\\u00e9\\d+$"`,
  );
  assert.equal(misfit(schema, { "x-a": "example.com" }), 'at "/x-a": String is not a URL');
  assert.equal(misfit(schema, { n: 0 }), 'at "/n": Instance does not match any subschemas');
  assert.match(misfit(schema, { other: 1 })!, /Property "other"/);
});

Deno.test("items are unique by their exact value", () => {
  const isUnique = (json: string) => misfitOfText({ uniqueItems: true }, json) === undefined;
  const unique = ["[9007199254740992, 9007199254740993]", '[1, "1", [1], true]', "[[1, 1], [1]]", "3"];
  const repeating = ["[1, 1.0]", '[{"a": 1, "b": 2}, {"b": 2, "a": 1}]', "[[], []]"];
  assert.deepEqual([...unique, ...repeating].filter(isUnique), unique);
  assert.equal(misfit({ items: { uniqueItems: true } }, [[1], [2, 2]]), 'at "/1": Array holds an item twice');
});

Deno.test("what would take for ever ends, and JavaScript's RegExp is left as it was", () => {
  const [native, long] = [RegExp, `${"a".repeat(100)}!`];
  assert.notEqual(misfit({ pattern: "^(a+)+$" }, long), undefined);
  assert.equal(misfit({ patternProperties: { "^(a+)+$": false } }, { [long]: 1 }), undefined);
  assert.equal(misfit({ format: "url" }, `http://${"a".repeat(100)}:8080/x`), undefined);
  assert.equal(misfit({ uniqueItems: true }, Array.from({ length: 200_000 }, (_, i) => i)), undefined);
  const doubling = Array.from({ length: 60 }, (_, i) => [i, { allOf: Array(2).fill({ $ref: `#/$defs/${i + 1}` }) }]);
  const schema = { $ref: "#/$defs/0", $defs: { ...Object.fromEntries(doubling), 60: {} } };
  assert.throws(() => misfit(schema, 1), { code: "limit" });
  assert.equal(RegExp, native);
});
