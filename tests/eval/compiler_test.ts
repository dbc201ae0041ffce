import assert from "node:assert/strict";
import * as fc from "fast-check";
import type { Procedure } from "../../lib/analysis/bindings.ts";
import { resolve } from "../../lib/analysis/resolve.ts";
import type { Failure } from "../../lib/base/diagnostic.ts";
import { Source } from "../../lib/base/source.ts";
import { quote } from "../../lib/base/text.ts";
import { Bridge } from "../../lib/bridge/bridge.ts";
import { createBuiltins } from "../../lib/builtins/builtins.ts";
import { compile, generate } from "../../lib/eval/compiler/compile.ts";
import { emptyDefinitions } from "../../lib/eval/definitions.ts";
import { Linker, type Probe } from "../../lib/eval/linker.ts";
import { DEFAULT_CONFIG } from "../../lib/project/config.ts";
import { declare, extended, settingOf } from "../../lib/session/declare.ts";
import { parse } from "../../lib/syntax/parse.ts";
import { programs, runs } from "../support/arbitrary.ts";
import { scratchSession } from "../support/project.ts";

const natives = createBuiltins(new Bridge({ root: "/", config: DEFAULT_CONFIG, warnings: [] }));

/** The JavaScript for every procedure of a program, in both forms. */
function compileAll(text: string, probe?: Probe) {
  const program = parse(new Source("zq.symbi", text));
  assert.equal(program.status, "complete");
  const resolution = resolve(program);
  const before = { definitions: emptyDefinitions(), metadata: new Map() };
  const { changes } = declare(settingOf(program), resolution, before, { newAgent: () => assert.fail() });
  const definitions = extended(before.definitions, changes);
  const family = (
    procedure: Procedure,
  ): Procedure[] => [procedure, ...[...procedure.children.values()].flatMap(family)];
  return [false, true].map((cooperative) => new Linker(definitions, natives, undefined, compile, cooperative, probe))
    .flatMap((
      linker,
    ) =>
      [resolution.script, ...resolution.procedures.values()].flatMap(family).map((each) =>
        generate(linker.routine(each))
      )
    );
}

Deno.test("no name or string of a script appears in the generated JavaScript", () => {
  const name = fc.constantFrom("zqa", "zqb", "Zqc", "zq名");
  const hostile = fc.oneof(fc.string({ unit: "binary" }), fc.constantFrom('");exit("', "`${1}`", "*/", "\u2028", "\\"));
  const block = programs(name, hostile.map((text) => quote(`zq${text}zq`)));
  fc.assert(
    fc.property(block, block, (first, second) => {
      const text = `struct Zqc { zqa: string }\nlet zqb = "zq"\nfunction zqa(zqd) ${first}\nif true ${second}`;
      const generated = compileAll(text);
      assert(generated.some(({ constants }) => constants.includes("zq")));
      for (const { javascript } of generated) {
        assert.doesNotMatch(javascript, /zq|[^\n -~]/i);
        assert.deepEqual(
          new Set(javascript.match(/["'`].*?["'`]/g)).difference(new Set(['"use strict"', '"number"'])),
          new Set(),
        );
      }
    }),
    runs(200),
  );
});

Deno.test("only code that is being debugged has anything of the debugger's", () => {
  const text = "function f(n) { while n > 0 { try { n -= 1 } catch (e) {} } }\nf(1)";
  const hooks = /activation|\.failed\(/;
  for (const { javascript } of compileAll(text, {} as Probe)) assert.match(javascript, hooks);
  for (const { javascript } of compileAll(text)) assert.doesNotMatch(javascript, hooks);
});

Deno.test("any program gives a value or an error of its own, the same in both forms of code", async () => {
  await using repl = await scratchSession();
  const outcome = (cooperative: boolean) =>
    repl.run("main(1, 0.5, {a: [1], b: 2})", { cooperative }).catch(({ code, message }) => {
      assert.notEqual(code, "internal", message);
      return `${code}: ${message}`;
    });
  await fc.assert(
    fc.asyncProperty(programs(fc.constantFrom("a", "b", "c"), fc.constantFrom('"a"', '""')), async (body) => {
      const isHabit = ({ code, message }: Failure) => assert.notEqual(code, "internal", message);
      fc.pre(await repl.run(`function main(a, b, c) ${body}`).catch(isHabit) !== undefined);
      assert.equal(await outcome(false), await outcome(true));
    }),
    runs(500),
  );
});

Deno.test("the fast paths for numbers agree with the general operators", async () => {
  await using repl = await scratchSession();
  await repl.run("function opaque(x) { x }");
  const numeral = fc.constantFrom(
    ..."0 1 -1 7 0.0 0.5 -2.5 1e308 94906267 2147483648 9007199254740991 -9007199254740993 2s x y".split(" "),
  );
  const { term } = fc.letrec<{ term: string }>((tie) => ({
    term: fc.oneof(
      { maxDepth: 3 },
      numeral.map((text) => `«${text}»`),
      fc.tuple(tie("term"), fc.constantFrom(..."+-*/%"), tie("term")).map((parts) => `«${parts.join(" ")}»`),
      tie("term").map((operand) => `«-${operand}»`),
    ),
  }));
  let values = 0;
  const outcome = (body: string, open: string) =>
    repl.run(`function f() { ${body.replaceAll("«", open).replaceAll("»", ")")} }\nf()`).then(
      (shown) => (values++, shown),
      ({ code, message }) => {
        assert(["type", "arithmetic"].includes(code), `${code}: ${message}`);
        return message;
      },
    );
  await fc.assert(
    fc.asyncProperty(term, term, fc.constantFrom("<", ">=", "==", "+"), async (a, b, operator) => {
      const body = `let x = «3»; let y = «1.5»; y = ${a}; x = ${b}; [x, y, x ${operator} y, !x]`;
      assert.equal(await outcome(body, "("), await outcome(body, "opaque("));
    }),
    runs(500),
  );
  assert(values > 300, `Only ${values} programs gave a value`);
});

Deno.test("integers of any size and sign add, multiply and leave remainders exactly", async () => {
  await using repl = await scratchSession();
  const nearEdge = fc.tuple(fc.constantFrom(0n, 2n ** 31n, 2n ** 32n, 2n ** 52n, 2n ** 53n), fc.bigInt(-3n, 3n))
    .map(([edge, offset]) => edge + offset);
  const integer = fc.tuple(fc.oneof(nearEdge, fc.bigInt(0n, 2n ** 54n)), fc.constantFrom(1n, -1n))
    .map(([size, sign]) => size * sign);
  await fc.assert(
    fc.asyncProperty(integer, integer.filter((b) => b !== 0n), async (a, b) => {
      // A remainder is taken to be small if an operand is. To a float, a negative zero would show.
      const results =
        "[a + b, a - b, a % b, a % b + 1, (a % 7) * (b % 500) + 1, (a % b) * 1.0 == 0.0 ? (a % b) * 1.0 : 0.0]";
      const expected = `[${[a + b, a - b, a % b, a % b + 1n, (a % 7n) * (b % 500n) + 1n, "0.0"].join(", ")}]`;
      const known = `function known() { let a = ${a}; let b = ${b}; ${results} }`;
      await repl.run(`${known}\nfunction unknown(a, b) { ${results} }`);
      for (const call of ["known()", `unknown(${a}, ${b})`]) {
        assert.equal(await repl.run(`to_string(${call})`), `"${expected}"`);
      }
    }),
    runs(200),
  );
});
