/** `parallel` over 32 calls to a loopback provider that takes 500 ms, beside one such call. Journals are included. */

import { printTable, race, type Target, timeSymbi } from "./measure.ts";

const CALLS = 32;
const LATENCY_MS = 500;

// The first call loads the provider's library and Cedar, which would flatter the ratio.
const SET_UP = `spawn_agent("a", "s")
function work(calls) {
  let replies = parallel(map(range(calls), n => ({agent: "a", message: "m"})))
  if unique(replies) != ["reply"] { throw replies }
}
work(1)`;

export async function parallel(scratch: string): Promise<Target[]> {
  await using provider = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async () => {
    await new Promise((resolve) => setTimeout(resolve, LATENCY_MS));
    return Response.json({ choices: [{ message: { content: "reply" }, finish_reason: "stop" }] });
  });
  const root = `${scratch}/parallel`;
  Deno.mkdirSync(`${root}/policies`, { recursive: true });
  Deno.writeTextFileSync(`${root}/policies/all.cedar`, "permit (principal, action, resource);");
  Deno.writeTextFileSync(`${root}/symbiont.toml`, `[provider]\nbase_url = "http://127.0.0.1:${provider.addr.port}"`);
  const times = await race("the reply", [1, CALLS].map((calls) => () => timeSymbi(SET_UP, `work(${calls})`, root)));
  printTable(["Model calls", "1", String(CALLS)], new Map([[`Of ${LATENCY_MS} ms`, times]]));
  return [{ what: `${CALLS} parallel calls, time over one's`, measured: times[1] / times[0], atMost: 1.15 }];
}
