/** A model provider on loopback with scripted replies. On the Responses wire, each must be a `Response`. */

import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import type { Database } from "./postgres.ts";

export const PERMIT_MESSAGES = {
  "policies/messages.cedar": 'permit (principal, action == Action::"message", resource);',
};
export const PERMIT_ALL = { "policies/all.cedar": "permit (principal, action, resource);" };

export type Json = ReturnType<typeof JSON.parse>;

export interface Heard {
  readonly path: string;
  readonly headers: Headers;
  readonly body: Json;
  readonly system?: string;
  /** The text of the last message. */
  readonly user: string;
  /** Resolves if the client hangs up before it has its reply. */
  readonly hungUp: Promise<void>;
}

export type Scripted = string | Response | {
  text?: string;
  calls?: [name: string, args: Json][];
  tokens?: number;
  finish?: string;
};

export const never = () => new Promise<never>(() => {});

/** A server on loopback, whose handler need not end for it to be shut down. */
export async function loopback(handle: (request: Request, hungUp: Promise<void>) => Response | Promise<Response>) {
  const server = createServer(async (incoming, outgoing) => {
    const hungUp = new Promise<void>((resolve) => outgoing.on("close", () => outgoing.writableEnded || resolve()));
    const { method, url, headers } = incoming;
    const body = await text(incoming).catch(() => undefined);
    // The loser of a race may hang up in the middle of its request.
    if (body === undefined || !incoming.complete) return;
    const response = await handle(
      new Request(new URL(url!, `http://${host}`), {
        method,
        headers: headers as HeadersInit,
        body: body || undefined,
      }),
      hungUp,
    );
    outgoing.writeHead(response.status, Object.fromEntries(response.headers)).end(await response.bytes());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    host,
    url: `http://${host}`,
    async [Symbol.asyncDispose]() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}

export async function mockProvider(script: (heard: Heard, index: number) => Scripted | Promise<Scripted>) {
  const heard: Heard[] = [];
  const server = await loopback(async (request, hungUp) => {
    const [path, headers, body] = [new URL(request.url).pathname, new Headers(request.headers), await request.json()];
    const messages = body.messages ?? body.input;
    const system = body.system?.[0].text ?? messages.find(({ role }: Json) => role === "system")?.content;
    heard.push({ path, headers, body, system, user: messages.at(-1).content, hungUp });
    const reply = await script(heard.at(-1)!, heard.length - 1);
    if (reply instanceof Response) return reply;
    const { text, calls = [], tokens = 10, finish } = typeof reply === "string"
      ? { text: reply } as Exclude<Scripted, string | Response>
      : reply;
    if (path === "/v1/messages") {
      const uses = calls.map(([name, input], i) => ({ type: "tool_use", id: `call_${i}`, name, input }));
      return Response.json({
        type: "message",
        role: "assistant",
        content: [...text === undefined ? [] : [{ type: "text", text }], ...uses],
        stop_reason: finish ?? (calls.length > 0 ? "tool_use" : "end_turn"),
        usage: { input_tokens: tokens / 2, output_tokens: tokens / 2 },
      });
    }
    const tool_calls = calls.map(([name, args], i) => (
      {
        id: `call_${i}`,
        type: "function",
        function: { name, arguments: typeof args === "string" ? args : JSON.stringify(args) },
      }
    ));
    return Response.json({
      object: "chat.completion",
      choices: [{
        message: { role: "assistant", content: text ?? null, ...calls.length > 0 && { tool_calls } },
        finish_reason: finish ?? (calls.length > 0 ? "tool_calls" : "stop"),
      }],
      usage: { prompt_tokens: tokens / 2, completion_tokens: tokens / 2, total_tokens: tokens },
    });
  });
  return {
    ...server,
    heard,
    /** The configuration comes before the environment, so no test can reach a real provider. */
    files: (more = "") => ({ "symbiont.toml": `[provider]\nbase_url = "${server.url}/v1"\nmodel = "mock"\n${more}` }),
  };
}

export const refusal = (status: number, error: Json) =>
  Response.json({ error }, { status, headers: { "retry-after": "0" } });

/** A chat completion whose message has just these fields. */
export const completion = (message: Json, finish_reason = "stop", more: Json = {}) =>
  Response.json({ choices: [{ message: { role: "assistant", ...message }, finish_reason }], ...more });

export const eventText = (...events: Json[]) =>
  events.map((event) => `data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`).join("");

export const eventStream = (...events: Json[]) =>
  new Response(eventText(...events), { headers: { "content-type": "text/event-stream" } });

/** Each journal of a project, oldest first, with the kind and the fields of each event. */
export function journalsIn(root: string, database?: Database) {
  const folder = join(root, ".symbiont/governed");
  const inFolder = () =>
    readdirSync(folder).filter((name) => name.endsWith(".jsonl")).map((name) => join(folder, name))
      .map((path) => [path, Deno.readTextFileSync(path)]);
  return (database?.journals() ?? inFolder()).map(([path, text]) => {
    const entries = text.split("\n").slice(0, -1).map((line) => JSON.parse(line).payload.entry);
    const events: Json = Object.assign({}, ...entries.map(({ event }) => event));
    return { path, entries, events, kinds: entries.flatMap(({ event }) => Object.keys(event)) };
  }).sort((a, b) => a.entries[0].timestamp.localeCompare(b.entries[0].timestamp));
}

/** A manifest whose `[tool]` table is still open. */
export function manifest(name: string, rest: string) {
  return {
    [`tools/${name}.clad.toml`]: `[tool]\nname = "${name}"\nversion = "1"\ndescription = "Does ${name}"\n${rest}`,
  };
}

/** A tool that leaves the file `ran` behind. */
export const TOUCH = manifest("touch", '[command]\ntemplate = "touch ran"');

export const ECHO = manifest(
  "echo",
  `[args.text]\ntype = "text"\nrequired = true\n[command]\ntemplate = "printf -- %s {text}"`,
);
