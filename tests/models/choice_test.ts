import assert from "node:assert/strict";
import { Source } from "../../lib/base/source.ts";
import { ratesOf } from "../../lib/bridge/models/prices.ts";
import { chooseProvider, select } from "../../lib/bridge/models/provider.ts";
import { providerLine } from "../../lib/front/terminal/banner.ts";
import { readConfig } from "../../lib/project/config_file.ts";
import { openProject } from "../../lib/project/project.ts";
import { symbiArguments } from "../support/process.ts";
import { scratchProject, scratchSession } from "../support/project.ts";
import { journalsIn, mockProvider, refusal } from "../support/provider.ts";

type Variables = Record<string, string>;
type Given = { shell?: Variables; saved?: Variables; toml?: string; model?: string };

const config = (toml: string) => readConfig(new Source("symbiont.toml", toml));

/** Nothing is sent. */
async function choose({ shell = {}, saved = {}, toml = "", model }: Given) {
  const environment = { get: (name: string) => shell[name] ?? saved[name], saved: new Map(Object.entries(saved)) };
  return chooseProvider(select(await config(toml), model), environment);
}

const KEYS = { OPENROUTER_API_KEY: "r", OPENAI_API_KEY: "o", ANTHROPIC_API_KEY: "a" };
const LOCAL = "http://localhost:1/v1";
const OPENAI = "https://api.openai.com/v1";
const ANTHROPIC = "https://api.anthropic.com/v1";

Deno.test("the configuration picks the address, then .env, then the shell, and a key goes only where it is meant to", async () => {
  const cases: [Given, string][] = [
    [{ shell: KEYS }, "chat https://openrouter.ai/api/v1 r, OPENROUTER_API_KEY in the environment"],
    [{ shell: { OPENAI_API_KEY: "o" } }, `responses ${OPENAI} o, OPENAI_API_KEY in the environment`],
    [
      { shell: { OPENAI_API_KEY: "o", OPENAI_BASE_URL: `${LOCAL}/` } },
      `chat ${LOCAL} o, OPENAI_BASE_URL in the environment`,
    ],
    [{ shell: KEYS, saved: { ANTHROPIC_API_KEY: "s" } }, `anthropic ${ANTHROPIC} a, ANTHROPIC_API_KEY in .env`],
    [{ shell: KEYS, saved: { ANTHROPIC_MODEL: "m" } }, `anthropic ${ANTHROPIC} a, ANTHROPIC_MODEL in .env`],
    [{ shell: KEYS, saved: { OPENAI_BASE_URL: LOCAL } }, `chat ${LOCAL} none, OPENAI_BASE_URL in .env`],
    [
      { shell: { ...KEYS, OPENAI_BASE_URL: OPENAI }, saved: { OPENAI_BASE_URL: LOCAL, OPENAI_API_KEY: "s" } },
      `chat ${LOCAL} s, OPENAI_BASE_URL in .env`,
    ],
    [
      { shell: KEYS, saved: { OPENAI_BASE_URL: LOCAL }, toml: 'provider.kind = "openai"' },
      `chat ${LOCAL} o, OPENAI_BASE_URL in .env`,
    ],
    [{ shell: KEYS, saved: KEYS, toml: 'provider.kind = "anthropic"' }, `anthropic ${ANTHROPIC} a, [provider]`],
    [{ shell: KEYS, toml: `provider.base_url = "${LOCAL}"` }, `chat ${LOCAL} none, [provider]`],
    [{ shell: KEYS, toml: `provider.base_url = "${OPENAI}"` }, `responses ${OPENAI} o, [provider]`],
    [
      { shell: KEYS, toml: `provider = { base_url = "${LOCAL}", wire = "anthropic" }` },
      `anthropic ${LOCAL} none, [provider]`,
    ],
    [{ shell: KEYS, toml: 'provider = { kind = "openai", wire = "chat" }' }, `chat ${OPENAI} o, [provider]`],
    [
      {
        shell: { K: "k" },
        toml: `provider = { kind = "openai", api_key_env = "K" }\nmodels.m.base_url = "${LOCAL}"`,
        model: "m",
      },
      `chat ${LOCAL} none, [models.m]`,
    ],
    [
      {
        shell: { K: "k" },
        toml: `provider = { base_url = "${LOCAL}", api_key_env = "K" }\nmodels.m.model = "x"`,
        model: "m",
      },
      `chat ${LOCAL} k, [models.m]`,
    ],
  ];
  for (const [given, expected] of cases) {
    const { wire, baseUrl, key = "none", chosenBy } = await choose(given);
    assert.equal(`${wire} ${baseUrl} ${key}, ${chosenBy}`, expected);
  }
  await assert.rejects(choose({}), /No inference provider configured: set OPENAI_API_KEY, OPENROUTER_API_KEY or/);
  await assert.rejects(
    choose({ shell: { OPENAI_API_KEY: "o" }, toml: 'provider.kind = "anthropic"' }),
    /set ANTHROPIC_API_KEY/,
  );
});

Deno.test("a provider's own headers go only to its own address", async () => {
  const shell = { OPENAI_API_KEY: "o", OPENAI_ORG_ID: "org" };
  assert.equal((await choose({ shell })).headers["openai-organization"], "org");
  assert.deepEqual((await choose({ shell: { ...shell, OPENAI_BASE_URL: LOCAL } })).headers, {});
});

Deno.test("each default model is one that has a price", async () => {
  for (const [name, key] of Object.entries(KEYS)) {
    const provider = await choose({ shell: { [name]: key } });
    assert(ratesOf(provider, 1000)!.output > 0, provider.model);
  }
});

Deno.test("a table of models that could not work is refused", async () => {
  const faults = {
    'models.a.fallback = "bb"\nmodels.b = {}': /models.a.fallback names "bb", which is not under/,
    'models.a.fallback = "b"\nmodels.b.fallback = "a"': /models.a.fallback leads back to models.a/,
    'models.a.api_key_env = "ANTHROPIC_API_KEY"': /names a key, but not where it goes/,
    'models.a.baseurl = "x"': /"models.a.baseurl" is not a known setting/,
    'models.a.wire = "soap"': /must be "chat", "responses" or "anthropic"/,
    "provider.options.stream = true": /is set by symbi/,
  };
  for (const [toml, message] of Object.entries(faults)) await assert.rejects(config(toml), message);
});

Deno.test("the banner says which model is used, and why", async () => {
  using project = scratchProject({ ".env": `OPENAI_BASE_URL=${LOCAL}`, "symbiont.toml": 'provider.model = "qwen"' });
  assert.equal(
    providerLine(await openProject(project.root)),
    "Model: qwen at localhost:1, chosen by OPENAI_BASE_URL in .env",
  );
});

Deno.test("a named model has its own address, key and options, and its fallback has none of them", async () => {
  await using main = await mockProvider(() => refusal(503, { message: "down" }));
  await using spare = await mockProvider(() => "spare");
  await using repl = await scratchSession({
    ".env": "MAIN_KEY=main-0123456789",
    "symbiont.toml": `
      [models.main]
      base_url = "${main.url}/v1?api-version=2"
      api_key_env = "MAIN_KEY"
      model = "a"
      retries = 1
      options = { top_k = 5, max_tokens = 99 }
      fallback = "spare"
      [models.spare]
      base_url = "${spare.url}"
      wire = "anthropic"
      model = "b"`,
  });
  assert.equal(await repl.run('reason({prompt: "u", model: "main"}).response'), '"spare"');
  const told = ({ heard }: typeof main) =>
    heard.map((
      { path, headers, body },
    ) => [path, headers.get("authorization") ?? headers.get("x-api-key"), body.top_k, body.max_tokens]);
  assert.deepEqual(told(main), Array(2).fill(["/v1/chat/completions", "Bearer main-0123456789", 5, 99]));
  assert.deepEqual(told(spare), [["/v1/messages", null, undefined, 16384]]);
  assert.match(repl.stderr.join(), /Falling back to the model "spare". The provider at .* answered 503 down/);
  const requested = journalsIn(repl.root)[0].entries.flatMap(({ event }) =>
    event.DirectInferenceRequested?.model ?? []
  );
  assert.deepEqual(requested, ["a", "a", "b"]);
});

Deno.test("a request to loopback passes the proxy by, and any other goes through it", async () => {
  await using local = await mockProvider(() => "local");
  await using proxy = await mockProvider(() => "proxy");
  using project = scratchProject({
    ...local.files('[models.far]\nbase_url = "http://model.invalid/v1"'),
    "main.symbi": 'llm_call("x") + " " + llm_call("x", {model: "far"})',
  });
  const unproxied = Object.entries(Deno.env.toObject()).filter(([name]) => !/_proxy$/i.test(name));
  for (const variable of ["HTTP_PROXY", "http_proxy"]) {
    const env = { ...Object.fromEntries(unproxied), [variable]: proxy.url };
    const args = symbiArguments(["run", "main.symbi"]);
    const { stdout } = await new Deno.Command(Deno.execPath(), { args, cwd: project.root, env, clearEnv: true })
      .output();
    assert.match(new TextDecoder().decode(stdout), /local proxy/);
  }
});
