import type { Limits } from "../eval/budget.ts";
import { Quantity } from "../eval/quantity.ts";
import { UNITS } from "../syntax/units.ts";

export interface Config {
  readonly limits: Limits & { readonly tokens: number };
  /** The only capabilities that agents may declare. Without a list, any. */
  readonly allowedCapabilities?: readonly string[];
  /** Where policies, tools and agents live, besides the usual folders. No script writes there. */
  readonly governedFolders: readonly string[];
}

export const DEFAULT_CONFIG: Config = {
  limits: { depth: 1000, timeout: quantity(300n, "s"), memory: quantity(1n, "GB"), tokens: 1_000_000 },
  governedFolders: [],
};

function quantity(amount: bigint, symbol: string): Quantity {
  const unit = UNITS.get(symbol)!;
  return new Quantity(amount * unit.ticks, unit);
}
