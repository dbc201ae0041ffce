/** The ways in which a script can act on the world, and what an agent must have declared for each. */

export type EffectKind = "read" | "write";

/** Any one of a kind's capabilities is enough. */
export const CAPABILITIES_FOR: Readonly<Record<EffectKind, readonly [string, ...string[]]>> = {
  read: ["data_read", "filesystem"],
  write: ["data_write", "filesystem"],
};
