/** Which model the session calls, and what it has spent. */

import { textTable } from "../../base/table.ts";
import type { Bridge } from "../../bridge/bridge.ts";
import { requireProvider } from "../../bridge/models/infer.ts";
import type { RunContext } from "../../eval/context.ts";
import type { Monitor } from "../../runtime/monitor.ts";
import { showCost, Spending } from "../../runtime/spending.ts";

/** A name under `[models]`, or one that the provider knows. `default` goes back to the configuration's choice. */
export function chooseModel(bridge: Bridge, cx: RunContext, name: string): string[] {
  const { models } = bridge.project.config;
  if (name === "default" && !models.has(name)) bridge.usualModel = undefined;
  else if (name !== "") {
    requireProvider(bridge, cx, name);
    bridge.usualModel = name;
  }
  const { usualModel } = bridge;
  const table = usualModel !== undefined && models.has(usualModel) ? `, from [models.${usualModel}]` : "";
  const others = [...models.keys(), ...usualModel === undefined ? [] : ["default"]].filter((each) =>
    each !== usualModel
  );
  return [
    `The model is ${requireProvider(bridge, cx).model}${table}`,
    ...others.length > 0 && name === "" ? [`Others: ${others.join(", ")}`] : [],
  ];
}

export function costs({ spending }: Monitor): string {
  if (spending.size === 0) return "No tokens have been used";
  const total = spending.values().reduce((sum, each) => sum.add(each), new Spending());
  const row = (
    [name, spent]: readonly [string, Spending],
  ) => [name, spent.tokens.toLocaleString("en-US"), showCost(spent)];
  return textTable(["Caller", "Tokens", "Cost"], [...spending, ["Total", total] as const].map(row));
}
