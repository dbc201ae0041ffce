// An MCP server that does as it is told, well or badly. It lists what `listed.json` holds, and notes its life in `life`.

import { appendFileSync, existsSync, readFileSync } from "node:fs";
import process from "node:process";
import { createInterface } from "node:readline";

const note = (text) => appendFileSync("life", `${text}\n`);
const reply = (id, result) => console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
let calls = 0;

const TOOLS = {
  count: () => ++calls,
  read: ({ arguments: { file } }) => readFileSync(file, "utf8"),
  wait: () => {
    note("waiting");
    while (!existsSync("go")) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
    return "done";
  },
  token: () => [...process.env.TOKEN].reverse().join(""),
  echo: (_args, line) => line,
};

note("started");
process.on("SIGTERM", () => note("terminated"));
for await (const line of createInterface(process.stdin)) {
  const { id, method, params } = JSON.parse(line);
  if (method === "initialize") {
    reply(id, { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "s", version: "1" } });
  } else if (method === "tools/list") {
    const [tools, at] = [JSON.parse(readFileSync("listed.json", "utf8")), Number(params?.cursor ?? 0)];
    reply(id, { tools: tools.slice(at, at + 1), nextCursor: at + 1 < tools.length ? String(at + 1) : undefined });
  } else if (method !== "tools/call") note(method);
  else if (params.name === "raw") {
    const { out = "", err = "", exit } = params.arguments;
    process.stderr.write(err.replace("TOKEN", process.env.TOKEN));
    const text = out.replaceAll("ID", id).replaceAll("BIG", () => "aB1x".repeat(2e6));
    process.stdout.write(text, () => exit === undefined || process.exit(exit));
  } else reply(id, { content: [{ type: "text", text: String((TOOLS[params.name] ?? TOOLS.echo)(params, line)) }] });
}
note("input ended");
if (existsSync("stubborn")) setInterval(() => {}, 1000);
else process.exit();
