import assert from "node:assert/strict";
import { Validator } from "@cfworker/json-schema";
import { createParser, type EventSourceMessage } from "eventsource-parser";
import { ROUTES } from "../../lib/front/http/routes.ts";
import { agentFile, stage } from "../durable/stage.ts";
import { until } from "../support/process.ts";
import { journalsIn, type Json } from "../support/provider.ts";
import { onBothStores } from "../support/stores.ts";
import { served } from "./served.ts";

const SQUARE =
  "# Squares a number.\nagent square(n: integer, pause: duration = 0s) { with { sleep(pause); return n * n } }";
const NIGHTLY = 'schedule nightly {\ncron: "0 3 1 1 *"\nagent: square\ninput: {n: 3}\n}';

const tokenFor = async ({ symbi }: Awaited<ReturnType<typeof stage>>, name: string, ...options: string[]) =>
  (await symbi("token", "add", name, ...options)).stdout.trim();

onBothStores("a call is checked, stored and answered, with its numbers exact", async (database) => {
  await using job = await stage({ database, body: 'if x == 0 { throw "Nothing" }\nreturn x', beside: SQUARE });
  await using api = await served(job.root);
  const [, [square]] = await api.get("/agents");
  assert.deepEqual([square.description, square.input_schema.required], ["Squares a number.", ["n"]]);

  const [status, run] = await api.post("/agents/square/runs?wait=30s", { input: { n: 4 } });
  assert.deepEqual([status, run.status, run.result, run.caller], [200, "completed", 16, "SYMBIONT_API_TOKEN"]);
  const exact = await api.send("POST", "/agents/job/runs?wait=30", '{"input": {"x": [9007199254740993, 1.0]}}');
  assert.match(await exact.text(), /"result":\[9007199254740993,1\.0\]/);
  assert.equal((await api.post("/agents/job/runs?wait=30s", { input: 0 }))[1].error.message, "Nothing");
  assert.equal((await api.post("/agents/square/runs?wait=1ms", { input: { n: 1, pause: "1h" } }))[0], 202);

  for (const input of [{ n: "four" }, {}, { n: 1, m: 2 }, { n: 1, pause: "soon" }]) {
    const [status, { code }] = await api.post("/agents/square/runs", { input });
    assert.deepEqual([status, code], [422, "invalid_input"], JSON.stringify(input));
  }
  for (const [path, body] of [["", { n: 4 }], ["", "{"], ["", "[]"], ["?wait=soon", {}], ["?wiat=1s", {}]] as const) {
    assert.equal((await api.post(`/agents/square/runs${path}`, body))[0], 400);
  }
  assert.equal((await api.post("/agents/nobody/runs", {}))[0], 404);
  assert.equal((await api.get("/agents/square/runs"))[0], 405);

  const [, first] = await api.get("/runs?limit=3");
  const [, second] = await api.get(`/runs?limit=3&cursor=${first.next}`);
  assert.deepEqual([first.runs.length, second.runs.map(({ id }: Json) => id), second.next], [3, [run.id], undefined]);
  assert.equal((await api.get("/runs?agent=job&status=failed"))[1].runs.length, 1);
});

onBothStores("an Idempotency-Key gives one run, to its own token and input", async (database) => {
  await using job = await stage({ database, body: 'return pay("rent " + x).paid' });
  const other = await tokenFor(job, "other", "--scope", "run");
  await using api = await served(job.root);
  const call = (x: number, token?: string) =>
    api.post("/agents/job/runs?wait=30s", { input: { x } }, token, { "idempotency-key": "k" });
  const replies = await Promise.all([call(1), call(1), call(1)]);
  assert.equal(new Set(replies.map(([, { id }]) => id)).size, 1);
  assert.equal((await call(2))[0], 409);
  assert.equal((await call(2, other))[1].result, "rent 2");
  assert.deepEqual(job.paid(), ["rent 1", "rent 2"]);
});

Deno.test("every route refuses no token, the wrong scope and an oversized body, and answers as it is described", async () => {
  await using job = await stage({
    body: 'pay("rent")',
    tool: "human_approval = true",
    beside: `${SQUARE}\n${NIGHTLY}`,
    config: '[http]\nmax_body = "1KB"',
  });
  const scopes = ["run", "read", "approve"] as const;
  const tokens = await Promise.all(scopes.map((scope) => tokenFor(job, scope, "--scope", scope)));
  await using api = await served(job.root);
  const [, document] = await api.get("/openapi.json");
  async function parked() {
    const [, { id }] = await api.post("/agents/job/runs", { input: 1 });
    await until(async () => (await api.get(`/runs/${id}`))[1].status === "waiting");
    return { runs: id, approvals: (await api.get("/approvals"))[1].at(-1).id, agents: "square", schedules: "nightly" };
  }

  for (const { method, path: template, scopes: needed } of ROUTES) {
    const subjects: Json = await parked();
    if (/events|spans/.test(template)) await api.post(`/runs/${subjects.runs}/cancel`);
    const path = template.replace(/\{\w+\}/, subjects[template.split("/")[1]]);
    const body = method === "GET" ? undefined : template.startsWith("/agents") ? { input: { n: 2 } } : {};
    const refusal = async (token: string | null, sent: Json = body) => {
      const response = await api.send(method, path, sent, token);
      return [response.status, (await response.json()).code];
    };
    for (const token of needed ? [null, "wrong"] : []) {
      assert.deepEqual(await refusal(token), [401, "unauthorized"], path);
    }
    for (const scope of scopes.filter((scope) => needed && !needed.includes(scope))) {
      assert.deepEqual(await refusal(tokens[scopes.indexOf(scope)]), [403, "forbidden"], path);
    }
    if (body) {
      assert.deepEqual(await refusal(tokens[scopes.indexOf(needed![0])], "x".repeat(2000)), [413, "too_large"], path);
    }

    const response = await api.send(method, path, body);
    const [[type, { schema }]]: Json = Object.entries(
      document.paths[template][method.toLowerCase()].responses[response.status].content,
    );
    assert(response.ok && response.headers.get("content-type")!.startsWith(type), path);
    const answer = type === "application/json" ? await response.json() : await response.text();
    assert.deepEqual(new Validator(schema, "2020-12").validate(answer).errors, [], path);
  }
  assert.deepEqual(ROUTES.filter(({ scopes }) => !scopes).map(({ path }) => path).sort(), [
    "/health",
    "/health/live",
    "/health/ready",
  ]);
});

Deno.test("a token is stored hashed, reaches only its agents, is known to policy, and ends when it is revoked", async () => {
  await using job = await stage({
    body: 'return tool_call("pay", {what: "rent"}).status',
    beside: SQUARE,
    files: {
      "policies/who.cedar":
        'forbid (principal, action == Action::"tool_call::pay", resource) unless { context.caller == "billing" };',
    },
  });
  const [billing, maths] = [
    await tokenFor(job, "billing", "--scope", "run"),
    await tokenFor(job, "maths", "--scope", "run,read", "--agent", "square"),
  ];
  assert.match(billing, /^symbi_[\w-]{43}$/);
  assert(!job.read(".symbiont/symbi.db").includes(billing));
  assert.match((await job.symbi("token", "add", "operator", "--scope", "run")).stderr, /cannot be named/);
  await using api = await served(job.root);
  const [[, own], [, others]] = [
    await api.post("/agents/job/runs?wait=30s", { input: 1 }, billing),
    await api.post("/agents/job/runs?wait=30s", { input: 1 }),
  ];
  assert.deepEqual([own.result, others.result], ["success", "denied"]);
  assert.deepEqual(
    [(await api.get(`/runs/${own.id}`, billing))[0], (await api.get(`/runs/${others.id}`, billing))[0]],
    [200, 404],
  );

  assert.deepEqual((await api.get("/agents", maths))[1].map(({ name }: Json) => name), ["square"]);
  assert.equal((await api.post("/agents/job/runs", { input: 1 }, maths))[0], 403);
  assert.deepEqual([(await api.get("/runs", maths))[1].runs, (await api.get("/runs?agent=job", maths))[1].runs], [
    [],
    [],
  ]);
  assert.equal((await api.get(`/runs/${own.id}`, maths))[0], 404);
  await job.symbi("token", "revoke", "maths");
  assert.equal((await api.get("/agents", maths))[0], 401);
  assert.deepEqual((await job.data("token")).map(({ name }: Json) => name), ["billing"]);
});

async function eventsIn(response: Response, onEach: (event: EventSourceMessage) => void = () => {}) {
  const events: EventSourceMessage[] = [];
  const parser = createParser({ onEvent: (event) => (events.push(event), onEach(event)) });
  for await (const text of response.body!.pipeThrough(new TextDecoderStream())) parser.feed(text);
  return events;
}

onBothStores("a run's events are followed through an approval, and from where a client left off", async (database) => {
  await using job = await stage({
    database,
    body: 'print("begun")\nreturn pay(llm_call("hello")).paid',
    tool: "human_approval = true",
  });
  const kim = await tokenFor(job, "kim", "--scope", "approve");
  await using api = await served(job.root);
  const [, { id }] = await api.post("/agents/job/runs", { input: 1 });
  const approve = async () =>
    await api.post(`/approvals/${(await api.get("/approvals", kim))[1][0].id}/approve`, undefined, kim);
  const all = await eventsIn(
    await api.send("GET", `/runs/${id}/events`),
    ({ event, data }) => event === "status" && JSON.parse(data).status === "waiting" && approve(),
  );
  const events = all.filter(({ event }) => !event);
  const told = events.map(({ data }) => JSON.parse(data));
  assert.deepEqual(events.map(({ id }) => Number(id)), events.map((_, i) => i + 1));
  assert.deepEqual(
    told.map(({ type }) => type).filter((type) => /^(?:Run|Printed|Text|ToolCalled)/.test(type)),
    ["RunStarted", "RunStarted", "Printed", "TextStreamed", "ToolCalled", "RunEnded", "RunEnded"],
  );
  assert.equal(new Set(told.map(({ run }) => run)).size, 2);
  assert.equal(JSON.parse(all.at(-1)!.data).result, "re hello");
  assert.equal(journalsIn(job.root, database).at(-1)!.events.PolicyEvaluated.approved_calls[0].approved_by, "kim");

  const from = (last: number) =>
    api.send("GET", `/runs/${id}/events`, undefined, undefined, { "last-event-id": String(last) });
  assert.deepEqual((await eventsIn(await from(3))).slice(0, -1), events.slice(3));
  assert.equal((await from(events.length)).status, 204);
  assert.match(
    await (await api.send("GET", "/metrics")).text(),
    /^symbi_runs\{status="completed"\} 1$[^]*^symbi_tokens_total 10$/m,
  );
});

Deno.test("a call survives its server, and one in doubt is settled over the API", async () => {
  await using job = await stage({ body: 'return pay("rent").paid' });
  job.stalls.add("rent");
  await using first = await served(job.root);
  const [, { id }] = await first.post("/agents/job/runs", { input: 1 });
  await until(() => job.paid().length > 0);
  await first.stop("SIGKILL");
  job.stalls.clear();
  await using api = await served(job.root);
  await until(async () => (await api.get(`/runs/${id}`))[1].status === "in_doubt");
  assert.equal((await api.post(`/runs/${id}/resume`))[0], 409);
  assert.equal((await api.post(`/runs/${id}/resume?wait=30s`, { in_doubt: "retry" }))[1].result, "rent");
  assert.equal((await api.post(`/runs/${id}/cancel`))[0], 409);
});

Deno.test("--watch serves an edit, keeps the old code if the new is broken, and lets a run end as it began", async () => {
  await using job = await stage({
    body: "pay(word)\nreturn word",
    beside: 'import word from "../word.txt"',
    tool: "human_approval = true",
    files: { "word.txt": "old" },
  });
  await using api = await served(job.root, "--watch");
  const [, { id }] = await api.post("/agents/job/runs", { input: 1 });
  await until(async () => (await api.get("/approvals"))[1].length > 0);
  const logged = (text: string, count: number) =>
    until(() => api.output.stderr.split(text).length > count, () => api.output.stderr);
  const result = async () => (await api.post("/agents/job/runs?wait=30s", { input: 1 }))[1].result;

  job.write("agents/job.symbi", agentFile("return word", "", 'import word from "../word.txt"'));
  await logged("reloaded", 1);
  job.write("word.txt", "new");
  await logged("reloaded", 2);
  assert.equal(await result(), "new");
  job.write("agents/job.symbi", "agent job(");
  await logged("keeps the old definitions", 1);
  assert.equal(await result(), "new");

  await api.post(`/approvals/${(await api.get("/approvals"))[1][0].id}/approve`);
  assert.equal((await api.get(`/runs/${id}?wait=30s`))[1].result, "old");
  assert.equal((await api.stop()).status, 0);
});

Deno.test("a server ends in good order while clients wait, and a weak token stops it from starting", async () => {
  await using job = await stage({ body: "sleep(1h)" });
  await using api = await served(job.root);
  const waiting = api.post("/agents/job/runs?wait=1h", { input: 1 });
  await until(async () => (await api.get("/runs"))[1].runs[0]?.status === "waiting");
  const following = eventsIn(await api.send("GET", `/runs/${(await api.get("/runs"))[1].runs[0].id}/events`));
  assert.equal((await api.stop()).status, 0);
  assert.deepEqual([(await waiting)[0], (await following).at(-1)!.event], [202, "status"]);
  job.write(".env", "SYMBIONT_API_TOKEN=dev");
  assert.match((await job.symbi("up")).stderr, /SYMBIONT_API_TOKEN has fewer than 16 characters/);
});

Deno.test("a token that may only run an agent is not shown its prompts, its tools' results or the rules", async () => {
  await using job = await stage({ body: 'pay("rent")\nllm_call("the house style")\nreturn 1', model: () => "Yes" });
  const own = await tokenFor(job, "own", "--scope", "run");
  await using api = await served(job.root);
  const [, { id }] = await api.post("/agents/job/runs?wait=30s", { input: 1 }, own);
  const insides = async (token?: string) =>
    new Set(
      (await (await api.send("GET", `/runs/${id}/events`, undefined, token)).text()).match(
        /house style|paid|permit \(/g,
      ),
    );
  assert.deepEqual([(await insides()).size, (await insides(own)).size], [3, 0]);
});
