/** The JSON-RPC server: its start beside an empty script's, and its round trips beside those of an echo. */

import { execFileSync } from "node:child_process";
import {
  beside,
  type Client,
  connect,
  converseWith,
  printTable,
  race,
  SERVER,
  type Target,
  timed,
  timeProgram,
  type Timing,
  writeFiles,
} from "./measure.ts";

const TRIPS = 10_000;

/** Starts are short, so they need more rounds for a steady median. */
const STARTS = 21;

const ECHO = "for await (const chunk of Deno.stdin.readable) Deno.stdout.writeSync(chunk);";

const CONFIG = '[provider]\nmodel = "mock"\n\n[limits]\ntimeout = "100s"\n\n[network]\nallow = ["example.com"]\n';

export async function startup(scratch: string): Promise<Target[]> {
  const project = writeFiles(scratch, { "symbiont.toml": CONFIG, "empty.ts": "" });
  const installed = writeFiles(scratch, {});
  execFileSync(Deno.execPath(), ["run", "-A", beside("../install.ts"), "--root", installed], { stdio: "ignore" });

  function empty(): Promise<Timing> {
    return timed(async () => (await timeProgram([Deno.execPath(), "run", "-q", `${project}/empty.ts`]), "2"));
  }

  const firstReply = (start: () => Client) => async (): Promise<Timing> => {
    await using stack = new AsyncDisposableStack();
    return await timed(() => stack.use(start()).evaluate("1 + 1"));
  };

  const times = await race("the first input", [
    firstReply(() => converseWith([`${installed}/bin/symbi`, "repl", "--stdio"], project)),
    firstReply(() => connect(SERVER, project)),
    empty,
  ], STARTS);
  printTable(["Start-up", "As installed", "From source", "An empty script"], new Map([["To the first reply", times]]));
  return [{ what: "Start to first reply, time over an empty script's", measured: times[0] / times[2], atMost: 3.5 }];
}

export async function trips(scratch: string): Promise<Target[]> {
  Deno.writeTextFileSync(`${scratch}/echo.ts`, ECHO);

  /** No two inputs are the same, and each waits for the reply before it. */
  async function converse(args: readonly string[], readSum: (reply: string) => number): Promise<Timing> {
    await using server = connect(args, scratch);
    await server.send("0");
    return await timed(async () => {
      let total = 0;
      for (let i = 0; i < TRIPS; i++) total += readSum(await server.send(`${i} + 1`));
      return String(total);
    });
  }

  const times = await race("the round trips", [
    () => converse(SERVER, (reply) => Number(JSON.parse(reply).result.value)),
    () => converse([`${scratch}/echo.ts`], (reply) => parseInt(JSON.parse(reply).params.input) + 1),
  ]);
  printTable(["Round trips", "symbi", "Echo"], new Map([[TRIPS.toLocaleString("en-US"), times]]));
  return [{ what: "Round trips, time over an echo's", measured: times[0] / times[1], atMost: 4 }];
}
