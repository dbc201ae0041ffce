/** The body of a delivery whose signature has been verified. */

import { Buffer, isUtf8 } from "node:buffer";
import type { WebhookSettings } from "../../analysis/blocks.ts";
import { Failure } from "../../base/diagnostic.ts";
import { decodeOr } from "../../bridge/decoding.ts";
import { readForeignJson } from "../../eval/json_read.ts";
import { writeJson } from "../../eval/json_write.ts";
import { ScriptMap } from "../../eval/map.ts";
import { UNMETERED } from "../../eval/meter.ts";
import { showScalar } from "../../eval/show.ts";
import type { Value } from "../../eval/values.ts";
import { isForm, readForm, unescaped } from "./form.ts";

/** It stays text until its run begins. Making values of it takes six times as long as `JSON.parse`, and its sender waits. */
interface Payload {
  readonly json: string;
  /** Its large numbers are rounded. */
  readonly plain: unknown;
}

/**
 * JSON, a form or else text. The content type is not signed, so it has no say in which, and its `charset` cannot change
 * what a body in UTF-8 means. Throws if the body is not text, or has no fields for the filter to look at.
 */
export function readPayload({ filter }: WebhookSettings, body: Uint8Array, charset?: string): Payload {
  const raw = Buffer.from(body).toString("latin1");
  const isFields = isForm(raw);
  const encoding = isUtf8(isFields ? unescaped(raw) : body) ? undefined : charset;
  const textOf = (bytes: Uint8Array) =>
    decodeOr(bytes, encoding, (cause) => {
      throw new Failure("value", `In the body, ${cause}. Declare its charset in Content-Type`);
    });

  function jsonOrText(text: string): Payload {
    try {
      return { plain: JSON.parse(text), json: withPlainEscapes(text) };
    } catch {
      // This says where the fault is.
      if (filter?.path.length) readForeignJson(text);
      return { plain: text, json: JSON.stringify(text) };
    }
  }

  if (!isFields) return jsonOrText(textOf(body));
  const form = readForm(raw, textOf);
  // GitHub and Slack both send JSON as the one field of a form.
  const only = form.size === 1 && form.get("payload");
  return typeof only === "string"
    ? jsonOrText(only)
    : { plain: Object.fromEntries(form), json: writeJson(form, UNMETERED) };
}

/** A secret that the sender has spelt with `\u` would not be found, and so would be stored. */
function withPlainEscapes(json: string): string {
  if (!json.includes("\\u")) return json;
  const respelt = (escapes: string) => JSON.stringify(JSON.parse(`"${escapes}"`)).slice(1, -1);
  return json.replace(/(?:\\u[\da-fA-F]{4}|\\.){1,1000}/g, respelt);
}

export function wantsEvent({ filter }: WebhookSettings, event: string | undefined): boolean {
  return filter?.events?.some((wanted) => wanted === event) ?? true;
}

export function wantsPayload({ filter }: WebhookSettings, json: string): boolean {
  const { path = [], equals, contains } = filter ?? {};
  if (path.length === 0 && (equals ?? contains) === undefined) return true;
  const found = path.reduce<Value | undefined>(
    (value, step) =>
      value instanceof ScriptMap ? value.get(step) : Array.isArray(value) ? value[Number(step)] : undefined,
    readForeignJson(json),
  );
  const textOf = (value: Value) => Array.isArray(value) || value instanceof ScriptMap ? undefined : showScalar(value);
  if (found === undefined || (equals !== undefined && textOf(found) !== equals)) return false;
  return contains === undefined ||
    (Array.isArray(found) ? found.map(textOf).includes(contains) : textOf(found)?.includes(contains) === true);
}
