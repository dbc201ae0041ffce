/** Work that must be linear, each at a size and at ten times that size. */

import { alignColumns } from "../../lib/base/style.ts";
import { beside, connect, median, SERVER, type Target, timed } from "./measure.ts";

const ROUNDS = 3;

/** Linear work gives about 10, and more once it outgrows the processor's caches. Quadratic work gives 100. */
const MOST_RATIO = 20;

interface Case {
  readonly what: string;
  readonly size: number;
  /** In milliseconds, in a fresh process and an empty folder. */
  time(size: number, folder: string): Promise<number>;
}

/** `texts` gives the input to time, one that must then give the size, and those that come before both. */
function inputs(what: string, size: number, texts: (size: number) => readonly string[]): Case {
  return {
    what,
    size,
    async time(size, folder): Promise<number> {
      await using symbi = connect(SERVER, folder);
      const [measured, proof, ...setUp] = texts(size);
      for (const input of setUp) await symbi.evaluate(input);
      const { milliseconds } = await timed(() => symbi.evaluate(measured));
      const answer = await symbi.evaluate(proof);
      if (answer !== String(size)) throw new Error(`${what} gave ${answer}, not ${size}`);
      return milliseconds;
    },
  };
}

function script(what: string, size: number, body: string): Case {
  return inputs(what, size, (size) => [`let answer = work(${size})`, "answer", `function work(n) { ${body} }`]);
}

function lines(length: number, line: (i: number) => string): string {
  return Array.from({ length }, (_, i) => line(i)).join("\n");
}

/** Each function calls the next, and the last one needs a capability. There is an agent for every ten. */
function chain(size: number): string {
  return `${lines(size, (i) => `function f${i}() { ${i + 1 < size ? `f${i + 1}()` : 'read_file("a")'} }`)}
${lines(size / 10, (i) => `agent a${i}() { capabilities = ["data_read"]\n  with { f0() } }`)}`;
}

const CASES: readonly Case[] = [
  script("l += [x]", 200_000, "let l = []; for i in range(n) { l += [len(l)] }; len(l)"),
  inputs(
    "l += [x] at top level, in each",
    200_000,
    (n) => [`each(range(${n}), x => l += [x])`, "len(l)", "let l = []"],
  ),
  script(
    "m[k] = get(m, k, []) + [x]",
    200_000,
    'let m = {}; for i in range(n) { let k = "k" + i % 2; m[k] = get(m, k, []) + [i] }; len(m.k0) + len(m.k1)',
  ),
  script("remove(l, 0)", 100_000, "let l = range(n); let c = 0; while l { remove(l, 0); c += 1 }; c"),
  script("insert(l, 0, x)", 100_000, "let l = []; for i in range(n) { insert(l, 0, i) }; len(l)"),
  script("len(s) while appending", 200_000, 'let s = ""; while len(s) < n { s += "😀" }; len(s)'),
  script(
    "ends_with(s) while appending to two",
    200_000,
    `let m = {s: ""}; let t = ""
    for i in range(n) { m.s += ends_with(m.s, "a") ? "é" : "a"; t = t + (ends_with(t, "a") ? "é" : "a") }; len(t)`,
  ),
  script(
    "Two non-ASCII strings in turn",
    200_000,
    `let a = repeat("あ😀", n / 2) + "a"; let b = repeat("あ😀", n / 2) + "b"
    let i = 0; while a[i] == b[i] { i += 1 }; i`,
  ),
  script("s = slice(s, 1)", 100_000, 'let s = repeat("あ", n); let c = 0; while s { s = slice(s, 1); c += 1 }; c'),
  script(
    "memory_write and memory_search",
    100,
    `let found = 0
    for i in range(n) {
      memory_write("default", "Order k" + i + "x is paid", section: i % 10 == 0 ? "patterns" : "facts")
      found += len(memory_search("k" + i + "x"))
    }
    found`,
  ),
  inputs("A list literal", 100_000, (n) => [`let l = [${"1,".repeat(n)}]; 0`, "len(l)"]),
  inputs(
    ":restore of a file's functions",
    2000,
    (n) => [":restore s", `f${n - 1}()`, lines(n, (i) => `function f${i}() { ${i + 1} }`), ":snapshot s"],
  ),
  {
    what: "check on a chain of functions",
    size: 3000,
    async time(size, folder): Promise<number> {
      Deno.writeTextFileSync(`${folder}/chain.symbi`, chain(size));
      const args = ["run", "-q", "--allow-read=.", "--allow-env", beside("../../cli.ts"), "check", "chain.symbi"];
      const { answer, milliseconds } = await timed(async () =>
        new TextDecoder().decode((await new Deno.Command(Deno.execPath(), { args, cwd: folder }).output()).stdout)
      );
      if (!answer.includes("0 errors, 0 warnings")) throw new Error(`check said: ${answer}`);
      return milliseconds;
    },
  },
];

export async function growth(scratch: string): Promise<Target[]> {
  const rows = [["Growth", "Size", "Time", "At ten times the size"]];
  const targets: Target[] = [];
  for (const { what, size, time } of CASES) {
    const times: number[][] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      for (const [i, n] of [size, 10 * size].entries()) {
        times[i].push(await time(n, Deno.makeTempDirSync({ dir: scratch })));
      }
    }
    const [small, large] = times.map(median);
    rows.push([what, size.toLocaleString("en-US"), `${small.toFixed(0)} ms`, `${large.toFixed(0)} ms`]);
    targets.push({ what: `${what}, time at ten times the size`, measured: large / small, atMost: MOST_RATIO });
  }
  console.log(`${alignColumns(rows).join("\n")}\n`);
  return targets;
}
