import { unescape } from "node:querystring";
import { Failure } from "../../base/diagnostic.ts";
import { KnownSecrets } from "../known_secrets.ts";

/** As JSON, with a reference in the place of each secret. */
export function withReferences(data: unknown, { refer }: KnownSecrets): string {
  return JSON.stringify(data, (_key, value) => typeof value === "string" ? refer(value) : value);
}

/** Throws if one of the secrets is no longer set. */
export function withSecrets<T>(json: string, { resolve }: KnownSecrets): T {
  try {
    return JSON.parse(json, (_key, value) => typeof value === "string" ? resolve(value) : value);
  } catch (thrown) {
    if (!(thrown instanceof SyntaxError)) throw thrown;
    throw new Failure("store", "Cannot read what was stored: it is damaged", "Put a backup of the store in its place");
  }
}

/**
 * The secrets, with a stand-in for each that these texts refer to and that is no longer set. That will do for reading
 * what was stored, and never for going on with it. `mapped` are the variables that scripts may read.
 */
export function withStandIns(known: KnownSecrets, texts: readonly string[], mapped: readonly string[]): KnownSecrets {
  const referred = texts.flatMap((text) => Array.from(text.matchAll(/\[secret:+([^:\]]+):\d/g), ([, name]) => name));
  const unset = new Set(referred.map(unescape)).difference(new Set(known.all.map(({ name }) => name)));
  if (unset.size === 0) return known;
  // Each way to escape it gives another text, so that a reference to it comes back as it was.
  const standIn = (name: string) => ({ name, value: `${crypto.randomUUID()} "/<é`, isMapped: mapped.includes(name) });
  return new KnownSecrets([...known.all, ...Array.from(unset, standIn)]);
}
