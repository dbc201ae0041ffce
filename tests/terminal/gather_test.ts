import assert from "node:assert/strict";
import { gather } from "../../lib/front/terminal/gather.ts";
import { linesOf } from "../../lib/front/terminal/pipe.ts";

const CASES = {
  "a line is an input": ["1", "let a = 2", ":defs"],
  "brackets and operators continue": ["f(1,\n2)", "1 +\n2", "function f()\n{\n\n  # }\n}"],
  "strings and comments continue, whatever they hold": ['"a\n:quit\n}"', "/* (\n:quit */ 1", "2"],
  "a later line can continue a complete input": ["if a { }\n\n// why\nelse { }", "xs\n  .map(f)", "a\n? b\n: c", "-1"],
  "templates and raw text continue": ['`a ${f({\nb: 1\n}, `\n:quit`)} "\n)`', '"""a"\n:quit `\n"""', "1"],
  "words continue only as operators": [
    "a\n  or b\n  not in c",
    "or = 1",
    "a and\nb",
    "try { } catch { }\nfinally { }",
    "finally",
  ],
  "a name and a question mark ask about it, unless two values follow": [
    "len?",
    "1",
    "a?\n  b : c",
    "a?\nb : c",
    "x.y?",
  ],
  ":time takes code of several lines": [":time f(1,\n2)", ":time 1", ":time", "2"],
  "a command ends what is pending": ["f(", ":defs"],
  "a broken block takes its inside with it": ["if a b {\n  remove(x)\n}", "2"],
  "a broken line does not take the next": ["f(1 2", "3"],
  "so does the end": ["1", "f("],
};

for (const [title, inputs] of Object.entries(CASES)) {
  Deno.test(`piped input: ${title}`, async () => {
    const text = inputs.join("\n");
    for (const pieces of [[text], [...`${text}\n`], [text.replaceAll("\n", "\r\n")]]) {
      assert.deepEqual(await Array.fromAsync(gather(linesOf(ReadableStream.from(pieces)))), inputs);
    }
  });
}

Deno.test("piped input: one that is over the size limit is not cut, so no line of it runs by itself", async () => {
  const long = `if false {\n${`print("${"x".repeat(2 ** 20)}")\n`.repeat(20)}}`;
  const inputs = await Array.fromAsync(gather(linesOf(ReadableStream.from([`${long}\n2\n`]))));
  assert.deepEqual(inputs.map((input) => input.slice(0, 10)), ["if false {", "2"]);
});
