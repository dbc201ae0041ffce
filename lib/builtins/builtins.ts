/** Joins the catalog to its implementations. Arguments reach one already checked against its signature. */

import type { Bridge } from "../bridge/bridge.ts";
import { BUILTINS } from "../catalog/catalog.ts";
import { type Implementations, Native } from "../eval/callables.ts";
import { assertions } from "./assertions.ts";
import { CORE } from "./core.ts";
import { data } from "./data.ts";
import { files } from "./files.ts";
import { format } from "./format.ts";
import { governed } from "./governed.ts";
import { hashes } from "./hashes.ts";
import { HIGHER_ORDER } from "./higher_order.ts";
import { json } from "./json.ts";
import { LISTS } from "./lists.ts";
import { logs } from "./logs.ts";
import { MAPS } from "./maps.ts";
import { MATHS } from "./maths.ts";
import { patterns } from "./patterns.ts";
import { TEXT } from "./text.ts";
import { time } from "./time.ts";

export function implementations(bridge: Bridge): Implementations {
  return {
    ...CORE,
    ...TEXT,
    format,
    ...patterns(),
    ...LISTS,
    ...HIGHER_ORDER,
    ...MAPS,
    ...MATHS,
    ...time(),
    ...json(),
    ...files(bridge),
    ...data(bridge),
    ...governed(bridge),
    ...hashes(),
    ...logs(),
    ...assertions(bridge),
  };
}

/** By name and by alias. */
export function createBuiltins(bridge: Bridge): Map<string, Native> {
  const implemented = implementations(bridge);
  const natives = new Map<string, Native>();
  for (const [name, { entry: { effect, waits, constantTime }, signature }] of BUILTINS) {
    const callsBack = signature.parameters.some(({ types }) => types?.includes("function"));
    const timing = effect || waits ? "waits" : callsBack ? "callbacks" : "immediate";
    const aliased = natives.get(signature.name);
    natives.set(name, aliased ?? new Native(signature, implemented[signature.name], { timing, constantTime }));
  }
  return natives;
}
