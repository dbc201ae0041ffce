/** `vault://a/b` and `$NAME`. They read only the variables that `[secrets]` maps them to. */

import type { WebhookSettings } from "../analysis/blocks.ts";
import { isSecretReference } from "../analysis/inline_keys.ts";
import { Failure } from "../base/diagnostic.ts";
import { cite, quote } from "../base/text.ts";
import type { RunContext } from "../eval/context.ts";
import { ScriptMap } from "../eval/map.ts";
import type { Task } from "../eval/tasks/task.ts";
import { secretKey } from "../project/config.ts";
import type { Bridge } from "./bridge.ts";
import { readEnvironment } from "./environment.ts";
import { isPlaceholder } from "./known_secrets.ts";
import { perform } from "./perform.ts";
import { obeyForbids } from "./policy/guarded.ts";

/** A folder of the vault gives a map of what is mapped in it, so `vault://keys[name]` works. Each is an effect. */
export function* readSecret(bridge: Bridge, cx: RunContext, reference: string): Task<string | ScriptMap> {
  const name = secretKey(reference);
  const inside = namesInside(bridge, name);
  if (inside.length > 0) {
    const folder = ScriptMap.from();
    for (const each of inside) folder.set(each, yield* readSecret(bridge, cx, `${reference}/${each}`));
    return folder;
  }
  const description = `read the secret ${cite(name)}`;
  // In a box, since a journal has the hash of an outcome that is text, from which a weak secret could be guessed.
  const { value } = yield* perform<unknown, { value: string }>(bridge, cx, {
    kind: "secret",
    name: "secret",
    target: name,
    rules: {
      description,
      // A rule that names a folder is about all that is in it.
      spell: (text) => name.startsWith(`${secretKey(text).replace(/\/$/, "")}/`) ? name : secretKey(text),
    },
    admit: () => obeyForbids(bridge, cx, "secret", { description, context: { name } }),
    step: () => ({ effect: "secret", unrecorded: true, unstored: true }),
    act: () => ({ value: secretValue(bridge, reference) }),
    mock: "real",
  });
  return value;
}

/** For what the operator has configured. A script's reading goes through `readSecret`. */
export function secretValue(bridge: Bridge, reference: string): string {
  const key = secretKey(reference);
  const variable = bridge.project.config.secrets.get(key);
  if (namesInside(bridge, key).length > 0) throw new Failure("config", `${reference} is a folder of secrets, not one`);
  if (variable === undefined) {
    throw new Failure(
      "config",
      `Cannot read ${reference}: it is not mapped to a variable`,
      `Add ${quote(reference)} = "VARIABLE" under [secrets]`,
    );
  }
  const environment = bridge.current(readEnvironment);
  const value = environment.secret(variable);
  if (value === undefined) throw new Failure("config", `Cannot read ${reference}: the variable ${variable} is not set`);
  if (environment.get(variable)) bridge.hold({ name: variable, value, isMapped: true });
  return value;
}

/** A key that is written in the code can come back in any file or result, as a variable's value can. */
export function holdInlineKey(bridge: Bridge, { name, secret }: WebhookSettings): void {
  if (isSecretReference(secret) || isPlaceholder(secret) || /^\*+$/.test(secret)) return;
  bridge.hold({ name: `of the webhook ${cite(name)}`, value: secret });
}

/** None, unless the key is a folder's. */
function namesInside({ project: { config: { secrets } } }: Bridge, key: string): string[] {
  if (secrets.has(key)) return [];
  const paths = secrets.keys().filter((each) => each.startsWith(`${key}/`));
  return [...new Set(paths.map((each) => each.slice(key.length + 1).split("/")[0]))];
}
