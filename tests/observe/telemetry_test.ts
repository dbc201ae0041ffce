import assert from "node:assert/strict";
import * as conventions from "@opentelemetry/semantic-conventions/incubating";
import { stage, succeeded } from "../durable/stage.ts";
import { type Json, loopback, never } from "../support/provider.ts";

const BODY = 'llm_call("quince")\nreturn pay("rent").paid';

async function collector(answer: () => Response | Promise<Response> = () => Response.json({})) {
  const requests: { path: string; headers: Headers; text: string }[] = [];
  const server = await loopback(async (request) => {
    requests.push({ path: new URL(request.url).pathname, headers: request.headers, text: await request.text() });
    return await answer();
  });
  const plain = ({ attributes, ...rest }: Json) => ({
    ...rest,
    ...Object.fromEntries(attributes.map(({ key, value }: Json) => [key, Object.values(value)[0]])),
  });
  const batches = () => requests.flatMap(({ text }) => JSON.parse(text).resourceSpans);
  return {
    ...server,
    requests,
    resource: () => plain(batches()[0].resource),
    spans: (): Json[] => batches().flatMap(({ scopeSpans }) => scopeSpans[0].spans).map(plain),
    files: (more = "OTEL_EXPORTER_OTLP_PROTOCOL=http/json") => ({
      ".env": `OTEL_EXPORTER_OTLP_ENDPOINT=${server.url}/\n${more}`,
    }),
  };
}

Deno.test("a run is one trace over all its executions, by the conventions, and without its content", async () => {
  await using otlp = await collector();
  await using job = await stage({ body: BODY, tool: "human_approval = true", files: otlp.files() });
  await job.run();
  await job.symbi("approvals", "approve", (await job.data("approvals"))[0].id);
  assert.deepEqual(await job.resume(), succeeded("rent"));

  const spans = otlp.spans();
  const parentOf = ({ parentSpanId }: Json) => spans.find(({ spanId }) => spanId === parentSpanId)?.name;
  assert.deepEqual(spans.map((span) => [span.name, parentOf(span)]), [
    ["chat mock", "invoke_agent job"],
    ["approval", "invoke_agent job"],
    ["execute_tool pay", "invoke_agent job"],
    ["invoke_agent job", "input"],
    ["input", undefined],
  ]);
  assert.deepEqual([...new Set(spans.map(({ traceId }) => traceId))], [(await job.newest()).id.replaceAll("-", "")]);
  const [chat, , tool, agent] = spans;
  assert(BigInt(agent.startTimeUnixNano) <= BigInt(chat.startTimeUnixNano));
  assert.deepEqual(
    [chat["gen_ai.operation.name"], chat["gen_ai.usage.input_tokens"], tool["symbi.policy.decision"]],
    [conventions.GEN_AI_OPERATION_NAME_VALUE_CHAT, 5, "approved"],
  );
  assert.equal(otlp.resource()["service.name"], "symbi");
  assert(otlp.requests.every(({ path, text }) => path === "/v1/traces" && !/quince|\brent/.test(text)));
});

Deno.test("content is exported if it is asked for, and never a secret", async () => {
  await using otlp = await collector();
  const settings = [
    "OTEL_EXPORTER_OTLP_PROTOCOL=http/json",
    "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true",
    "OTEL_EXPORTER_OTLP_HEADERS=authorization=Bearer%20c0llector-key",
    "OTEL_SERVICE_NAME=billing",
    "PIN=hunter2-hunter2",
  ];
  await using job = await stage({
    body: 'llm_call("quince")\npay("rent")\nthrow "no " + $PIN',
    config: '[secrets]\n"$PIN" = "PIN"',
    files: otlp.files(settings.join("\n")),
  });
  await job.run();
  const [chat, tool] = otlp.spans();
  assert.deepEqual(JSON.parse(chat["gen_ai.input.messages"]), [
    { role: "user", parts: [{ type: "text", content: "quince" }] },
  ]);
  assert.equal(tool["gen_ai.tool.call.arguments"], '{"what":"rent"}');
  assert.deepEqual(otlp.spans().at(-1).status, { code: 2, message: "no [secret]" });
  const known = new Set<unknown>(Object.values(conventions));
  assert.deepEqual(
    otlp.spans().flatMap(Object.keys).filter((key) => /^(?:gen_ai|error)\./.test(key) && !known.has(key)),
    [],
  );
  assert.equal(otlp.requests[0].headers.get("authorization"), "Bearer c0llector-key");
  assert.equal(otlp.resource()["service.name"], "billing");
  assert(otlp.requests.every(({ text }) => !text.includes("hunter2")));
});

Deno.test("the usual protocol is protobuf, and tests and plain computing are not exported", async () => {
  await using otlp = await collector();
  const files = { "plain.symbi": "1 + 1", "a_test.symbi": 'test "t" { mock_llm(["x"])\nllm_call("a") }' };
  await using job = await stage({ body: BODY, files: { ...otlp.files(""), ...files } });
  assert.deepEqual([(await job.symbi("run", "plain.symbi")).status, (await job.symbi("test", "a_test.symbi")).status], [
    0,
    0,
  ]);
  assert.equal(otlp.requests.length, 0);
  await job.run();
  assert.equal(otlp.requests[0].headers.get("content-type"), "application/x-protobuf");
});

Deno.test("a collector that is down, hangs, refuses or is set up wrongly costs a run one warning", async () => {
  const down = await collector();
  await down[Symbol.asyncDispose]();
  await using hangs = await collector(never);
  await using elsewhere = await collector();
  await using moved = await collector(() => Response.redirect(elsewhere.url, 307));
  const cases = [
    [down.files(), /^Warning: Cannot export spans to http:\S+: Connection refused.*\n$/],
    [hangs.files(), /^Warning: Cannot export spans to \S+ it did not answer in time\n$/],
    [moved.files(), /^Warning: Cannot export spans to \S+ it answered 307\n$/],
    [
      hangs.files("OTEL_EXPORTER_OTLP_PROTOCOL=grpc"),
      /^Warning: No spans are exported. The OTLP protocol is "grpc".*\n$/,
    ],
  ] as const;
  for (const [files, warning] of cases) {
    await using job = await stage({ body: BODY, files });
    const { stderr, ...rest } = await job.run();
    assert.deepEqual({ ...rest, stderr: "" }, succeeded("rent"));
    assert.match(stderr, warning);
  }
  assert.deepEqual(elsewhere.requests, []);
});
