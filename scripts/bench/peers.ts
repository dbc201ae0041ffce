/** An agent's run of three model calls and two HTTP tool calls, all on loopback, in symbi and in other frameworks. */

import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { beside, printTable, race, type Target, timed, timeProgram, type Timing, writeFiles } from "./measure.ts";
import { serveAgents } from "./serving.ts";

const RUNS = 200;
const ROUNDS = 3;

/** The model asks twice, and then says how many of the answers were right. */
async function site(request: Request): Promise<Response> {
  if (request.method === "GET") return new Response("seven");
  const { messages }: { messages: { role: string; content: string }[] } = await request.json();
  const results = messages.filter(({ role }) => role === "tool");
  const call = { id: crypto.randomUUID(), type: "function", function: { name: "stock", arguments: '{"fruit":"fig"}' } };
  const counted = results.filter(({ content }) => content.includes("seven")).length;
  const choice = results.length < 2
    ? { message: { role: "assistant", content: null, tool_calls: [call] }, finish_reason: "tool_calls" }
    : { message: { role: "assistant", content: `counted-${counted}` }, finish_reason: "stop" };
  const usage = { prompt_tokens: 20, completion_tokens: 10, total_tokens: 30 };
  return Response.json({ id: crypto.randomUUID(), model: "mock", choices: [{ index: 0, ...choice }], usage });
}

function project(host: string): Record<string, string> {
  return {
    "symbiont.toml": `provider = { base_url = "http://${host}/v1", model = "mock", api_key_env = "MOCK_KEY" }
network.allow = ["${host}"]`,
    ".env": "MOCK_KEY=sk-4f8a1c07d93b42e6a5c8b7f1",
    "policies/stock.cedar": 'permit (principal, action == Action::"tool_call::stock", resource);',
    "agents/clerk.symbi": 'agent clerk() { with { return reason({prompt: "Do we have figs?"}).response } }',
    "tools/stock.clad.toml": `tool = { name = "stock", version = "1", description = "Counts a fruit", read_only = true }
args.fruit = { type = "text", required = true }
http = { method = "GET", url = "http://${host}/stock/{fruit}" }`,
  };
}

export async function peers(scratch: string): Promise<Target[]> {
  if (!existsSync(beside("peers/node_modules"))) {
    execFileSync("npm", ["install", "--no-package-lock"], { cwd: beside("peers"), stdio: "inherit" });
  }
  await using server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, site);
  const host = `127.0.0.1:${server.addr.port}`;

  /** Over the API, whose requests the others are spared. */
  async function symbi(): Promise<Timing> {
    await using api = await serveAgents(writeFiles(scratch, project(host)));
    const run = async () => JSON.parse(await api.send("/agents/clerk/runs?wait=1m", {})).result;
    let answer = await run();
    return await timed(async () => {
      for (let i = 0; i < RUNS; i++) answer = await run();
      return answer;
    });
  }

  const peer = (framework: string) => (): Promise<Timing> =>
    timeProgram(["node", beside("peers/agent.js"), framework, `http://${host}`, String(RUNS)], writeFiles(scratch, {}));

  const times = await race("the clerk", [symbi, ...["langgraph", "openai", "fetch"].map(peer)], ROUNDS);
  printTable(
    ["Agent runs", "symbi, stored and journaled", "LangGraph.js with SQLite", "OpenAI Agents, no store", "Bare fetch"],
    new Map([[String(RUNS), times]]),
  );
  return [{ what: "A stored run, time over LangGraph's", measured: times[0] / times[1], atMost: 0.7 }];
}
