import { Failure } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import type { Bridge } from "../../bridge/bridge.ts";
import { decoderFor } from "../../bridge/decoding.ts";
import { browse } from "../../bridge/network/browse.ts";
import { mediaTypeOf } from "../../bridge/network/content.ts";
import { parseUrl, showUrl } from "../../bridge/network/request.ts";
import { within } from "../../eval/concurrency.ts";
import type { RunContext } from "../../eval/context.ts";
import { writeJson } from "../../eval/json_write.ts";
import { ScriptMap } from "../../eval/map.ts";
import { toText } from "../../eval/show.ts";
import type { Task } from "../../eval/tasks/task.ts";
import { describe, type Value } from "../../eval/values.ts";
import { readOptions } from "../options.ts";
import { timeoutOf } from "./fields.ts";
import { fieldsOf, multipart, urlEncoded } from "./forms.ts";

const USUAL_TIMEOUT_MS = 30_000;

export function get(bridge: Bridge, cx: RunContext, url: string, options?: ScriptMap): Task {
  return request(bridge, cx, "GET", url, null, options);
}

export function post(bridge: Bridge, cx: RunContext, url: string, body: Value = null, options?: ScriptMap): Task {
  return request(bridge, cx, "POST", url, body, options);
}

function* request(
  bridge: Bridge,
  cx: RunContext,
  method: "GET" | "POST",
  address: string,
  content: Value,
  options?: ScriptMap,
): Task {
  const name = method === "GET" ? "http.get" : "http.post";
  const given = readOptions(name, options);
  if (given.verify_tls === false) throw new Failure("value", "Certificates are always verified");
  const encoding = given.encoding === undefined ? undefined : decoderFor(given.encoding).encoding;

  const url = parseUrl(address);
  // `searchParams` would write the URL's own query anew, which breaks a signature or another charset.
  const query = given.query && urlEncoded(fieldsOf(given.query, cx));
  if (query) url.search = url.search ? `${url.search}&${query}` : query;
  const chosen: Record<string, string> = Object.fromEntries(
    [...given.headers ?? []].flatMap(([key, value]) => value === null ? [] : [[key.toLowerCase(), toText(value, cx)]]),
  );
  const { type, body } = content === null ? {} : encoded(content, chosen["content-type"], cx);
  const headers = type === undefined ? chosen : { ...chosen, "content-type": type };
  const timeout = timeoutOf(given.timeout ?? USUAL_TIMEOUT_MS, 1);
  const response = yield* within(
    cx,
    timeout.amount,
    () => new Failure("network", `The request to ${cite(showUrl(url))} timed out after ${timeout}`),
    (branch) => browse(bridge, branch, name, { method, url, headers, body, encoding }),
  );
  const { status } = response;
  return ScriptMap.of({
    status,
    ok: status >= 200 && status < 300,
    body: response.body,
    headers: ScriptMap.of(response.headers),
    url: response.url,
  });
}

/** `asked` is the script's own content type. */
function encoded(content: Value, asked: string | undefined, cx: RunContext): { type?: string; body?: string } {
  if (typeof content === "string") return { type: asked ?? "text/plain; charset=utf-8", body: content };
  const kind = mediaTypeOf(asked)?.essence;
  if (kind !== "application/x-www-form-urlencoded" && kind !== "multipart/form-data") {
    return { type: asked ?? "application/json", body: writeJson(content, cx) };
  }
  if (!(content instanceof ScriptMap)) {
    throw new Failure("type", `Cannot send ${describe(content)} as a form`, "Give a map of its fields");
  }
  const fields = fieldsOf(content, cx);
  return kind === "multipart/form-data" ? multipart(fields) : { type: asked, body: urlEncoded(fields) };
}
