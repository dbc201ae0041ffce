import * as fc from "fast-check";

/** Fixed, so that a failure repeats. `SEED` and `RUNS` in the environment search further. */
export function runs(numRuns: number) {
  return { seed: Number(Deno.env.get("SEED") ?? 20_30), numRuns: Number(Deno.env.get("RUNS") ?? numRuns) };
}

const FRAGMENTS =
  `let if else while for in not return break continue throw try catch match function behavior agent struct
  type steps input output policy allow: deny: require capability with metadata security webhook memory true null x y f len
  map Some _ 0 1.5 30s 1e999 0x 9223372036854775808 "a" " /* */ // # $KEY vault://a ( ) [ ] { } ( ) { } , ; : :: . = == =>
  -> ? ?? + - * / % += < > && || ! \\ ' 😀 \0 \uD800 \` \`a\${ } }\` """ ?. ... and or finally enum import from as`
    .split(/\s+/);

/** Text that is made of the language's own pieces, and so gets far into the grammar. */
export const tokenSoup = fc.array(fc.tuple(fc.constantFrom(...FRAGMENTS), fc.constantFrom(" ", " ", "", "\n")), {
  size: "large",
})
  .map((pieces) => pieces.flat().join(""));

/** One of the templates, with each `@x` in it made by `parts.x`. */
export function fill(...templates: string[]) {
  return (parts: Record<string, fc.Arbitrary<string>>) =>
    fc.oneof(
      ...templates.map((template) =>
        fc.tuple(...template.split(/@(.)/).map((piece, i) => i % 2 ? parts[piece] : fc.constant(piece)))
          .map((pieces) => pieces.join(""))
      ),
    );
}

/** Well-formed programs that use every construct, with the given names and string literals. */
export function programs(name: fc.Arbitrary<string>, string: fc.Arbitrary<string>) {
  const { block } = fc.letrec<{ expression: string; statement: string; block: string }>((tie) => {
    const parts = { n: name, s: string, e: tie("expression"), b: tie("block") };
    return {
      expression: fc.oneof(
        { maxDepth: 3, depthIdentifier: "program" },
        fill("@n", "@n", "@s", "1", "2.5", "3s", "null", "9007199254740993", "[]")(parts),
        fill("(@e + @e)", "(@e * @e)", "(@e / @e)", "(@e < @e)", "(@e == @e)", "(@e in @e)", "(-@e)", "(!@e)")(parts),
        fill("(@e && @e)", "(@e ?? @e)", "(@e ? @e : @e)", "[@e, @e]", "({@n: @e, @s: @e})", "({(@e): @e})")(parts),
        fill(
          "(@e).@n",
          "(@e)[@e]",
          "@n(@e)",
          "@n(@n: @e)",
          "(@e).@n(@e)",
          "len(@e)",
          "(@n => @e)",
          "map(@e, @n => @e)",
        )(parts),
        fill("`a${@e}\n${ @e }`", "(@e)?.@n", "(@e)?.[@e].@n(@e)", "(@e)[@e :@e]", "(@e)[:]", "[...@e, @e]")(parts),
        fill("({...@e, @n: @e})", "(@e and @e)", "(@e or not @e)", "(@e not in @e)", "(match (@e) { @n.@n => @e })")(
          parts,
        ),
        fill("(@n = @e)", "(@n += @e)", "(@n.@n = @e)", "(@n { @n: @e })", "(match (@e) { @s => @e, Some(@n) => @e })")(
          parts,
        ),
      ),
      statement: fc.oneof(
        { maxDepth: 3, depthIdentifier: "program" },
        fill("@e", "let @n = @e", "let @n: @n = @e", "return @e", "throw @e", "require capability(@s)")(parts),
        fill("if (@e) @b else @b", "for @n in range(2) @b", "for @n, @n in (@e) @b", "while (@e) { @e; break }")(parts),
        fill("try @b catch (@n) @b", "try @b catch (@n @n) @b", "function @n(p, @n: @n = @e) -> @n @b")(parts),
        fill("let {@n, @s: [_, ...r]} = @e", "for [@n, {k}] in (@e) @b", "try @b finally { @n(@e) }")(parts),
        fill("try @b catch (@n) @b finally { @n = @e }")(parts),
      ),
      block: fc.array(tie("statement"), { minLength: 1, maxLength: 4 }).map((lines) => `{\n${lines.join(";\n")}\n}`),
    };
  });
  return block;
}

const block = programs(
  fc.constantFrom("a", "b", "f", "len", "名前"),
  fc.constantFrom('"s"', '"😀"', '"two\nlines"', '"""\n  a\\\n"""', "`t`"),
);

const DECLARATIONS = [
  "function f(a: list<int>, b = 1) -> string? @",
  "behavior B {\n  input { a: int, b: string }\n  steps @\n}",
  'agent A(a: T) {\n  capabilities = ["network"]\n  policy p { deny: write(any) for all if a > 1\n allow: ["b"] }\n  with timeout = 5s, memory = "m" @\n}',
  'agent C { name: "c" security { capabilities: [] } function g() @ }',
  "let a = () => @",
  "struct S { a: int b: map<string, int> }",
  'memory m { path "p" search { weight 0.5 } }',
  "if a @",
  'enum E { a, "b c"\n d }',
  'import "a.symbi"\nimport { a, b as c } from "b.symbi"\nimport t from "t.md"',
  "let {a, b: [f, ...c]} = {...a}",
];

/** Well-formed files, with declarations of both dialects. */
export const files = fc.array(fc.tuple(fc.constantFrom(...DECLARATIONS), block), { minLength: 1, maxLength: 5 })
  .map((items) => items.map(([declaration, body]) => `${declaration.replace("@", () => body)}\n`).join(""));
