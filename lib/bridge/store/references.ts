import { Failure } from "../../base/diagnostic.ts";
import type { KnownSecrets } from "../known_secrets.ts";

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
