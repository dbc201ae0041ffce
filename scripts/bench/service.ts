/** One server, with a thousand runs that all wait for a model. */

import { setTimeout as pause } from "node:timers/promises";
import { type Target, writeFiles } from "./measure.ts";
import { serveAgents } from "./serving.ts";

const RUNS = 1000;

export async function waiting(scratch: string): Promise<Target[]> {
  const answers = Promise.withResolvers<void>();
  let asked = 0;
  await using model = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    const { messages: [{ content }] } = await request.json();
    asked++;
    await answers.promise;
    return Response.json({ choices: [{ message: { role: "assistant", content }, finish_reason: "stop" }] });
  });
  const provider = `[provider]\nbase_url = "http://127.0.0.1:${model.addr.port}/v1"\nmodel = "mock"`;
  await using api = await serveAgents(writeFiles(scratch, {
    "symbiont.toml": `${provider}\n[runs]\nconcurrency = ${RUNS}`,
    "agents/a.symbi": "agent a(n: integer) { with { return llm_call(`${n}`) } }",
  }));
  using _answering = { [Symbol.dispose]: answers.resolve };
  const { send } = api;
  const resident = async () =>
    Number(/^process_resident_memory_bytes (\d+)/m.exec(await send("/metrics"))![1]) / 2 ** 20;

  const [idle, ids, started] = [await resident(), [] as string[], performance.now()];
  for (let n = 0; n < RUNS; n++) {
    ids.push(JSON.parse(await send("/agents/a/runs", { input: { n } })).id);
  }
  while (asked < RUNS) await pause(10);
  const [full, seconds] = [await resident(), (performance.now() - started) / 1000];
  answers.resolve();
  for (const [n, id] of ids.entries()) {
    const { result } = JSON.parse(await send(`/runs/${id}?wait=1m`));
    if (result !== String(n)) throw new Error(`The run of ${n} gave ${result}`);
  }
  console.log(`The idle server had ${idle.toFixed(0)} MB, and began the runs in ${seconds.toFixed(1)} s\n`);
  return [{ what: "1,000 runs that wait for a model, resident MB", measured: full, atMost: 500 }];
}
