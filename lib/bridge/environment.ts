/** The operator's variables, and the secrets among them. No script reads these. */

// Deferred, since it is needed without a wait, and only by a project that has a `.env`.
import defer * as dotenv from "dotenv";
import { join } from "node:path";
import { unescape } from "node:querystring";
import { readUnasked } from "../project/held.ts";
import type { Project } from "../project/project.ts";
import { entryAt } from "../project/reading.ts";
import { isPlaceholder, KnownSecrets, MASK, type Secret } from "./known_secrets.ts";

export const TOOL_SECRET_PREFIX = "TOOLCLAD_SECRET_";
export const DATABASE_URL = "SYMBI_DATABASE_URL";
export const AUDIT_KEY = "SYMBI_AUDIT_KEY";

export const API_TOKEN = "SYMBIONT_API_TOKEN";

const PROVIDER_KEY = /^(?:OPENAI|OPENROUTER|ANTHROPIC)_API_KEY$/;
const COLLECTOR_HEADERS = /^OTEL_EXPORTER_OTLP_(?:TRACES_)?HEADERS$/;
const PROXY = /^https?_proxy$/i;

export class Environment {
  /** Those of `.env` alone. */
  readonly saved: ReadonlyMap<string, string | undefined>;
  readonly #variables: ReadonlyMap<string, string | undefined>;
  readonly #standIn?: string;
  /** The variables that scripts may read. */
  readonly #mapped: readonly string[];
  readonly known: KnownSecrets;

  /** The process's own variables come before those of `.env`. */
  constructor({ root, config, switches }: Project) {
    this.#standIn = switches.offline ? MASK : undefined;
    const path = join(root, ".env");
    // A folder of that name is Python's.
    const saved = entryAt(path)?.isDirectory === false ? parseDotenv(readUnasked(root, ".env").text) : {};
    const granted = Deno.permissions.querySync({ name: "env" }).state === "granted";
    const all = [...Object.entries(saved), ...granted ? Object.entries(Deno.env.toObject()) : []];
    const variables = all.flatMap(([name, value]) => value?.trim() ? [[name, value.trim()] as const] : []);
    this.#variables = new Map(variables);
    this.saved = new Map(Object.entries(saved));
    const mapped = this.#mapped = [...config.secrets.values()];
    const providers = [config.provider, ...config.models.values()];
    const isKey = (name: string) =>
      PROVIDER_KEY.test(name) || name === API_TOKEN || providers.some(({ api_key_env }) => api_key_env === name);
    // A value of `.env` that the process's own hides is a secret still.
    this.known = new KnownSecrets(
      variables.flatMap(([name, value]): Secret | [] => {
        if (mapped.includes(name)) return { name, value, isMapped: value === this.get(name) };
        if (name.startsWith(TOOL_SECRET_PREFIX)) return { name, value };
        const inUrl = name === DATABASE_URL ? databasePassword(value) : PROXY.test(name) ? passwordIn(value) : "";
        const key = isKey(name) || name === AUDIT_KEY || COLLECTOR_HEADERS.test(name) ? value : inUrl;
        return isPlaceholder(key) ? [] : { name, value: key };
      }),
    );
  }

  /** An empty variable counts as unset. */
  get(name: string): string | undefined {
    return this.#variables.get(name);
  }

  /** Offline, a secret need not be set: it goes nowhere, and a recording has it masked. */
  secret(name: string): string | undefined {
    return this.get(name) ?? this.#standIn;
  }

  /** For messages, and never for data. */
  readonly mask = (text: string): string => this.known.mask(text);

  /** The name that whoever is at this machine has logged in with. `.env` has no say in it. */
  get user(): string {
    const names = ["USER", "LOGNAME", "USERNAME"].filter((name) => this.get(name) !== this.saved.get(name));
    return names.map((name) => this.get(name)).find(Boolean) ?? "the operator";
  }

  /** The variables that scripts may read, and that are not set. */
  get unset(): string[] {
    return [...new Set(this.#mapped)].filter((name) => !this.get(name));
  }
}

export function readEnvironment(project: Project): Environment {
  return new Environment(project);
}

function parseDotenv(text: string): Record<string, string> {
  // The library would take the line after a bare `KEY:` for its value. Its other parser takes quadratic time.
  return dotenv.parse(text.replace(/^[\w.-]+:$/gm, "$& "), { fast: true });
}

function passwordIn(proxy: string): string {
  return unescape(/^(?:\w+:\/\/)?[^:/]*:(.*)@/.exec(proxy)?.[1] ?? "");
}

/** One that is just the user's name, as in `postgres:postgres`, is known to all. */
function databasePassword(address: string): string {
  const url = URL.parse(address);
  const password = url?.searchParams.get("password") ?? (url ? unescape(url.password) : passwordIn(address));
  return password === url?.username ? "" : password;
}
