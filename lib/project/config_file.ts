/** Reading `symbiont.toml` or `symbiont.jsonc`. Only a project that has one loads this. */

import { getHeapStatistics } from "node:v8";
import { z } from "zod";
import { Failure, messageOf } from "../base/diagnostic.ts";
import { Quantity } from "../base/quantity.ts";
import { Source } from "../base/source.ts";
import { cite } from "../base/text.ts";
import type { Dimension } from "../base/units.ts";
import { lex } from "../syntax/lexer.ts";
import { type Config, DEFAULT_CONFIG, secretKey } from "./config.ts";
import { LIMIT_OPTIONS, problemsWithProviders, readProviders, RESERVED_OPTIONS } from "./config_providers.ts";
import { HARMLESS, hintForKey } from "./known_keys.ts";

const COUNT = z.int("must be a whole number").positive("must be above zero");
const RETRIES = z.int("must be a whole number").nonnegative("must not be negative");
const FOLDER = z.string("must be a string").optional();
const TABLE = "must be a table";
const DAY_MS = 86_400_000;
const HOST = z.string("must be a string").refine(
  (host) => /^(?:\*\.)?[^\s/*@?#]+$/.test(host) && URL.canParse(`http://${host}`),
  'must be a host, such as "example.com", "*.example.com" or "localhost:8080"',
);

const SAFEGUARD = z.string("must be a string")
  .regex(/^\w+\.[^*]/, 'must name one safeguard, such as "resources.memory"');

const PATTERN = z.string("must be a string").transform((text) => text.replaceAll("\\", "/").replace(/^\.\//, "/"))
  .refine(
    (text) => !/^$|^#|(?:^|\/)\.\.(?:\/|$)|\{.*,/.test(text),
    'must be a pattern inside the root, such as "customers/**", with no braces',
  );

function quantity(dimension: Dimension, example: string): z.ZodType<Quantity, string> {
  const message = `must be a ${dimension} above zero, such as "${example}"`;
  return z.string(message).transform((text, context) => {
    const { tokens } = lex(new Source("", text.replace(/(?<=\d) /, "")));
    const { scalar } = tokens[0];
    if (tokens.length === 2 && scalar?.type === "quantity" && scalar.unit.dimension === dimension && scalar.ticks > 0) {
      return new Quantity(scalar.ticks, scalar.unit);
    }
    context.addIssue({ code: "custom", message });
    return z.NEVER;
  });
}

/** Past the engine's own limit, the process would end instead of refusing. A collection needs room too. */
function fitsTheHeap({ amount }: Quantity): boolean {
  return amount <= DEFAULT_CONFIG.limits.memory.amount || amount <= 0.75 * getHeapStatistics().heap_size_limit;
}

/** One whose other values would ask for something that is not done. */
function only(value: string | boolean, why: string): z.ZodOptional<z.ZodLiteral> {
  return z.literal(value, `can only be ${JSON.stringify(value)}: ${why}`).optional();
}

function harmless(...keys: string[]): z.ZodObject {
  return z.strictObject(Object.fromEntries(keys.map((key) => [key, HARMLESS])), TABLE);
}

const PROVIDER = z.strictObject({
  kind: z.enum(["openai", "openrouter", "anthropic"], 'must be "openai", "openrouter" or "anthropic"'),
  base_url: z.url({ protocol: /^https?$/, error: "must be a URL that begins with http:// or https://" }),
  model: z.string("must be a string"),
  api_key_env: z.string("must be a string").regex(/^\w+$/, "must be the name of a variable, not the key itself"),
  api_key: z.never("cannot be kept in a file that scripts may read. Put it in .env, and name it in api_key_env"),
  timeout: quantity("duration", "120s").refine(({ amount }) => amount <= DAY_MS, "must be at most a day"),
  retries: RETRIES,
  wire: z.enum(["chat", "responses", "anthropic"], 'must be "chat", "responses" or "anthropic"'),
  options: z.object({
    ...Object.fromEntries(RESERVED_OPTIONS.map((key) => [key, z.never("is set by symbi, and cannot be an option")])),
    ...Object.fromEntries(LIMIT_OPTIONS.map((key) => [key, COUNT])),
  }, TABLE).partial().catchall(z.json("must be a value that JSON can hold")),
  context_tokens: COUNT,
  fallback: z.string("must be a string"),
  script: z.string("must be a string").regex(/\.toml$/, 'must be a TOML file of replies, such as "replies.toml"'),
}, TABLE).partial();

const TABLES = {
  capabilities: z.strictObject({ allow: z.array(z.string("must be a string"), "must be a list").optional() }, TABLE),
  limits: z.strictObject({
    depth: COUNT,
    timeout: quantity("duration", "300s"),
    memory: quantity("size", "1GB").refine(
      fitsTheHeap,
      "is more than the JavaScript heap can hold. Raise that with DENO_V8_FLAGS=--max-old-space-size=<megabytes>",
    ),
    tokens: COUNT,
    tasks: COUNT,
    runs: COUNT,
  }, TABLE).partial(),
  runs: z.strictObject({
    store: z.boolean("must be true or false"),
    keep: quantity("duration", "30d"),
    concurrency: COUNT,
    retries: RETRIES,
  }, TABLE).partial(),
  approvals: z.strictObject({ expire: quantity("duration", "7d") }, TABLE).partial(),
  provider: PROVIDER,
  models: z.record(z.string(), PROVIDER, TABLE),
  network: z.strictObject({ allow: z.array(HOST, "must be a list").optional() }, TABLE),
  labels: z.record(z.string(), z.array(PATTERN, 'must be a list, such as ["customers/**"]'), TABLE),
  policy: z.strictObject(
    { policy_dir: FOLDER, engine: only("cedar", "there is no other"), enforcement: HARMLESS },
    TABLE,
  ),
  governance: z.strictObject({
    policy_dir: FOLDER,
    agents_dir: FOLDER,
    tools_dir: FOLDER,
    unenforced: z.array(SAFEGUARD, "must be a list").optional(),
  }, TABLE),
  http: z.strictObject({
    bind: z.string("must be a string"),
    port: z.int("must be a port").min(0).max(65_535),
    // What is stored of a body must fit in one string.
    max_body: quantity("size", "25MB").refine(({ amount }) => amount <= 64 * 2 ** 20, "must be at most 64MB"),
    enabled: only(true, "symbi listens only while a webhook is declared"),
  }, TABLE).partial(),
  secrets: z.record(
    z.string(),
    z.string("must be a string").regex(/^[A-Za-z_]\w*$/, "must be the name of a variable, not the secret itself"),
    TABLE,
  ),
  sandbox: z.strictObject({
    tier: z.string("must be a string").optional(),
    mode: only("dev", "it is the tier that chooses the sandbox"),
    // It goes with a tier under which no tool runs.
    firecracker: HARMLESS,
  }, TABLE),
  schemapin: z.strictObject(
    { mode: z.enum(["tofu", "strict", "disabled"], 'must be "tofu", "strict" or "disabled"') },
    TABLE,
  ).partial(),
  runtime: harmless("mode", "hot_reload", "log_level"),
  project: harmless("name", "version", "description"),
  storage: harmless("type", "path"),
};

const SCHEMA = z.strictObject({ ...TABLES, $schema: HARMLESS }, TABLE).partial();

export async function readConfig(source: Source): Promise<Config> {
  const { data, error } = SCHEMA.safeParse(await readDocument(source));
  const problems = error ? error.issues.flatMap(problemsOf) : problemsWithProviders(data);
  if (error || problems.length > 0) {
    const hints = problems.flatMap(({ hint }) => hint ?? []).join("\n");
    const message = `Cannot use ${cite(source.name)}: ${problems.map(({ text }) => text).join("; ")}`;
    throw new Failure("config", message, hints || undefined);
  }
  const { unenforced = [], ...folders } = data.governance ?? {};
  return {
    limits: { ...DEFAULT_CONFIG.limits, ...data.limits },
    allowedCapabilities: data.capabilities?.allow,
    waived: unenforced,
    governedFolders: Object.values({ ...folders, policies: data.policy?.policy_dir })
      .filter((folder) => folder !== undefined),
    policyFolder: data.policy?.policy_dir ?? data.governance?.policy_dir ?? DEFAULT_CONFIG.policyFolder,
    toolFolder: data.governance?.tools_dir ?? DEFAULT_CONFIG.toolFolder,
    agentFolder: data.governance?.agents_dir ?? DEFAULT_CONFIG.agentFolder,
    secrets: new Map(
      Object.entries(data.secrets ?? {}).map(([key, variable]) => [secretKey(key), variable]),
    ),
    listener: { ...DEFAULT_CONFIG.listener, ...data.http },
    runs: { ...DEFAULT_CONFIG.runs, ...data.runs },
    approvals: { ...DEFAULT_CONFIG.approvals, ...data.approvals },
    ...readProviders(data),
    allowedHosts: data.network?.allow ?? [],
    labels: new Map(Object.entries(data.labels ?? {})),
    sandboxTier: /^(?:tier0|none)$/i.test(data.sandbox?.tier ?? "none") ? undefined : data.sandbox?.tier,
    requiresSignedSchemas: data.schemapin?.mode === "strict",
  };
}

async function readDocument({ name, text }: Source): Promise<unknown> {
  try {
    if (!/\.jsonc?$/i.test(name)) return (await import("./toml.ts")).parseToml(text);
    return (await import("../base/json.ts")).parseJsonc(text);
  } catch (thrown) {
    throw new Failure("config", `Cannot read ${cite(name)}: ${messageOf(thrown).trimEnd()}`);
  }
}

function problemsOf(issue: z.core.$ZodIssue): { text: string; hint?: string }[] {
  const { path, message } = issue;
  if (issue.code !== "unrecognized_keys") return [{ text: `${path.join(".") || "the top level"} ${message}` }];
  const keysOf = (table: z.ZodType) => table instanceof z.ZodObject ? Object.keys(table.shape) : [];
  const table = path[0] === "models" ? PROVIDER : TABLES[path[0] as keyof typeof TABLES];
  const known = path.length > 0 ? keysOf(table) : Object.keys(TABLES);
  return issue.keys.map((key) => {
    const home = Object.entries(TABLES).find(([, table]) => keysOf(table).includes(key))?.[0];
    return { text: `${cite([...path, key].join("."))} is not a known setting`, hint: hintForKey(key, known, home) };
  });
}
