/** Reading `symbiont.toml` or `symbiont.jsonc`. Only a project that has one loads this. */

import { getHeapStatistics } from "node:v8";
import { z } from "zod";
import { type Diagnostic, Failure, messageOf } from "../base/diagnostic.ts";
import { Quantity } from "../base/quantity.ts";
import { Source } from "../base/source.ts";
import { suggest } from "../base/suggest.ts";
import { cite, listed } from "../base/text.ts";
import type { Dimension } from "../base/units.ts";
import { lex } from "../syntax/lexer.ts";
import { type Config, DEFAULT_CONFIG, secretKey } from "./config.ts";

const COUNT = z.int("must be a whole number").positive("must be above zero");
const FOLDER = z.string("must be a string").optional();
const TABLE = "must be a table";
const DAY_MS = 86_400_000;
const HOST = z.string("must be a string").refine(
  (host) => /^(?:\*\.)?[^\s/*@?#]+$/.test(host) && URL.canParse(`http://${host}`),
  'must be a host, such as "example.com", "*.example.com" or "localhost:8080"',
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

/** An unknown key in one of these is most likely a slip. */
const OWN_TABLES = {
  capabilities: z.object({ allow: z.array(z.string("must be a string"), "must be a list").optional() }, TABLE),
  limits: z.object({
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
  provider: z.object({
    kind: z.enum(["openai", "openrouter", "anthropic"], 'must be "openai", "openrouter" or "anthropic"'),
    base_url: z.url({ protocol: /^https?$/, error: "must be a URL that begins with http:// or https://" }),
    model: z.string("must be a string"),
    api_key_env: z.string("must be a string").regex(/^\w+$/, "must be the name of a variable, not the key itself"),
    api_key: z.never("cannot be kept in a file that scripts may read. Put it in .env, and name it in api_key_env"),
    timeout: quantity("duration", "120s").refine(({ amount }) => amount <= DAY_MS, "must be at most a day"),
    retries: z.int("must be a whole number").nonnegative("must not be negative"),
  }, TABLE).partial(),
  network: z.object({ allow: z.array(HOST, "must be a list").optional() }, TABLE),
};

/** The Rust reference writes these and others, with many keys that mean nothing here. */
const SHARED_TABLES = {
  policy: z.object({ policy_dir: FOLDER }, TABLE),
  governance: z.object({ policy_dir: FOLDER, agents_dir: FOLDER, tools_dir: FOLDER }, TABLE),
  http: z.object({ bind: z.string("must be a string"), port: z.int("must be a port").min(0).max(65_535) }, TABLE)
    .partial(),
  secrets: z.record(
    z.string(),
    z.string("must be a string").regex(/^[A-Za-z_]\w*$/, "must be the name of a variable, not the secret itself"),
    TABLE,
  ),
  sandbox: z.object({ tier: z.string("must be a string").optional() }, TABLE),
};

const SCHEMA = z.object({ ...OWN_TABLES, ...SHARED_TABLES }, TABLE).partial();

export async function readConfig(source: Source): Promise<{ config: Config; warnings: Diagnostic[] }> {
  const document = await readDocument(source);
  const { data, error } = SCHEMA.safeParse(document);
  if (error) {
    const problems = error.issues.map(({ path, message }) => `${path.join(".") || "the top level"} ${message}`);
    throw new Failure("config", `Cannot use ${cite(source.name)}: ${problems.join("; ")}`);
  }
  const config: Config = {
    limits: { ...DEFAULT_CONFIG.limits, ...data.limits },
    allowedCapabilities: data.capabilities?.allow,
    governedFolders: Object.values({ ...data.governance, policies: data.policy?.policy_dir })
      .filter((folder) => folder !== undefined),
    policyFolder: data.policy?.policy_dir ?? data.governance?.policy_dir ?? DEFAULT_CONFIG.policyFolder,
    toolFolder: data.governance?.tools_dir ?? DEFAULT_CONFIG.toolFolder,
    agentFolder: data.governance?.agents_dir ?? DEFAULT_CONFIG.agentFolder,
    secrets: new Map(
      Object.entries(data.secrets ?? {}).map(([key, variable]) => [secretKey(key), variable]),
    ),
    listener: { ...DEFAULT_CONFIG.listener, ...data.http },
    provider: { ...DEFAULT_CONFIG.provider, ...data.provider },
    allowedHosts: data.network?.allow ?? [],
    sandboxTier: /^(?:tier0|none)$/i.test(data.sandbox?.tier ?? "none") ? undefined : data.sandbox?.tier,
  };
  return { config, warnings: slips(document as Record<string, object>, source) };
}

async function readDocument({ name, text }: Source): Promise<unknown> {
  try {
    if (!/\.jsonc?$/i.test(name)) return (await import("./toml.ts")).parseToml(text);
    return (await import("../base/json.ts")).parseJsonc(text);
  } catch (thrown) {
    throw new Failure("config", `Cannot read ${cite(name)}: ${messageOf(thrown).trimEnd()}`);
  }
}

function slips(document: Record<string, object>, { name }: Source): Diagnostic[] {
  const warnings: Diagnostic[] = [];
  function warn(what: string, hint: string): void {
    warnings.push({ severity: "warning", code: "config", message: `Unknown ${what} in ${cite(name)}`, hint });
  }

  const tables = new Map(Object.entries(OWN_TABLES).map(([table, { shape }]) => [table, Object.keys(shape)]));
  for (const [table, content] of Object.entries(document)) {
    const known = tables.get(table);
    const home = [...tables].find(([, keys]) => keys.includes(table))?.[0];
    const hint = home ? `It belongs under [${home}]` : suggest(table, Object.keys(SCHEMA.shape));
    if (!Object.hasOwn(SCHEMA.shape, table) && hint) warn(`${home ? "key" : "table"} ${cite(table)}`, hint);
    for (const key of known ? Object.keys(content).filter((key) => !known.includes(key)) : []) {
      warn(`key ${cite(`${table}.${key}`)}`, suggest(key, known!) ?? `Expected ${listed(known!, "or")}`);
    }
  }
  for (const key of Object.keys(document.sandbox ?? {}).filter((key) => !["tier", "mode"].includes(key))) {
    const message = `Not enforced: ${cite(`sandbox.${key}`)} in ${cite(name)}`;
    warnings.push({ severity: "warning", code: "config", message, hint: "The sandbox has no setting but its tier" });
  }
  return warnings;
}
