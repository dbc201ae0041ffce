/** `symbi serve` in a process of its own, and a client of its API. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { beside, PERMISSIONS } from "./measure.ts";

const TOKEN = "a-token-for-the-benchmark";

export interface Api extends AsyncDisposable {
  /** A GET, or with a body a POST. */
  send(path: string, body?: object): Promise<string>;
}

export async function serveAgents(cwd: string): Promise<Api> {
  const args = ["run", "-q", ...PERMISSIONS, beside("../../cli.ts"), "serve", "--port", "0"];
  const env = { ...Deno.env.toObject(), SYMBIONT_API_TOKEN: TOKEN };
  const server = spawn(Deno.execPath(), args, { cwd, env, stdio: ["ignore", "pipe", "ignore"] });
  const [api] = /http:\S+/.exec((await once(createInterface(server.stdout), "line"))[0])!;
  const headers = { authorization: `Bearer ${TOKEN}` };
  return {
    async send(path, body): Promise<string> {
      return await (await fetch(api + path, { method: body && "POST", body: JSON.stringify(body), headers })).text();
    },
    async [Symbol.asyncDispose](): Promise<void> {
      server.kill();
      await once(server, "close");
    },
  };
}
