/** Which provider to call, from the configuration and the environment. */

import { Failure } from "../../base/diagnostic.ts";
import type { Config } from "../../project/config.ts";
import type { Environment } from "../environment.ts";

export interface Provider {
  readonly name: string;
  readonly wire: "openai" | "anthropic";
  readonly baseUrl: string;
  readonly model: string;
  /** A local server may need none. */
  readonly key?: string;
  readonly headers: Readonly<Record<string, string | undefined>>;
}

/** In the order in which their keys are looked for. */
const KNOWN = {
  openrouter: {
    prefix: "OPENROUTER",
    url: "https://openrouter.ai/api/v1",
    modelVariable: "OPENROUTER_MODEL",
    model: "anthropic/claude-sonnet-4",
  },
  openai: { prefix: "OPENAI", url: "https://api.openai.com/v1", modelVariable: "CHAT_MODEL", model: "gpt-4o" },
  anthropic: {
    prefix: "ANTHROPIC",
    url: "https://api.anthropic.com/v1",
    modelVariable: "ANTHROPIC_MODEL",
    model: "claude-sonnet-4-20250514",
  },
} as const;

type Kind = keyof typeof KNOWN;

export function chooseProvider({ provider: configured }: Config, environment: Environment): Provider {
  const { kind, base_url, model, api_key_env } = configured;
  const withKey = (Object.keys(KNOWN) as Kind[]).find((each) => environment.get(`${KNOWN[each].prefix}_API_KEY`));
  const name = kind ?? (base_url ? undefined : withKey) ?? "openai";
  const known = KNOWN[name];
  const chosenUrl = base_url ?? environment.get(`${known.prefix}_BASE_URL`);
  // A key goes to a configured address only if the configuration says whose key it is.
  const keyVariable = api_key_env ?? (base_url && !kind ? undefined : `${known.prefix}_API_KEY`);
  const key = keyVariable && environment.get(keyVariable);
  if (!key && (api_key_env || !chosenUrl)) throw noProvider(kind || api_key_env ? keyVariable : undefined);
  if (chosenUrl && !/^https?:$/.test(URL.parse(chosenUrl)?.protocol ?? "")) {
    throw new Failure("config", "The provider's base URL must begin with http:// or https://");
  }
  return {
    name,
    wire: name === "anthropic" ? name : "openai",
    baseUrl: (chosenUrl ?? known.url).replace(/\/+$/, ""),
    model: model ?? environment.get(known.modelVariable) ?? known.model,
    key,
    headers: name === "openrouter"
      ? { "HTTP-Referer": environment.get("OPENROUTER_REFERER"), "X-Title": environment.get("OPENROUTER_TITLE") }
      : {},
  };
}

function noProvider(variable?: string): Failure {
  const remedy = variable
    ? `set ${variable} in the environment or in .env`
    : "set OPENAI_API_KEY, OPENROUTER_API_KEY or ANTHROPIC_API_KEY in the environment or in .env";
  const hint = "For a local server, set OPENAI_BASE_URL and CHAT_MODEL, or base_url and model under [provider]";
  return new Failure("provider", `No inference provider configured: ${remedy}`, hint);
}
