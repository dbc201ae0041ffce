import { beside, printTable, race, type Target, timeProgram, timeSymbi, type Timing } from "./measure.ts";

const WITH_LUA = ["recursion", "integer_loop", "float_loop", "strings", "records", "pipelines"];
const WORKLOADS = [...WITH_LUA, "maps", "texts", "invoices"];
const HOLDOUTS = ["sieve", "trees", "spelling", "routes", "report"];

/** More would take a row past a minute. */
const ROUNDS = 3;

type Table = ReadonlyMap<string, readonly number[]>;

export async function evaluator(): Promise<Target[]> {
  const table = await besidePeers("workloads", WORKLOADS);
  return [
    { what: "Speed over CPython's, geometric mean", measured: 1 / meanRatio(table, 0, 1), atLeast: 5 },
    { what: "Time over JavaScript's, geometric mean", measured: meanRatio(table, 0, 2), atMost: 2 },
    { what: "Time over CPython's, worst workload", measured: Math.max(...ratios(table, 0, 1)), atMost: 1.25 },
  ];
}

export async function holdouts(): Promise<Target[]> {
  const table = await besidePeers("holdouts", HOLDOUTS);
  return [
    { what: "Hold-outs: speed over CPython's", measured: 1 / meanRatio(table, 0, 1), atLeast: 5 },
    { what: "Hold-outs: time over JavaScript's", measured: meanRatio(table, 0, 2), atMost: 2 },
  ];
}

export async function lua(): Promise<Target[]> {
  const table = await compare("Workload", WITH_LUA, {
    symbi: (name) => timeCall("workloads", name),
    "Lua 5.4": (name) => timeProgram(["lua5.4", beside("workloads.lua"), name]),
  });
  return [{ what: "Speed over Lua's, geometric mean", measured: 1 / meanRatio(table, 0, 1), atLeast: 1.5 }];
}

export async function methods(): Promise<Target[]> {
  const table = await compare("Calls in", ["helper", "recursion", "text"], {
    "x.f()": (name) => timeCall("methods", `method_${name}`),
    "f(x)": (name) => timeCall("methods", `plain_${name}`),
  }, 7);
  return [{ what: "A method over a plain call, worst", measured: Math.max(...ratios(table, 0, 1)), atMost: 1.3 }];
}

export async function cooperative(scratch: string): Promise<Target[]> {
  const inSession = (way: string) => (name: string) =>
    timeDeno("-A", beside("in_session.ts"), scratch, beside("workloads.symbi"), `${name}()`, way);
  const table = await compare("Workload", WORKLOADS, {
    Alone: inSession("alone"),
    "Under a signal": inSession("signal"),
    "In the background": inSession("background"),
  });
  const worst = Math.max(...ratios(table, 1, 0), ...ratios(table, 2, 0));
  return [
    { what: "Under a signal over alone, geometric mean", measured: meanRatio(table, 1, 0), atMost: 1.5 },
    { what: "In the background over alone, geometric mean", measured: meanRatio(table, 2, 0), atMost: 1.5 },
    { what: "Either over alone, worst workload", measured: worst, atMost: 1.5 },
  ];
}

function besidePeers(file: string, names: readonly string[]): Promise<Table> {
  return compare("Workload", names, {
    symbi: (name) => timeCall(file, name),
    CPython: (name) => timeProgram(["python3", beside(`${file}.py`), name]),
    JavaScript: (name) => timeDeno(beside(`${file}.js`), name),
  });
}

/** Races the contenders on each workload, and prints their times. */
async function compare(
  title: string,
  names: readonly string[],
  contenders: Readonly<Record<string, (name: string) => Promise<Timing>>>,
  rounds = ROUNDS,
): Promise<Table> {
  const table = new Map<string, number[]>();
  for (const name of names) {
    table.set(name, await race(name, Object.values(contenders).map((time) => () => time(name)), rounds));
  }
  printTable([title, ...Object.keys(contenders)], table);
  return table;
}

function timeCall(file: string, name: string): Promise<Timing> {
  return timeSymbi(Deno.readTextFileSync(beside(`${file}.symbi`)), `${name}()`);
}

function timeDeno(...args: string[]): Promise<Timing> {
  return timeProgram([Deno.execPath(), "run", "-q", ...args]);
}

/** For each workload, the time in one column over that in another. */
function ratios(table: Table, over: number, under: number): number[] {
  return Array.from(table.values(), (times) => times[over] / times[under]);
}

function meanRatio(table: Table, over: number, under: number): number {
  return ratios(table, over, under).reduce((product, ratio) => product * ratio) ** (1 / table.size);
}
