/** What `[provider]` and `[models.NAME]` come to, once each is known to be well formed. */

import { suggest } from "../base/suggest.ts";
import { cite } from "../base/text.ts";
import { type Config, DEFAULT_CONFIG, type ProviderSettings } from "./config.ts";

type Table = Partial<Omit<ProviderSettings, "max_tokens">>;

type Problem = { text: string; hint?: string };

interface ProviderTables {
  readonly provider?: Table;
  readonly models?: Readonly<Record<string, Table>>;
}

/** What each wire calls the limit on a reply. Budgets must be able to lower it, so it is not sent as it stands. */
export const LIMIT_OPTIONS: readonly string[] = ["max_tokens", "max_completion_tokens", "max_output_tokens"];

/** With these, the request would not be the one that was journaled and paid for. */
export const RESERVED_OPTIONS: readonly string[] = [
  ...["model", "models", "messages", "input", "system", "instructions", "tools", "stream", "n"],
  ...["previous_response_id", "conversation", "background"],
];

/** A model with no address of its own is at the provider's, and what it leaves unsaid is as it is there. */
export function readProviders({ provider = {}, models = {} }: ProviderTables): Pick<Config, "provider" | "models"> {
  const base = { ...DEFAULT_CONFIG.provider, ...settingsOf(provider) };
  const { timeout, retries } = base;
  const named = Object.entries(models).map(([name, table]): [string, ProviderSettings] => {
    const own = settingsOf(table);
    if (table.kind || table.base_url || table.script) return [name, { timeout, retries, ...own }];
    return [name, { ...base, fallback: undefined, ...own, options: { ...base.options, ...own.options } }];
  });
  return { provider: base, models: new Map(named) };
}

function settingsOf({ options = {}, ...table }: Table): Partial<ProviderSettings> {
  const limit = LIMIT_OPTIONS.find((name) => name in options);
  const others = Object.entries(options).filter(([name]) => !LIMIT_OPTIONS.includes(name));
  return {
    ...table,
    ...limit && { max_tokens: options[limit] as number },
    ...others.length > 0 && { options: Object.fromEntries(others) },
  };
}

export function problemsWithProviders(tables: ProviderTables): Problem[] {
  return [...strayKeys(tables), ...faultyFallbacks(tables), ...disguisedScripts(tables)];
}

function byPath({ provider = {}, models = {} }: ProviderTables): [string, Table][] {
  return [
    ["provider", provider],
    ...Object.entries(models).map(([name, table]): [string, Table] => [`models.${name}`, table]),
  ];
}

/** Nobody may take a script's replies for those of a real model. */
function disguisedScripts(tables: ProviderTables): Problem[] {
  const { models } = readProviders(tables);
  return byPath(tables).flatMap(([path, table]): Problem | [] => {
    const other = table.script && Object.keys(table).find((key) => key !== "script");
    if (other) {
      return {
        text: `${path}.${other} cannot stand beside ${path}.script`,
        hint: "To use a real model, delete script",
      };
    }
    return table.fallback !== undefined && models.get(table.fallback)?.script
      ? { text: `${path}.fallback names ${cite(table.fallback)}, which is scripted and cannot answer for a real model` }
      : [];
  });
}

/** Such a key would go to the address of `[provider]`, which may be someone else's. */
function strayKeys({ models = {} }: ProviderTables): Problem[] {
  return Object.entries(models).filter(([, { api_key_env, kind, base_url }]) => api_key_env && !kind && !base_url)
    .map(([name]) => ({
      text: `models.${name}.api_key_env names a key, but not where it goes`,
      hint: "Give kind or base_url beside it",
    }));
}

/** Those that lead nowhere, or round in a circle. */
function faultyFallbacks(given: ProviderTables): Problem[] {
  const tables = new Map(Object.entries(given.models ?? {}));
  return byPath(given).flatMap(([path, table]) => {
    const { fallback } = table;
    if (fallback === undefined) return [];
    if (!tables.has(fallback)) {
      const hint = suggest(fallback, tables.keys()) ?? "A fallback is the NAME of a [models.NAME] table";
      return { text: `${path}.fallback names ${cite(fallback)}, which is not under [models]`, hint };
    }
    const reached = new Set([fallback]);
    for (const name of reached) reached.add(tables.get(name)?.fallback ?? name);
    const isCircle = reached.values().some((name) => tables.get(name) === table);
    return isCircle ? { text: `${path}.fallback leads back to ${path}` } : [];
  });
}
