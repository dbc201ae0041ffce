/** Every setting of `symbiont.toml`, and what it may be. */

import { getHeapStatistics } from "node:v8";
import { Quantity } from "../base/quantity.ts";
import { Source } from "../base/source.ts";
import type { Dimension } from "../base/units.ts";
import { lex } from "../syntax/lexer.ts";
import { DEFAULT_CONFIG } from "./config.ts";
import { LIMIT_OPTIONS, RESERVED_OPTIONS } from "./config_providers.ts";
import { isTable, listOf, matching, narrowed, oneOf, type Reader, table, tableOf, Unfit } from "./settings.ts";

const DAY_MS = 86_400_000;

const TEXT = matching<string>((value) => typeof value === "string", "must be a string");
const WHOLE = matching<number>(Number.isSafeInteger, "must be a whole number");
const COUNT = narrowed(WHOLE, (n) => n > 0, "must be above zero");
const RETRIES = narrowed(WHOLE, (n) => n >= 0, "must not be negative");
const PORT = matching<number>((n) => Number.isInteger(n) && Number(n) >= 0 && Number(n) <= 65_535, "must be a port");

/** A key that Symbiont writes, and that changes nothing here. */
const HARMLESS: Reader<unknown> = (value) => value;

const HOST = narrowed(
  TEXT,
  (host) => /^(?:\*\.)?[^\s/*@?#]+$/.test(host) && URL.canParse(`http://${host}`),
  'must be a host, such as "example.com", "*.example.com" or "localhost:8080"',
);

const PATTERN = narrowed(
  (value, place) => TEXT(value, place).replaceAll("\\", "/").replace(/^\.\//, "/"),
  (text) => !/^$|^#|(?:^|\/)\.\.(?:\/|$)|\{.*,/.test(text),
  'must be a pattern inside the root, such as "customers/**", with no braces',
);

function like(pattern: RegExp, complaint: string): Reader<string> {
  return narrowed(TEXT, (text) => pattern.test(text), complaint);
}

function webAddress(complaint: string): Reader<string> {
  const trimmed: Reader<string> = (value) => typeof value === "string" ? value.trim() : "";
  return narrowed(trimmed, (text) => /^https?:\/\//i.test(text) && URL.canParse(text), complaint);
}

function quantity(dimension: Dimension, example: string): Reader<Quantity> {
  return (value) => {
    const { tokens } = lex(new Source("", typeof value === "string" ? value.replace(/(?<=\d) /, "") : ""));
    const { scalar } = tokens[0];
    if (tokens.length === 2 && scalar?.type === "quantity" && scalar.unit.dimension === dimension && scalar.ticks > 0) {
      return new Quantity(scalar.ticks, scalar.unit);
    }
    throw new Unfit(`must be a ${dimension} above zero, such as "${example}"`);
  };
}

/** Past the engine's own limit, the process would end instead of refusing. A collection needs room too. */
function fitsTheHeap({ amount }: Quantity): boolean {
  return amount <= DEFAULT_CONFIG.limits.memory.amount ||
    amount <= 0.75 * getHeapStatistics().heap_size_limit;
}

/** One whose other values would ask for something that is not done. */
function only(value: string | boolean, why: string): Reader<unknown> {
  return oneOf([value], `can only be ${JSON.stringify(value)}: ${why}`);
}

function refused(complaint: string): Reader<never> {
  return matching(() => false, complaint);
}

function isJson(value: unknown): boolean {
  if (Array.isArray(value) || isTable(value)) return Object.values(value).every(isJson);
  return value === null || typeof value === "string" || typeof value === "boolean" || Number.isFinite(value);
}

function option(key: string): Reader<unknown> {
  if (RESERVED_OPTIONS.includes(key)) return refused("is set by symbi, and cannot be an option");
  return LIMIT_OPTIONS.includes(key) ? COUNT : matching(isJson, "must be a value that JSON can hold");
}

const PROVIDER = table({
  kind: oneOf(["openai", "openrouter", "anthropic"], 'must be "openai", "openrouter" or "anthropic"'),
  base_url: webAddress("must be a URL that begins with http:// or https://"),
  model: TEXT,
  api_key_env: like(/^\w+$/, "must be the name of a variable, not the key itself"),
  api_key: refused("cannot be kept in a file that scripts may read. Put it in .env, and name it in api_key_env"),
  timeout: narrowed(quantity("duration", "120s"), ({ amount }) => amount <= DAY_MS, "must be at most a day"),
  retries: RETRIES,
  wire: oneOf(["chat", "responses", "anthropic"], 'must be "chat", "responses" or "anthropic"'),
  options: tableOf(option),
  context_tokens: COUNT,
  fallback: TEXT,
  script: like(/\.toml$/, 'must be a TOML file of replies, such as "replies.toml"'),
});

export const TABLES = {
  capabilities: table({ allow: listOf(TEXT) }),
  limits: table({
    depth: COUNT,
    timeout: quantity("duration", "300s"),
    memory: narrowed(
      quantity("size", "1GB"),
      fitsTheHeap,
      "is more than the JavaScript heap can hold. Raise that with DENO_V8_FLAGS=--max-old-space-size=<megabytes>",
    ),
    tokens: COUNT,
    tasks: COUNT,
    runs: COUNT,
  }),
  runs: table({
    store: oneOf([true, false], "must be true or false"),
    keep: quantity("duration", "30d"),
    concurrency: COUNT,
    retries: RETRIES,
  }),
  approvals: table({ expire: quantity("duration", "7d") }),
  provider: PROVIDER,
  models: tableOf(() => PROVIDER),
  network: table({ allow: listOf(HOST) }),
  labels: tableOf(() => listOf(PATTERN, 'must be a list, such as ["customers/**"]')),
  policy: table({ policy_dir: TEXT, engine: only("cedar", "there is no other"), enforcement: HARMLESS }),
  governance: table({
    policy_dir: TEXT,
    agents_dir: TEXT,
    tools_dir: TEXT,
    unenforced: listOf(like(/^\w+\.[^*]/, 'must name one safeguard, such as "resources.memory"')),
  }),
  http: table({
    bind: TEXT,
    port: PORT,
    // What is stored of a body must fit in one string.
    max_body: narrowed(quantity("size", "25MB"), ({ amount }) => amount <= 64 * 2 ** 20, "must be at most 64MB"),
    public_url: webAddress('must be an address, such as "https://agents.example.com"'),
    enabled: only(true, "symbi listens only while a webhook is declared"),
  }),
  secrets: tableOf(() => like(/^[A-Za-z_]\w*$/, "must be the name of a variable, not the secret itself")),
  sandbox: table({
    tier: TEXT,
    mode: only("dev", "it is the tier that chooses the sandbox"),
    // It goes with a tier under which no tool runs.
    firecracker: HARMLESS,
  }),
  schemapin: table({ mode: oneOf(["tofu", "strict", "disabled"], 'must be "tofu", "strict" or "disabled"') }),
  runtime: table({ mode: HARMLESS, hot_reload: HARMLESS, log_level: HARMLESS }),
  project: table({ name: HARMLESS, version: HARMLESS, description: HARMLESS }),
  storage: table({ type: HARMLESS, path: HARMLESS }),
};

export const SETTINGS = table({ ...TABLES, $schema: HARMLESS });
