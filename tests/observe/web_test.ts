/** The servers of the web page, without a browser. */

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { request } from "node:http";
import { FILES } from "../../lib/front/web/files.ts";
import { stage } from "../durable/stage.ts";
import { served, TOKEN } from "../service/served.ts";
import { uiIn } from "../support/browser.ts";
import { CHECKOUT, until } from "../support/process.ts";
import type { Json } from "../support/provider.ts";
import { onBothStores } from "../support/stores.ts";

/** `fetch` would not send a `Host` of our choosing. */
function statusOf(url: string, headers: Record<string, string>, method = "GET"): Promise<number | undefined> {
  return new Promise((resolve, reject) =>
    request(
      url,
      { method, headers, agent: false },
      (response) => response.resume().on("end", () => resolve(response.statusCode)),
    )
      .on("error", reject).end()
  );
}

Deno.test("every file of the page is served, and none makes markup of a string", () => {
  const names = readdirSync(`${CHECKOUT}lib/front/web/page`).filter((name) => !name.endsWith(".ts"));
  assert.deepEqual(Object.keys(FILES).sort(), names.sort());
  for (const name of names) assert.doesNotMatch(FILES[name], /innerHTML|outerHTML|AdjacentHTML|DOMParser|https:/, name);
});

Deno.test("symbi ui takes its link once, refuses other origins and names, and sees only to its own runs", async () => {
  let isOut = true;
  await using job = await stage({
    body: 'return llm_call("hi")',
    beside:
      'webhook w {\npath "/in"\nsecret "a-long-test-key"\nagent job\n}\nschedule s {\ncron: "* * * * * *"\nagent: job\ninput: {x: 1}\n}',
    model: () => isOut ? (isOut = false, new Response("", { status: 503 })) : "back",
  });
  await using ui = await uiIn(job.root);
  const [code, api] = [ui.link().split("#code=")[1], `${ui.origin}/api/v1`];
  const bearer = (token: string) => ({ authorization: `Bearer ${token}` });
  const session = `${ui.origin}/ui/session`;
  assert.equal(await statusOf(session, bearer("guess"), "POST"), 401);
  assert.equal(await statusOf(session, { ...bearer(code), origin: "http://other.test" }, "POST"), 403);
  assert.equal(await statusOf(`${api}/runs`, bearer(code)), 401);
  const own = bearer((await (await fetch(session, { method: "POST", headers: bearer(code) })).json()).token);
  assert.equal(await statusOf(session, bearer(code), "POST"), 401);

  const strangers: Record<string, string>[] = [
    { host: "other.test" },
    { origin: "http://other.test" },
    { origin: "http://127.0.0.1:1" },
    { origin: "null" },
    { "sec-fetch-site": "same-site" },
  ];
  for (const headers of strangers) {
    assert.equal(await statusOf(`${api}/runs`, { ...own, ...headers }), 403, JSON.stringify(headers));
  }
  assert.equal(await statusOf(`${ui.origin}/ui/`, { host: "other.test" }), 403);
  for (const path of ["/in", "/mcp", "/ui/types.ts", "/ui/constructor"]) {
    assert.equal(await statusOf(ui.origin + path, own, path.startsWith("/ui") ? "GET" : "POST"), 404, path);
  }
  const page = await fetch(`${ui.origin}/ui/`);
  assert.match(page.headers.get("content-security-policy")!, /^default-src 'none'; script-src 'self';(?!.*unsafe)/);
  await page.body?.cancel();

  // The outage puts it off for two seconds, in which the schedule would have fired.
  const started = await fetch(`${api}/agents/job/runs?wait=30s`, {
    method: "POST",
    headers: own,
    body: '{"input": 1}',
  });
  const { result, caller, retries } = await started.json();
  assert.deepEqual([result, caller, retries], ["back", "operator", 1]);
  assert.equal((await job.data("runs", "list")).length, 1);
});

Deno.test("symbi serve is known by its addresses and its public_url, and tells no insides to a token that may only run", async () => {
  await using job = await stage({
    body: 'reason("SYSTEM-WORDS", "PROMPT-WORDS", {tools: ["pay"]})\nhelper("HELPER-WORDS")\nreturn "done"',
    beside: 'agent helper(text) { with { llm_call("INNER-WORDS"); return "RETURNED-WORDS" } }',
    config: '[http]\npublic_url = "https://agents.example.com"',
    files: {
      "policies/p.cedar":
        '@id("RULE-WORDS")\nforbid (principal, action == Action::"tool_call::pay", resource) when { context.args.what == "yacht" };',
    },
    model: ({ user }) =>
      user === "PROMPT-WORDS" ? { calls: [["pay", { what: "PAID-WORDS" }], ["pay", { what: "yacht" }]] } : "fine",
  });
  const till = (await job.symbi("token", "add", "till", "--scope", "run")).stdout.trim();
  await using api = await served(job.root);
  const [runs, root] = [`${api.origin}/api/v1/runs`, { authorization: `Bearer ${TOKEN}` }];
  const from = (host: string, origin: string) => statusOf(runs, { ...root, host, origin });
  assert.equal(await from("agents.example.com", "https://agents.example.com"), 200);
  assert.equal(await from("agents.example.com", "https://other.test"), 403);
  assert.equal(await from("other.test", "http://other.test"), 403);
  assert.equal(await statusOf(`${api.origin}/ui/`, { host: "other.test" }), 403);
  assert.equal(await statusOf(runs, { ...root, host: "symbi.internal" }), 200, "A program may call it by any name");

  const [, { id, result }] = await api.post("/agents/job/runs?wait=30s", { input: 1 }, till);
  assert.equal(result, "done");
  const insides = async (path: string, token?: string) =>
    new Set(
      (await (await api.send("GET", `/runs/${id}/${path}`, undefined, token)).text()).match(/[A-Z]+-WORDS|p\.cedar/g),
    );
  assert.equal((await insides("spans")).size, 8);
  assert.deepEqual(await insides("events", till), new Set());
  for (
    const path of [
      "/runs",
      "/activity",
      "/policy",
      "/approvals",
      ...["spans", "proof", "log"].map((end) => `/runs/${id}/${end}`),
    ]
  ) {
    assert.equal((await api.get(path, till))[0], 403, path);
  }
});

onBothStores("runs are searched, counted over time, and proved across a pause", async (database) => {
  await using job = await stage({
    database,
    body: 'if x == "Ödön" { throw "100% wrong" }\nreturn reason("s", x, {tools: ["pay"]}).response',
    tool: "human_approval = true",
    model: ({ user }) => user === "rent" ? { calls: [["pay", { what: "rent" }]] } : "settled",
  });
  await using api = await served(job.root);
  const [, failed] = await api.post("/agents/job/runs?wait=30s", { input: "Ödön" });
  const [, { id }] = await api.post("/agents/job/runs", { input: "rent" });
  await until(async () => (await api.get(`/runs/${id}`))[1].status === "waiting");
  await api.post(`/approvals/${(await api.get("/approvals"))[1][0].id}/approve`);
  assert.equal((await api.get(`/runs/${id}?wait=30s`))[1].tokens, 20);

  const found = async (search: string) =>
    (await api.get(`/runs?${new URLSearchParams({ search })}`))[1].runs.map(({ id }: Json) => id);
  const searches = {
    "öDÖN": [failed.id],
    "%": [failed.id],
    "settled RENT": [id],
    "r_nt": [],
    "rent wrong": [],
    [id]: [id],
  };
  for (const [search, ids] of Object.entries(searches)) assert.deepEqual(await found(search), ids, search);

  const [, tallies] = await api.get("/activity?steps=2");
  assert.deepEqual(tallies.map(({ runs, failed, tokens }: Json) => [runs, failed, tokens]), [[0, 0, 0], [2, 1, 20]]);
  assert.deepEqual((await api.get(`/runs?until=${tallies[0].until}`))[1].runs, []);

  const [, proof] = await api.get(`/runs/${id}/proof`);
  assert.deepEqual([proof.state, proof.journals.length], ["complete", 2]);
  assert.equal((await api.get(`/runs/${failed.id}/proof`))[1].state, "none");
  if (database) database.query("DELETE FROM symbi.journals");
  else Deno.removeSync(`${job.root}/${proof.journals[1].path}`);
  assert.equal((await api.get(`/runs/${id}/proof`))[1].state, "invalid");
});
