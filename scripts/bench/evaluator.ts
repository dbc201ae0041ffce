import { beside, printTable, race, type Target, timeProgram, timeSymbi } from "./measure.ts";

const WORKLOADS = ["recursion", "integer_loop", "float_loop", "strings", "records", "pipelines"];

export async function evaluator(): Promise<Target[]> {
  const source = Deno.readTextFileSync(beside("workloads.symbi"));
  const rows = new Map<string, number[]>();
  for (const name of WORKLOADS) {
    rows.set(
      name,
      await race(name, [
        () => timeSymbi(source, `${name}()`),
        () => timeProgram("python3", beside("workloads.py"), name),
        () => timeProgram("lua5.4", beside("workloads.lua"), name),
        () => timeProgram(Deno.execPath(), "run", "-q", beside("workloads.js"), name),
      ]),
    );
  }
  printTable(["Workload", "symbi", "CPython", "Lua 5.4", "JavaScript"], rows);

  const [python, lua, javascript] = [1, 2, 3].map((rival) =>
    [...rows.values()].map((times) => times[0] / times[rival])
  );
  return [
    { what: "Speed over CPython's, geometric mean", measured: 1 / geometricMean(python), atLeast: 3 },
    { what: "Speed over Lua's, geometric mean", measured: 1 / geometricMean(lua), atLeast: 1.5 },
    { what: "Time over JavaScript's, geometric mean", measured: geometricMean(javascript), atMost: 4 },
    { what: "Time over CPython's, worst workload", measured: Math.max(...python), atMost: 1.25 },
  ];
}

function geometricMean(values: readonly number[]): number {
  return values.reduce((product, value) => product * value) ** (1 / values.length);
}
