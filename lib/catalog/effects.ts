/** The ways in which a script can act on the world, and what an agent must have declared for each. */

export type EffectKind = "read" | "write" | "network" | "execute" | "model" | "message";

/** Any one of a kind's capabilities is enough. Tools and messages need none: Cedar decides on them. */
export const CAPABILITIES_FOR: Readonly<Partial<Record<EffectKind, readonly [string, ...string[]]>>> = {
  read: ["data_read", "filesystem"],
  write: ["data_write", "filesystem"],
  network: ["network"],
};
