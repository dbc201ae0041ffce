/** Which model the session calls, and what it has spent. */

import { alignColumns } from "../../base/style.ts";
import type { Bridge } from "../../bridge/bridge.ts";
import { readEnvironment } from "../../bridge/environment.ts";
import { chooseProvider, select, tableOf } from "../../bridge/models/provider.ts";
import { showDollars } from "../../eval/tokens.ts";
import type { Monitor, Spending } from "../../runtime/monitor.ts";

/** A name under `[models]`, or one that the provider knows. `default` goes back to the configuration's choice. */
export function chooseModel(bridge: Bridge, name: string): string[] {
  const { config, switches } = bridge.project;
  const model = name === "" ? bridge.usualModel : name === "default" && !config.models.has(name) ? undefined : name;
  const selection = select(config, model);
  // A replay has no provider, and need only make the same choice.
  const found = switches.offline ? undefined : chooseProvider(selection, bridge.current(readEnvironment));
  bridge.usualModel = model;
  const others = [...config.models.keys(), ...model === undefined ? [] : ["default"]].filter((each) => each !== model);
  return [
    ...found
      ? [`${found.model} at ${new URL(found.baseUrl).host}${selection.table ? `, from ${tableOf(selection)}` : ""}`]
      : [],
    ...others.length > 0 && name === "" ? [`Others: ${others.join(", ")}`] : [],
  ];
}

export function costs({ spending }: Monitor): string[] {
  if (spending.size === 0) return ["No tokens have been used"];
  const all = [...spending.values()];
  const priced = all.flatMap(({ cost }) => cost ?? []);
  const total: Spending = {
    tokens: all.reduce((sum, { tokens }) => sum + tokens, 0),
    cost: priced.length > 0 ? priced.reduce((sum, cost) => sum + cost) : undefined,
    hasUnpriced: all.find(({ hasUnpriced }) => hasUnpriced)?.hasUnpriced,
  };
  const row = ([name, { tokens, cost, hasUnpriced }]: readonly [string, Spending]) => [
    name,
    tokens.toLocaleString("en-US"),
    cost === undefined ? "unknown" : `${hasUnpriced ? "at least " : ""}${showDollars(cost)}`,
  ];
  return alignColumns([["Caller", "Tokens", "Cost"], ...[...spending].map(row), row(["Total", total])]);
}
