/** One server, with a thousand runs that all wait for a model. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as pause } from "node:timers/promises";
import { beside, PERMISSIONS, type Target } from "./measure.ts";

const RUNS = 1000;
const TOKEN = "a-token-for-the-benchmark";

export async function waiting(scratch: string): Promise<Target[]> {
  const answers = Promise.withResolvers<void>();
  let asked = 0;
  await using model = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    const { messages: [{ content }] } = await request.json();
    asked++;
    await answers.promise;
    return Response.json({ choices: [{ message: { role: "assistant", content }, finish_reason: "stop" }] });
  });
  const cwd = Deno.makeTempDirSync({ dir: scratch });
  const provider = `[provider]\nbase_url = "http://127.0.0.1:${model.addr.port}/v1"\nmodel = "mock"`;
  Deno.writeTextFileSync(join(cwd, "symbiont.toml"), `${provider}\n[runs]\nconcurrency = ${RUNS}`);
  Deno.writeTextFileSync(join(cwd, "a.symbi"), "agent a(n: integer) { with { return llm_call(`${n}`) } }");
  const args = ["run", "-q", ...PERMISSIONS, beside("../../cli.ts"), "serve", "a.symbi", "--port", "0"];
  const env = { ...Deno.env.toObject(), SYMBIONT_API_TOKEN: TOKEN };
  const server = spawn(Deno.execPath(), args, { cwd, env, stdio: ["ignore", "pipe", "ignore"] });
  await using _ending = {
    [Symbol.asyncDispose]: async () => void (answers.resolve(), server.kill(), await once(server, "close")),
  };
  const [api] = /http:\S+/.exec((await once(createInterface(server.stdout), "line"))[0])!;
  const send = async (path: string, body?: string) =>
    await (await fetch(api + path, { method: body && "POST", body, headers: { authorization: `Bearer ${TOKEN}` } }))
      .text();
  const resident = async () =>
    Number(/^process_resident_memory_bytes (\d+)/m.exec(await send("/metrics"))![1]) / 2 ** 20;

  const [idle, ids, started] = [await resident(), [] as string[], performance.now()];
  for (let n = 0; n < RUNS; n++) {
    ids.push(JSON.parse(await send("/agents/a/runs", JSON.stringify({ input: { n } }))).id);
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
