import assert from "node:assert/strict";
import { isPublic, judge } from "../../lib/bridge/network/destinations.ts";
import { exchange } from "../../lib/bridge/network/client.ts";
import { scratchSession } from "../support/project.ts";
import { journalsIn, loopback, manifest, never, PERMIT_ALL } from "../support/provider.ts";

/** Answers with what it heard, or redirects to `?to=`. */
async function mirror() {
  const paths: string[] = [];
  const server = await loopback(async (request) => {
    const { pathname, search, searchParams } = new URL(request.url);
    paths.push(pathname);
    if (pathname === "/never") return never();
    if (pathname === "/big") return new Response("x".repeat(11 * 2 ** 20));
    const status = Number(searchParams.get("status") ?? 200);
    if (status >= 300 && status < 400) {
      return new Response(null, { status, headers: { location: searchParams.get("to") ?? "" } });
    }
    const [key, type] = ["x-key", "content-type"].map((name) => request.headers.get(name));
    return Response.json({ method: request.method, url: pathname + search, key, type, body: await request.text() }, {
      status,
    });
  });
  return { ...server, paths };
}

const allowing = (...hosts: string[]) => ({ "symbiont.toml": `[network]\nallow = ${JSON.stringify(hosts)}` });

Deno.test("which addresses are public", () => {
  const closed =
    "0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 169.254.0.1 172.31.0.1 192.168.0.1 255.255.255.255 :: ::1 ::ffff:7f00:1 ::ffff:10.0.0.1 64:ff9b::a00:1 fd00::1 fe80::1 name";
  const open = ["203.0.113.7", "172.32.0.1", "2001:db8::1"];
  assert.deepEqual([...closed.split(" "), ...open].filter(isPublic), open);
});

Deno.test("where a script and a manifest may go", () => {
  const allowed = ["Example.com", "*.example.org", "10.0.0.1:8080"];
  const verdicts = {
    "https://example.com./a": "private private",
    "http://10.0.0.1:8080": "private private",
    "https://a.b.example.org": "public public",
    "https://example.org": "no public",
    "https://a.example.com": "no public",
    "https://example.com.example.net": "no public",
    "https://badexample.org": "no public",
    "http://10.0.0.1": "no no",
    "http://0x7f.1": "no no",
    "http://[::ffff:127.0.0.1]": "no no",
    "http://a.localhost": "no no",
    "https://example.com@example.net": "no no",
    "file://example.com/a": "no no",
  };
  for (const [url, expected] of Object.entries(verdicts)) {
    const found = (["script", "manifest"] as const).map((by) => judge(new URL(url), allowed, by))
      .map((verdict) => verdict.refusal !== undefined ? "no" : verdict.mayBePrivate ? "private" : "public");
    assert.equal(found.join(" "), expected, url);
  }
});

Deno.test("a name is refused for the address that it leads to", async () => {
  await using server = await mirror();
  const request = { method: "GET", url: new URL(server.url.replace("127.0.0.1", "localhost")), headers: {} };
  const send = (mayBePrivate: boolean) =>
    exchange({ ...request, mayBePrivate }, new Map(), new AbortController().signal);
  await assert.rejects(send(false), { code: "policy", message: /private address/ });
  assert.deepEqual(server.paths, []);
  assert.equal((await send(true)).status, 200);
});

Deno.test("http.get and http.post reach an allowed host, and are journaled", async () => {
  await using server = await mirror();
  await using repl = await scratchSession(allowing(server.host));
  await repl.run(`let url = "${server.url}"`);
  assert.equal(
    await repl.run(
      'let r = http.get(url + "/a", {query: {q: "a&b", status: 404}, headers: {"X-Key": 1}}); [r.status, r.ok, parse_json(r.body)]',
    ),
    '[404, false, {method: "GET", url: "/a?q=a%26b&status=404", key: "1", type: null, body: ""}]',
  );
  assert.match(
    await repl.run("parse_json(http.post(url, {a: 1}).body)"),
    /type: "application\/json", body: "\{\\"a\\":1\}"/,
  );
  assert.equal(journalsIn(repl.root)[0].events.ToolDispatchStarted.call_id, `GET ${server.url}/a`);
  await assert.rejects(repl.run('http.get(url, {headers: {a: "1\\r\\nb: 2"}})'), /only printable ASCII/);
  await assert.rejects(repl.run('http.get(url + "/never", {timeout: 50ms})'), /timed out after 50ms/);
  await assert.rejects(repl.run('http.get(url + "/big")'), /larger than the limit of 10MB/);
  await repl.run("agent A {}; behavior Get { steps { return http.get(url) } }");
  await repl.run(":agent start A");
  await assert.rejects(repl.run(":agent execute A Get"), { message: "Missing capability: network" });
});

Deno.test("every redirect needs its host allowed, and takes no header to another origin", async () => {
  await using first = await mirror();
  await using second = await mirror();
  await using unlisted = await mirror();
  await using repl = await scratchSession(allowing(first.host, second.host));
  const post = (status: number, to: string) =>
    repl.run(
      `values(parse_json(http.post("${first.url}", "b", {query: {status: ${status}, to: "${to}"}, headers: {"x-key": "k"}}).body))`,
    );
  assert.equal(await post(302, "/here"), '["GET", "/here", "k", null, ""]');
  assert.equal(await post(307, second.url), '["POST", "/", null, "text/plain; charset=utf-8", "b"]');
  await assert.rejects(post(302, unlisted.url), {
    code: "policy",
    message: /^Policy violation: .*Add "127.0.0.1:\d+" to allow/,
  });
  await assert.rejects(repl.run(`http.get("${unlisted.url}")`), { code: "policy" });
  await assert.rejects(post(302, ""), /redirected more than 5 times/);
  assert.deepEqual(unlisted.paths, []);
});

Deno.test("an HTTP tool escapes each value for its place, and hides its secret", async () => {
  await using server = await mirror();
  const tool = (name: string, http: string) =>
    manifest(
      name,
      `[args.v]\ntype = "text"\n[args.n]\ntype = "integer"\n[http]\nmethod = "post"\n${http}\n[output]\nformat = "json"`,
    );
  const tools = {
    ...tool(
      "json",
      `url = "${server.url}/i/{v}?q={v}"\nheaders = {X-Key = "{_secret:token}"}\nbody_template = '{"a": "<{v}>", "b": {v}, "n": {n}}'`,
    ),
    ...tool("form", `url = "${server.url}"\nbody_template = "a={v}&b=1"`),
    ...tool("header", `url = "${server.url}"\nheaders = {X-Key = "{v}"}`),
    ...tool("moved", `url = "${server.url}/?status=302&to=/followed"`),
  };
  await using repl = await scratchSession({
    ...allowing(server.host),
    ...PERMIT_ALL,
    ...tools,
    ".env": "TOOLCLAD_SECRET_TOKEN=very-secret",
  });
  const call = (name: string, v: string) =>
    repl.session.evaluate(
      `tool_call("${name}", {v: ${JSON.stringify(v)}, n: 2}).result`,
      ({ value }) => value as string,
    );
  const v = '../a?b#&", "c": "{_secret:token}\n';
  const { url, key, body } = JSON.parse(await call("json", v)).results;
  assert.deepEqual([url, key, JSON.parse(body)], [
    `/i/${encodeURIComponent(v)}?q=${encodeURIComponent(v)}`,
    "[secret]",
    { a: `<${v}>`, b: v, n: 2 },
  ]);
  assert.equal(JSON.parse(await call("form", "&b=2")).results.body, "a=%26b%3D2&b=1");
  assert.match(await call("json", ".."), /lead to another path/);
  assert.match(await call("header", "a\nb: c"), /on one line/);
  assert.equal(JSON.parse(await call("moved", "")).status, "error");
  assert(!server.paths.includes("/followed"));

  await using closed = await scratchSession({ ...PERMIT_ALL, ...tools });
  assert.match(await closed.run('tool_call("form").reason'), /private address/);
});
