import { Quantity } from "../base/quantity.ts";
import { UNITS } from "../base/units.ts";

export interface Config {
  readonly limits: Limits;
  /** The only capabilities that agents may declare. Without a list, any. */
  readonly allowedCapabilities?: readonly string[];
  /** The safeguards that cannot be enforced, and are done without. */
  readonly waived: readonly string[];
  /** Where policies, tools and agents live, besides the usual folders. No script writes there. */
  readonly governedFolders: readonly string[];
  readonly policyFolder: string;
  readonly toolFolder: string;
  readonly agentFolder: string;
  /** From a reference, without its `vault://` or `$`, to the variable that holds the secret. */
  readonly secrets: ReadonlyMap<string, string>;
  readonly listener: {
    readonly bind: string;
    readonly port: number;
    readonly max_body: Quantity;
    readonly public_url?: string;
  };
  readonly runs: RunSettings;
  readonly approvals: { readonly expire: Quantity };
  readonly provider: ProviderSettings;
  readonly models: ReadonlyMap<string, ProviderSettings>;
  /** The hosts that scripts may reach. */
  readonly allowedHosts: readonly string[];
  /** For each label, the files that have it, as patterns of `.gitignore`. */
  readonly labels: ReadonlyMap<string, readonly string[]>;
  /** The sandbox that tools must run in, if one is asked for. */
  readonly sandboxTier?: string;
  /** `[schemapin] mode = "strict"`, which cannot be enforced. */
  readonly requiresSignedSchemas?: boolean;
}

export interface Limits {
  readonly depth: number;
  readonly timeout: Quantity;
  readonly memory: Quantity;
  readonly tokens: number;
  /** How many may be live at once under one input. */
  readonly tasks: number;
  readonly runs: number;
}

interface RunSettings {
  readonly store: boolean;
  /** How long after its end a run is forgotten. */
  readonly keep: Quantity;
  /** How many a server executes at once, and how many deliveries a session does. */
  readonly concurrency: number;
  /** How often a server resumes one that an outage has failed. */
  readonly retries: number;
}

export type ProviderKind = "openai" | "openrouter" | "anthropic";
export type WireName = "chat" | "responses" | "anthropic";

export interface ProviderSettings {
  /** A file of replies, which stands in for a model. */
  readonly script?: string;
  readonly kind?: ProviderKind;
  readonly wire?: WireName;
  readonly base_url?: string;
  readonly model?: string;
  /** The name of the variable that holds the key. */
  readonly api_key_env?: string;
  /** Of one attempt. */
  readonly timeout: Quantity;
  readonly retries: number;
  /** More fields for the body of each request. */
  readonly options?: Readonly<Record<string, unknown>>;
  /** The limit on a reply, if the options had one. */
  readonly max_tokens?: number;
  readonly context_tokens?: number;
  /** A name under `[models]`. */
  readonly fallback?: string;
}

/** What policies call whoever types at the prompt. */
export const OPERATOR_NAME = "<prompt>";

/** And the agent that `symbi shell` gives plain text to. */
export const ORCHESTRATOR_NAME = "symbi_orchestrator";

/** The label of what anyone may have written: a response, a delivery, or the result of an MCP tool. */
export const UNTRUSTED = "untrusted";

export const DEFAULT_CONFIG: Config = {
  limits: {
    depth: 1000,
    timeout: quantity(300n, "s"),
    memory: quantity(1n, "GB"),
    tokens: 1_000_000,
    tasks: 10_000,
    runs: 1000,
  },
  waived: [],
  governedFolders: [],
  policyFolder: "policies",
  toolFolder: "tools",
  agentFolder: "agents",
  secrets: new Map(),
  listener: { bind: "127.0.0.1", port: 8081, max_body: quantity(25n, "MB") },
  runs: { store: true, keep: quantity(30n, "d"), concurrency: 10, retries: 6 },
  approvals: { expire: quantity(7n, "d") },
  provider: { timeout: quantity(300n, "s"), retries: 3 },
  models: new Map(),
  allowedHosts: [],
  labels: new Map(),
};

function quantity(amount: bigint, symbol: string): Quantity {
  const unit = UNITS.get(symbol)!;
  return new Quantity(amount * unit.ticks, unit);
}

/** What `Config.secrets` has a reference under. */
export function secretKey(reference: string): string {
  return reference.replace(/^(?:vault:\/\/|\$)/, "");
}
