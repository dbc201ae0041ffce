import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { createServer, get, type IncomingMessage, type RequestListener } from "node:http";
import { createServer as createSecureServer } from "node:https";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { exchange } from "../../lib/bridge/network/client.ts";
import { proxyFor } from "../../lib/bridge/network/proxy.ts";
import { proxyAgent } from "../../lib/bridge/network/proxy_agent.ts";
import { lacks, symbiBeside } from "../support/process.ts";
import { scratchProject } from "../support/project.ts";
import { loopback, manifest, PERMIT_ALL } from "../support/provider.ts";

/** It forwards nothing. It answers each request itself, also inside a tunnel, and refuses a tunnel to port 444. */
async function pretendProxy(tls?: { key: string; cert: string }) {
  const heard: string[] = [];
  const note = ({ method, url, headers }: IncomingMessage) =>
    heard.push([method, url, atob(headers["proxy-authorization"]?.slice("Basic ".length) ?? "")].join(" ").trim());
  const answer: RequestListener = async (request, response) => {
    note(request);
    const body = await text(request);
    if (!request.url!.endsWith("/chat/completions")) return response.end(`${request.headers.host} got ${body}`);
    const message = {
      role: "assistant",
      content: `${request.headers.host} got ${request.headers.authorization?.length}`,
    };
    response.end(JSON.stringify({ choices: [{ message, finish_reason: "stop" }] }));
  };
  const inner = tls ? createSecureServer(tls, answer) : createServer(answer);
  const server = createServer(answer).on("connect", (request, socket) => {
    note(request);
    socket.on("error", () => {});
    if (request.url!.endsWith(":444")) return socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    inner.emit("connection", socket);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { heard, host, answer, [Symbol.dispose]: () => server.close().closeAllConnections() };
}

const WITH_TLS = { ignore: lacks("openssl", /SSL/, "version") };

/** Leaves it in the project as `cert`. */
function certify(project: ReturnType<typeof scratchProject>, names: string) {
  const request = "req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=a";
  const extensions = `-addext subjectAltName=${names} -addext basicConstraints=CA:FALSE`;
  spawnSync("openssl", `${request} ${extensions}`.split(" "), { cwd: project.root });
  return { key: project.read("key"), cert: project.read("cert") };
}

Deno.test("which proxy a URL takes", () => {
  const choice = (url: string, variables: Record<string, string>) =>
    proxyFor(new URL(url), new Map(Object.entries(variables)))?.href;
  const both = { HTTP_PROXY: "plain:1", https_proxy: "https://secure", HTTPS_PROXY: "second" };
  assert.equal(choice("http://a.invalid", both), "http://plain:1/");
  assert.equal(choice("https://a.invalid", both), "https://secure/");
  assert.equal(choice("https://a.invalid", { HTTP_PROXY: "plain" }), undefined);
  for (const host of ["localhost:1", "a.localhost.", "127.9.9.9", "[::1]", "[::ffff:127.0.0.1]"]) {
    assert.equal(choice(`http://${host}`, both), undefined, host);
  }
  const NO_PROXY =
    "A.invalid, .b.invalid *.c.invalid,d.invalid:80,,192.0.2.0/24,[2001:db8::1]:81,2001:db8::2,2.3,1.1.1.1/99";
  const direct = "a.invalid x.a.invalid. b.invalid x.c.invalid d.invalid 192.0.2.7 [2001:db8::1]:81 [2001:db8::2]";
  const proxied = "xa.invalid a.invalid.x d.invalid:81 192.0.3.7 [2001:db8::1] 198.51.2.3";
  const isDirect = (host: string) => !choice(`http://${host}`, { ...both, NO_PROXY });
  assert.equal(`${direct} ${proxied}`.split(" ").filter(isDirect).join(" "), direct);
  assert.equal(choice("http://a.invalid", { ...both, no_proxy: "*" }), undefined);
  for (const HTTP_PROXY of ["socks5://me:password@a", "http://"]) {
    assert.throws(
      () => choice("http://a.invalid", { HTTP_PROXY }),
      /: HTTP_PROXY is not the URL of an http or https proxy$/,
    );
  }
});

Deno.test("scripts and tools take the proxy, within the allow-list, and never to loopback", async () => {
  using proxy = await pretendProxy();
  await using local = await loopback(() => new Response("direct"));
  using project = scratchProject({
    "symbiont.toml": `[network]\nallow = ["api.invalid", "${local.host}"]`,
    ...PERMIT_ALL,
    ...manifest("shop", '[http]\nmethod = "GET"\nurl = "http://api.invalid:81/shop"'),
    ...manifest("inside", '[http]\nmethod = "GET"\nurl = "http://127.0.0.1:1/"'),
  });
  const inputs = [
    ...['http.post("http://api.invalid/a?b", "é").body', "shop().raw_output", `http.get("${local.url}").body`],
    ...['http.get("http://other.invalid")', "inside()", 'http.get("https://api.invalid:444")'],
  ];
  const variables = { http_proxy: `http://me:p%40ss@${proxy.host}`, HTTPS_PROXY: proxy.host };
  const { stdout, stderr } = await symbiBeside(project.root, [], inputs.join("\n"), variables);
  assert.equal(stdout, '"api.invalid got é"\n"api.invalid:81 got "\n"direct"\n', stderr);
  assert.match(
    stderr,
    /host is not allowed[^]*private address[^]*through the proxy at 127.0.0.1:\d+ failed: It answered 403/,
  );
  assert.deepEqual(proxy.heard, [
    "POST http://api.invalid/a?b me:p@ss",
    "GET http://api.invalid:81/shop me:p@ss",
    "CONNECT api.invalid:444",
  ]);
});

Deno.test("https goes through a tunnel, and the certificate must be the host's", WITH_TLS, async () => {
  using project = scratchProject({ "symbiont.toml": '[network]\nallow = ["api.invalid", "other.invalid"]' });
  using proxy = await pretendProxy(certify(project, "DNS:api.invalid"));
  const inputs = 'http.post("https://api.invalid/a", "b").body\nhttp.get("https://other.invalid")';
  const variables = { HTTPS_PROXY: `me:pass@${proxy.host}`, DENO_CERT: `${project.root}/cert` };
  const { stdout, stderr } = await symbiBeside(project.root, [], inputs, variables);
  assert.equal(stdout, '"api.invalid got b"\n', stderr);
  assert.match(stderr, /other.invalid.* failed: .*cert/i);
  assert.deepEqual(proxy.heard, ["CONNECT api.invalid:443 me:pass", "POST /a", "CONNECT other.invalid:443 me:pass"]);
});

Deno.test("a model is reached by the same rule, and only if its certificate is good", WITH_TLS, async () => {
  using project = scratchProject();
  const tls = certify(project, "DNS:api.invalid,IP:127.0.0.1");
  using proxy = await pretendProxy(tls);
  const server = createSecureServer(tls, proxy.answer);
  using _server = { [Symbol.dispose]: () => server.close().closeAllConnections() };
  await once(server.listen(0, "127.0.0.1"), "listening");
  const local = `127.0.0.1:${(server.address() as AddressInfo).port}`;

  const proxies = { HTTPS_PROXY: `me:p%40ss@${proxy.host}`, HTTP_PROXY: proxy.host };
  const untrusting = { DENO_CERT: "" };
  const post = "POST /v1/chat/completions";
  const cases: [base: string, more: Record<string, string>, said: RegExp, heard: string[]][] = [
    ["https://api.invalid", {}, /^"api.invalid got 23"/, ["CONNECT api.invalid:443 me:p@ss", post]],
    ["http://api.invalid", {}, /^"api.invalid got 23"/, ["POST http://api.invalid/v1/chat/completions"]],
    [`https://${local}`, {}, /^"127.0.0.1:\d+ got 23"/, [post]],
    [`https://${local}`, untrusting, /^Error: .*cert/i, []],
    ["https://api.invalid", untrusting, /^Error: .*cert/i, ["CONNECT api.invalid:443 me:p@ss"]],
    ["https://other.invalid", {}, /^Error: .*cert/i, ["CONNECT other.invalid:443 me:p@ss"]],
    ["https://api.invalid:444", {}, /^Error: .*answered 403 \(through the proxy at/, [
      "CONNECT api.invalid:444 me:p@ss",
    ]],
    // It has no permission to go there by itself.
    ["https://api.invalid", { NO_PROXY: ".invalid" }, /^Error: (?!.*proxy).*api.invalid/, []],
  ];
  for (const [base, more, said, heard] of cases) {
    const provider = { OPENAI_BASE_URL: `${base}/v1`, OPENAI_API_KEY: "sk-a1b2c3d4e5f6g", CHAT_MODEL: "m" };
    const given = { ...provider, ...proxies, DENO_CERT: `${project.root}/cert`, ...more };
    const variables = Object.fromEntries(Object.entries(given).filter(([, value]) => value));
    const { stdout, stderr } = await symbiBeside(project.root, [], 'llm_call("Hello")', variables);
    assert.match(stdout + stderr, said);
    assert.deepEqual(proxy.heard.splice(0), heard, base);
  }
});

Deno.test("a proxy is asked for the address that was checked, and the server for the name", async () => {
  using proxy = await pretendProxy();
  const url = new URL("http://api.invalid/a");
  const agent = proxyAgent(new URL(`http://${proxy.host}`), url, "127.0.0.9", new AbortController().signal);
  const [response] = await once(get(url, { agent }), "response");
  assert.equal(await text(response), "api.invalid got ");
  assert.deepEqual(proxy.heard, ["CONNECT 127.0.0.9:80", "GET /a"]);
});

Deno.test("a name whose address cannot be checked is not left to the proxy", async () => {
  using proxy = await pretendProxy();
  using project = scratchProject({ "symbiont.toml": '[network]\nallow = ["*.invalid"]' });
  // It has no permission to look a name up.
  const { stderr } = await symbiBeside(project.root, [], 'http.get("http://a.invalid")', { HTTP_PROXY: proxy.host });
  assert.match(stderr, /cannot be looked up here.* Add "a.invalid" to allow/);
  assert.deepEqual(proxy.heard, []);
});

Deno.test("a request is called off while the proxy keeps it waiting", async () => {
  const controller = new AbortController();
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const request = { method: "GET", url: new URL("https://api.invalid"), headers: {}, mayBePrivate: true };
  const sent = exchange(request, new Map([["https_proxy", `127.0.0.1:${listener.addr.port}`]]), controller.signal);
  const connection = await listener.accept();
  controller.abort();
  await assert.rejects(sent, /aborted/);
  // This ends only if the client hangs up.
  await text(connection.readable).catch(() => {});
});
