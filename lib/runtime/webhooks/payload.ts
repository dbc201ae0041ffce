/** The body of a delivery whose signature has been verified. */

import type { WebhookSettings } from "../../analysis/blocks.ts";
import { jsonOrText } from "../../eval/json_read.ts";
import { ScriptMap } from "../../eval/map.ts";
import { showScalar } from "../../eval/show.ts";
import type { Value } from "../../eval/values.ts";

/** JSON, a form or else text. The content type is not signed, so it has no say. */
export function readPayload(body: Uint8Array): Value {
  const text = new TextDecoder().decode(body);
  if (!/^[\w.%[\]-]+=\S*$/.test(text)) return jsonOrText(text);
  // GitHub and Slack both send JSON as the one field of a form.
  const form = ScriptMap.from(new URLSearchParams(text));
  return form.size === 1 && form.has("payload") ? jsonOrText(form.get("payload") as string) : form;
}

export function passesFilter({ filter }: WebhookSettings, payload: Value): boolean {
  if (!filter) return true;
  const { path, equals, contains } = filter;
  const found = path.reduce<Value | undefined>(
    (value, step) =>
      value instanceof ScriptMap ? value.get(step) : Array.isArray(value) ? value[Number(step)] : undefined,
    payload,
  );
  const textOf = (value: Value) => Array.isArray(value) || value instanceof ScriptMap ? undefined : showScalar(value);
  if (found === undefined || (equals !== undefined && textOf(found) !== equals)) return false;
  return contains === undefined ||
    (Array.isArray(found) ? found.map(textOf).includes(contains) : textOf(found)?.includes(contains) === true);
}
