/** Which provider to call. The configuration decides, or else `.env`, or else the process's own variables. */

import { Failure } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import type { Config, ProviderKind, ProviderSettings, WireName } from "../../project/config.ts";
import type { Environment } from "../environment.ts";

export interface Provider {
  readonly name: ProviderKind;
  readonly wire: WireName;
  readonly baseUrl: string;
  /** The address is OpenAI's or Anthropic's own, and not that of a server that imitates one of them. */
  readonly isOriginal: boolean;
  readonly model: string;
  /** A local server may need none. */
  readonly key?: string;
  readonly headers: Readonly<Record<string, string | undefined>>;
  /** The setting or the variable that decided on the address. */
  readonly chosenBy: string;
}

/** What a request's `model` means. */
export interface Selection {
  /** The name under `[models]`. Without one, it is `[provider]`. */
  readonly table?: string;
  readonly settings: ProviderSettings;
}

interface Known {
  readonly url: string;
  readonly model: string;
  /** The names of its variables. */
  readonly variables: { readonly key: string; readonly url: string; readonly model: string };
  /** From a header to its variable. */
  readonly headers?: Readonly<Record<string, string>>;
}

/** In the order in which their variables are looked for. */
const KNOWN: Readonly<Record<ProviderKind, Known>> = {
  openrouter: {
    url: "https://openrouter.ai/api/v1",
    model: "anthropic/claude-sonnet-5.5",
    variables: { key: "OPENROUTER_API_KEY", url: "OPENROUTER_BASE_URL", model: "OPENROUTER_MODEL" },
    headers: { "http-referer": "OPENROUTER_REFERER", "x-title": "OPENROUTER_TITLE" },
  },
  openai: {
    url: "https://api.openai.com/v1",
    model: "gpt-6.1-sol",
    variables: { key: "OPENAI_API_KEY", url: "OPENAI_BASE_URL", model: "CHAT_MODEL" },
    headers: { "openai-organization": "OPENAI_ORG_ID", "openai-project": "OPENAI_PROJECT_ID" },
  },
  anthropic: {
    url: "https://api.anthropic.com/v1",
    model: "claude-sonnet-5-5",
    variables: { key: "ANTHROPIC_API_KEY", url: "ANTHROPIC_BASE_URL", model: "ANTHROPIC_MODEL" },
  },
};

const KINDS = Object.keys(KNOWN) as ProviderKind[];

type Variables = Pick<Environment, "get" | "saved">;

export function select({ provider, models }: Config, model?: string): Selection {
  if (model === undefined) return { settings: provider };
  return models.has(model) ? { table: model, settings: models.get(model)! } : { settings: { ...provider, model } };
}

/** As the configuration spells it. */
export function tableOf({ table }: Selection): string {
  return table === undefined ? "[provider]" : `[models.${/^[\w-]+$/.test(table) ? table : cite(table)}]`;
}

/** What journals and traces call a script. It cannot be given another name. */
export function nameOfScripted({ settings: { script, model } }: Selection): { name: string; model: string } {
  if (model === undefined) return { name: "script", model: "scripted" };
  throw new Failure(
    "config",
    `Cannot call the model ${cite(model)}: [provider] is the script ${cite(script!)}, and no real model`,
    "Delete script under [provider], or give the model a table under [models] with its kind or base_url",
  );
}

export function describeScripted(script: string): string {
  return `scripted, not a real model. Its replies are read from ${cite(script)}`;
}

export function chooseProvider(selection: Selection, environment: Variables): Provider {
  const { kind, base_url, api_key_env, model, wire } = selection.settings;
  const isConfigured = Boolean(kind || base_url || api_key_env);
  const [name, decider] = isConfigured ? [configuredKind(selection.settings), undefined] : kindByVariables(environment);
  const known = KNOWN[name];
  const { variables } = known;

  const savedUrl = saved(environment, variables.url);
  const chosenUrl = base_url ?? savedUrl ?? environment.get(variables.url);
  const baseUrl = (chosenUrl ?? known.url).replace(/\/+$/, "");
  const url = URL.parse(baseUrl);
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new Failure("config", `${variables.url} must begin with http:// or https://`);
  }
  const owner = KINDS.find((each) => new URL(KNOWN[each].url).origin === url.origin);

  /** A key goes to its provider, to an address that was set beside it, or where the configuration sends it. */
  function keyFor(): string | undefined {
    if (api_key_env) return environment.get(api_key_env);
    if (base_url) return kind || owner === name ? environment.get(variables.key) : undefined;
    if (!savedUrl) return environment.get(variables.key);
    return saved(environment, variables.key) ?? (kind || owner === name ? environment.get(variables.key) : undefined);
  }

  const key = keyFor();
  if (!key && (api_key_env || owner === name)) throw noProvider(api_key_env ?? variables.key);
  const chosenBy = !base_url && chosenUrl
    ? `${variables.url} in ${savedUrl ? ".env" : "the environment"}`
    : decider ?? tableOf(selection);
  const headers = owner === name ? Object.entries(known.headers ?? {}) : [];
  return {
    name,
    wire: wire ?? (owner === "openai" ? "responses" : name === "anthropic" ? "anthropic" : "chat"),
    baseUrl,
    isOriginal: owner === "openai" || owner === "anthropic",
    model: model ?? environment.get(variables.model) ?? known.model,
    key,
    headers: Object.fromEntries(headers.map(([header, variable]) => [header, environment.get(variable)])),
    chosenBy,
  };
}

function saved(environment: Variables, variable: string): string | undefined {
  return environment.saved.get(variable)?.trim() || undefined;
}

function configuredKind({ kind, base_url, api_key_env, wire }: ProviderSettings): ProviderKind {
  const origin = base_url && new URL(base_url).origin;
  const isMeant = ({ url, variables }: Known) =>
    origin ? new URL(url).origin === origin : variables.key === api_key_env;
  return kind ?? KINDS.find((each) => isMeant(KNOWN[each])) ?? (wire === "anthropic" ? "anthropic" : "openai");
}

/** With the variable that decides. */
function kindByVariables(environment: Variables): [ProviderKind, string] {
  const usable = KINDS.filter((kind) => {
    const { key, url } = KNOWN[kind].variables;
    return environment.get(key) || environment.get(url);
  });
  for (const [place, variables] of [[".env", environment.saved], ["the environment", environment]] as const) {
    for (const what of ["key", "url", "model"] as const) {
      const kind = usable.find((each) => variables.get(KNOWN[each].variables[what])?.trim());
      if (kind) return [kind, `${KNOWN[kind].variables[what]} in ${place}`];
    }
  }
  throw noProvider("OPENAI_API_KEY, OPENROUTER_API_KEY or ANTHROPIC_API_KEY");
}

function noProvider(variables: string): Failure {
  const message = `No inference provider configured: set ${variables} in the environment or in .env`;
  const hint = "For a local server, set OPENAI_BASE_URL and CHAT_MODEL, or base_url and model under [provider]";
  return new Failure("provider", message, hint);
}
