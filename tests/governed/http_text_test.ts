/** What is sent is what was meant, and what is read is what was sent. */

import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { brotliCompressSync, deflateSync, gzipSync, zstdCompressSync } from "node:zlib";
import { type Files, scratchSession } from "../support/project.ts";
import { manifest, PERMIT_ALL } from "../support/provider.ts";

interface Reply {
  status?: number;
  headers?: Record<string, string>;
  body?: Uint8Array | string;
  length?: number;
}

/** A session, and a server at its `url` that gives the replies that are queued, byte for byte. */
async function site(tools: (url: string) => Files = () => ({})) {
  const replies: Reply[] = [];
  const heard: { url: string; headers: IncomingHttpHeaders; body: string }[] = [];
  const server = createServer(async (request, response) => {
    heard.unshift({ url: request.url!, headers: request.headers, body: await text(request) });
    const { status = 200, headers = {}, body = "", length = Buffer.byteLength(body) } = replies.shift() ?? {};
    const fields = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`).join("");
    const head = `HTTP/1.1 ${status} X\r\n${fields}content-length: ${length}\r\n\r\n`;
    response.socket!.on("error", () => {}).end(Buffer.concat([latin1(head), Buffer.from(body)]));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const config = { "symbiont.toml": `[network]\nallow = ["${host}"]` };
  const repl = await scratchSession({ ...config, ...PERMIT_ALL, ...tools(`http://${host}`) });
  await repl.run(`let url = "http://${host}"`);
  return {
    heard,
    run: (input: string, ...queued: Reply[]) => (replies.push(...queued), repl.run(input)),
    async [Symbol.asyncDispose]() {
      await repl[Symbol.asyncDispose]();
      server.closeAllConnections();
      await once(server.close(), "close");
    },
  };
}

const latin1 = (bytes: string) => Buffer.from(bytes, "latin1");
const typed = (type: string, bytes: string): Reply => ({ headers: { "content-type": type }, body: latin1(bytes) });
const compressed = (coding: string, body: Uint8Array): Reply => ({ headers: { "content-encoding": coding }, body });
const BODY = "http.get(url).body";

Deno.test("a response is read in the charset that it declares", async () => {
  await using web = await site();
  const japan = "\x93\xFA\x96\x7B";
  const readings: [Reply, RegExp][] = [
    [typed('text/plain; Charset="ISO-8859-1"', "café \x80"), /café €/],
    [typed("text/html", `<meta charset="Shift_JIS">${japan}`), /日本/],
    [typed("application/rss+xml", `<?xml version="1.0" encoding="Shift_JIS"?>${japan}`), /日本/],
    [typed("application/json", '["<meta charset=latin1>caf\xC3\xA9"]'), />café/],
    [typed("text/csv; charset=utf-16", "\xFE\xFF\0a\0\xE9"), /^"aé"$/],
    [typed("nonsense", "\xEF\xBB\xBFa\xEF\xBF\xBD"), /^"a\uFFFD"$/],
  ];
  for (const [reply, expected] of readings) assert.match(await web.run(BODY, reply), expected);
  assert.equal(
    await web.run('http.get(url, {encoding: "sjis"}).body', typed("text/csv; charset=utf-8", japan)),
    '"日本"',
  );
  const headers = { a: "caf\xC3\xA9", b: "café" };
  assert.equal(await web.run("let h = http.get(url).headers; [h.a, h.b]", { headers }), '["café", "café"]');
});

Deno.test("bytes that are not text are an error, unless they only explain a failure", async () => {
  await using web = await site();
  await assert.rejects(web.run('http.post(url, "")', typed("image/png", "\x89PNG")), {
    code: "network",
    message: /answered 200, but in its body \(image\/png\), line 1 is not UTF-8 text/,
  });
  assert.equal(await web.run(BODY, { status: 500, body: latin1("échec") }), String.raw`"\\xE9chec"`);
  await assert.rejects(web.run('http.get(url, {encoding: "klingon"})'), /Unknown encoding "klingon"/);
  assert.equal(web.heard.length, 2);
});

Deno.test("a response is decompressed whole and within the limit, or is an error", async () => {
  await using web = await site();
  const codings = { gzip: gzipSync, deflate: deflateSync, br: brotliCompressSync, zstd: zstdCompressSync };
  for (const [name, compress] of Object.entries(codings)) {
    assert.equal(await web.run(BODY, compressed(name, compress("figs"))), '"figs"', name);
  }
  await assert.rejects(web.run(BODY, compressed("gzip", gzipSync("figs").subarray(0, -5))), { code: "network" });
  await assert.rejects(web.run(BODY, { body: "figs", length: 9 }), { code: "network" });
  assert.equal(await web.run(BODY, compressed("gzip", latin1(""))), '""');
  assert.equal(await web.run(BODY, compressed("gzip, br", brotliCompressSync(gzipSync("figs")))), '"figs"');
  assert.equal(await web.run(BODY, compressed("UTF-8", latin1("figs"))), '"figs"');
  await assert.rejects(web.run(BODY, compressed("compress", latin1("\x1F\x9D"))), /compression, "compress"/);
  await assert.rejects(web.run(BODY, compressed("gzip", gzipSync("a".repeat(2 ** 24)))), /limit of 10MB/);
});

Deno.test("query adds to the URL's own, and a redirect keeps the bytes of its path", async () => {
  await using web = await site();
  await web.run('http.get(url + "/?flag&k=%93%FA&s=a%20b#top", {query: {tag: ["a&b", 2], none: null, empty: []}})');
  assert.equal(web.heard[0].url, "/?flag&k=%93%FA&s=a%20b&tag=a%26b&tag=2");
  await assert.rejects(web.run("http.get(url, {query: {a: {b: 1}}})"), /Cannot send the field "a": it holds a map/);
  await web.run(BODY, { status: 302, headers: { location: "/caf\xC3\xA9/\x93\xFA?q=%20" }, body: latin1("\xFF") });
  assert.equal(web.heard[0].url, "/caf%C3%A9/%93%FA?q=%20");
});

Deno.test("a map goes as the form that its content type names, and no body is sent under a false charset", async () => {
  await using web = await site();
  const post = (body: string, type: string) =>
    web.run(`http.post(url, ${body}, {headers: {"Content-Type": "${type}"}})`);
  for (const type of ["application/X-WWW-form-urlencoded; charset=UTF-8", "multipart/form-data"]) {
    await post('{scope: ["a&b", "é c"], n: 1, none: null}', type);
    const [{ body, headers }] = web.heard;
    const form = await new Response(body, { headers: { "content-type": headers["content-type"]! } }).formData();
    assert.deepEqual([...form], [["scope", "a&b"], ["scope", "é c"], ["n", "1"]]);
    await assert.rejects(post("[1]", type), /Cannot send a list as a form/);
  }
  await assert.rejects(post('"é"', "text/plain; charset=latin1"), /bodies are sent as UTF-8/);
  await assert.rejects(post(String.raw`parse_json("\"\\ud83d\"")`, "text/plain"), /half of a character/);
  assert.equal(web.heard.length, 2);
});

const tool = (name: string, method: string, url: string, more = "") =>
  manifest(
    name,
    `[args.a]\ntype = "text"\n[args.n]\ntype = "integer"\n[http]\nmethod = "${method}"\nurl = "${url}"\n${more}`,
  );

Deno.test("a tool sends its body with any method, and leaves out what was not given", async () => {
  const json = `{"a": "{a}", "in": {"k": ",}", "n": {n} }, "l": ["{a}", 0, {n}], "s": "[{a}]", "n": "{n}"}`;
  await using web = await site((url) => ({
    ...tool("remove", "DELETE", `${url}/?a={a}&k=&n={n}`, `headers = {X-A = "{a}"}\nbody_template = '${json}'`),
    ...tool("search", "GET", `${url}/?n={n}`, 'body_template = "a={a}&k=1&n={n}"'),
    ...tool("bare", "POST", url),
  }));
  const sent = async (input: string) => (await web.run(input), web.heard[0]);
  const { url, headers, body } = await sent('tool_call("remove", {a: ""})');
  assert.deepEqual([url, headers["x-a"], JSON.parse(body)], ["/?k=", undefined, { in: { k: ",}" }, l: [0], s: "[]" }]);
  assert.deepEqual(JSON.parse((await sent('tool_call("remove", {a: "x", n: 2})')).body), {
    a: "x",
    in: { k: ",}", n: 2 },
    l: ["x", 0, 2],
    s: "[x]",
    n: "2",
  });
  const search = await sent('search(a: "x")');
  assert.deepEqual([search.url, search.body], ["/", "a=x&k=1"]);
  assert.equal((await sent("bare()")).body, "");
});

Deno.test("a tool's reply is decoded, and a failed one gives its status, headers and body", async () => {
  await using web = await site((url) => ({
    ...tool("page", "GET", url, '[output]\nencoding = "latin1"'),
    ...tool("drop_it", "DELETE", url, '[output]\nformat = "json"\nschema = {type = "object"}'),
  }));
  assert.equal(await web.run("page()", compressed("gzip", gzipSync(latin1("café")))), '{raw_output: "café"}');
  assert.equal(await web.run("drop_it() == null", { status: 204 }), "true");
  const busy = { status: 429, headers: { "Retry-After": "7" }, body: "Later" };
  const details = '{status: 429, headers: {"retry-after": "7", "content-length": "5"}, body: "Later"}';
  assert.equal(await web.run("try { page() } catch (e) { [e.code, e.details] }", busy), `["tool", ${details}]`);
  assert.equal(await web.run('tool_call("page").details', busy), details);
  assert.doesNotMatch(await web.run('tool_call("page").result', busy), /retry-after/);
});
