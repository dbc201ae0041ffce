/** `symbi serve` under many small deliveries and under the largest, from the first request until all have been run. */

import { spawn } from "node:child_process";
import { createHmac } from "node:crypto";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { alignColumns } from "../../lib/base/style.ts";
import { SERVER, type Target } from "./measure.ts";

/** So that the peak shows what is held, and not what V8 has yet to collect. */
const SMALL_HEAP = "--v8-flags=--max-old-space-size=600";

const KEY = "key-of-the-benchmark";
const SOURCE = `webhook w { path "/in" secret "${KEY}" agent count }
agent count(event) { with { return len(event.commits) } }`;

const COMMIT = JSON.stringify({
  id: "0123456789abcdef".repeat(2),
  message: 'Mend the "thing" that broke\n\nIt had been broken for a while.',
  author: { name: "Zoë", email: "zoe@example.com" },
  distinct: true,
  modified: ["lib/a.ts", "lib/b.ts"],
  size: 1234,
});

const commitsIn = (megabytes: number) => Math.ceil(megabytes * 2 ** 20 / (COMMIT.length + 2)) - 1;

/** Milliseconds until all are answered, until all are run, and of the server's processor; and its peak in megabytes. */
async function load(root: string, count: number, senders: number, commits: number): Promise<number[]> {
  Deno.mkdirSync(`${root}/agents`, { recursive: true });
  Deno.writeTextFileSync(`${root}/symbiont.toml`, "[http]\nport = 0");
  Deno.writeTextFileSync(`${root}/agents/a.symbi`, SOURCE);
  const server = spawn(Deno.execPath(), ["run", "-q", SMALL_HEAP, ...SERVER.slice(0, -2), "serve"], { cwd: root });
  const closed = once(server, "close");
  await using _stop = { [Symbol.asyncDispose]: async () => void (server.kill("SIGKILL"), await closed) };
  const url = /http\S+/.exec(String(await once(server.stdout, "data")))![0];
  const list = Array(commits).fill(COMMIT).join();
  const requests = Array.from({ length: count }, (_, n) => {
    const body = new TextEncoder().encode(`{"n":${n},"commits":[${list}]}`);
    return { method: "POST", body, headers: { "X-Signature": createHmac("sha256", KEY).update(body).digest("hex") } };
  }).values();

  async function send(): Promise<void> {
    for (const request of requests) {
      const answer = await (await fetch(url, request)).text();
      if (!answer.includes("accepted")) throw new Error(answer);
    }
  }

  async function follow(): Promise<void> {
    let ended = 0;
    for await (const line of createInterface(server.stderr)) {
      if (line.includes(" 202 accepted")) continue;
      if (!line.endsWith(`count finished: ${commits}`)) throw new Error(line);
      if (++ended === count) return;
    }
    throw new Error("The server has ended");
  }

  const started = performance.now();
  const stages = [Promise.all(Array.from({ length: senders }, send)), follow()];
  const times = await Promise.all(stages.map((stage) => stage.then(() => performance.now() - started)));
  const [stat, status] = await Promise.all(
    ["stat", "status"].map((name) => Deno.readTextFile(`/proc/${server.pid}/${name}`)),
  );
  const [user, system] = stat.split(" ").slice(13).map(Number);
  return [...times, 10 * (user + system), Number(/VmHWM:\s*(\d+)/.exec(status)![1]) / 1024];
}

export async function deliveries(scratch: string): Promise<Target[]> {
  const rows = {
    "2,000 of 200 bytes, from 50 senders": await load(`${scratch}/small`, 2000, 50, 1),
    "One of 25 MB": await load(`${scratch}/one`, 1, 1, commitsIn(25)),
    "5 of 25 MB at once": await load(`${scratch}/some`, 5, 5, commitsIn(25)),
    "15 of 25 MB at once": await load(`${scratch}/many`, 15, 15, commitsIn(25)),
  };
  const cells = Object.entries(rows).map(([name, row]) => [name, ...row.map((figure) => figure.toFixed(0))]);
  console.log(
    `${alignColumns([["Deliveries", "Answered, ms", "Run, ms", "Processor, ms", "Peak, MB"], ...cells]).join("\n")}\n`,
  );
  const [, , some, many] = Object.values(rows);
  return [{ what: "Peak memory of 15 large deliveries over that of 5", measured: many[3] / some[3], atMost: 1.5 }];
}
