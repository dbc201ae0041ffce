import assert from "node:assert/strict";
import * as fc from "fast-check";
import { Document } from "../../lib/analysis/document.ts";
import { inferenceOf } from "../../lib/analysis/types/inference.ts";
import type { Type } from "../../lib/analysis/types/type.ts";
import { Source } from "../../lib/base/source.ts";
import { implementations } from "../../lib/builtins/builtins.ts";
import { BUILTINS, PAGES } from "../../lib/catalog/catalog.ts";
import { ScriptMap } from "../../lib/eval/map.ts";
import { IS_OF_TYPE, type Value } from "../../lib/eval/values.ts";
import { TOUR } from "../../lib/session/commands/help.ts";
import { runs } from "../support/arbitrary.ts";
import { scratchSession } from "../support/project.ts";
import { mockProvider, PERMIT_MESSAGES } from "../support/provider.ts";

const entries = PAGES.flatMap((page) => page.entries);

Deno.test("every example shows what it says", async () => {
  await using provider = await mockProvider(() => "Paris");
  for (const { example: [input, shows] } of entries) {
    await using repl = await scratchSession({ ...provider.files(), ...PERMIT_MESSAGES });
    assert.equal(await repl.run(input), shows, input);
    if (input.includes('test "')) assert.match(await repl.run(":test"), /1 passed/);
  }
});

Deno.test("the catalog and the implementations have the same names, each once", () => {
  const declared = entries.map(({ signature }) => signature.split("(")[0]);
  assert.deepEqual(Object.keys(implementations({} as never)).sort(), declared.sort());
  assert.equal(BUILTINS.size, entries.flatMap(({ aliases = [] }) => ["name", ...aliases]).length);
});

Deno.test("the tour of the language runs", async () => {
  await using repl = await scratchSession();
  for (const [, code] of TOUR) await repl.run(code);
  assert.equal(await repl.run("Add(area(2), 1)"), "3");
});

const SAMPLES = {
  string: ['""', '"a"', '"😀 b"', '"-1"', '"("', '"{}"'],
  integer: ["0", "1", "-1", "3", "9223372036854775807", "-9223372036854775808"],
  number: ["0", "-1", "2.5", "-0.0", "1e308", "9223372036854775807"],
  boolean: ["true", "false"],
  null: ["null"],
  list: ["[]", "[1, 2.5]", '["a", null]', "[[1], {a: 1}]", '[["a", 1]]', "[1s, 1KB]", '[{a: 1}, {a: "x", b: null}]'],
  map: ["{}", "{a: 1}", "{type: 3}", '{"$ref": "x"}'],
  duration: ["0s", "-1ms"],
  size: ["1KB"],
  datetime: ["parse_time(0)"],
  function: ["len", "x => x", "(a, b) => b", "() => 1", "(a, b, c) => a", "map"],
  agent: ["A"],
};

Deno.test("a builtin gives the type that it declares, or an error of the script's own", async () => {
  await using provider = await mockProvider(() => "Paris");
  await using repl = await scratchSession({ ...provider.files(), ...PERMIT_MESSAGES });
  await repl.run("agent A {}");
  for (const [name, { signature: { parameters, rest, returns } }] of BUILTINS) {
    // These wait for as long as they are told to.
    if (name === "sleep" || name === "retry") continue;
    const args = [...parameters, ...rest ? [rest, rest] : []].map(({ name: parameter, types, optional }, i) => {
      const sample = fc.constantFrom(...types?.flatMap((type) => SAMPLES[type]) ?? Object.values(SAMPLES).flat());
      const written = sample.map((text) => optional && i < parameters.length ? `${parameter}: ${text}` : text);
      return optional ? fc.option(written, { freq: 2 }) : written;
    });
    await fc.assert(
      fc.asyncProperty(
        fc.tuple(...args),
        (given) =>
          repl.session.evaluate(`${name}(${given.filter(Boolean)})`, ({ value }) => value).then(
            // The compiler relies on this.
            (value) => assert(value !== undefined && (returns?.some((type) => IS_OF_TYPE[type](value)) ?? true)),
            ({ code, message }) => assert.notEqual(code, "internal", message),
          ),
      ),
      runs(25),
    );
  }
});

Deno.test("each example gives what the checker expects of it, field by field", async () => {
  await using provider = await mockProvider(() => "Paris");
  function assertFits(value: Value, type: Type, place: string): void {
    const variant = type?.find(({ basic }) => IS_OF_TYPE[basic](value));
    assert(variant || !type, place);
    if (Array.isArray(value)) value.forEach((item) => assertFits(item, variant?.items, `${place}[]`));
    for (const [name, field] of value instanceof ScriptMap ? value : []) {
      assert(variant?.extent !== "exact" || variant.fields!.has(name), `${place}.${name}`);
      assertFits(field, variant?.fields?.get(name)?.type(), `${place}.${name}`);
    }
  }
  for (const { example: [input] } of entries.filter(({ gives }) => gives)) {
    await using repl = await scratchSession({ ...provider.files(), ...PERMIT_MESSAGES });
    const whole = input.replace(/\)(?:\.\w+)+$/, ")");
    const document = new Document(new Source("example", whole));
    const part = document.parts.at(-1)!;
    const procedure = part.unit.resolution.script;
    const type = inferenceOf(document).typeOf(procedure.body, { part, procedure });
    assertFits(await repl.session.evaluate(whole, ({ value }) => value), type, whole);
  }
});
