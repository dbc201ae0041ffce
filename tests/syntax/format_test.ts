import assert from "node:assert/strict";
import * as fc from "fast-check";
import { Source } from "../../lib/base/source.ts";
import { format, isSameProgram } from "../../lib/syntax/format/format.ts";
import { lex } from "../../lib/syntax/lexer.ts";
import { parse } from "../../lib/syntax/parse.ts";
import { files, runs } from "../support/arbitrary.ts";
import { symbi } from "../support/process.ts";
import { scratchProject } from "../support/project.ts";

const formatted = (text: string) => format(new Source("test", text));

const CASES: Record<string, [before: string, after: string]> = {
  "spaces": ["let  a:list< int >?=[ 1,-2 , not b,! c ]", "let a: list<int>? = [1, -2, not b, !c]"],
  "calls and records": ["f (x=1,y :{ k:a ?b:c }) [0] . g( P{} )", "f(x = 1, y: {k: a ? b : c})[0].g(P {})"],
  "a body on one line stays there": ["function f(a,b)->int{return a+b;}", "function f(a, b) -> int { return a + b; }"],
  "a tall body gets a line for each statement": ["if a{b;c\n}\nelse\n{\n\n\nd}", "if a {\n  b;\n  c\n} else {\n  d\n}"],
  "blank lines": ["\n\na\n\n\n\nfunction f() {\n\n}\n\n", "a\n\nfunction f() {}"],
  "CRLF and tabs, but not inside a string": ['if a {\r\n\t"x\r\n\ty"\r\n}', 'if a {\n  "x\r\n\ty"\n}'],
  "continued lines": [
    "let a = b\n.map(x => {\nx\n})\n+ [\n1,\n2]",
    "let a = b\n  .map(x => {\n    x\n  })\n  + [\n    1,\n    2\n  ]",
  ],
  "comments": [
    "if a { # one\n      // two\nb /* three */ ;\n# four\n}",
    "if a { # one\n  // two\n  b /* three */ ;\n  # four\n}",
  ],
  "the inside of a block comment is kept as written": [
    "if a {\n      /* one\r\n       * two */\nb\n}",
    "if a {\n  /* one\r\n       * two */\n  b\n}",
  ],
  "a type that touches its equals sign": [
    "let a:list<list<int>>=[]\nfunction f(b:list<int>=[]){b>=a}",
    "let a: list<list<int>> = []\nfunction f(b: list<int> = []) { b >= a }",
  ],
  "a comment keeps else from joining": ["if a {\nb\n} # c\nelse { d }", "if a {\n  b\n} # c\nelse { d }"],
  "tokens that would merge": ["5 .seconds; vault://a .b", "5 .seconds;\nvault://a .b"],
  "match": [
    "match a{Some (x)if x>1=>{ x },-1=>b\n_=>{k:1}}",
    "match a {\n  Some(x) if x > 1 => { x },\n  -1 => b\n  _ => {k: 1}\n}",
  ],
  "templates and raw text are kept as written": [
    'if a {\nf( `x ${ a+1 /* c */ }\n y` ,"""\n   z\n""")\n}',
    'if a {\n  f(`x ${ a+1 /* c */ }\n y`, """\n   z\n""")\n}',
  ],
  "imports and enums": [
    'import{a,b as c}from"x"\nimport {a,\nb} from "y"\nenum E{a,"b"}\nenum F{a\nb}',
    'import { a, b as c } from "x"\nimport {\n  a,\n  b\n} from "y"\nenum E { a, "b" }\nenum F {\n  a\n  b\n}',
  ],
  "taking apart, spreading, slices and chains": [
    "let{ a,b :[ c,... d ] }={ ... m ?. x,k :l [ 1 : -1 ] [ : ] ?. [ 0 ] }",
    "let {a, b: [c, ...d]} = {...m?.x, k: l[1:-1][:]?.[0]}",
  ],
  "words as operators": [
    "f(\na and(b)\nor c not  in[d],\ne or\ng\n)",
    "f(\n  a and (b)\n    or c not in [d],\n  e or\n    g\n)",
  ],
  "finally": ["try{\na}\ncatch{b}\nfinally\n{\nc}", "try {\n  a\n} catch { b } finally {\n  c\n}"],
  "behaviors": [
    'behavior B{input{a:int b:int}\nsteps{require capability ("c")}}',
    'behavior B {\n  input { a: int b: int }\n  steps { require capability("c") }\n}',
  ],
  "agents": [
    "agent a(x:T){\npolicy p{deny:write(any)  for  all\nif x allow:[r]}\nwith\ntimeout=5s,\nmemory=m\n{\nx;}}",
    "agent a(x: T) {\n  policy p {\n    deny: write(any) for  all\n      if x\n    allow: [r]\n  }\n  with\n    timeout = 5s,\n    memory = m\n  {\n    x;\n  }\n}",
  ],
};

for (const [title, [before, after]] of Object.entries(CASES)) {
  Deno.test(`formatting: ${title}`, { permissions: "none" }, () => {
    assert.equal(formatted(before), `${after}\n`);
    assert.equal(formatted(after), `${after}\n`);
  });
}

Deno.test("no line is wrapped, since Symbiont's REPL dialect allows no break inside brackets", () => {
  const line = `f([${Array(80).fill("1").join(", ")}])\n`;
  assert.deepEqual([formatted(line), formatted("")], [line, ""]);
});

Deno.test("formatting any program is idempotent, and keeps its tree and its comments", () => {
  const gaps = fc.array(
    fc.constantFrom(...Array(12).fill(undefined), "", "  ", "\n", "\n\n\n\t", " # c\n", " /* c */ ", "\n/* c\n */"),
    { minLength: 50, maxLength: 50 },
  );
  let valid = 0;
  fc.assert(
    fc.property(files, gaps, fc.nat(30), (program, gaps, every) => {
      // Most changes to the space between tokens leave a valid program, though perhaps another.
      const { tokens } = lex(new Source("", program));
      const text = tokens.map(({ text, end }, i) =>
        text + ((i % (every + 1) === 0 ? gaps[i % gaps.length] : undefined) ?? program.slice(end, tokens[i + 1]?.start))
      ).join("");
      const before = parse(new Source("", text));
      if (before.status !== "complete") return;
      valid++;
      const once = formatted(text);
      assert(isSameProgram(parse(new Source("", once)), before));
      assert.equal(formatted(once), once);
    }),
    runs(600),
  );
  assert(valid > runs(600).numRuns / 4, `Only ${valid} programs were valid`);
});

Deno.test("symbi fmt: files, folders, --check and stdin", () => {
  using project = scratchProject({
    "a/one.symbi": "a+b",
    "a/good.dsl": "a\n",
    "a/bad.symbi": "a  +",
    "a/other.txt": "a+b",
  });
  const check = symbi(project.root, ["fmt", "--check", "a/one.symbi", "a/good.dsl"]);
  assert.deepEqual([check.status, check.stdout, project.read("a/one.symbi")], [
    1,
    "Not formatted: a/one.symbi\n",
    "a+b",
  ]);
  const { status, stdout, stderr } = symbi(project.root, ["fmt", "a"]);
  assert.deepEqual([status, stdout], [1, "Formatted a/one.symbi\n"]);
  assert.match(stderr, /a\/bad.symbi:1:5/);
  assert.deepEqual(["one.symbi", "bad.symbi", "other.txt"].map((name) => project.read(`a/${name}`)), [
    "a + b\n",
    "a  +",
    "a+b",
  ]);
  assert.equal(symbi(project.root, ["fmt", "--check", "a/one.symbi"]).status, 0);
  assert.deepEqual(symbi(project.root, ["fmt"], "a+b"), { status: 0, stdout: "a + b\n", stderr: "" });
  assert.deepEqual([
    symbi(project.root, ["fmt", "-"], "a+").stdout,
    symbi(project.root, ["fmt", "--check"], "a+b").status,
  ], ["", 1]);
});

Deno.test("the proof tells programs apart by a token, a comment or the tree alone", () => {
  const isSame = (a: string, b: string) => isSameProgram(parse(new Source("", a)), parse(new Source("", b)));
  assert(isSame("f( 1 ) # a", "f(1)  # a"));
  for (const other of ["f(1);", "f(01)", "f(1) # a", "f\n(1)"]) {
    assert(!isSame("f(1)", other) && !isSame(other, "f(1)"), other);
  }
});
