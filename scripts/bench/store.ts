/** Stored runs: the memory of those that are parked, listing among many, and what storing and resuming cost. */

import { spawn } from "node:child_process";
import { createHmac } from "node:crypto";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { openSqlite } from "../../lib/bridge/store/sqlite/sqlite.ts";
import type { Runs } from "../../lib/bridge/store/store.ts";
import { openProject } from "../../lib/project/project.ts";
import {
  beside,
  median,
  PERMISSIONS,
  printTable,
  race,
  type Target,
  timed,
  type Timing,
  writeFiles,
} from "./measure.ts";

const PARKED = 10_000;
const LISTED_AMONG = 100_000;

/** Deliveries before the first measurement, so that all the code has been loaded and compiled. */
const WARM_UP = 200;

/** Starts are short, so they need more rounds for a steady median. */
const STARTS = 21;

const UNSTORED = "[runs]\nstore = false";

/** In processor time, which a busy disk or machine hardly changes. Its answer is the first line that it prints. */
async function timeCommand(cwd: string, ...words: string[]): Promise<Timing> {
  const symbi = [Deno.execPath(), "run", "-q", ...PERMISSIONS, beside("../../cli.ts"), ...words];
  const args = ["-c", 'TIMEFORMAT="%3U %3S"; time "$@" 2>&1', "bash", ...symbi];
  const { stdout, stderr } = await new Deno.Command("bash", { args, cwd, env: { LC_ALL: "C" } }).output();
  const [printed, seconds] = [stdout, stderr].map((bytes) => new TextDecoder().decode(bytes));
  const [user, system] = seconds.split(" ").map(Number);
  return { answer: printed.split("\n")[0], milliseconds: 1000 * (user + system) };
}

async function inRuns<T>(root: string, use: (runs: Runs) => Promise<T>): Promise<T> {
  const store = openSqlite(await openProject(root));
  return await use(store.runs).finally(store.close);
}

/** By how many MB a server's live and resident memory grow over its deliveries, each of which is logged so. */
async function growthOfServer(scratch: string, body: string, logged: string): Promise<number[]> {
  const cwd = writeFiles(scratch, {
    "symbiont.toml": "[http]\nport = 0",
    "a.symbi": `webhook w {\npath "/in"\nsecret "a-long-test-key"\nagent a\n}\nagent a(e: map) { with { ${body} } }`,
  });
  const args = ["run", "-q", ...PERMISSIONS, "--preload", beside("heap_probe.ts"), beside("../../cli.ts")];
  const server = spawn(Deno.execPath(), [...args, "serve", "a.symbi"], { cwd });
  await using _ending = { [Symbol.asyncDispose]: async () => void (server.kill(), await once(server, "close")) };
  const [printed, log] = [server.stdout, server.stderr].map((each) => createInterface(each)[Symbol.asyncIterator]());
  async function next(lines: typeof log, pattern: RegExp): Promise<string[]> {
    for (let line; !(line = await lines.next()).done;) if (pattern.test(line.value)) return pattern.exec(line.value)!;
    throw new Error(`The server ended before it printed ${pattern}`);
  }
  const [address] = await next(printed, /127\.0\.0\.1:\d+/);

  async function memoryAfter(from: number, count: number): Promise<number[]> {
    for (let n = from; n < from + count; n++) {
      const body = JSON.stringify({ n, text: "x".repeat(2000) });
      const headers = { "X-Signature": createHmac("sha256", "a-long-test-key").update(body).digest("hex") };
      await (await fetch(`http://${address}/in`, { method: "POST", body, headers })).text();
      await next(log, new RegExp(logged));
    }
    Deno.kill(server.pid!, "SIGUSR2");
    return (await next(printed, /^memory (\d+) (\d+)/)).slice(1).map((bytes) => Number(bytes) / 2 ** 20);
  }
  const before = await memoryAfter(0, WARM_UP);
  return (await memoryAfter(WARM_UP, PARKED)).map((after, i) => after - before[i]);
}

export async function parked(scratch: string): Promise<Target[]> {
  const [live, resident] = await growthOfServer(scratch, "sleep(1d); return e", "waiting");
  const [, residentIfEnded] = await growthOfServer(scratch, "return e.n", "finished");
  console.log(
    `Resident memory grew by ${resident.toFixed(1)} MB, and by ${residentIfEnded.toFixed(1)} MB if they end\n`,
  );
  return [
    { what: "10,000 parked runs, MB of live memory", measured: live, atMost: 20 },
    { what: "10,000 parked runs, resident MB over ended ones", measured: resident - residentIfEnded, atMost: 20 },
  ];
}

export async function listing(scratch: string): Promise<Target[]> {
  const [few, many] = [writeFiles(scratch, {}), writeFiles(scratch, {})];
  for (const [root, count] of [[few, 100], [many, LISTED_AMONG]] as const) {
    await inRuns(root, async (runs) => {
      for (let i = 0; i < count; i++) {
        const id = crypto.randomUUID();
        await runs.add({ id, agent: "a", kind: "run", start: "{}", image: { digest: "", text: "" } }, "running");
        await runs.release(id, { status: i < 10 ? "failed" : "completed", result: "null" });
      }
    });
  }
  const queries = { "The newest 50": {}, "The 10 oldest, by status": { status: "failed" }, "By id": { prefix: "abc" } };
  const rows = new Map<string, number[]>();
  for (const [what, query] of Object.entries(queries)) {
    const list = (root: string) => () =>
      timed(() => inRuns(root, async (runs) => (await runs.list({ limit: 50, ...query as object }), "")));
    rows.set(what, await race(what, [list(many), list(few)], STARTS));
  }
  const slowest = Math.max(...Array.from(rows.values(), ([time]) => time));
  for (const words of [["runs", "list"], ["runs", "list", "--json"]]) {
    rows.set(
      `symbi ${words.join(" ")}`,
      await race("the list", [many, few].map((root) => () => timeCommand(root, ...words))),
    );
  }
  printTable(["Listing", "Among 100,000", "Among 100"], rows);
  return [{ what: "Opening the store and listing among 100,000 runs, ms", measured: slowest, atMost: 100 }];
}

/** Each takes `n` steps. */
const WORK: readonly [what: string, size: number, body: string][] = [
  ["read_file", 1000, 'for i in range(n) { let text = read_file("a.txt") }'],
  ["sleep, 1,000 at once", 5000, "parallel_map(range(n), i => sleep(0ms), limit: 1000)"],
  ["write_file", 100, 'for i in range(n) { write_file("a.txt", "" + i) }'],
];

export async function opening(scratch: string): Promise<Target[]> {
  const startOf = (source: string, config: string) => {
    const root = writeFiles(scratch, { "a.symbi": source, "symbiont.toml": config });
    return () => timeCommand(root, "run", "a.symbi");
  };
  const starts = new Map<string, number[]>();
  const sources = { "A plain script": "1 + 1", "An agent": "agent a() { with { return 2 } }" };
  for (const [what, source] of Object.entries(sources)) {
    starts.set(what, await race(what, [startOf(source, ""), startOf(source, UNSTORED)], STARTS));
  }
  printTable(["symbi run", "By default", "With store = false"], starts);
  const [plain, plainUnstored] = starts.get("A plain script")!;
  return [{ what: "A plain script, time over that with store = false", measured: plain / plainUnstored, atMost: 1.1 }];
}

export async function storing(scratch: string): Promise<Target[]> {
  const targets: Target[] = [];
  const rows = new Map<string, number[]>();
  for (const [what, size, body] of WORK) {
    const [none, ...both] = [
      await timeSteps(scratch, body, 0),
      await timeSteps(scratch, body, size),
      await timeSteps(scratch, body, 10 * size),
    ];
    const [small, large] = both.map((times) => times.map((time, i) => time - none[i]));
    rows.set(`${size} × ${what}`, small).set(`${10 * size} × ${what}`, large);
    for (const [i, doing] of [[1, "Storing"], [2, "Resuming"]] as const) {
      targets.push({ what: `${doing} ${what}, time at ten times the size`, measured: large[i] / small[i], atMost: 20 });
    }
  }
  printTable(["Steps, without start-up", "With store = false", "Stored", "Resumed"], rows);
  return targets;
}

/** Unstored, stored and resumed. The run fails after its last step, so that to resume it is to play all of them back. */
async function timeSteps(scratch: string, body: string, n: number): Promise<number[]> {
  const source = `agent a() { capabilities = ["filesystem"]\nwith { let n = ${n}; ${body}; throw "the end" } }`;
  const rounds: number[][] = [];
  for (let round = 0; round < 3; round++) {
    const [unstored, stored] = [UNSTORED, ""]
      .map((config) => writeFiles(scratch, { "a.symbi": source, "a.txt": "a", "symbiont.toml": config }));
    const timings = [await timeCommand(unstored, "run", "a.symbi"), await timeCommand(stored, "run", "a.symbi")];
    const [{ id }] = await inRuns(stored, (runs) => runs.list({ limit: 1 }));
    timings.push(await timeCommand(stored, "runs", "resume", id));
    for (const { answer } of timings) if (!answer.endsWith("the end")) throw new Error(`${body} gave: ${answer}`);
    rounds.push(timings.map(({ milliseconds }) => milliseconds));
  }
  return rounds[0].map((_, i) => median(rounds.map((times) => times[i])));
}
