/** Random programs that get far: each expression has the type that its place wants, and every loop ends. */

import * as fc from "fast-check";
import { fill } from "../support/arbitrary.ts";

/**
 * What they use. `tick` gives its argument, and is for a test to define. `note` makes the order of evaluation part of
 * the result.
 */
export const PRELUDE = `let notes = []
struct Late { message: string }
function note(x) { push(notes, to_string(x)); x }
function opaque(x) { x }
function risky(n) { if tick(n) % 3 == 0 { throw Late { message: "late" } }; n }
function down(n, then = tick(1)) { n <= 0 ? tick(then) : down(n - 1) + tick(n) }`;

const { block } = fc.letrec<Record<"integer" | "float" | "list" | "statement" | "block" | "turn", string>>((tie) => {
  const deeper = { maxDepth: 4, depthIdentifier: "working", depthSize: "xlarge" } as const;
  const parts = {
    i: tie("integer"),
    f: tie("float"),
    l: tie("list"),
    b: tie("block"),
    t: tie("turn"),
    v: fc.constantFrom("a", "b"),
  };
  const lines = (line: fc.Arbitrary<string>) =>
    fc.array(line, { minLength: 1, maxLength: 3 }).map((all) => all.join(";\n"));
  return {
    integer: fc.oneof(
      deeper,
      fill("@v", "tick(@v)", "tick(2)", "3", "(-7)", "u", "m.n", "len(xs)")(parts),
      fill("tick(@i)", "note(@i)", "risky(@i)", "down(@i % 3)", "(@i).tick()", "m.twice(@i)", "(m?.no?.x ?? @i)")(
        parts,
      ),
      fill("(@i + @i)", "(@i - @i)", "(@i * @i % 1009)", "(@i % (@i * 2 + 1))", "(@v = @i)", "(u += @i)")(parts),
      fill("(@i < @i && @i != 2 ? @i : @i)", "(match (@i % 3) { 0 => @i, b if @i > b => @i, _ => @i })")(parts),
      fill("((a, b = @i) => @i)(@i)", "(() => {\n@b;\n@i })()", "(try { @i } catch (e) { @i })", "len(@l)")(parts),
      fill("reduce(@l, «(a, b) => @i», @i)", "(@l).reduce(«(b, a) => @i», 1)", "sum_by(@l, a => @i)")(parts),
    ),
    float: fc.oneof(deeper, fill("f", "0.5", "(-0.0)")(parts), fill("(@f + @i)", "(@f - @f)", "(@f * 0.5)")(parts)),
    list: fc.oneof(
      deeper,
      fill("xs", "xs", "[1, 2]")(parts),
      fill("[@i, @i]", "[...(@l)[:2], @i]", "tick(@l)", "sort_by(@l, a => @i)", "map(@l, (a, b) => @i)")(parts),
      fill("map(@l, «a => @i»)", "(@l).map(«b => @i»)", "filter(@l, «a => @i % 2»)", "(@l).filter(«b => @i < b»)")(
        parts,
      ),
      fill("map(xs, «a => { resize(xs, @i); a }»)", "filter(xs, «a => resize(xs, @i)»)")(parts),
    ),
    statement: fc.oneof(
      deeper,
      fill("note(@i)", "@v = @i", "@v += @i", "f = @f", "m.n += @i", "u = @i", "note(@l)", "resize(xs, @i)")(parts),
      fill("long += [@i]", "s = s + @i + @i", "m.s += `${@i}`", "note([len(long), f])", "push(later, () => @i)")(parts),
      fill(
        "if true { let @v = @i;\n@b }",
        "if true { let f = @f;\n@b;\nnote(f) }",
        "if true { let [a, b] = [@i, @i];\n@b }",
      )(parts),
      fill("if @i > 2 {\n@b } else if @i > 0 {\n@b } else {\n@b }", "if @i == 1 { return @i }")(parts),
      fill("for @v in range(3) {\n@t }", "for a, b in (@l)[:3] {\n@t }", 'for c in "é😀" { note(c);\n@t }')(parts),
      fill("if true { let n = 0; while (n += 1) < tick(3) {\n@t } }", 'for c in "ab" {\n@t;\nnote(c) }')(parts),
      fill("try {\n@b } catch (e) { note(e.message);\n@b }", "try {\n@b } finally { note(@i) }")(parts),
      fill("try {\n@b;\nrisky(@i) } catch (Late e) {\n@b;\nnote(e.message) } catch (e) { note(e.code) }")(parts),
      fill("if true { function again(n) { n == 0 ? @i : again(n - 1) + @i };\nnote(again(1)) }")(parts),
    ),
    block: lines(tie("statement")),
    turn: lines(
      fc.oneof(
        { weight: 2, arbitrary: tie("statement") },
        {
          weight: 1,
          arbitrary: fill("if @i % 2 == 0 { continue }", "try { if @i > 1 { break } } catch (e) { continue }")(parts),
        },
      ),
    ),
  };
});

/** Each declares `main()`. The marks « and » stand around the lambdas that are compiled into a loop. */
export const workingPrograms = fc.tuple(block, block).map(([first, second]) =>
  `function resize(xs, n) { if n % 2 == 0 && len(xs) > 0 { pop(xs) } else if len(notes) < 9 { push(xs, note(n)) }; n }
function main() {
let a = 1; let b = 2; let f = 1.5; u = 4; let xs = [3, 4, 5]; let later = []
let long = range(300); let s = repeat("s", 300); let m = {n: 1, s: s, twice: n => tick(n) * 2}
try {\n${first} } catch (e) { note(e.message) };
${second};
[a, b, f, u, xs, long[300:], s[300:], m.n, m.s[300:], map(later[:], g => g())]
}`
);
