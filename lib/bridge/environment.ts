/** The operator's variables, and the secrets among them. No script reads these. */

// Deferred, since it is needed without a wait, and only by a project that has a `.env`.
import defer * as dotenv from "dotenv";
import { join } from "node:path";
import { readUnasked } from "../project/held.ts";
import type { Project } from "../project/project.ts";
import { entryAt } from "../project/reading.ts";

/** Masking a shorter key, such as the "none" that a local server is given, would garble ordinary text. */
const SHORTEST_SECRET = 8;

export const MASK = "[secret]";

/** How a recording's reference to a secret begins. The whole is `[secret:VARIABLE:spelling]`. */
export const REFERENCE = "[secret:";

const SECRET_NAME = /^(?:OPENAI|OPENROUTER|ANTHROPIC)_API_KEY$|^TOOLCLAD_SECRET_/;

export class Environment {
  readonly #variables: ReadonlyMap<string, string | undefined>;
  readonly #secrets: readonly string[];
  readonly #standIn?: string;
  /** The variables that scripts may read. */
  readonly #mapped: readonly string[];
  /** What a recording has in the place of each text. */
  readonly #references = new Map([[REFERENCE, `${REFERENCE}:`]]);
  #concealed?: RegExp;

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
    const mapped = this.#mapped = [...config.secrets.values()];
    const isKey = (name: string) => SECRET_NAME.test(name) || name === config.provider.api_key_env;
    this.#secrets = variables
      .filter(([name, value]) => mapped.includes(name) || (isKey(name) && value.length >= SHORTEST_SECRET))
      .flatMap(([, value]) => [...new Set(spellings(value))])
      .sort((a, b) => b.length - a.length);
    for (const name of mapped.filter((name) => this.get(name))) {
      for (const [i, text] of spellings(this.get(name)!).entries()) {
        if (!this.#references.has(text)) this.#references.set(text, `${REFERENCE}${name}:${i}]`);
      }
    }
  }

  /** An empty variable counts as unset. */
  get(name: string): string | undefined {
    return this.#variables.get(name);
  }

  /** Offline, a secret need not be set: it goes nowhere, and a recording has it masked. */
  secret(name: string): string | undefined {
    return this.get(name) ?? this.#standIn;
  }

  /** Applied to all that comes in from a provider, a tool or the network, and to all that is shown or stored. */
  readonly mask = (text: string): string =>
    this.#secrets.reduce((masked, secret) => withoutStubs(masked.replaceAll(secret, MASK), secret), text);

  /** As `mask`, but a secret that scripts may read leaves a reference, so that a replay can see what the run saw. */
  readonly conceal = (text: string): string => {
    this.#concealed ??= new RegExp([REFERENCE, ...this.#secrets].map(RegExp.escape).join("|"), "g");
    return this.#secrets.reduce(withoutStubs, text).replace(
      this.#concealed,
      (found) => this.#references.get(found) ?? MASK,
    );
  };

  /** Undoes `conceal`. A secret that is not set reads as a script would read it. */
  readonly reveal = (text: string): string =>
    text.replace(/\[secret:(?::|(\w+):(\d)\])/g, (_found, name?: string, spelling?: string) => {
      if (name === undefined) return REFERENCE;
      return spellings(this.#mapped.includes(name) && this.get(name) || MASK)[Number(spelling)] ?? MASK;
    });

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

/** As it is, and as JSON, JSON inside JSON, CSV and a URL have it. Recordings refer to these by their place. */
function spellings(secret: string): string[] {
  const escaped = (text: string) => JSON.stringify(text).slice(1, -1);
  const inJson = [escaped(secret), escaped(escaped(secret)), escaped(escaped(escaped(secret)))];
  return [secret, ...inJson, secret.replaceAll('"', '""'), encodeURIComponent(secret)];
}

/** A message may have cut a secret short before it comes to be masked. */
function withoutStubs(text: string, secret: string): string {
  const opening = secret.slice(0, SHORTEST_SECRET);
  if (!text.includes("…") || !text.includes(opening)) return text;
  return text.split("…").map((part) => {
    let at = part.indexOf(opening, part.length - secret.length);
    while (at >= 0 && !secret.startsWith(part.slice(at))) at = part.indexOf(opening, at + 1);
    return at < 0 ? part : part.slice(0, at) + MASK;
  }).join("…");
}
