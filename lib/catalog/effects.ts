/** The ways in which a script can act on the world, and what an agent must have declared for each. */

export type EffectKind = "read" | "write" | "network" | "execute" | "model" | "message" | "secret";

/** Any one of a kind's capabilities is enough. Tools, messages and secrets need none: policy decides on them. */
export const CAPABILITIES_FOR: Readonly<Partial<Record<EffectKind, readonly [string, ...string[]]>>> = {
  read: ["data_read", "filesystem"],
  write: ["data_write", "filesystem"],
  network: ["network"],
};

/** What rules of inline policy may call each class of effect. */
export const CLASS_NAMES: Readonly<Record<EffectKind, readonly string[]>> = {
  read: ["read", "read_data", "data_read"],
  write: ["write", "write_data", "data_write"],
  network: ["network", "network_access"],
  execute: ["execute", "execute_code"],
  model: ["model", "use_llm"],
  message: ["message"],
  secret: ["secret", "secrets", "read_secret"],
};

/** And what they may call some effects within a class. */
export const NARROW_NAMES = {
  fileRead: ["file_access", "filesystem", "read_files"],
  fileWrite: ["file_access", "filesystem", "write_files"],
  memoryRead: ["memory_read"],
  "http:": ["http_request"],
  "https:": ["https_request"],
} as const;

export const RULE_NAMES: ReadonlySet<string> = new Set(
  [...Object.values(CLASS_NAMES), ...Object.values(NARROW_NAMES)].flat(),
);
