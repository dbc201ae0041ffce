/** Reading `symbiont.toml` or `symbiont.jsonc`. Only a project that has one loads this. */

import { Failure, messageOf } from "../base/diagnostic.ts";
import type { Source } from "../base/source.ts";
import { cite } from "../base/text.ts";
import { type Config, DEFAULT_CONFIG, secretKey } from "./config.ts";
import { problemsWithProviders, readProviders } from "./config_providers.ts";
import { SETTINGS, TABLES } from "./config_schema.ts";
import { hintForKey } from "./known_keys.ts";
import { type Fault, Place } from "./settings.ts";

export async function readConfig(source: Source): Promise<Config> {
  const top = new Place();
  const data = top.read(SETTINGS, await readDocument(source));
  const problems = top.faults.length > 0 ? top.faults.map(problemOf) : problemsWithProviders(data);
  if (problems.length > 0) {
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

function problemOf(fault: Fault): { text: string; hint?: string } {
  if ("complaint" in fault) return { text: `${fault.path.join(".") || "the top level"} ${fault.complaint}` };
  const { path, unknown, known } = fault;
  const home = Object.entries(TABLES).find(([, table]) => "keys" in table && table.keys.includes(unknown))?.[0];
  const hint = hintForKey(unknown, path.length > 0 ? known : Object.keys(TABLES), home);
  return { text: `${cite([...path, unknown].join("."))} is not a known setting`, hint };
}
