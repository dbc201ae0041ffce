import { Failure } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import type { Bridge } from "../../bridge/bridge.ts";
import { browse } from "../../bridge/network/browse.ts";
import { parseUrl, showUrl } from "../../bridge/network/exchange.ts";
import { within } from "../../eval/concurrency.ts";
import type { RunContext } from "../../eval/context.ts";
import { textOrJson } from "../../eval/json_write.ts";
import { ScriptMap } from "../../eval/map.ts";
import { toText } from "../../eval/show.ts";
import type { Task } from "../../eval/tasks/task.ts";
import type { Value } from "../../eval/values.ts";
import { readOptions } from "../options.ts";
import { timeoutOf } from "./fields.ts";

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
  method: string,
  address: string,
  content: Value,
  options?: ScriptMap,
): Task {
  const name = `http.${method.toLowerCase()}`;
  const given = readOptions(name, options, {
    headers: ["map"],
    query: ["map"],
    timeout: ["duration", "number"],
    verify_tls: ["boolean"],
  });
  if (given.verify_tls === false) throw new Failure("value", "Certificates are always verified");
  const texts = (map?: ScriptMap) =>
    [...map ?? []].flatMap(([key, value]) => value === null ? [] : [[key, toText(value, cx)] as const]);

  const url = parseUrl(address);
  for (const [key, value] of texts(given.query)) url.searchParams.append(key, value);
  const body = content === null ? undefined : textOrJson(content, cx);
  const headers = {
    ...body !== undefined &&
      { "content-type": typeof content === "string" ? "text/plain; charset=utf-8" : "application/json" },
    ...Object.fromEntries(texts(given.headers).map(([key, value]) => [key.toLowerCase(), value])),
  };
  const timeout = timeoutOf(given.timeout ?? USUAL_TIMEOUT_MS, 1);
  const response = yield* within(
    cx,
    timeout.amount,
    () => new Failure("network", `The request to ${cite(showUrl(url))} timed out after ${timeout}`),
    (branch) => browse(bridge, branch, name, { method, url, headers, body }),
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
