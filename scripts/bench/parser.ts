/** Parses a generated file of 10,000 lines once, beside `ast.parse` on the same program in Python. */

import { Source } from "../../lib/base/source.ts";
import { parse } from "../../lib/syntax/parse.ts";
import { beside, printTable, race, type Target, timeProgram } from "./measure.ts";

export const FUNCTIONS = 1000;

export const inSymbiont = (n: number): string =>
  `# Scores the orders of region ${n}.
function score_${n}(orders: list, limit: number = ${n}) -> map {
  let total = 0
  for order in orders {
    if order.amount > limit && order.status != "void" {
      total += order.amount * 1.5 - discount(order, [1, 2, 3])
    } else { log("skipped", order.id) }
  }
  return {region: ${n}, total: total, names: map(orders, o => upper(o.name))}
}
`;

const inPython = (n: number) =>
  `# Scores the orders of region ${n}.
def score_${n}(orders: list, limit: float = ${n}) -> dict:
  total = 0
  for order in orders:
    if order.amount > limit and order.status != "void":
      total += order.amount * 1.5 - discount(order, [1, 2, 3])
    else: log("skipped", order.id)

  return {"region": ${n}, "total": total, "names": map(orders, lambda o: upper(o.name))}

`;

const PYTHON = `import ast, sys, time
text = open(sys.argv[1]).read()
started = time.perf_counter()
tree = ast.parse(text)
print(len(tree.body), (time.perf_counter() - started) * 1000)`;

export async function parser(scratch: string): Promise<Target[]> {
  const [symbiont, python] = [inSymbiont, inPython].map((write, i) => {
    const path = `${scratch}/program${i}`;
    Deno.writeTextFileSync(path, Array.from({ length: FUNCTIONS }, (_, n) => write(n)).join(""));
    return path;
  });
  const times = await race("the count of functions", [
    () => timeProgram([Deno.execPath(), "run", "-q", "--allow-read", beside("parser.ts"), symbiont]),
    () => timeProgram(["python3", "-c", PYTHON, python]),
  ]);
  printTable(["Parsing", "symbi", "ast.parse"], new Map([["10,000 lines", times]]));
  return [{ what: "Parse time over ast.parse's", measured: times[0] / times[1], atMost: 1 }];
}

if (import.meta.main) {
  const source = new Source("program", Deno.readTextFileSync(Deno.args[0]));
  const started = performance.now();
  const { items, status } = parse(source);
  console.log(`${status === "complete" ? items.length : status} ${performance.now() - started}`);
}
