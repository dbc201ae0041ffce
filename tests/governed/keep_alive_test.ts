import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { exchange } from "../../lib/bridge/network/client.ts";
import { scratchSession } from "../support/project.ts";
import { journalsIn, manifest, PERMIT_ALL } from "../support/provider.ts";

/** Answers as a model would. `heard` has the number of each request's connection, and `drops` says which get no answer. */
async function site(drops = (_request: number) => false) {
  const [sockets, heard] = [[] as unknown[], [] as number[]];
  const server = createServer((incoming, outgoing) => {
    heard.push(sockets.indexOf(incoming.socket));
    if (drops(heard.length - 1)) return incoming.socket.destroy();
    const choices = [{ message: { content: "Yes" }, finish_reason: "stop" }];
    incoming.resume().on("end", () => outgoing.end(JSON.stringify({ choices })));
  }).on("connection", (socket) => sockets.push(socket));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const host = `127.0.0.1:${(server.address() as { port: number }).port}`;
  const tool = `[http]\nmethod = "GET"\nurl = "http://${host}/"`;
  return {
    host,
    heard,
    files: {
      "symbiont.toml":
        `provider = { base_url = "http://${host}", model = "m", retries = 0 }\nnetwork.allow = ["${host}"]`,
      ...PERMIT_ALL,
      ...manifest("look", `read_only = true\n${tool}`),
      ...manifest("order", tool),
    },
    [Symbol.dispose]: () => server.close().closeAllConnections(),
  };
}

Deno.test("model calls and reads share a connection, and what changes the world has its own", async () => {
  using server = await site();
  await using session = await scratchSession(server.files);
  const url = `"http://${server.host}/"`;
  await session.run(`llm_call("a"); llm_call("b"); look(); http.get(${url}); order(); http.post(${url}); look()`);
  assert.deepEqual(server.heard, [0, 0, 0, 0, 1, 2, 0]);
});

Deno.test("a kept connection that was closed costs a model call no retry, and the attempt is journaled", async () => {
  using server = await site((request) => request === 1);
  await using session = await scratchSession(server.files);
  assert.equal(await session.run('llm_call("a") + llm_call("b")'), '"YesYes"');
  assert.deepEqual(server.heard, [0, 0, 1]);
  const kinds = journalsIn(session.root).flatMap(({ kinds }) => kinds);
  assert.equal(kinds.filter((kind) => kind === "DirectInferenceRequested").length, 3);
});

Deno.test("a read is sent again on a new connection, but only once", async () => {
  using server = await site((request) => request === 1 || request >= 3);
  await using session = await scratchSession(server.files);
  assert.equal(await session.run('look(); look(); try { look() } catch (e) { "failed" }'), '"failed"');
  assert.deepEqual(server.heard, [0, 0, 1, 1, 2]);
});

Deno.test("a connection to a private address is not lent to a request that must go to a public one", async () => {
  using server = await site();
  const request = {
    method: "GET",
    url: new URL(`http://${server.host.replace("127.0.0.1", "localhost")}`),
    headers: {},
  };
  const pool = new Map();
  const send = (mayBePrivate: boolean) =>
    exchange({ ...request, mayBePrivate } as never, new Map(), new AbortController().signal, pool);
  await send(true);
  await assert.rejects(send(false), /private/);
  assert.deepEqual(server.heard, [0]);
});
