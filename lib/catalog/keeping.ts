import type { Page } from "./entry.ts";

export const KEEPING: Page = {
  topic: "state",
  title: "State, and doing things once",
  entries: [
    {
      signature: "once(key: string | integer, f: function) -> any",
      doc:
        "Calls `f` at most once for this agent and key, whatever the run or the process, and gives every caller its result.",
      example: ['once("invoice-7", () => "paid"); once("invoice-7", () => "paid again")', '"paid"'],
      effect: "write",
      needsNoCapability: true,
    },
    {
      signature: "state.get(key: string | integer, default?: any) -> any",
      doc: "The value that the agent has kept under this key, in any run. If there is none, `default` or null.",
      example: ['state.get("cursor", 0)', "0"],
      effect: "read",
      needsNoCapability: true,
    },
    {
      signature: "state.set(key: string | integer, value: any) -> null",
      doc: "Keeps a value under a key, exactly as it is, for this run and later ones.",
      example: ['state.set("pause", 5m); state.get("pause")', "5m"],
      effect: "write",
      needsNoCapability: true,
    },
    {
      signature: "state.update(key: string | integer, f: function) -> any",
      doc:
        "Replaces the value, or null, by what `f` makes of it, and gives the new one. No other run can come in between. `f` may have no effect.",
      example: ['state.update("visits", (n) => (n ?? 0) + 1)', "1"],
      effect: "write",
      needsNoCapability: true,
    },
    {
      signature: "state.delete(key: string | integer) -> null",
      doc: "Forgets a key and its value.",
      example: ['state.set("a", 1); state.delete("a"); state.get("a")', "null"],
      effect: "write",
      needsNoCapability: true,
    },
    {
      signature: "state.keys() -> list",
      doc: "The agent's keys, in order.",
      example: ['state.set("b", 1); state.set("a", 2); state.keys()', '["a", "b"]'],
      effect: "read",
      needsNoCapability: true,
    },
  ],
};
