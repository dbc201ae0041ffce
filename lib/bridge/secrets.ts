/** `vault://a/b` and `$NAME`. They read only the variables that `[secrets]` maps them to. */

import { Failure } from "../base/diagnostic.ts";
import { quote } from "../base/text.ts";
import type { RunContext } from "../eval/context.ts";
import { ScriptMap } from "../eval/map.ts";
import { secretKey } from "../project/config.ts";
import type { Bridge } from "./bridge.ts";
import { MASK, readEnvironment } from "./environment.ts";

export function isSecretReference(text: string): boolean {
  return /^(?:vault:\/\/|\$[A-Za-z_]\w*$)/.test(text);
}

/** A folder of the vault gives a map of what is mapped in it, so `vault://keys[name]` works. */
export function readSecret(bridge: Bridge, reference: string): string | ScriptMap {
  const { secrets } = bridge.project.config;
  const key = secretKey(reference);
  const variable = secrets.get(key);
  if (variable !== undefined) {
    const value = bridge.current(readEnvironment).secret(variable);
    if (value === undefined) {
      throw new Failure("config", `Cannot read ${reference}: the variable ${variable} is not set`);
    }
    return value;
  }
  const inside = [...secrets.keys()].filter((each) => each.startsWith(`${key}/`)).map((each) =>
    each.slice(key.length + 1).split("/")[0]
  );
  if (inside.length > 0) {
    return ScriptMap.from(inside.map((name) => [name, readSecret(bridge, `${reference}/${name}`)]));
  }
  throw new Failure(
    "config",
    `Cannot read ${reference}: it is not mapped to a variable`,
    `Add ${quote(reference)} = "VARIABLE" under [secrets]`,
  );
}

/** For what is kept: the user must hear that it is not what the script gave. */
export function maskStored(bridge: Bridge, cx: RunContext, text: string, where: string): string {
  const masked = bridge.mask(text);
  if (masked !== text) cx.warn(`The text of a secret was replaced by ${MASK} in ${where}`);
  return masked;
}
